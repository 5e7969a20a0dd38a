#include "runtime/combiner.h"

#include "transport/base/cpu.h"

#include <stdlib.h>

enum {
    PATCH_BYTES = 512,
    MOST_PATCHES = 1024,
    DIRECTORY_BITS = 12,
    /* To fill and apply a patch costs about as much as this many atomics on lines that are near. */
    PATCH_COST = 32,
    REST = 2048,
    PREFETCH_DISTANCE = 16,
    KINDS = 1 << PHOTON_SHMEM_KIND_BITS,
    PATCH_TARGETS = PATCH_BYTES / 4 * KINDS,
};

/* What is to be done to a piece of memory, by one kind of update. A word of 0 changes nothing. */
struct patch {
    union {
        uint32_t narrow[PATCH_BYTES / 4];
        uint64_t wide[PATCH_BYTES / 8];
    };
};

struct shadow {
    struct patch patches[MOST_PATCHES];
    struct entry {
        uintptr_t key; /* the target of an update of the patch's first word; 0 if free */
        struct patch *patch;
    } directory[1 << DIRECTORY_BITS], *used[MOST_PATCHES];
    size_t count;
    size_t combined, cost; /* since it was last empty */
};

static char *address_of(uintptr_t target)
{
    return (char *)(target / KINDS * sizeof(uint32_t));
}

static inline void apply(char *word, unsigned kind, uint64_t operand)
{
    static const enum ph_atomic_op ops[] = {[PHOTON_SHMEM_ADD] = PH_ATOMIC_ADD,
                                            [PHOTON_SHMEM_AND] = PH_ATOMIC_AND,
                                            [PHOTON_SHMEM_OR] = PH_ATOMIC_OR,
                                            [PHOTON_SHMEM_XOR] = PH_ATOMIC_XOR};
    ph_atomic_apply(word, &(struct ph_atomic){ops[kind % PHOTON_SHMEM_WIDE],
                                              kind & PHOTON_SHMEM_WIDE ? 8 : 4, operand, 0});
}

static void apply_updates(const struct photon_shmem_update *updates, size_t count)
{
    for (size_t i = 0; i < count + PREFETCH_DISTANCE; i++) {
        if (i < count)
            ph_prefetch_for_write(address_of(updates[i].target));
        if (i < PREFETCH_DISTANCE)
            continue;
        const struct photon_shmem_update *update = &updates[i - PREFETCH_DISTANCE];
        apply(address_of(update->target), update->target % KINDS, update->operand);
    }
}

/* An AND is kept as the bits that it clears. */
static uint64_t flip_for(unsigned kind)
{
    return kind % PHOTON_SHMEM_WIDE == PHOTON_SHMEM_AND ? UINT64_MAX : 0;
}

static void apply_patch(const struct entry *entry)
{
    unsigned kind = entry->key % KINDS;
    size_t width = kind & PHOTON_SHMEM_WIDE ? 8 : 4;
    char *memory = address_of(entry->key);
    for (size_t offset = 0; offset < PATCH_BYTES; offset += width) {
        uint64_t operand = ph_word_load((char *)entry->patch + offset, width);
        if (operand)
            apply(memory + offset, kind, operand ^ flip_for(kind));
    }
    memset(entry->patch, 0, sizeof *entry->patch);
}

static void prefetch_patch(const struct entry *entry)
{
    for (size_t offset = 0; offset < PATCH_BYTES; offset += PH_CACHE_LINE)
        ph_prefetch_for_write(address_of(entry->key) + offset);
}

static void empty_shadow(struct combiner *combiner)
{
    struct shadow *shadow = combiner->shadow;
    if (!shadow || !shadow->count)
        return;
    for (size_t i = 0; i < shadow->count; i++) {
        if (i + 1 < shadow->count)
            prefetch_patch(shadow->used[i + 1]);
        apply_patch(shadow->used[i]);
        shadow->used[i]->key = 0;
    }
    if (shadow->cost > shadow->combined)
        combiner->rest = REST;
    shadow->count = shadow->combined = shadow->cost = 0;
}

/* It does not depend on the kind, so that a piece of memory has one patch. */
static size_t first_slot(uintptr_t key)
{
    return ph_scatter(key / PATCH_TARGETS) >> (64 - DIRECTORY_BITS);
}

/* NULL if the shadow is full. */
static struct patch *find_or_add_patch(struct shadow *shadow, uintptr_t key)
{
    size_t slot = first_slot(key);
    while (shadow->directory[slot].key && (shadow->directory[slot].key ^ key) >= KINDS)
        slot = (slot + 1) % (1 << DIRECTORY_BITS);
    struct entry *entry = &shadow->directory[slot];
    if (entry->key == key)
        return entry->patch;
    if (shadow->count == MOST_PATCHES)
        return nullptr;
    if (entry->key) {
        apply_patch(entry);
    } else {
        entry->patch = &shadow->patches[shadow->count];
        shadow->used[shadow->count++] = entry;
    }
    shadow->cost += PATCH_COST;
    entry->key = key;
    return entry->patch;
}

static inline uint64_t combine(unsigned kind, uint64_t so_far, uint64_t operand)
{
    if (kind % PHOTON_SHMEM_WIDE == PHOTON_SHMEM_ADD)
        return so_far + operand;
    if (kind % PHOTON_SHMEM_WIDE == PHOTON_SHMEM_XOR)
        return so_far ^ operand;
    return so_far | (operand ^ flip_for(kind));
}

/* Returns how many found room. */
static size_t fold(struct shadow *shadow, const struct photon_shmem_update *updates, size_t count)
{
    size_t done = 0;
    for (; done < count; done++) {
        uintptr_t target = updates[done].target;
        unsigned kind = target % KINDS;
        size_t index = target % PATCH_TARGETS / KINDS;
        uintptr_t key = target - index * KINDS;
        const struct entry *entry = &shadow->directory[first_slot(key)];
        struct patch *patch = entry->patch;
        if (ph_unlikely(entry->key != key) && !(patch = find_or_add_patch(shadow, key)))
            break;
        if (kind & PHOTON_SHMEM_WIDE)
            patch->wide[index / 2] = combine(kind, patch->wide[index / 2], updates[done].operand);
        else
            patch->narrow[index] = combine(kind, patch->narrow[index], updates[done].operand);
    }
    shadow->combined += done;
    return done;
}

void combiner_add(struct combiner *combiner, const struct photon_shmem_update *updates,
                  size_t count)
{
    if (combiner->rest) {
        combiner->rest--;
        apply_updates(updates, count);
        return;
    }
    if (!combiner->shadow)
        combiner->shadow = ph_alloc_zeroed(1, sizeof *combiner->shadow);
    struct shadow *shadow = combiner->shadow;
    size_t done = fold(shadow, updates, count);
    if (done < count || shadow->cost > shadow->combined + (size_t)MOST_PATCHES * PATCH_COST)
        combiner_finish(combiner, updates + done, count - done);
}

void combiner_finish(struct combiner *combiner, const struct photon_shmem_update *updates,
                     size_t count)
{
    empty_shadow(combiner);
    apply_updates(updates, count);
}

void combiner_close(struct combiner *combiner)
{
    free(combiner->shadow);
}
