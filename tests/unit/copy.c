#include "transport/memory/copy.h"
#include "transport/collective/pusher.h"

#include <criterion/criterion.h>

enum { ROOM = 16 * 1024 };

static alignas(4096) unsigned char actual[ROOM];
static unsigned char expected[ROOM];

/* The bytes on both sides must stay as they were, too. */
static void compare_with_memmove(void (*copy)(void *, const void *, size_t), size_t to, size_t from,
                                 size_t bytes)
{
    for (size_t i = 0; i < ROOM; i++)
        actual[i] = expected[i] = (unsigned char)(i % 251);
    copy(actual + to, actual + from, bytes);
    memmove(expected + to, expected + from, bytes);
    cr_assert(memcmp(actual, expected, ROOM) == 0, "%zu bytes from %zu to %zu", bytes, from, to);
}

Test(copy, long_moves_work_at_any_alignment_and_overlap)
{
    for (size_t bytes = PH_LONG_COPY; bytes < 2 * (size_t)PH_LONG_COPY; bytes += 127) {
        for (size_t shift = 0; shift < 64; shift += 9) {
            size_t places[] = {shift, 5000 - bytes, 5001 - bytes, 4999,
                               5001,  4999 + bytes, 5000 + bytes, 10000 + shift};
            for (size_t i = 0; i < sizeof places / sizeof *places; i++)
                compare_with_memmove(ph_move, places[i], 5000, bytes);
        }
    }
}

/* Jobs take this path only when their timing favours it. */
static void push_streaming(void *to, const void *from, size_t bytes)
{
    struct ph_pusher pusher = {};
    ph_push_begin(&pusher, ROOM);
    pusher.current->streams = true;
    ph_push(&pusher, to, from, bytes);
    ph_push_end(&pusher);
}

Test(copy, streaming_works_at_any_size_and_alignment)
{
    for (size_t bytes = 0; bytes < 4000; bytes += 1 + bytes / 3)
        for (size_t shift = 0; shift < 128; shift += 7)
            compare_with_memmove(push_streaming, 8192 + shift, shift / 2, bytes);
}
