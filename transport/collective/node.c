#include "transport/collective/node.h"

#include "transport/collective/board.h"
#include "transport/memory/copy.h"

#include <string.h>

enum {
    /* Up to this many bytes in all, reading everything beats a second synchronization. */
    READ_ALL_LIMIT = 16 * 1024,
    /* Up to this size, a copy through the board does. */
    STAGING_LIMIT = 8 * 1024,
    BLOCK = 16 * 1024, /* stays in the first-level cache while it is worked on */
};

/* Where a buffer lies in a window; key 0 if neighbours cannot map it. */
struct location {
    uint64_t key, offset;
};

static void copy(void *to, const void *from, size_t bytes)
{
    if (to && to != from && bytes)
        ph_move(to, from, bytes);
}

static struct location locate(const void *buffer, size_t bytes)
{
    for (uint64_t key = PH_WINDOW_HEAP; key < PH_WINDOW_END; key++) {
        const struct ph_region *window = &ph_region_slots()[key];
        uint64_t offset = (uintptr_t)buffer - (uintptr_t)window->base;
        if (ph_window_mapping(key, ph_job.node_rank) && ph_within(offset, bytes, window->size))
            return (struct location){key, offset};
    }
    return (struct location){};
}

static char *mapping_of(const struct ph_group *group, int member, struct location location)
{
    char *window = ph_window_mapping(location.key, group->local_node_indices[member]);
    return window ? window + location.offset : nullptr;
}

enum { SOURCES = 1, DESTS = 2 };

/* Synchronizes, and finds the members' buffers. Returns the kinds of which none is out of reach. A
 * member passes NULL for a buffer that the others do not need. */
static unsigned map_buffers(struct ph_group *group, const void *source, size_t source_bytes,
                            void *dest, size_t dest_bytes)
{
    struct offer {
        struct location source, dest;
        unsigned reachable;
    } mine = {locate(source, source_bytes), locate(dest, dest_bytes), 0};
    mine.reachable =
        (!source || mine.source.key ? SOURCES : 0) | (!dest || mine.dest.key ? DESTS : 0);
    *(struct offer *)ph_board_next_data(group, sizeof mine) = mine;
    uint64_t step = ph_board_sync(group);
    unsigned reachable = SOURCES | DESTS;
    for (int member = 0; member < group->local_size; member++) {
        const struct offer *offer = (void *)ph_board_data(&group->board, member, step, sizeof mine);
        reachable &= offer->reachable;
        group->sources[member] = mapping_of(group, member, offer->source);
        group->dests[member] = mapping_of(group, member, offer->dest);
    }
    return reachable;
}

/* Data that several members want is better read: they share its one trip to their cache. */
static bool pushes_shared_data(const struct ph_group *group, unsigned reachable)
{
    return reachable & DESTS && group->local_size == 2;
}

/* Synchronizes, with everyone's data of that size at group->sources. */
static uint64_t share(struct ph_group *group, const void *data, size_t own_bytes, size_t bytes)
{
    copy(ph_board_next_data(group, bytes), data, own_bytes);
    uint64_t step = ph_board_sync(group);
    for (int member = 0; member < group->local_size; member++)
        group->sources[member] = ph_board_data(&group->board, member, step, bytes);
    return step;
}

/* Members start at different neighbours, so that they do not all read the same one at once. */
static int rotated(const struct ph_group *group, int turn)
{
    int member = group->local_me + turn;
    return member < group->local_size ? member : member - group->local_size;
}

struct slice {
    size_t start, end; /* in bytes */
};

/* A member's share of the work; shares do not split cache lines. */
static struct slice slice_of(const struct ph_group *group, int member, size_t bytes)
{
    size_t each = ph_round_up((bytes - 1) / group->local_size + 1, PH_LINE_PAIR);
    return (struct slice){ph_min(each * member, bytes), ph_min(each * (member + 1), bytes)};
}

/* Writes a block at one offset in every other member's dest. With no stride, all get the same. */
static void push_blocks(struct ph_group *group, size_t offset, const char *source, size_t stride,
                        size_t bytes)
{
    struct ph_pusher *pusher = &group->pushers[0];
    ph_push_begin(pusher, bytes * (group->local_size - 1));
    for (int turn = 1; bytes && turn < group->local_size; turn++) {
        int member = rotated(group, turn);
        ph_push(pusher, group->dests[member] + offset,
                source + group->local_members[member] * stride, bytes);
    }
    ph_push_end(pusher);
}

void ph_node_barrier(struct ph_group *group)
{
    if (group->local_size > 1)
        ph_board_sync(group);
}

