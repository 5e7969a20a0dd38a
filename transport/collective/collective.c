/* Puts each collective together from its part inside the node and its part between nodes. */
#include "transport/collective/circle.h"
#include "transport/collective/node.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A PE that only sends could run ahead without limit, and fill the others' memory. */
    MAX_CALLS_AHEAD = 64,
    SCAN_SEGMENT = 1024 * 1024,
    COMBINING_BLOCK_LIMIT = 256,
    COMBINING_MIN_MEMBERS = 9,
};

static bool leads(const struct ph_group *group)
{
    return group->local_me == 0;
}

static void synchronize(struct ph_group *group)
{
    ph_node_barrier(group);
    if (!ph_group_spans_nodes(group))
        return;
    if (leads(group))
        ph_circle_barrier(group, &group->leaders);
    ph_node_broadcast(group, nullptr, nullptr, 0, 0);
    group->unsynchronized_calls = 0;
}

static void limit_lead(struct ph_group *group)
{
    if (++group->unsynchronized_calls == MAX_CALLS_AHEAD)
        synchronize(group);
}

void ph_barrier(struct ph_group *group, const char *call)
{
    ph_group_begin(group, call, PH_CALL_BARRIER, 0);
    synchronize(group);
}

void ph_farewell(struct ph_group *group, const char *call)
{
    ph_group_begin(group, call, PH_CALL_FAREWELL, 0);
    synchronize(group);
}

static int local_index(const struct ph_group *group, int member)
{
    int index = 0;
    while (group->local_members[index] != member)
        index++;
    return index;
}

void ph_broadcast(struct ph_group *group, const char *call, void *dest, const void *source,
                  size_t bytes, int root)
{
    ph_group_begin(group, call, PH_CALL_BROADCAST, bytes + ((uint64_t)root << 40));
    if (!ph_group_spans_nodes(group)) {
        ph_node_broadcast(group, dest, source, bytes, root);
        return;
    }
    int root_node = group->node_of[root];
    int local_root = root_node == group->leaders.me ? local_index(group, root) : 0;
    void *buffer = group->me == root ? (void *)source : dest;
    if (local_root != 0)
        ph_node_broadcast(group, dest, buffer, bytes, local_root);
    if (leads(group))
        ph_circle_broadcast(group, &group->leaders, buffer, bytes, root_node);
    if (local_root == 0)
        ph_node_broadcast(group, dest, buffer, bytes, 0);
    limit_lead(group);
}

static uint64_t digest_of(size_t count, const struct ph_reduction *reduction)
{
    return count + ((uint64_t)reduction->width << 48);
}

void ph_allreduce(struct ph_group *group, const char *call, void *dest, const void *source,
                  size_t count, const struct ph_reduction *reduction)
{
    ph_group_begin(group, call, PH_CALL_REDUCE, digest_of(count, reduction));
    bool spans_nodes = ph_group_spans_nodes(group);
    if (group->local_size > 1 || !spans_nodes) {
        ph_node_allreduce(group, dest, source, count, reduction);
        source = dest;
    }
    if (!spans_nodes)
        return;
    if (leads(group))
        ph_circle_allreduce(group, &group->leaders, dest, source, count, reduction);
    ph_node_broadcast(group, dest, dest, count * reduction->width, 0);
}

/* Where a node's members are not consecutive, every PE acts as a node of its own. */
static void scan_across_nodes(struct ph_group *group, void *dest, const void *source, size_t count,
                              const struct ph_reduction *reduction, bool exclusive)
{
    size_t bytes = count * reduction->width;
    char *total = ph_alloc(2 * bytes);
    char *prefix = total + bytes;
    const struct ph_circle *circle = group->nodes_contiguous ? &group->leaders : &group->everyone;
    if (group->nodes_contiguous) {
        ph_node_allreduce(group, total, source, count, reduction);
        ph_node_scan(group, dest, source, count, reduction, exclusive);
        if (leads(group))
            ph_circle_prefix(group, circle, prefix, total, count, reduction);
        if (circle->me > 0)
            ph_node_broadcast(group, prefix, prefix, bytes, 0);
    } else {
        memcpy(total, source, bytes);
        if (exclusive)
            memset(dest, 0, bytes);
        else
            memmove(dest, source, bytes);
        ph_circle_prefix(group, circle, prefix, total, count, reduction);
    }
    if (circle->me > 0)
        reduction->combine(reduction, dest, prefix, dest, count);
    free(total);
    limit_lead(group);
}

