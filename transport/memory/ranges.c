/* A range of up to 2^n bytes touches at most two aligned granules of 2^n bytes, and is filed under
 * those. A search then looks at one granule for each n in use, by linear probing. */
#include "transport/memory/ranges.h"

#include "transport/base/arithmetic.h"
#include "transport/base/error.h"
#include "transport/memory/segment.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { FIRST_BITS = 6 };

struct ph_range_cell {
    uint64_t label; /* the granule's hash, with the number in its low bits; 0 if the cell is free */
    uintptr_t base;
    size_t size;
};

static unsigned class_of(size_t size)
{
    return size <= 16 ? 4 : (unsigned)ph_min(ph_log2(size - 1) + 1, 63);
}

static uint64_t hash_of(uintptr_t address, unsigned class)
{
    uint64_t granule = (address >> class) + ((uint64_t)class << 58);
    return ph_round_down(ph_scatter(granule), PH_RANGE_NUMBERS);
}

static size_t home_of(const struct ph_ranges *ranges, uint64_t label)
{
    return label >> (64 - ranges->bits);
}

static size_t wrapped(const struct ph_ranges *ranges, size_t place)
{
    return place & (((size_t)1 << ranges->bits) - 1);
}

/* The first cell from the label's home that holds `wanted`. */
static size_t place_of(const struct ph_ranges *ranges, uint64_t label, uint64_t wanted)
{
    size_t place = home_of(ranges, label);
    while (ranges->cells[place].label != wanted)
        place = wrapped(ranges, place + 1);
    return place;
}

/* A large table's misses would otherwise be mostly page walks. */
static void *zeroed_cells(size_t bytes)
{
    void *cells = nullptr;
    if (bytes < ph_huge_page_size() || posix_memalign(&cells, ph_huge_page_size(), bytes) != 0)
        return ph_alloc_zeroed(1, bytes);
    madvise(cells, bytes, MADV_HUGEPAGE);
    return memset(cells, 0, bytes);
}

static void grow(struct ph_ranges *ranges)
{
    const struct ph_ranges old = *ranges;
    ranges->bits = old.cells ? old.bits + 1 : FIRST_BITS;
    ranges->cells = zeroed_cells(sizeof *ranges->cells << ranges->bits);
    if (!old.cells)
        return;
    /* Starting at a free cell keeps each run, and so each granule's ranges, in order. */
    size_t start = place_of(&old, 0, 0);
    for (size_t place = start; (place = wrapped(&old, place + 1)) != start;) {
        if (old.cells[place].label)
            ranges->cells[place_of(ranges, old.cells[place].label, 0)] = old.cells[place];
    }
    free(old.cells);
}

static void file(struct ph_ranges *ranges, struct ph_range_cell cell)
{
    if (!ranges->cells || ranges->count >= (size_t)1 << (ranges->bits - 1))
        grow(ranges);
    ranges->cells[place_of(ranges, cell.label, 0)] = cell;
    ranges->count++;
}

/* Later cells of the run move back, unless that would take them before their home. */
static void unfile(struct ph_ranges *ranges, struct ph_range_cell cell)
{
    size_t hole = place_of(ranges, cell.label, cell.label);
    for (size_t place = hole; ranges->cells[place = wrapped(ranges, place + 1)].label;) {
        size_t displacement = wrapped(ranges, place - home_of(ranges, ranges->cells[place].label));
        if (displacement >= wrapped(ranges, place - hole)) {
            ranges->cells[hole] = ranges->cells[place];
            hole = place;
        }
    }
    ranges->cells[hole].label = 0;
    ranges->count--;
}

static void update(struct ph_ranges *ranges, uintptr_t base, size_t size, size_t number, bool adds)
{
    unsigned class = class_of(size);
    uint64_t first = hash_of(base, class);
    uint64_t last = hash_of(base + size, class); /* An empty range at the end is inside. */
    (adds ? file : unfile)(ranges, (struct ph_range_cell){first + number, base, size});
    if (last != first)
        (adds ? file : unfile)(ranges, (struct ph_range_cell){last + number, base, size});
    ranges->class_counts[class] += adds ? 1 : -1;
    ranges->classes_in_use &= ~((uint64_t)1 << class);
    ranges->classes_in_use |= (uint64_t)(ranges->class_counts[class] != 0) << class;
}

void ph_ranges_add(struct ph_ranges *ranges, uintptr_t base, size_t size, size_t number)
{
    update(ranges, base, size, number, true);
}

void ph_ranges_remove(struct ph_ranges *ranges, uintptr_t base, size_t size, size_t number)
{
    update(ranges, base, size, number, false);
}

size_t ph_ranges_find(const struct ph_ranges *ranges, uintptr_t base, size_t size)
{
    uint64_t classes = ranges->classes_in_use >> class_of(size) << class_of(size);
    for (; classes; classes &= classes - 1) {
        uint64_t hash = hash_of(base, __builtin_ctzll(classes));
        for (size_t place = home_of(ranges, hash); ranges->cells[place].label;
             place = wrapped(ranges, place + 1)) {
            const struct ph_range_cell *cell = &ranges->cells[place];
            if (cell->label - hash < PH_RANGE_NUMBERS &&
                ph_within(base - cell->base, size, cell->size))
                return cell->label - hash;
        }
    }
    return 0;
}
