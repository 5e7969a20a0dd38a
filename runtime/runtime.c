#include "runtime/runtime.h"

struct runtime runtime;
struct photon_shmem_layout photon_shmem_layout;

void runtime_not_initialized(const char *call)
{
    ph_fatal(call, runtime.epoch ? "called after shmem_finalize; move the call before it"
                                 : "called before shmem_init; call shmem_init first");
}