void ph_scan(struct ph_group *group, const char *call, void *dest, const void *source, size_t count,
             const struct ph_reduction *reduction, bool exclusive)
{
    ph_group_begin(group, call, PH_CALL_SCAN, digest_of(count, reduction));
    size_t most = ph_max(SCAN_SEGMENT / reduction->width, 1);
    for (size_t done = 0; done < count; done += most) {
        size_t offset = done * reduction->width;
        (ph_group_spans_nodes(group) ? scan_across_nodes : ph_node_scan)(
            group, (char *)dest + offset, (const char *)source + offset, ph_min(count - done, most),
            reduction, exclusive);
    }
}

/* Leaves the parts in node order, at the offsets that `packed` gives for that order. */
static void allgather_by_node(struct ph_group *group, char *buffer, const void *source,
                              const size_t *packed)
{
    const struct ph_circle *leaders = &group->leaders;
    ph_node_allgather(group, buffer, source, packed + group->node_starts[leaders->me]);
    if (leads(group)) {
        size_t *node_offsets = ph_alloc_zeroed(leaders->size + 1, sizeof *node_offsets);
        for (int node = 0; node <= leaders->size; node++)
            node_offsets[node] = packed[group->node_starts[node]];
        ph_circle_allgather(group, leaders, buffer, node_offsets);
        free(node_offsets);
    }
    ph_node_broadcast(group, buffer, buffer, packed[group->members.size], 0);
}

/* Member i's part goes between group->offsets[i] and [i + 1]. */
static void allgather(struct ph_group *group, char *dest, const void *source)
{
    const size_t *offsets = group->offsets;
    int size = group->members.size;
    if (!ph_group_spans_nodes(group)) {
        ph_node_allgather(group, dest, source, offsets);
    } else if (group->nodes_contiguous) {
        allgather_by_node(group, dest, source, offsets);
    } else {
        size_t *packed = ph_alloc_zeroed(size + 1, sizeof *packed);
        for (int i = 0; i < size; i++)
            packed[i + 1] = packed[i] + offsets[group->by_node[i] + 1] - offsets[group->by_node[i]];
        char *buffer = ph_alloc(packed[size]);
        allgather_by_node(group, buffer, source, packed);
        for (int i = 0; i < size; i++)
            memcpy(dest + offsets[group->by_node[i]], buffer + packed[i],
                   packed[i + 1] - packed[i]);
        free(buffer);
        free(packed);
    }
}

void ph_allgather(struct ph_group *group, const char *call, void *dest, const void *source,
                  size_t bytes)
{
    ph_group_begin(group, call, PH_CALL_GATHER, bytes);
    for (int i = 0; i <= group->members.size; i++)
        group->offsets[i] = i * bytes;
    if (bytes)
        allgather(group, dest, source);
}

void ph_allgather_varying(struct ph_group *group, const char *call, void *dest, const void *source,
                          size_t bytes)
{
    int size = group->members.size;
    size_t *sizes = ph_alloc_zeroed(size, sizeof *sizes);
    ph_allgather(group, call, sizes, &bytes, sizeof bytes);
    for (int i = 0; i < size; i++)
        group->offsets[i + 1] = group->offsets[i] + sizes[i];
    free(sizes);
    if (group->offsets[size])
        allgather(group, dest, source);
}

void ph_alltoall(struct ph_group *group, const char *call, void *dest, const void *source,
                 size_t block_bytes)
{
    ph_group_begin(group, call, PH_CALL_ALLTOALL, block_bytes);
    if (!block_bytes)
        return;
    bool spans_nodes = ph_group_spans_nodes(group);
    if (spans_nodes && block_bytes <= COMBINING_BLOCK_LIMIT &&
        group->members.size >= COMBINING_MIN_MEMBERS) {
        ph_circle_alltoall_combining(group, &group->everyone, dest, source, block_bytes);
        return;
    }
    ph_node_alltoall(group, dest, source, block_bytes);
    if (spans_nodes)
        ph_circle_alltoall_pairwise(group, &group->everyone, dest, source, block_bytes);
}
