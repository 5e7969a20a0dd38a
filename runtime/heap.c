#include "runtime/heap.h"

#include "runtime/allocator.h"
#include "runtime/backing.h"
#include "runtime/collective.h"
#include "runtime/context.h"
#include "runtime/window.h"
#include "transport/base/system.h"
#include "transport/memory/segment.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { KEPT_FOR_THE_PROCESS = 48 * 1024 * 1024, STEP = 2 * 1024 * 1024 };

static struct window window = {.key = PH_WINDOW_HEAP};
static struct allocator allocator;
static size_t limit; /* on bytes in use; the window is larger, to allow for gaps */
static const char *limit_cause;
static size_t base_alignment;
static size_t dumped, crumbs; /* the latter: freed bytes that the last trim could not give back */

/* The most address space, up to what is wanted, that can be had with as much again to spare. */
static size_t available_address_space(size_t wanted)
{
    for (; wanted > STEP; wanted /= 2) {
        void *probe = mmap(nullptr, 2 * wanted, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (probe != MAP_FAILED) {
            munmap(probe, 2 * wanted);
            break;
        }
    }
    return wanted;
}

/* This PE's share, less room for its code, buffers and page tables: a full heap must be usable. */
static size_t memory_for_heap(void)
{
    size_t share = ph_memory_limit() / ph_job.host_size;
    return share - ph_min(share / 4 * 3, KEPT_FOR_THE_PROCESS + share / 64);
}

/* A memfd of any size maps without complaint, so the limit has to be ours. Every allocation is
 * made on all PEs, and each maps its neighbours' heaps, so the tightest PE sets it for all. */
static void choose_size(const char *call, size_t floor)
{
    size_t pes = ph_job.node_size;
    if (floor > ALLOCATOR_MAX_REQUEST / pes)
        ph_fatal(call, "SHMEM_SYMMETRIC_SIZE is more than any address space holds; lower it");
    floor = ph_round_up(ph_max(floor, 1), ph_page_size());
    size_t memory = memory_for_heap();
    size_t wanted = ph_max(memory, floor) / 4 * 5;
    size_t space = ph_min(available_address_space(wanted * pes) / pes, ph_segment_size_limit());
    uint64_t bounds[] = {~memory, ~space, floor};
    collective_maxima(call, bounds, sizeof bounds / sizeof *bounds);
    memory = ph_round_down(~bounds[0], ph_page_size());
    space = ph_round_down(~bounds[1], ph_page_size());
    floor = bounds[2];

    window.size = ph_max(space, floor);
    limit = ph_max(ph_min(memory, space), floor);
    limit_cause = limit == floor    ? "SHMEM_SYMMETRIC_SIZE"
                  : limit == memory ? "the host's or cgroup's memory, shared among its PEs"
                                    : "ulimit -v or ulimit -f";
}

void heap_open(const char *call, size_t floor)
{
    choose_size(call, floor);
    base_alignment = ph_min(PH_GIB, (size_t)1 << ph_log2(window.size));
    int segment = ph_segment_create("photon-heap", window.size);
    window.base = segment < 0 ? nullptr : ph_segment_map(segment, 0, window.size, base_alignment);
    if (!window.base)
        ph_fatal(call,
                 "cannot reserve %zu bytes for the symmetric heap: %s; lower "
                 "SHMEM_SYMMETRIC_SIZE, or raise ulimit -v and ulimit -f",
                 window.size, strerror(errno));
    window_open(call, &window, segment);
    close(segment);
    for (int i = 0; i < ph_job.node_size; i++)
        runtime.peers[ph_job.node_ranks[i]].heap = window.mappings[i];
    photon_shmem_layout.heap_start = (uintptr_t)window.base;
    allocator_open(&allocator);
    backing_open(window.base, window.size, memory_for_heap());
    dumped = 0;
    crumbs = 0;
}

void heap_close(void)
{
    photon_shmem_layout.heap_size = 0;
    window_close(&window);
    munmap(window.base, window.size);
    allocator_close(&allocator);
    backing_close();
}

size_t heap_limit(void)
{
    return limit;
}

size_t heap_used(void)
{
    return allocator.used;
}

static void release(size_t offset, size_t size)
{
    (offset < allocator_end(&allocator) ? backing_release_hole : backing_release_tail)(offset,
                                                                                       size);
}

/* After any change: tells the range checks and core dumps how far the heap reaches. */
static void publish(void)
{
    size_t end = allocator_end(&allocator);
    __atomic_store_n(&photon_shmem_layout.heap_size, end, __ATOMIC_RELAXED);
    if (end > dumped) {
        dumped = ph_min(ph_round_up(end, STEP), window.size);
        madvise(window.base, dumped, MADV_DODUMP);
    }
    /* What is kept counts against the limit, or filling a granted block could pass it. */
    size_t kept = ph_min(backing_worth_keeping(), limit - allocator.used + STEP);
    crumbs = ph_min(crumbs, allocator.unreturned);
    if (allocator.unreturned > crumbs + kept) {
        allocator_trim(&allocator, 2 * ph_page_size(), release);
        crumbs = allocator.unreturned;
    }
}

static bool fits(void)
{
    return allocator.used <= limit && allocator_end(&allocator) <= window.size;
}

/* The barrier of a heap call. It checks that all PEs pass the same size and `detail`, and returns
 * the first PE that cannot grant the request, or -1. */
static int agree(const char *call, size_t size, uint64_t detail, bool granted)
{
    if (exit_in_progress_here())
        return granted ? -1 : ph_job.rank;
    context_quiet_for_barrier(call);
    uint64_t votes[] = {size, ~size, detail, ~detail, granted ? 0 : ph_job.size - ph_job.rank};
    collective_maxima(call, votes, sizeof votes / sizeof *votes);
    if (votes[0] != ~votes[1])
        ph_fatal(call,
                 "the PEs passed different sizes: %zu bytes here and %zu on another; pass the "
                 "same size on every PE",
                 size, (size_t)(votes[0] == size ? ~votes[1] : votes[0]));
    if (votes[2] != ~votes[3])
        ph_fatal(call, "the PEs passed different pointers or alignments, or are in different heap "
                       "calls; make the same call on every PE");
    return votes[4] ? ph_job.size - (int)votes[4] : -1;
}

/* Programs seldom check for NULL, so one PE says why. */
static void explain_refusal(const char *call, int refuser, size_t size, size_t alignment)
{
    if (refuser != ph_job.rank)
        return;
    if (alignment > base_alignment || !alignment || alignment & (alignment - 1))
        ph_warn(call, "returning NULL for an alignment of %zu; pass a power of two up to %zu",
                alignment, base_alignment);
    else
        ph_warn(call,
                "returning NULL for %zu bytes: %zu are in use, and the limit is %zu for each "
                "PE (%s); free memory or use more hosts",
                size, allocator.used, limit, limit_cause);
}

static void *allocate(const char *call, size_t size, size_t alignment, bool zeroed)
{
    runtime_require(call);
    if (!size)
        return nullptr;
    /* Every PE takes the block, even past its own limit, so that their allocators stay alike. */
    bool taken = size <= ALLOCATOR_MAX_REQUEST && alignment && alignment <= PH_GIB &&
                 !(alignment & (alignment - 1));
    size_t offset = taken ? allocator_take(&allocator, size, alignment) : 0;
    bool granted = taken && fits() && alignment <= base_alignment;
    if (granted && zeroed)
        backing_zero(offset, size);
    if (granted)
        backing_prepare(offset, size, allocator.used);
    int refuser = agree(call, size, 2 * alignment + 1, granted);
    if (taken && refuser >= 0)
        allocator_give(&allocator, offset);
    publish();
    explain_refusal(call, refuser, size, alignment);
    return refuser < 0 ? window.base + offset : nullptr;
}

void *heap_allocate(const char *call, size_t size, size_t alignment)
{
    return allocate(call, size, alignment, false);
}

void *heap_allocate_zeroed(const char *call, size_t count, size_t size)
{
    return allocate(call, rma_bytes(count, size), 1, true);
}

void *heap_attribute(void *allocation, const void *origin)
{
    if (allocation)
        allocator_set_origin(&allocator, (char *)allocation - window.base, origin);
    return allocation;
}

const void *heap_origin_of(const void *address, size_t *offset_within)
{
    size_t offset = (const char *)address - window.base;
    size_t start = 0;
    const void *origin = allocator_origin_of(&allocator, offset, &start);
    *offset_within = offset - start;
    return origin;
}

static size_t offset_of_live(const char *call, const void *pointer)
{
    runtime_require(call);
    size_t offset = (uintptr_t)pointer - (uintptr_t)window.base;
    if (offset >= window.size)
        ph_fatal(call, "%p is not in the symmetric heap; pass a pointer from shmem_malloc",
                 pointer);
    if (!allocator_size_of(&allocator, offset))
        ph_fatal(call,
                 "%p was already freed (a double free), or is not the start of an allocation;"
                 " pass each pointer from shmem_malloc once",
                 pointer);
    return offset;
}

void heap_free(const char *call, void *pointer)
{
    /* The last finalize has freed everything; destructors and garbage collectors still try. */
    if (!pointer || (!runtime.initialized && runtime.epoch))
        return;
    size_t offset = offset_of_live(call, pointer);
    agree(call, 0, offset, true);
    allocator_give(&allocator, offset);
    publish();
}

void *heap_resize(const char *call, void *pointer, size_t size)
{
    if (!pointer)
        return heap_allocate(call, size, 1);
    if (!size) {
        heap_free(call, pointer);
        return nullptr;
    }
    size_t offset = offset_of_live(call, pointer);
    size_t old_size = allocator_size_of(&allocator, offset);
    bool possible = size <= ALLOCATOR_MAX_REQUEST;
    bool moves = possible && !allocator_resize(&allocator, offset, size);
    size_t new_offset = moves ? allocator_take(&allocator, size, 1) : offset;
    if (possible && fits() && size > old_size)
        backing_prepare(new_offset, size, allocator.used);
    int refuser = agree(call, size, offset, possible && fits());
    if (refuser >= 0 && moves)
        allocator_give(&allocator, new_offset);
    else if (refuser >= 0)
        allocator_resize(&allocator, offset, old_size);
    else if (moves) {
        memcpy(window.base + new_offset, pointer, old_size);
        allocator_give(&allocator, offset);
        agree(call, size, new_offset, true);
    }
    publish();
    explain_refusal(call, refuser, size, 1);
    return refuser < 0 ? window.base + new_offset : nullptr;
}
