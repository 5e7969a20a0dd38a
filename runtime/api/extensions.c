/* The routines of <shmemx.h>. */
#include "runtime/heap.h"
#include "runtime/runtime.h"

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
