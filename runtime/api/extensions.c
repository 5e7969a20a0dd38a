/* The routines of <shmemx.h>. */
#include "runtime/globals.h"
#include "runtime/heap.h"
#include "runtime/runtime.h"

#include <photon.h>
#include <shmemx.h>

size_t shmemx_heap_size(void)
{
    runtime_require(__func__);
    return heap_limit();
}

size_t shmemx_heap_used(void)
{
    runtime_require(__func__);
    return heap_used();
}

double shmemx_wtime(void)
{
    return (double)ph_now() / PH_SECOND;
}

int shmemx_photon_buffer(const void *symmetric, size_t size, struct photon_buffer_t *out)
{
    runtime_require(__func__);
    bool in_heap = ph_within((uintptr_t)symmetric - photon_shmem_layout.heap_start, size,
                             __atomic_load_n(&photon_shmem_layout.heap_size, __ATOMIC_RELAXED));
    if (!out || (!in_heap && globals_classify(symmetric, size) != STATIC_VARIABLE)) {
        ph_warn(__func__,
                "%zu bytes at %p are not writable symmetric memory, or the result is NULL; pass a "
                "variable that is global or static and not const, or memory from shmem_malloc",
                size, symmetric);
        return PHOTON_ERROR;
    }
    const uint64_t *keys =
        ph_region_key_pair(&ph_region_slots()[in_heap ? PH_WINDOW_HEAP : PH_WINDOW_GLOBALS]);
    *out = (struct photon_buffer_t){(uintptr_t)symmetric, size, {keys[0], keys[1]}};
    return PHOTON_OK;
}
