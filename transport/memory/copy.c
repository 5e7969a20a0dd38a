/* For these sizes glibc uses `rep movsb`, which on AMD's cores up to Zen 4 runs at a twentieth of
 * its speed when the destination lies a few bytes further into its page than the source. It also
 * fetches another core's lines more slowly than a loop that asks for them ahead. On Zen 5 it is
 * only slow to start. */
#include "transport/memory/copy.h"

#include "transport/base/arithmetic.h"
#include "transport/base/cpu.h"

#if defined(__x86_64__)
#include <immintrin.h>

enum { TURN = 128, AHEAD = 1024 };

[[gnu::target("avx2")]] static inline void turn_of_halves(char *to, const char *from)
{
    const __m256i_u *source = (const __m256i_u *)from;
    __m256i_u *dest = (__m256i_u *)to;
    __m256i a = source[0], b = source[1], c = source[2], d = source[3];
    dest[0] = a, dest[1] = b, dest[2] = c, dest[3] = d;
}

[[gnu::target("avx512f")]] static inline void turn_of_lines(char *to, const char *from)
{
    const __m512i_u *source = (const __m512i_u *)from;
    __m512i_u *dest = (__m512i_u *)to;
    __m512i a = source[0], b = source[1];
    dest[0] = a, dest[1] = b;
}

/* The first and last turns overlap the others, whose stores are aligned. */
PH_INLINE void copy_by_turns(char *to, const char *from, size_t bytes,
                             void (*copy_turn)(char *, const char *))
{
    copy_turn(to, from);
    size_t done = TURN - (uintptr_t)to % PH_CACHE_LINE;
    for (; done + AHEAD + TURN <= bytes; done += TURN) {
        for (size_t line = done + AHEAD; line < done + AHEAD + TURN; line += PH_CACHE_LINE) {
            __builtin_prefetch(from + line);
            ph_prefetch_for_write(to + line);
        }
        copy_turn(to + done, from + done);
    }
    for (; done + TURN < bytes; done += TURN)
        copy_turn(to + done, from + done);
    copy_turn(to + bytes - TURN, from + bytes - TURN);
}

[[gnu::target("avx2")]] static void copy_by_halves(char *to, const char *from, size_t bytes)
{
    copy_by_turns(to, from, bytes, turn_of_halves);
}

[[gnu::target("avx512f")]] static void copy_by_lines(char *to, const char *from, size_t bytes)
{
    copy_by_turns(to, from, bytes, turn_of_lines);
}

static size_t most_bytes_by_turns(void)
{
    if (!__builtin_cpu_is("amd") || !__builtin_cpu_supports("avx2"))
        return 0;
    return __builtin_cpu_is("amdfam17h") || __builtin_cpu_is("amdfam19h") ? 512 * PH_KIB
                                                                          : 12 * PH_KIB;
}

void ph_move_long(void *to, const void *from, size_t bytes)
{
    bool apart = (uintptr_t)to - (uintptr_t)from + bytes >= 2 * bytes;
    if (apart && bytes <= most_bytes_by_turns())
        (__builtin_cpu_supports("avx512f") ? copy_by_lines : copy_by_halves)(to, from, bytes);
    else
        memmove(to, from, bytes);
}

void ph_stream_copy(void *to, const void *from, size_t bytes)
{
    size_t done = ph_min(-(uintptr_t)to % PH_CACHE_LINE, bytes);
    memcpy(to, from, done);
    for (; done + PH_CACHE_LINE <= bytes; done += PH_CACHE_LINE) {
        const __m128i_u *source = (const __m128i_u *)((const char *)from + done);
#pragma GCC unroll 4
        for (size_t i = 0; i < PH_CACHE_LINE / sizeof *source; i++)
            _mm_stream_si128((__m128i *)((char *)to + done) + i, source[i]);
    }
    memcpy((char *)to + done, (const char *)from + done, bytes - done);
}

void ph_stream_fence(void)
{
    _mm_sfence();
}
#else
void ph_stream_copy(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

void ph_stream_fence(void)
{
}

void ph_move_long(void *to, const void *from, size_t bytes)
{
    memmove(to, from, bytes);
}
#endif
