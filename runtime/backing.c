#include "runtime/backing.h"

#include "runtime/runtime.h"
#include "transport/base/system.h"
#include "transport/memory/segment.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* Linux 6.1; older kernels refuse it */
#endif

enum {
    MOST_AHEAD = 128 * 1024 * 1024,
    ALWAYS_KEPT = 16 * 1024 * 1024,
    ZERO_BY_DISCARDING = 256 * 1024,
    FAILURES_BORNE = 4, /* in a row; each may have had the kernel compact memory */
};

/* A chunk is the place of one huge page. */
enum chunk { SMALL, RETURNED /* after being AHEAD */, PINNED, AHEAD, FILLED };

static struct backing {
    char *base;
    size_t size, chunk_bytes;
    unsigned char *chunks;
    size_t ahead, most_ahead, kept; /* in bytes */
    size_t review_end, review_interval;
    unsigned failures;
} backing;

size_t backing_barriers_to_review;

void backing_open(char *base, size_t size, size_t share)
{
    size_t chunk_bytes = ph_huge_page_size();
    backing = (struct backing){.base = base,
                               .size = size,
                               .chunk_bytes = chunk_bytes,
                               .chunks = ph_alloc_zeroed(size / chunk_bytes + 1, 1),
                               .most_ahead = ph_min(MOST_AHEAD, share / 16),
                               .kept = ALWAYS_KEPT};
}

void backing_close(void)
{
    backing_barriers_to_review = 0;
    free(backing.chunks);
}

size_t backing_worth_keeping(void)
{
    return backing.kept;
}

static unsigned char *chunk_at(size_t offset)
{
    return &backing.chunks[offset >> ph_log2(backing.chunk_bytes)];
}

static bool is_huge(size_t offset)
{
    return *chunk_at(offset) >= AHEAD;
}

static bool may_collapse(size_t start)
{
    return backing.failures < FAILURES_BORNE && *chunk_at(start) < PINNED &&
           start + backing.chunk_bytes <= backing.size;
}

/* The kernel keeps the contents, even if other PEs are writing to them. */
static bool collapse(size_t start)
{
    (void)*(volatile char *)(backing.base + start); /* It refuses a range with no page at all. */
    bool done = madvise(backing.base + start, backing.chunk_bytes, MADV_COLLAPSE) == 0;
    if (!done && errno == EAGAIN) /* as by a NIC, which says nothing about other chunks */
        *chunk_at(start) = PINNED;
    else
        backing.failures = done ? 0 : backing.failures + 1;
    return done;
}

static void commit_ahead(size_t start)
{
    if (!may_collapse(start) || backing.ahead + backing.chunk_bytes > backing.most_ahead ||
        !collapse(start))
        return;
    if (*chunk_at(start) == RETURNED) /* The program frees and allocates this much by turns. */
        backing.kept = ph_min(backing.kept + backing.chunk_bytes, ALWAYS_KEPT + backing.most_ahead);
    *chunk_at(start) = AHEAD;
    backing.ahead += backing.chunk_bytes;
}

void backing_prepare(size_t offset, size_t size, size_t heap_used)
{
    if (heap_used < backing.chunk_bytes / 4)
        return;
    size_t end = offset + size;
    bool all_huge = size <= backing.most_ahead;
    for (size_t start = ph_round_down(offset, backing.chunk_bytes);
         size <= backing.most_ahead && start < end; start += backing.chunk_bytes) {
        commit_ahead(start);
        all_huge &= is_huge(start);
    }
    /* Without neighbours, the copy that makes a huge page saves nobody a fault. */
    if (!all_huge && size >= backing.chunk_bytes && ph_job.node_size > 1) {
        backing.review_end = ph_max(backing.review_end, end);
        backing_barriers_to_review = backing.review_interval = 1;
    }
}

static bool is_resident(size_t offset, size_t bytes, unsigned char *flags)
{
    if (mincore(backing.base + offset, bytes, flags) != 0)
        return false;
    for (size_t page = 0; page < bytes / ph_page_size(); page++) {
        if (!(flags[page] & 1))
            return false;
    }
    return true;
}

/* At intervals that double, so that a program pays little for memory that it never fills. */
void backing_review(void)
{
    unsigned char *flags = ph_alloc(backing.chunk_bytes / ph_page_size());
    for (size_t start = 0; start < backing.review_end; start += backing.chunk_bytes) {
        if (may_collapse(start) && is_resident(start, ph_page_size(), flags) &&
            is_resident(start, backing.chunk_bytes, flags) && collapse(start))
            *chunk_at(start) = FILLED;
    }
    free(flags);
    backing_barriers_to_review = backing.review_interval *= 2;
}

/* Returns false if the pages could not all be given back. */
static bool discard(size_t start, size_t end)
{
    if (start >= end)
        return true;
    for (size_t offset = ph_round_down(start, backing.chunk_bytes); offset < end;
         offset += backing.chunk_bytes) {
        unsigned char *chunk = chunk_at(offset);
        if (*chunk == AHEAD)
            backing.ahead -= backing.chunk_bytes;
        if (*chunk >= PINNED)
            *chunk = *chunk == AHEAD ? RETURNED : SMALL;
    }
    return ph_window_discard(PH_WINDOW_HEAP, start, end - start);
}

/* Narrows a range to whole pages, be they small or huge. */
static void narrow(size_t *start, size_t *end)
{
    *start = ph_round_up(*start, is_huge(*start) ? backing.chunk_bytes : ph_page_size());
    *end = ph_round_down(*end, is_huge(*end) ? backing.chunk_bytes : ph_page_size());
}

/* This splits any huge page that is partly in use: many such holes would add up. */
void backing_release_hole(size_t offset, size_t size)
{
    discard(ph_round_up(offset, ph_page_size()), ph_round_down(offset + size, ph_page_size()));
}

void backing_release_tail(size_t offset, size_t size)
{
    size_t start = ph_min(offset, backing.size);
    size_t end = ph_min(offset + size + backing.chunk_bytes, backing.size);
    narrow(&start, &end);
    discard(start, end);
}

void backing_zero(size_t offset, size_t size)
{
    size_t start = offset;
    size_t end = offset + size;
    while (start < end && *chunk_at(start) == AHEAD)
        start = ph_min(ph_round_up(start + 1, backing.chunk_bytes), end);
    narrow(&start, &end);
    if (start + ZERO_BY_DISCARDING > end || !discard(start, end))
        start = end = offset;
    memset(backing.base + offset, 0, start - offset);
    memset(backing.base + end, 0, offset + size - end);
}
