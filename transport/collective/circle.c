#include "transport/collective/circle.h"

#include "transport/collective/mail.h"

#include <stdlib.h>
#include <string.h>

enum {
    SEGMENT = 2 * 1024 * 1024, /* bounds scratch memory */
    PIPELINE_SEGMENT = 512 * 1024,
    DOUBLING_LIMIT = 64 * 1024, /* for the bytes that a PE sends in all rounds */
    SENDS_AHEAD = 32,
};

/* The PE that many places ahead, or behind, going round. */
static int place_at(const struct ph_circle *circle, int distance)
{
    return (circle->me + distance + circle->size) % circle->size;
}

static int rank_at(const struct ph_circle *circle, int distance)
{
    return circle->ranks[place_at(circle, distance)];
}

/* Where PEs can pair off, one connection serves both ways, and TCP's acknowledgements ride along.
 */
static bool can_pair_off(const struct ph_circle *circle)
{
    return !(circle->size & (circle->size - 1));
}

void ph_circle_barrier(struct ph_group *group, const struct ph_circle *circle)
{
    bool pairs = can_pair_off(circle);
    for (int distance = 1; distance < circle->size; distance *= 2) {
        int to = pairs ? circle->ranks[circle->me ^ distance] : rank_at(circle, distance);
        ph_mail_exchange(group, to, nullptr, 0, pairs ? to : rank_at(circle, -distance), nullptr,
                         0);
    }
}

/* `position` counts from the root. The tree of fewest steps. */
static void broadcast_binomial(struct ph_group *group, const struct ph_circle *circle, void *buffer,
                               size_t bytes, int position)
{
    int span = position ? position & -position : 2 << ph_log2(circle->size - 1);
    if (position)
        ph_mail_receive(group, rank_at(circle, -span), buffer, bytes);
    for (span /= 2; span; span /= 2) {
        if (position + span < circle->size)
            ph_mail_send(group, rank_at(circle, span), buffer, bytes);
    }
}

/* No PE sends the data more than twice, and all levels of the tree work at once. */
static void broadcast_pipelined(struct ph_group *group, const struct ph_circle *circle,
                                char *buffer, size_t bytes, int position)
{
    for (size_t done = 0; done < bytes; done += PIPELINE_SEGMENT) {
        size_t segment = ph_min(bytes - done, PIPELINE_SEGMENT);
        if (position)
            ph_mail_receive(group, rank_at(circle, (position - 1) / 2 - position), buffer + done,
                            segment);
        for (int child = 2 * position + 1; child <= 2 * position + 2 && child < circle->size;
             child++)
            ph_mail_send(group, rank_at(circle, child - position), buffer + done, segment);
    }
}

void ph_circle_broadcast(struct ph_group *group, const struct ph_circle *circle, void *buffer,
                         size_t bytes, int root)
{
    int position = place_at(circle, -root);
    if (bytes > 2 * PIPELINE_SEGMENT && circle->size > 4)
        broadcast_pipelined(group, circle, buffer, bytes, position);
    else
        broadcast_binomial(group, circle, buffer, bytes, position);
}

/* One segment of a reduction, among a power of two of the PEs: each of the first `extra` stands
 * for a pair. */
struct tournament {
    struct ph_group *group;
    const struct ph_circle *circle;
    const struct ph_reduction *reduction;
    char *dest, *incoming;
    const char *partial; /* the source at first, then dest */
    int size, extra, me;
};

static int partner(const struct tournament *t, int bit)
{
    int other = t->me ^ bit;
    return t->circle->ranks[other < t->extra ? 2 * other : other + t->extra];
}

/* The lower PE's data is always the left operand, so that both sides get the same bits. */
static void absorb(struct tournament *t, bool theirs_first, size_t first, size_t count)
{
    size_t offset = first * t->reduction->width;
    const char *mine = t->partial + offset;
    t->reduction->combine(t->reduction, t->dest + offset, theirs_first ? t->incoming : mine,
                          theirs_first ? mine : t->incoming, count);
    t->partial = t->dest;
}

