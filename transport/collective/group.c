#include "transport/collective/group.h"

#include "transport/base/table.h"
#include "transport/collective/board.h"
#include "transport/collective/deferred.h"

#include <stdlib.h>

struct ph_group *ph_group_create(uint64_t id, const struct ph_members *members, int own_index)
{
    struct ph_group *group = ph_alloc(sizeof *group);
    *group = (struct ph_group){.id = id, .members = *members, .me = own_index};
    return group;
}

static void free_scratch(struct ph_group *group)
{
    if (group->scratch_region)
        ph_unregister(group->scratch_region);
    free(group->scratch);
}

void ph_group_destroy(struct ph_group *group)
{
    ph_runner_free(group->runner);
    ph_board_close(&group->board);
    free_scratch(group);
    free(group->local_members);
    free(group->local_node_indices);
    free(group->sources);
    free(group->dests);
    free(group->offsets);
    free(group->leaders.ranks);
    free(group->everyone.ranks);
    free(group->node_of);
    free(group->by_node);
    free(group->node_starts);
    free(group);
}

void *ph_group_scratch(struct ph_group *group, size_t bytes)
{
    if (bytes > group->scratch_bytes) {
        free_scratch(group);
        group->scratch = ph_alloc(bytes);
        group->scratch_bytes = bytes;
        group->scratch_region = ph_region_add(group->scratch, bytes);
    }
    return group->scratch;
}

static void find_local_members(struct ph_group *group)
{
    int capacity = (int)ph_min(group->members.size, ph_job.node_size);
    group->local_members = ph_alloc_zeroed(capacity, sizeof(int));
    group->local_node_indices = ph_alloc_zeroed(capacity, sizeof(int));
    group->sources = ph_alloc_zeroed(capacity, sizeof(char *));
    group->dests = ph_alloc_zeroed(capacity, sizeof(char *));
    for (int member = 0; member < group->members.size; member++) {
        int index = ph_node_index(ph_member_rank(&group->members, member));
        if (index < 0)
            continue;
        if (member == group->me)
            group->local_me = group->local_size;
        group->local_members[group->local_size] = member;
        group->local_node_indices[group->local_size++] = index;
    }
}

static void number_nodes(struct ph_group *group)
{
    int size = group->members.size;
    group->everyone = (struct ph_circle){ph_alloc_zeroed(size, sizeof(int)), size, group->me};
    group->leaders.ranks = ph_alloc_zeroed(size, sizeof(int));
    group->node_of = ph_alloc_zeroed(size, sizeof(int));
    struct ph_entry *nodes = ph_alloc_zeroed(size, sizeof *nodes);
    struct ph_table seen = {};
    for (int member = 0; member < size; member++) {
        int rank = group->everyone.ranks[member] = ph_member_rank(&group->members, member);
        struct ph_entry *node = ph_table_find(&seen, ph_node_leader(rank));
        if (!node) {
            node = &nodes[group->leaders.size];
            ph_table_add(&seen, node, ph_node_leader(rank));
            group->leaders.ranks[group->leaders.size++] = rank;
        }
        group->node_of[member] = (int)(node - nodes);
    }
    group->leaders.me = group->node_of[group->me];
    ph_table_clear(&seen, nullptr);
    free(nodes);
}

static void sort_by_node(struct ph_group *group)
{
    int size = group->members.size;
    int *starts = group->node_starts = ph_alloc_zeroed(group->leaders.size + 1, sizeof(int));
    for (int member = 0; member < size; member++)
        starts[group->node_of[member]]++;
    for (int node = 1; node <= group->leaders.size; node++)
        starts[node] += starts[node - 1];
    group->by_node = ph_alloc_zeroed(size, sizeof(int));
    group->nodes_contiguous = true;
    for (int member = size - 1; member >= 0; member--) {
        int place = --starts[group->node_of[member]];
        group->by_node[place] = member;
        group->nodes_contiguous &= place == member;
    }
}

void ph_group_set_up(struct ph_group *group)
{
    group->offsets = ph_alloc_zeroed(group->members.size + 1, sizeof *group->offsets);
    find_local_members(group);
    if (ph_group_spans_nodes(group)) {
        number_nodes(group);
        sort_by_node(group);
    }
    group->signature = PH_CALL_SETUP;
    if (group->local_size > 1)
        ph_board_open(group);
    group->ready = true;
}

void ph_group_mismatch(const struct ph_group *group, int rank, uint32_t signature)
{
    static const char *const names[1 << PH_KIND_BITS] = {
        [PH_CALL_BARRIER] = "a barrier",
        [PH_CALL_FAREWELL] = "finalize, or has left main,",
        [PH_CALL_BROADCAST] = "a broadcast",
        [PH_CALL_REDUCE] = "a reduction or a heap call",
        [PH_CALL_SCAN] = "a scan",
        [PH_CALL_GATHER] = "a collect",
        [PH_CALL_ALLTOALL] = "an all-to-all",
    };
    unsigned kind = signature % (1 << PH_KIND_BITS);
    if (kind == group->signature % (1 << PH_KIND_BITS))
        ph_fatal(group->call,
                 "PE %d passed a different size, type or root to this collective; pass "
                 "the same on every PE",
                 rank);
    ph_fatal(group->call,
             "PE %d is in %s instead; make the same collective calls in the same order "
             "on every PE",
             rank, names[kind] ? names[kind] : "another call");
}

void ph_describe_group(const void *subject, struct ph_plight *plight)
{
    const struct ph_group *group = subject;
    const struct ph_members *members = &group->members;
    struct ph_company *company = &plight->company;
    company->start = ph_member_rank(members, 0);
    company->stride = members->size > 1 ? ph_member_rank(members, 1) - company->start : 1;
    company->size = members->size;
    for (int i = 0; members->list && i < members->size; i++) {
        int rank = company->list[i % PH_MOST_LISTED] = ph_member_rank(members, i);
        if (rank != company->start + (int64_t)i * company->stride)
            company->stride = 0;
    }
    company->id = ph_mix(group->id, company->start); /* Each node's own team has the same id. */
    company->kind = company->stride || members->size <= PH_MOST_LISTED ? PH_MEETING : PH_ALONE;
}

uint64_t ph_group_await(struct ph_group *group, const _Atomic uint64_t *word, uint64_t at_least)
{
    if (group->runner)
        ph_runner_await(group->runner, word, at_least);
    PH_WAITING(group->call, ph_describe_group, group);
    uint64_t value;
    for (struct ph_wait wait = {};
         (value = atomic_load_explicit(word, memory_order_acquire)) < at_least;)
        ph_deferred_wait_step(&wait);
    return value;
}
