/* The routines of <shmemx.h>. */
#include "runtime/globals.h"
#include "runtime/heap.h"
#include "runtime/symmetric.h"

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
    enum ph_window window =
        symmetric_in_heap(symmetric, size) ? PH_WINDOW_HEAP : globals_window(symmetric, size);
    if (!out || !window) {
        ph_warn(__func__,
                "%zu bytes at %p are not symmetric, or the result is NULL; pass a global, a "
                "static or memory from shmem_malloc",
                size, symmetric);
        return PHOTON_ERROR;
    }
    const uint64_t *keys = ph_region_key_pair(&ph_region_slots()[window]);
    *out = (struct photon_buffer_t){(uintptr_t)symmetric, size, {keys[0], keys[1]}};
    return PHOTON_OK;
}
