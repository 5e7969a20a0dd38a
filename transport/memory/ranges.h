/* An index of address ranges, which may overlap, each with a number. Finding one costs about one
 * cache miss however many there are. Empty when zeroed; not locked. */
#ifndef PH_MEMORY_RANGES_H
#define PH_MEMORY_RANGES_H

#include <stddef.h>
#include <stdint.h>

/* Numbers are from 1 up to this. */
enum { PH_RANGE_NUMBERS = 1 << 20 };

struct ph_ranges {
    struct ph_range_cell *cells;
    unsigned bits;
    size_t count;
    uint64_t classes_in_use;
    size_t class_counts[64];
};

void ph_ranges_add(struct ph_ranges *, uintptr_t base, size_t size, size_t number);
void ph_ranges_remove(struct ph_ranges *, uintptr_t base, size_t size, size_t number);

/* The number of a range that contains this one, or 0: the oldest of roughly the smallest size. */
size_t ph_ranges_find(const struct ph_ranges *, uintptr_t base, size_t size);

#endif
