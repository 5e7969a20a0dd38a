/* The parts under LCI that need no job. */
#include "transport/api/lci/match.h"
#include "transport/queue/handler.h"
#include "transport/queue/packet.h"
#include "transport/queue/synchronizer.h"

#include <criterion/criterion.h>

Test(synchronizer, keeps_surplus_events_in_order)
{
    struct ph_synchronizer sync;
    ph_synchronizer_init(&sync, 3, sizeof(long));
    long next = 0, expected = 0, got[3];
    for (int round = 0; round < 200; round++) {
        for (int i = 0; i < round % 11; i++, next++)
            ph_synchronizer_signal(&sync, &next);
        bool ready = next - expected >= 3;
        cr_assert_eq(ph_synchronizer_test(&sync, got), ready);
        for (int i = 0; ready && i < 3; i++)
            cr_assert_eq(got[i], expected++);
    }
    ph_synchronizer_destroy(&sync);
}

Test(packets, are_known_by_their_address_alone)
{
    enum { SIZE = 192, COUNT = 1000 };
    struct ph_packet_pool pools[2] = {};
    char *packets[COUNT];
    ph_packets_open(SIZE);
    for (int i = 0; i < COUNT; i++) {
        packets[i] = ph_packet_take(&pools[i % 2], PH_PACKET_OUTGOING, COUNT / 2);
        cr_assert(packets[i] && (uintptr_t)packets[i] % PH_CACHE_LINE == 0);
        memset(packets[i], i, SIZE);
    }
    cr_assert_null(ph_packet_take(&pools[0], PH_PACKET_OUTGOING, COUNT / 2));
    cr_assert_not_null(ph_packet_take(&pools[0], PH_PACKET_INCOMING, 1));
    cr_assert_null(ph_packet_find(packets));
    for (int i = 0; i < COUNT; i++) {
        cr_assert(packets[i][0] == (char)i && packets[i][SIZE - 1] == (char)i);
        cr_assert_null(ph_packet_find(packets[i] + PH_CACHE_LINE));
        cr_assert(ph_packet_release(ph_packet_find(packets[i])));
        cr_assert_not(ph_packet_release(ph_packet_find(packets[i])));
    }
    cr_assert_eq(ph_packets_taken(&pools[1], PH_PACKET_OUTGOING), 0);
    cr_assert_eq(ph_packet_take(&pools[1], PH_PACKET_OUTGOING, 1), packets[COUNT - 1]);
    ph_packets_close();
    cr_assert_null(ph_packet_find(packets[0]));
}

static struct ph_handlers handlers;
static int calls, depth, deepest;

static void call_again(const struct ph_handler_call *call)
{
    deepest = ++depth > deepest ? depth : deepest;
    if (++calls < 1000)
        ph_handlers_call(&handlers, call);
    depth--;
}

Test(handlers, nest_only_so_deep)
{
    ph_handlers_defer(&handlers, &(struct ph_handler_call){.invoke = call_again});
    cr_assert_eq(calls, 0);
    cr_assert_eq(ph_handlers_run(&handlers), 1);
    cr_assert_eq(calls, PH_MAX_HANDLER_DEPTH);
    while (ph_handlers_run(&handlers))
        continue;
    cr_assert(calls == 1000 && deepest == PH_MAX_HANDLER_DEPTH);
}

static size_t longest_chain(const struct ph_table *table)
{
    size_t longest = 0;
    for (size_t bucket = 0; bucket < (size_t)1 << table->bits; bucket++) {
        size_t length = 0;
        for (const struct ph_entry *entry = table->buckets[bucket]; entry; entry = entry->next)
            length++;
        longest = ph_max(longest, length);
    }
    return longest;
}

static void free_line(struct ph_entry *line)
{
    free(line);
}

/* Counts steps, not time: every look-up walks one chain. */
static void match_many(uint64_t (*key_of)(uint64_t))
{
    enum { MANY = 100000 };
    static struct lci_waiting receives[MANY];
    struct lci_matcher matcher = {};
    for (int i = 0; i < MANY; i++)
        lci_line_add(lci_matcher_line(&matcher, key_of(i)), &receives[i], true);
    cr_assert_leq(longest_chain(&matcher.lines), 10);
    for (int i = 0; i < MANY; i++) {
        cr_assert_null(lci_line_take(lci_matcher_line(&matcher, key_of(i)), true));
        cr_assert_eq(lci_line_take(lci_matcher_line(&matcher, key_of(i)), false), &receives[i]);
    }
    cr_assert_eq(matcher.lines.count, 1);
    lci_matcher_clear(&matcher, free_line);
}

static uint64_t one_tag(uint64_t)
{
    return 7;
}

static uint64_t every_tag(uint64_t index)
{
    return index / 65536 << 32 | index % 65536;
}

static uint64_t every_rank(uint64_t index)
{
    return index << 32 | 7;
}

Test(matching, takes_constant_time)
{
    match_many(one_tag);
    match_many(every_tag);
    match_many(every_rank);
}
