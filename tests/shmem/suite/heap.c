/* The symmetric heap's routines. What concerns its growth is in scenarios/memory.c. */
#include "tests/shmem/suite/suite.h"

#include <shmemx.h>
#include <stddef.h>

struct block {
    char *bytes;
    size_t size;
    uint64_t key;
};

/* Filled by the neighbour, which shows that the block is symmetric from end to end. */
static void fill_remotely(struct block *block)
{
    char *source = private_memory(block->size);
    block->key = draw(UINT64_MAX);
    fill_pattern(source, block->size, block->key + right);
    shmem_putmem(block->bytes, source, block->size, right);
    free(source);
}

static void allocate(struct block *block, size_t size)
{
    size_t alignment = alignof(max_align_t);
    int how = draw(8);
    describe("allocation %d of %zu bytes", how, size);
    if (how == 0)
        block->bytes = shmem_malloc(size);
    else if (how == 1)
        block->bytes = shmalloc(size);
    else if (how == 2)
        block->bytes = shmem_malloc_with_hints(size, draw(2) ? SHMEM_MALLOC_ATOMICS_REMOTE
                                                             : SHMEM_MALLOC_SIGNAL_REMOTE);
    else if (how == 3)
        block->bytes = shmem_realloc(nullptr, size);
    else if (how < 6)
        block->bytes = (how == 4 ? shmem_align : shmemalign)(alignment <<= draw(12), size);
    else
        block->bytes = shmem_calloc(1, size);
    REQUIRE(block->bytes);
    CHECK_EQ((uintptr_t)block->bytes % alignment, 0);
    if (how == 6) {
        CHECK_FILLED(block->bytes, size, 0);
        shmem_sync_all();
    }
    block->size = size;
    fill_remotely(block);
}

static void resize(struct block *block, size_t size)
{
    describe("resizing from %zu to %zu bytes", block->size, size);
    block->bytes = (draw(2) ? shmem_realloc : shrealloc)(block->bytes, size);
    REQUIRE(block->bytes);
    CHECK_EQ((uintptr_t)block->bytes % alignof(max_align_t), 0);
    CHECK_PATTERN(block->bytes, size < block->size ? size : block->size, block->key + me);
    shmem_sync_all();
    block->size = size;
    fill_remotely(block);
}

static void release(struct block *block)
{
    describe("freeing %zu bytes", block->size);
    shmem_barrier_all();
    CHECK_PATTERN(block->bytes, block->size, block->key + me);
    if (draw(3))
        (draw(2) ? shmem_free : shfree)(block->bytes);
    else
        CHECK(shmem_realloc(block->bytes, 0) == nullptr);
    block->bytes = nullptr;
}

CASE(heap_random_pattern)
{
    struct block blocks[40] = {};
    size_t used = shmemx_heap_used();
    uint64_t sizes = draw(UINT64_MAX);
    for (int step = 0; step < 250; step++) {
        struct block *block = &blocks[draw(LENGTH(blocks))];
        size_t size = 1 + draw_size(&sizes, step % 10 ? 64 * KIB : 4 * MIB), live = 0;
        if (!block->bytes)
            allocate(block, size);
        else if (draw(2))
            resize(block, size);
        else
            release(block);
        for (size_t i = 0; i < LENGTH(blocks); i++)
            live += blocks[i].bytes ? blocks[i].size : 0;
        CHECK_RANGE(shmemx_heap_used(), used + live, shmemx_heap_size());
    }
    for (size_t i = 0; i < LENGTH(blocks); i++)
        if (blocks[i].bytes)
            release(&blocks[i]);
    CHECK_EQ(shmemx_heap_used(), used);
}

/* One PE alone makes these calls, so a barrier in any of them would hang. */
CASE(heap_size_zero_is_null_with_no_barrier)
{
    if (me != npes - 1)
        return;
    CHECK(shmem_malloc(0) == nullptr);
    CHECK(shmem_malloc_with_hints(0, 0) == nullptr);
    CHECK(shmem_calloc(0, 8) == nullptr);
    CHECK(shmem_calloc(8, 0) == nullptr);
    CHECK(shmem_align(64, 0) == nullptr);
    CHECK(shmem_realloc(nullptr, 0) == nullptr);
    shmem_free(nullptr);
}

CASE(heap_aligns_addresses)
{
    for (size_t alignment = 1; alignment <= 8 * MIB; alignment *= 2) {
        describe("alignment %zu", alignment);
        char *block = shmem_align(alignment, 3);
        REQUIRE(block);
        CHECK_EQ((uintptr_t)block % alignment, 0);
        shmem_free(block);
    }
}

CASE(heap_ignores_unknown_hints)
{
    long *word = shmem_malloc_with_hints(sizeof *word, ~0L);
    REQUIRE(word);
    shmem_long_atomic_set(word, me, right);
    shmem_barrier_all();
    CHECK_EQ(*word, left);
    shmem_free(word);
}

/* A late PE must not clear the block after an early one has begun to write to it. */
CASE(heap_calloc_clears_before_its_barrier)
{
    for (int round = 0; round < 10; round++) {
        size_t size = round % 2 ? MIB : 100;
        char *block = shmem_malloc(size);
        REQUIRE(block);
        memset(block, 0xff, size);
        shmem_free(block);
        if (me == round % npes)
            usleep(1000);
        block = symmetric_memory(size);
        shmem_char_p(&block[size - 1], 1, right);
        shmem_barrier_all();
        CHECK_FILLED(block, size - 1, 0);
        CHECK_EQ(block[size - 1], 1);
        shmem_free(block);
    }
}
