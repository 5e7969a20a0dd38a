#include "transport/memory/region.h"
#include "tests/unit/random.h"
#include "transport/pwc/engine.h"

#include <criterion/criterion.h>

/* Regions are never read, so the addresses need not exist. */
static char *const base = (char *)0x10000000;

Test(region, a_search_agrees_with_looking_at_every_region)
{
    enum { COUNT = 400 };
    struct ph_region *regions[COUNT];
    for (int i = 0; i < COUNT; i++)
        regions[i] = ph_region_add(base + random_below(1 << 24), random_size(17));
    int hits = 0;
    for (int step = 0; step < 20000; step++) {
        const char *start = regions[random_below(COUNT)]->base + random_size(17) - 8;
        size_t size = random_size(14);
        bool covered = false;
        for (int i = 0; i < COUNT; i++)
            covered |=
                start >= regions[i]->base && start + size <= regions[i]->base + regions[i]->size;
        const struct ph_region *found = ph_region_find(start, size);
        cr_assert_eq(found != nullptr, covered);
        cr_assert(!found || ph_region_check(found, found->key, (uintptr_t)start, size) == start);
        hits += covered;
    }
    cr_assert(hits > 1000 && hits < 19000);
}

Test(region, a_key_dies_with_the_last_reference)
{
    struct ph_region *region = ph_region_add(base, 1000);
    uint64_t key = region->key;
    cr_assert_eq(ph_region_add(base + 10, 10), region);
    ph_unregister(region);
    cr_assert_eq(ph_region_check(region, key, (uintptr_t)base, 1000), base);
    ph_unregister(region);
    cr_assert_null(ph_region_find(base, 1));
    cr_assert_eq(ph_region_add(base, 1000), region);
    cr_assert_null(ph_region_check(region, key, (uintptr_t)base, 1));
}

Test(region, a_range_may_not_leave_it_or_wrap)
{
    const struct ph_region *region = ph_region_add(base, 1000);
    cr_assert_null(ph_region_check(region, region->key, (uintptr_t)base - 1, 2));
    cr_assert_null(ph_region_check(region, region->key, (uintptr_t)base + 1, 1000));
    cr_assert_null(ph_region_check(region, region->key, (uintptr_t)base + 8, UINT64_MAX - 4));
}
