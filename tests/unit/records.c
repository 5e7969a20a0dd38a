/* What a PE does with the bytes that reach it from the network. */
#include "tests/engine/target.h"
#include "tests/unit/random.h"
#include "transport/memory/atomic.h"

#include <criterion/criterion.h>

TestSuite(records, .init = target_open);

struct put {
    struct ph_link_header link;
    struct ph_access_record access;
    uint64_t value;
};

static struct put put_of(uint64_t value, uint32_t position)
{
    return (struct put){{.secret = TARGET_SECRET, .rank = 1, .position = position},
                        {{.kind = PH_RECORD_PUT, .size = 8}, PH_WINDOW_HEAP, 0},
                        value};
}

Test(records, nothing_is_applied_without_the_secret_or_from_an_unknown_rank)
{
    struct put put = put_of(7, 0);
    put.link.secret ^= 1;
    ph_link_receive(&put, sizeof put);
    put = put_of(7, 0);
    put.link.rank = 2;
    ph_link_receive(&put, sizeof put);
    cr_assert_eq(target_window[0], 0);
    put = put_of(7, 0);
    ph_link_receive(&put, sizeof put);
    cr_assert_eq(target_window[0], 7);
}

Test(records, a_message_that_overtakes_waits_and_a_repeat_is_dropped)
{
    struct put first = put_of(1, 0);
    struct put second = put_of(2, 4096);
    ph_link_receive(&second, sizeof second);
    cr_assert_eq(target_window[0], 0);
    ph_link_receive(&first, sizeof first);
    cr_assert_eq(target_window[0], 2);
    ph_link_receive(&first, sizeof first);
    cr_assert_eq(target_window[0], 2);
}

Test(records, a_put_past_the_end_is_refused_with_its_sender_and_range)
{
    struct put put = put_of(7, 0);
    put.access.address = TARGET_WINDOW_BYTES - 4;
    struct ph_error error;
    cr_assert_not(target_apply(&put.access, sizeof put - sizeof put.link, &error));
    cr_assert(strstr(error.text, "PE 1") && strstr(error.text, "8 bytes at 0xffc"), "%s",
              error.text);
    cr_assert_eq(target_window[TARGET_WINDOW_BYTES / 8 - 1], 0);
}

Test(records, a_short_record_reaches_the_last_word_and_no_further)
{
    enum { WORDS = TARGET_WINDOW_BYTES / 8 };
    struct ph_record add = {PH_RECORD_WORD_SMALL,
                            3 << PH_FORM_WIDTH_SHIFT | PH_ATOMIC_ADD << PH_FORM_OP_SHIFT,
                            (uint16_t)-2, WORDS - 1};
    struct ph_error error;
    cr_assert(target_apply(&add, sizeof add, &error));
    cr_assert_eq(target_window[WORDS - 1], (uint64_t)-2);
    add.size++;
    cr_assert_not(target_apply(&add, sizeof add, &error));
    cr_assert(strstr(error.text, "8 bytes at 0x1000"), "%s", error.text);
}

/* Mostly plausible, so that the parser gets past the first record. */
static size_t random_record(uint64_t *words)
{
    struct ph_record head = {random_below(PH_RECORD_KINDS + 1), random_below(PH_ATOMIC_OPS + 1),
                             random_below(8) == 0, random_below(2) ? 8 : random_size(8) - 1};
    if (head.kind >= PH_RECORD_WORD_GET)
        head = (struct ph_record){head.kind, random_below(72), head.channel, random_size(13)};
    if (random_below(32) == 0)
        head.size = (uint32_t)random_word();
    memcpy(words, &head, sizeof head);
    words[1] = random_below(16) ? PH_WINDOW_HEAP : random_word() >> random_below(64);
    words[2] = random_below(16) ? random_below(TARGET_WINDOW_BYTES / 8 + 8) * 8
                                : random_word() >> random_below(64);
    for (int i = 3; i < 40; i++)
        words[i] = random_word();
    static const size_t lengths[] = {
        [PH_RECORD_PUT] = 3,          [PH_RECORD_GET] = 3,        [PH_RECORD_ATOMIC] = 4,
        [PH_RECORD_FETCH_ATOMIC] = 5, [PH_RECORD_SYNC] = 1,       [PH_RECORD_KEY] = 3,
        [PH_RECORD_MESSAGE] = 1,      [PH_RECORD_ANSWERS] = 1,    [PH_RECORD_RECALL] = 1,
        [PH_RECORD_WORD_GET] = 1,     [PH_RECORD_WORD_SMALL] = 1, [PH_RECORD_WORD_UPDATE] = 2,
        [PH_RECORD_KINDS] = 1};
    bool has_data = head.kind == PH_RECORD_PUT || head.kind == PH_RECORD_MESSAGE ||
                    head.kind == PH_RECORD_ANSWERS;
    return lengths[head.kind] + (has_data ? ph_min(ph_padded(head.size) / 8, 32) : 0);
}

Test(records, random_messages_never_reach_outside_the_registered_memory)
{
    int accepted = 0;
    int refused = 0;
    for (int round = 0; round < 200000; round++) {
        uint64_t words[5 * 40];
        size_t count = 0;
        for (size_t records = 1 + random_below(4); records; records--)
            count += random_record(words + count);
        size_t bytes = 8 * count - (count && random_below(16) == 0 ? random_below(8 * count) : 0);
        struct ph_error error;
        ++*(target_apply(words, bytes, &error) ? &accepted : &refused);
    }
    cr_assert(accepted > 20000 && refused > 20000, "%d accepted, %d refused", accepted, refused);
}
