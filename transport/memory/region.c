#include "transport/memory/region.h"

#include "transport/base/error.h"
#include "transport/base/lock.h"
#include "transport/base/system.h"
#include "transport/base/table.h"
#include "transport/memory/ranges.h"

#include <stdlib.h>

static_assert((size_t)PH_MAX_REGIONS <= PH_RANGE_NUMBERS, "a slot is a range's number");

struct ph_region_details {
    size_t references, constant_bytes;
    char *const *mappings;
};

static struct ph_lock lock;
static struct ph_region *slots;
static uint64_t (*key_pairs)[2]; /* by slot, so that pointing at one reads no memory */
static pthread_once_t slots_made = PTHREAD_ONCE_INIT;
static size_t slots_used = PH_WINDOW_END;
static size_t first_free;       /* free slots are chained through their size; 0 ends the chain */
static struct ph_ranges ranges; /* of all but the windows */
static struct ph_table abandoned_keys;
static uint64_t key_seed, keys_made;
static _Atomic uint64_t *deaths;

static void make_slots(void)
{
    slots = ph_alloc_zeroed(PH_MAX_REGIONS, sizeof *slots); /* untouched pages cost nothing */
    key_pairs = ph_alloc_zeroed(PH_MAX_REGIONS, sizeof *key_pairs);
    key_seed = ph_random();
}

struct ph_region *ph_region_slots(void)
{
    pthread_once(&slots_made, make_slots);
    return slots;
}

static void fill(struct ph_region *region, uint64_t key, void *base, size_t size,
                 char *const *mappings)
{
    struct ph_region_details *details = ph_alloc(sizeof *details);
    *details = (struct ph_region_details){.references = 1, .mappings = mappings};
    key_pairs[region - slots][0] = key;
    key_pairs[region - slots][1] = ph_is_window(key) ? (uintptr_t)base : 0;
    region->base = base;
    region->size = size;
    region->details = details;
    if (!ph_is_window(key))
        ph_ranges_add(&ranges, (uintptr_t)base, size, region - slots);
    atomic_store_explicit(&region->key, key, memory_order_release);
}

/* The slot of a region that contains the range, or 0. */
static size_t search(const void *base, size_t size)
{
    size_t slot = ph_ranges_find(&ranges, (uintptr_t)base, size);
    for (size_t window = PH_WINDOW_HEAP; !slot && window < PH_WINDOW_END; window++) {
        if (slots[window].key &&
            ph_within((uintptr_t)base - (uintptr_t)slots[window].base, size, slots[window].size))
            slot = window;
    }
    return slot;
}

void ph_window_open(enum ph_window window, void *base, size_t size, char *const *mappings)
{
    struct ph_region *region = &ph_region_slots()[window];
    ph_lock(&lock);
    fill(region, window, base, size, mappings);
    ph_unlock(&lock);
}

void ph_window_set_constant_bytes(enum ph_window window, size_t bytes)
{
    slots[window].details->constant_bytes = bytes;
}

size_t ph_region_constant_bytes(const struct ph_region *region)
{
    return region->details->constant_bytes;
}

char *ph_window_mapping(uint64_t key, int node_index)
{
    if (!key || !ph_is_window(key) || node_index < 0 || !slots[key].key)
        return nullptr;
    return slots[key].details->mappings[node_index];
}

static size_t take_slot(void)
{
    size_t slot = first_free;
    if (slot)
        first_free = slots[slot].size;
    else if (slots_used < PH_MAX_REGIONS)
        slot = slots_used++;
    return slot;
}

static struct ph_region *add(void *base, size_t size, bool shun_globals)
{
    ph_region_slots();
    ph_lock(&lock);
    size_t slot = search(base, size);
    if (shun_globals && (slot == PH_WINDOW_GLOBALS || slot == PH_WINDOW_CONSTANTS))
        slot = 0;
    if (slot >= PH_WINDOW_END) /* A window lasts until its owner closes it. */
        slots[slot].details->references++;
    else if (!slot && (slot = take_slot()))
        fill(&slots[slot], ph_mix(key_seed, keys_made++) * PH_MAX_REGIONS + slot, base, size,
             nullptr);
    ph_unlock(&lock);
    return slot ? &slots[slot] : nullptr;
}

struct ph_region *ph_region_add(void *base, size_t size)
{
    return add(base, size, false);
}

struct ph_region *ph_region_keep(void *base, size_t size)
{
    return add(base, size, true);
}

struct ph_region *ph_region_find(const void *base, size_t size)
{
    ph_region_slots();
    ph_lock(&lock);
    size_t slot = search(base, size);
    ph_unlock(&lock);
    return slot ? &slots[slot] : nullptr;
}

uint64_t ph_region_drop(struct ph_region *region)
{
    uint64_t key = 0;
    ph_lock(&lock);
    if (--region->details->references == 0) {
        key = atomic_exchange(&region->key, 0);
        if (deaths)
            ++*deaths;
        if (!ph_is_window(key))
            ph_ranges_remove(&ranges, (uintptr_t)region->base, region->size, region - slots);
    }
    ph_unlock(&lock);
    return key;
}

void ph_region_count_deaths(_Atomic uint64_t *counter)
{
    ph_lock(&lock);
    deaths = counter;
    ph_unlock(&lock);
}

void ph_region_free(struct ph_region *region)
{
    size_t slot = region - slots;
    free(region->details);
    region->details = nullptr;
    if (slot < PH_WINDOW_END)
        return;
    ph_lock(&lock);
    region->size = first_free;
    first_free = slot;
    ph_unlock(&lock);
}

void ph_region_note_abandoned(uint64_t key)
{
    ph_lock(&lock);
    ph_table_add(&abandoned_keys, ph_alloc(sizeof(struct ph_entry)), key);
    ph_unlock(&lock);
}

bool ph_region_was_abandoned(uint64_t key)
{
    ph_lock(&lock);
    bool found = ph_table_find(&abandoned_keys, key);
    ph_unlock(&lock);
    return found;
}

const uint64_t *ph_region_key_pair(const struct ph_region *region)
{
    return key_pairs[region - slots];
}
