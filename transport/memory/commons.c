#include "transport/memory/commons.h"

#include "transport/base/arithmetic.h"
#include "transport/base/error.h"
#include "transport/base/lock.h"
#include "transport/base/system.h"
#include "transport/boot/boot.h"
#include "transport/memory/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CPU_WORDS = 128 };

static struct header {
    struct ph_lock lock;
    size_t reserved;
    size_t spare[64]; /* by the size's logarithm: a stack, linked through each block's first word */
    atomic_int fault_reported;
    _Atomic uint64_t cpus[CPU_WORDS];
} *header;

static int segment = -1;
static size_t first_block_end;

static void require_room(size_t end)
{
    if (end > ph_segment_size_limit())
        ph_fatal(PH_ENGINE,
                 "ulimit -f, which also limits shared memory, is under %zu bytes; "
                 "raise it",
                 end);
}

void *ph_commons_map(size_t offset, size_t bytes)
{
    void *block = ph_segment_map(segment, offset, bytes, 0);
    if (!block)
        ph_fatal(PH_ENGINE,
                 "cannot map %zu bytes of shared memory: %s; check ulimit -v and "
                 "vm.max_map_count",
                 bytes, strerror(errno));
    return block;
}

static void add_own_cpus(void)
{
    uint64_t cpus[CPU_WORDS] = {};
    sched_getaffinity(0, sizeof cpus, (cpu_set_t *)cpus);
    for (int i = 0; i < CPU_WORDS; i++) {
        if (cpus[i])
            atomic_fetch_or(&header->cpus[i], cpus[i]);
    }
}

void *ph_commons_open(size_t first_bytes)
{
    size_t header_bytes = ph_round_up(sizeof *header, ph_page_size());
    first_block_end = header_bytes + ph_round_up(first_bytes, ph_page_size());
    require_room(first_block_end);
    int created = -1;
    if (ph_job.node_rank == 0) {
        created = ph_segment_create("photon-commons", ph_segment_size_limit());
        if (created < 0)
            ph_fatal(PH_ENGINE, "cannot create shared memory: %s; check ulimit -n",
                     strerror(errno));
    }
    int *segments = ph_alloc_zeroed(ph_job.node_size, sizeof *segments);
    ph_segment_share(created, segments);
    segment = segments[0];
    free(segments);
    if (created >= 0)
        close(created);

    header = ph_commons_map(0, first_block_end);
    ph_error_share_flag(&header->fault_reported);
    add_own_cpus();
    return (char *)header + header_bytes;
}

int ph_commons_cpu_count(void)
{
    int count = 0;
    for (int i = 0; i < CPU_WORDS; i++)
        count += __builtin_popcountll(header->cpus[i]);
    return count;
}

/* Blocks come in powers of two, so that those given back fit later requests. */
static unsigned class_of(size_t bytes)
{
    return ph_log2(ph_max(bytes, ph_page_size()) - 1) + 1;
}

static void require_link(ssize_t moved)
{
    if (moved != sizeof(size_t))
        ph_fatal(PH_ENGINE, "cannot use shared memory: %s; free some memory", strerror(errno));
}

size_t ph_commons_reserve(size_t bytes)
{
    size_t *spare = &header->spare[class_of(bytes)];
    ph_lock_across_processes(&header->lock);
    size_t offset = *spare;
    if (offset) {
        require_link(pread(segment, spare, sizeof *spare, (off_t)offset));
        require_link(pwrite(segment, &(size_t){}, sizeof(size_t), (off_t)offset));
    } else {
        offset = first_block_end + header->reserved;
        header->reserved += (size_t)1 << class_of(bytes);
    }
    ph_unlock(&header->lock);
    require_room(offset + ((size_t)1 << class_of(bytes)));
    return offset;
}

void ph_commons_discard(size_t offset, size_t bytes)
{
    if (fallocate(segment, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
                  (off_t)ph_round_up(bytes, ph_page_size())) != 0)
        return; /* It would not start zeroed again. */
    size_t *spare = &header->spare[class_of(bytes)];
    ph_lock_across_processes(&header->lock);
    require_link(pwrite(segment, spare, sizeof *spare, (off_t)offset));
    *spare = offset;
    ph_unlock(&header->lock);
}