static void reduce_by_doubling(struct tournament *t, size_t count)
{
    size_t bytes = count * t->reduction->width;
    for (int bit = 1; bit < t->size; bit *= 2) {
        ph_mail_exchange(t->group, partner(t, bit), t->partial, bytes, partner(t, bit), t->incoming,
                         bytes);
        absorb(t, t->me & bit, 0, count);
    }
}

/* Halves the range on the way down and gathers it on the way back, so each byte moves twice. */
static void reduce_by_halving(struct tournament *t, int bit, size_t first, size_t count)
{
    if (bit == t->size)
        return;
    size_t width = t->reduction->width;
    bool upper = t->me & bit;
    size_t kept = upper ? count - count / 2 : count / 2;
    size_t kept_first = upper ? first + count / 2 : first;
    size_t given_offset = (upper ? first : first + count / 2) * width;
    size_t given_bytes = (count - kept) * width;
    int other = partner(t, bit);
    ph_mail_exchange(t->group, other, t->partial + given_offset, given_bytes, other, t->incoming,
                     kept * width);
    absorb(t, upper, kept_first, kept);
    reduce_by_halving(t, 2 * bit, kept_first, kept);
    ph_mail_exchange(t->group, other, t->dest + kept_first * width, kept * width, other,
                     t->dest + given_offset, given_bytes);
}

static void reduce_segment(struct tournament *t, size_t count)
{
    const struct ph_circle *circle = t->circle;
    size_t bytes = count * t->reduction->width;
    bool paired = circle->me < 2 * t->extra;
    if (paired && circle->me % 2) {
        ph_mail_send(t->group, rank_at(circle, -1), t->partial, bytes);
        ph_mail_receive(t->group, rank_at(circle, -1), t->dest, bytes);
        return;
    }
    t->me = paired ? circle->me / 2 : circle->me - t->extra;
    t->incoming = ph_group_scratch(t->group, bytes);
    if (paired) {
        ph_mail_receive(t->group, rank_at(circle, 1), t->incoming, bytes);
        absorb(t, false, 0, count);
    }
    if (bytes * ph_log2(t->size) <= DOUBLING_LIMIT)
        reduce_by_doubling(t, count);
    else
        reduce_by_halving(t, 1, 0, count);
    if (paired)
        ph_mail_send(t->group, rank_at(circle, 1), t->dest, bytes);
}

void ph_circle_allreduce(struct ph_group *group, const struct ph_circle *circle, void *dest,
                         const void *source, size_t count, const struct ph_reduction *reduction)
{
    int size = 1 << ph_log2(circle->size);
    size_t most = ph_max(SEGMENT / reduction->width, 1);
    for (size_t done = 0; done < count; done += most) {
        size_t offset = done * reduction->width;
        struct tournament tournament = {.group = group,
                                        .circle = circle,
                                        .reduction = reduction,
                                        .dest = (char *)dest + offset,
                                        .partial = (const char *)source + offset,
                                        .size = size,
                                        .extra = circle->size - size};
        reduce_segment(&tournament, ph_min(count - done, most));
    }
}

void ph_circle_prefix(struct ph_group *group, const struct ph_circle *circle, void *prefix,
                      void *total, size_t count, const struct ph_reduction *reduction)
{
    size_t bytes = count * reduction->width;
    for (int distance = 1; distance < circle->size; distance *= 2) {
        int to = circle->me + distance < circle->size ? rank_at(circle, distance) : PH_NOBODY;
        int from = circle->me >= distance ? rank_at(circle, -distance) : PH_NOBODY;
        void *incoming = distance == 1 ? prefix : ph_group_scratch(group, bytes);
        ph_mail_exchange(group, to, total, bytes, from, incoming, bytes);
        if (from == PH_NOBODY)
            continue;
        reduction->combine(reduction, total, incoming, total, count);
        if (incoming != prefix)
            reduction->combine(reduction, prefix, incoming, prefix, count);
    }
}

struct run {
    char *data;
    size_t bytes;
};