void ph_node_broadcast(struct ph_group *group, void *dest, const void *source, size_t bytes,
                       int root)
{
    bool is_root = group->local_me == root;
    if (group->local_size == 1) {
        copy(dest, source, bytes);
        return;
    }
    unsigned reachable = bytes <= STAGING_LIMIT
                             ? 0
                             : map_buffers(group, is_root ? source : nullptr, bytes,
                                           is_root ? nullptr : dest, bytes);
    if (pushes_shared_data(group, reachable)) {
        if (is_root)
            push_blocks(group, 0, source, 0, bytes);
        ph_board_sync(group);
        copy(is_root ? dest : nullptr, source, bytes);
        return;
    }
    if (reachable & SOURCES) {
        copy(dest, group->sources[root], bytes);
        ph_board_sync(group);
        return;
    }
    size_t done = 0;
    do {
        size_t chunk = ph_min(bytes - done, PH_BOARD_STAGE);
        if (is_root && chunk)
            copy(ph_board_next_data(group, chunk), (const char *)source + done, chunk);
        uint64_t step = ph_board_follow(group, root);
        if (!is_root && chunk)
            copy((char *)dest + done, ph_board_data(&group->board, root, step, chunk), chunk);
        done += chunk;
    } while (done < bytes);
    if (is_root)
        copy(dest, source, bytes);
}

/* Always in member order, so that the bits do not depend on who does the work. */
static void combine_sources(const struct ph_group *group, void *out, struct slice slice,
                            int members, const struct ph_reduction *reduction)
{
    size_t count = (slice.end - slice.start) / reduction->width;
    const char *so_far = group->sources[0] + slice.start;
    for (int member = 1; member < members; member++) {
        reduction->combine(reduction, out, so_far, group->sources[member] + slice.start, count);
        so_far = out;
    }
    copy(out, so_far, slice.end - slice.start);
}

/* Only one member touches each slice of all the buffers, so this works in place too. */
static void allreduce_mapped(struct ph_group *group, size_t bytes,
                             const struct ph_reduction *reduction)
{
    alignas(PH_CACHE_LINE) char block[BLOCK];
    struct slice mine = slice_of(group, group->local_me, bytes);
    struct ph_pusher *pusher = &group->pushers[1];
    ph_push_begin(pusher, (mine.end - mine.start) * (group->local_size - 1));
    for (size_t start = mine.start; start < mine.end; start += BLOCK) {
        struct slice part = {start, ph_min(start + BLOCK, mine.end)};
        combine_sources(group, block, part, group->local_size, reduction);
        copy(group->dests[group->local_me] + start, block, part.end - start);
        for (int turn = 1; turn < group->local_size; turn++)
            ph_push(pusher, group->dests[rotated(group, turn)] + start, block, part.end - start);
    }
    ph_push_end(pusher);
    ph_board_sync(group);
}

static void allreduce_chunk(struct ph_group *group, char *dest, const char *source, size_t bytes,
                            const struct ph_reduction *reduction)
{
    share(group, source, bytes, bytes);
    if (dest != source ||
        group->local_me < 2) /* The posted copy may have left this core's cache. */
        group->sources[group->local_me] = (char *)source;
    if (bytes * group->local_size <= READ_ALL_LIMIT || group->local_size == 2) {
        combine_sources(group, dest, (struct slice){0, bytes}, group->local_size, reduction);
        return;
    }
    combine_sources(group, ph_board_next_data(group, bytes),
                    slice_of(group, group->local_me, bytes), group->local_size, reduction);
    share(group, nullptr, 0, bytes);
    for (int turn = 0; turn < group->local_size; turn++) {
        struct slice slice = slice_of(group, rotated(group, turn), bytes);
        copy(dest + slice.start, group->sources[rotated(group, turn)], slice.end - slice.start);
    }
}

void ph_node_allreduce(struct ph_group *group, void *dest, const void *source, size_t count,
                       const struct ph_reduction *reduction)
{
    size_t bytes = count * reduction->width;
    if (group->local_size == 1) {
        copy(dest, source, bytes);
    } else if (bytes > STAGING_LIMIT &&
               map_buffers(group, source, bytes, dest, bytes) == (SOURCES | DESTS)) {
        allreduce_mapped(group, bytes, reduction);
    } else {
        for (size_t done = 0; done < bytes; done += PH_BOARD_STAGE)
            allreduce_chunk(group, (char *)dest + done, (const char *)source + done,
                            ph_min(bytes - done, PH_BOARD_STAGE), reduction);
    }
}

