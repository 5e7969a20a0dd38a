/* Regions: the only memory that peers may touch. A key names one, and cannot be guessed or reused.
 * Windows are regions that exist under the same key on every PE and are addressed by offset. */
#ifndef PH_MEMORY_REGION_H
#define PH_MEMORY_REGION_H

#include "transport/base/arithmetic.h"

#include <stdatomic.h>

enum ph_window { PH_WINDOW_HEAP = 1, PH_WINDOW_GLOBALS, PH_WINDOW_CONSTANTS, PH_WINDOW_END };

enum { PH_MAX_REGIONS = 1 << 20 };

/* Neighbours read this with process_vm_readv, to check a transfer before they make it. */
struct ph_region {
    _Atomic uint64_t key; /* 0 while the slot is free; the low bits are its index */
    char *base;
    size_t size;
    struct ph_region_details *details;
};

/* All the slots, at a fixed address. Registration works before the engine has started. */
struct ph_region *ph_region_slots(void);

/* A window's key is its number. `mappings` gives, by node index, where this PE has mapped the
 * neighbours' copies (NULL where it has not); it must outlive the window. */
void ph_window_open(enum ph_window, void *base, size_t size, char *const *mappings);

/* Says, before any peer uses the window, that so many bytes at its start are read-only. */
void ph_window_set_constant_bytes(enum ph_window, size_t bytes);
size_t ph_region_constant_bytes(const struct ph_region *);

/* Where this PE can load and store the window of the PE at that node index, or NULL. */
char *ph_window_mapping(uint64_t key, int node_index);

/* Registers the range, or adds a reference to a region that contains it. NULL past the limit. */
struct ph_region *ph_region_add(void *base, size_t size);

/* The same, for a program's own registration. That never rests on the executable's windows, which
 * may close while the variables live on. */
struct ph_region *ph_region_keep(void *base, size_t size);

/* A region that contains the range, or NULL; a window only if no other does. Takes the same time
 * however many there are. */
struct ph_region *ph_region_find(const void *base, size_t size);

/* Drops a reference. After the last, returns the key, which is now dead; the caller waits for
 * operations that have already resolved it, then calls ph_region_free. Otherwise returns 0. */
uint64_t ph_region_drop(struct ph_region *);
void ph_region_free(struct ph_region *);

/* From now on counts the keys that die there, so that neighbours may remember the others. */
void ph_region_count_deaths(_Atomic uint64_t *counter);

/* Remembers a dead key whose owner left without asking its peers to stop. */
void ph_region_note_abandoned(uint64_t key);
bool ph_region_was_abandoned(uint64_t key);

/* For APIs that describe memory by its owner's pointers: the key, then what to subtract from a
 * pointer to get the address that peers use. They stay put while the region lives. */
const uint64_t *ph_region_key_pair(const struct ph_region *);

static inline bool ph_is_window(uint64_t key)
{
    return key < PH_WINDOW_END;
}

/* The address by which peers name the region's first byte. */
static inline uint64_t ph_region_origin(const struct ph_region *region, uint64_t key)
{
    return ph_is_window(key) ? 0 : (uintptr_t)region->base;
}

/* The memory that a peer means, or NULL if the key is not this region's or the range leaves it. */
static inline char *ph_region_check(const struct ph_region *region, uint64_t key, uint64_t address,
                                    uint64_t bytes)
{
    /* Acquire: pairs with the release that publishes the key after the range. */
    if (!key || atomic_load_explicit(&region->key, memory_order_acquire) != key)
        return nullptr;
    uint64_t offset = address - ph_region_origin(region, key);
    return ph_within(offset, bytes, region->size) ? region->base + offset : nullptr;
}

static inline size_t ph_region_slot(uint64_t key)
{
    return key % PH_MAX_REGIONS;
}

#endif
