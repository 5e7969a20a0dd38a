#include "runtime/allocator.h"
#include "tests/unit/random.h"

#include <criterion/criterion.h>

enum { SLOTS = 300 };

static struct allocator allocator;
static struct {
    size_t offset, size;
} live[SLOTS];
static size_t released;

static void open_allocator(void)
{
    allocator_open(&allocator);
}

static void close_allocator(void)
{
    allocator_close(&allocator);
}

TestSuite(allocator, .init = open_allocator, .fini = close_allocator);

static void expect_clear_of_others(size_t offset, size_t size, int except)
{
    for (int i = 0; i < SLOTS; i++) {
        if (i != except && live[i].size && offset < live[i].offset + live[i].size &&
            live[i].offset < offset + size)
            cr_assert_fail("%zu+%zu overlaps %zu+%zu", offset, size, live[i].offset, live[i].size);
    }
}

static void release(size_t offset, size_t size)
{
    if (size)
        expect_clear_of_others(offset, size, -1);
    released += size;
}

Test(allocator, live_blocks_never_overlap_and_everything_merges_again)
{
    for (int step = 0; step < 20000; step++) {
        int slot = (int)random_below(SLOTS);
        size_t size = random_size(22);
        if (!live[slot].size) {
            size_t alignment = (size_t)1 << random_below(random_below(4) ? 6 : 21);
            live[slot].offset = allocator_take(&allocator, size, alignment);
            live[slot].size = size;
            cr_assert_eq(live[slot].offset % ph_max(alignment, ALLOCATOR_GRANULE), 0);
        } else if (random_below(3)) {
            allocator_give(&allocator, live[slot].offset);
            cr_assert_eq(allocator_size_of(&allocator, live[slot].offset), 0);
            live[slot].size = 0;
        } else if (allocator_resize(&allocator, live[slot].offset, size)) {
            live[slot].size = size;
        } else {
            cr_assert_gt(size, live[slot].size);
        }
        if (live[slot].size)
            expect_clear_of_others(live[slot].offset, live[slot].size, slot);
        if (step % 500 == 0)
            allocator_trim(&allocator, 8192, release);
    }
    for (int slot = 0; slot < SLOTS; slot++) {
        if (live[slot].size)
            allocator_give(&allocator, live[slot].offset);
    }
    cr_assert_eq(allocator.used, 0);
    cr_assert_eq(allocator_end(&allocator), 0);
}

Test(allocator, a_hole_serves_a_request_of_its_own_size)
{
    size_t first = allocator_take(&allocator, 1000000, 1);
    allocator_take(&allocator, 1, 1);
    allocator_give(&allocator, first);
    cr_assert_eq(allocator_take(&allocator, 1000000, 1), first);
}

Test(allocator, reusing_memory_does_not_count_as_freeing_more)
{
    for (int i = 0; i < 100; i++)
        allocator_give(&allocator, allocator_take(&allocator, PH_MIB, 1));
    cr_assert_eq(allocator.unreturned, PH_MIB);
    allocator_trim(&allocator, 8192, release);
    cr_assert_eq(released, PH_MIB);
    cr_assert_eq(allocator.unreturned, 0);
}