/* The parts of `count` PEs from that place on: those up to the circle's end, then the rest. */
static struct run run_of(const struct ph_circle *circle, char *buffer, const size_t *offsets,
                         int first, int count, bool wrapped)
{
    int end = first + count;
    size_t from = wrapped ? offsets[0] : offsets[first];
    size_t to = wrapped ? offsets[end > circle->size ? end - circle->size : 0]
                        : offsets[ph_min(end, circle->size)];
    return (struct run){buffer + from, to - from};
}

/* Partners swap aligned runs of parts, which never wrap round. */
static void allgather_in_pairs(struct ph_group *group, const struct ph_circle *circle, char *buffer,
                               const size_t *offsets)
{
    for (int held = 1; held < circle->size; held *= 2) {
        struct run out = run_of(circle, buffer, offsets, circle->me & -held, held, false);
        struct run in = run_of(circle, buffer, offsets, (circle->me & -held) ^ held, held, false);
        int other = circle->ranks[circle->me ^ held];
        ph_mail_exchange(group, out.bytes ? other : PH_NOBODY, out.data, out.bytes,
                         in.bytes ? other : PH_NOBODY, in.data, in.bytes);
    }
}

/* Each PE holds a run of parts that starts with its own, and doubles in every round. */
void ph_circle_allgather(struct ph_group *group, const struct ph_circle *circle, void *buffer,
                         const size_t *offsets)
{
    if (can_pair_off(circle)) {
        allgather_in_pairs(group, circle, buffer, offsets);
        return;
    }
    for (int held = 1; held < circle->size; held *= 2) {
        int count = (int)ph_min(held, circle->size - held);
        for (int wrapped = 0; wrapped < 2; wrapped++) {
            struct run out = run_of(circle, buffer, offsets, circle->me, count, wrapped);
            struct run in = run_of(circle, buffer, offsets, place_at(circle, held), count, wrapped);
            ph_mail_exchange(group, out.bytes ? rank_at(circle, -held) : PH_NOBODY, out.data,
                             out.bytes, in.bytes ? rank_at(circle, held) : PH_NOBODY, in.data,
                             in.bytes);
        }
    }
}

static int remote_rank_at(const struct ph_circle *circle, int distance)
{
    if (distance == 0 || abs(distance) >= circle->size || ph_on_node(rank_at(circle, distance)))
        return PH_NOBODY;
    return rank_at(circle, distance);
}

void ph_circle_alltoall_pairwise(struct ph_group *group, const struct ph_circle *circle, void *dest,
                                 const void *source, size_t block)
{
    int any_remote = group->leaders.ranks[!group->leaders.me];
    int lag = ph_mail_is_small(any_remote, block) ? (int)ph_min(SENDS_AHEAD, circle->size - 2) : 0;
    for (int ahead = 1; ahead < circle->size + lag; ahead++) {
        int behind = ahead > lag ? lag - ahead : 0;
        ph_mail_exchange(group, remote_rank_at(circle, ahead),
                         (const char *)source + place_at(circle, ahead) * block, block,
                         remote_rank_at(circle, behind),
                         (char *)dest + place_at(circle, behind) * block, block);
    }
}

/* Bruck's algorithm: a block that has d places to go makes one hop for each bit of d. */
void ph_circle_alltoall_combining(struct ph_group *group, const struct ph_circle *circle,
                                  void *dest, const void *source, size_t block)
{
    size_t half = (size_t)circle->size / 2 * block;
    char *out = ph_group_scratch(group, 2 * half);
    char *in = out + half;
    /* In dest, the block with d to go waits where the one that has come d will end up. */
    for (int d = 0; d < circle->size; d++)
        memcpy((char *)dest + place_at(circle, -d) * block,
               (const char *)source + place_at(circle, d) * block, block);
    for (int bit = 1; bit < circle->size; bit *= 2) {
        size_t bytes = 0;
        for (int d = bit; d < circle->size; d = (d + 1) | bit, bytes += block)
            memcpy(out + bytes, (char *)dest + place_at(circle, -d) * block, block);
        ph_mail_exchange(group, rank_at(circle, bit), out, bytes, rank_at(circle, -bit), in, bytes);
        bytes = 0;
        for (int d = bit; d < circle->size; d = (d + 1) | bit, bytes += block)
            memcpy((char *)dest + place_at(circle, -d) * block, in + bytes, block);
    }
}
