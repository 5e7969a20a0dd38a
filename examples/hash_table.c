/* A hash table spread over all PEs, which counts keys. Any PE claims a slot with a compare-and-swap
 * and counts with an atomic add, so there is no lock, and a slot's owner takes no part.
 *
 *     oshcc -O2 hash_table.c -o hash_table && oshrun -n 4 ./hash_table */
#include <shmem.h>
#include <stdbool.h>
#include <stdio.h>

enum { SLOTS_PER_PE = 1024, KEYS_PER_PE = SLOTS_PER_PE / 2, EMPTY = 0 };

static struct slot {
    uint64_t key;
    long count;
} slots[SLOTS_PER_PE];

static uint64_t hash(uint64_t key)
{
    key = (key ^ key >> 32) * 0x9e3779b97f4a7c15U;
    return (key ^ key >> 29) * 0xbf58476d1ce4e5b9U >> 32;
}

/* Probes from slot to slot, and from PE to PE. Returns the key's slot, whose owner is *pe, or NULL
 * if the key is absent and may not be added. The table never fills up. */
static struct slot *find(uint64_t key, bool add, int *pe)
{
    for (uint64_t place = hash(key);; place++) {
        struct slot *slot = &slots[place % SLOTS_PER_PE];
        *pe = (int)(place / SLOTS_PER_PE % shmem_n_pes());
        uint64_t found = add ? shmem_atomic_compare_swap(&slot->key, EMPTY, key, *pe)
                             : shmem_atomic_fetch(&slot->key, *pe);
        if (found == key || found == EMPTY)
            return found == key || add ? slot : NULL;
    }
}

static void count(uint64_t key)
{
    int pe;
    struct slot *slot = find(key, true, &pe);
    shmem_atomic_inc(&slot->count, pe);
}

static long count_of(uint64_t key)
{
    int pe;
    const struct slot *slot = find(key, false, &pe);
    return slot ? shmem_atomic_fetch(&slot->count, pe) : 0;
}

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), pes = shmem_n_pes();

    /* Each PE counts its own keys and the next PE's, so two PEs compete for every key. */
    long keys = (long)pes * KEYS_PER_PE, first = (long)me * KEYS_PER_PE;
    for (long i = 0; i < KEYS_PER_PE; i++) {
        count(1 + first + i);
        count(1 + (first + KEYS_PER_PE + i) % keys);
    }
    shmem_barrier_all();

    static int wrong;
    for (long key = 1 + first; key <= first + KEYS_PER_PE; key++)
        wrong += count_of(key) != 2 || count_of(keys + key) != 0;
    shmem_sum_reduce(SHMEM_TEAM_WORLD, &wrong, &wrong, 1);
    if (me == 0)
        printf("%d PEs counted %ld keys, %d of them wrongly\n", pes, keys, wrong);
    shmem_finalize();
    return wrong != 0;
}
