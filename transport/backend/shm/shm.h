/* The back end inside a node: a ring for each PE, and process_vm_writev for large transfers. */
#ifndef PH_BACKEND_SHM_SHM_H
#define PH_BACKEND_SHM_SHM_H

#include "transport/backend/backend.h"

/* Collective over the node, once its PEs can share segments. */
struct ph_backend *ph_shm_open(void);

#endif