static void scan_chunk(struct ph_group *group, char *dest, const char *source, size_t bytes,
                       const struct ph_reduction *reduction, bool exclusive)
{
    int included = group->local_me + !exclusive;
    share(group, source, bytes, bytes);
    if (bytes * group->local_size <= READ_ALL_LIMIT) {
        if (included)
            combine_sources(group, dest, (struct slice){0, bytes}, included, reduction);
    } else {
        /* Each member turns its slice of everyone's posted data into running totals. */
        struct slice mine = slice_of(group, group->local_me, bytes);
        for (int member = 1; member < group->local_size; member++) {
            char *total = group->sources[member] + mine.start;
            reduction->combine(reduction, total, group->sources[member - 1] + mine.start, total,
                               (mine.end - mine.start) / reduction->width);
        }
        ph_board_sync(group);
        if (included)
            copy(dest, group->sources[included - 1], bytes);
    }
    if (!included)
        memset(dest, 0, bytes);
}

void ph_node_scan(struct ph_group *group, void *dest, const void *source, size_t count,
                  const struct ph_reduction *reduction, bool exclusive)
{
    size_t bytes = count * reduction->width;
    if (group->local_size > 1) {
        for (size_t done = 0; done < bytes; done += PH_BOARD_STAGE)
            scan_chunk(group, (char *)dest + done, (const char *)source + done,
                       ph_min(bytes - done, PH_BOARD_STAGE), reduction, exclusive);
    } else if (exclusive) {
        memset(dest, 0, bytes);
    } else {
        copy(dest, source, bytes);
    }
}

/* How much of a member's contribution lies in the chunk that starts at `done`. */
static size_t contribution(const size_t *offsets, int member, size_t done, size_t chunk)
{
    size_t bytes = offsets[member + 1] - offsets[member];
    return done < bytes ? ph_min(bytes - done, chunk) : 0;
}

void ph_node_allgather(struct ph_group *group, void *dest, const void *source,
                       const size_t *offsets)
{
    size_t own = contribution(offsets, group->local_me, 0, SIZE_MAX);
    size_t largest = 0;
    for (int member = 0; group->local_size > 1 && member < group->local_size; member++)
        largest = ph_max(largest, contribution(offsets, member, 0, SIZE_MAX));
    unsigned reachable = largest <= STAGING_LIMIT ? 0
                                                  : map_buffers(group, own ? source : nullptr, own,
                                                                dest, offsets[group->local_size]);
    if (pushes_shared_data(group, reachable)) {
        push_blocks(group, offsets[group->local_me], source, 0, own);
        copy((char *)dest + offsets[group->local_me], source, own);
        ph_board_sync(group);
        return;
    }
    bool mapped = reachable & SOURCES;
    size_t chunk = mapped ? largest : ph_min(largest, PH_BOARD_STAGE);
    for (size_t done = 0; done < largest; done += chunk) {
        if (!mapped)
            share(group, (const char *)source + done,
                  contribution(offsets, group->local_me, done, chunk), chunk);
        for (int turn = 1; turn < group->local_size; turn++) {
            int member = rotated(group, turn);
            copy((char *)dest + offsets[member] + done, group->sources[member],
                 contribution(offsets, member, done, chunk));
        }
    }
    copy((char *)dest + offsets[group->local_me], source, own);
    if (mapped)
        ph_board_sync(group);
}

static void alltoall_staged(struct ph_group *group, char *dest, const char *source, size_t block)
{
    int others = group->local_size - 1;
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a lone member does not come here. */
    size_t most = PH_BOARD_STAGE / others;
    for (size_t done = 0; done < block; done += most) {
        size_t chunk = ph_min(block - done, most);
        char *stage = ph_board_next_data(group, chunk * others);
        for (int turn = 1; turn <= others; turn++)
            copy(stage + (turn - 1) * chunk,
                 source + group->local_members[rotated(group, turn)] * block + done, chunk);
        share(group, nullptr, 0, chunk * others);
        for (int turn = 1; turn <= others; turn++) {
            int member = rotated(group, turn);
            copy(dest + group->local_members[member] * block + done,
                 group->sources[member] + (others - turn) * chunk, chunk);
        }
    }
}

void ph_node_alltoall(struct ph_group *group, void *dest, const void *source, size_t block)
{
    size_t own = group->me * block;
    copy((char *)dest + own, (const char *)source + own, block);
    if (group->local_size == 1)
        return;
    size_t bytes = block * group->members.size;
    unsigned reachable = block * group->local_size <= STAGING_LIMIT
                             ? 0
                             : map_buffers(group, source, bytes, dest, bytes);
    if (!reachable) {
        alltoall_staged(group, dest, source, block);
        return;
    }
    if (reachable & DESTS)
        push_blocks(group, own, source, block, block);
    for (int turn = 1; !(reachable & DESTS) && turn < group->local_size; turn++) {
        int member = rotated(group, turn);
        copy((char *)dest + group->local_members[member] * block, group->sources[member] + own,
             block);
    }
    ph_board_sync(group);
}
