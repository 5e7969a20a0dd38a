/* Which CPUs each PE of this machine runs on. */
#ifndef TOOLS_OSHRUN_BINDING_H
#define TOOLS_OSHRUN_BINDING_H

#include <hwloc.h>

enum unit {
    UNIT_DEFAULT,
    UNIT_NONE,
    UNIT_HOST,
    UNIT_HWTHREAD, /* this and the rest are hwloc objects */
    UNIT_CORE,
    UNIT_L1,
    UNIT_L2,
    UNIT_L3,
    UNIT_NUMA,
    UNIT_PACKAGE,
};

/* What the user asked for; all zeros is the default. */
struct placement {
    const char *bind_to; /* as typed, for other launchers */
    const char *map_by;
    enum unit bind_unit;
    enum unit map_unit;
    int pes_per_unit; /* from ppr:N:UNIT */
    int cores_per_pe; /* from :PE=N */
    bool use_hwthreads;
    bool report;
};

void placement_parse_bind_to(struct placement *placement, const char *text);
void placement_parse_map_by(struct placement *placement, const char *text);

/* The part of this machine that oshrun's own affinity allows, without I/O devices. */
hwloc_topology_t binding_load_topology(void);

/* The size of a job that gives no -n. */
int binding_default_pes(hwloc_topology_t topology, const struct placement *placement);

/* Whether the PEs outnumber the cores. */
bool binding_is_crowded(hwloc_topology_t topology, const struct placement *placement, int pes);

/* One set of CPUs for each PE, or NULL to leave the PEs unbound. */
hwloc_cpuset_t *binding_plan(hwloc_topology_t topology, const struct placement *placement, int pes);

#endif
