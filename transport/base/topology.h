/* Where network devices sit relative to this process. */
#ifndef PH_BASE_TOPOLOGY_H
#define PH_BASE_TOPOLOGY_H

#include <stddef.h>

/* The machine with its devices, or NULL. The caller destroys it. */
struct hwloc_topology *ph_topology_load(void);

/* Of several equally good devices, each named as the system does ("eth0", "mlx5_0") or by its PCI
 * address, picks one near the CPUs that this process is bound to. `turn` spreads the PEs of a host
 * over those that tie. */
size_t ph_nearest_device(const char *const *names, size_t count, unsigned turn);

#endif
