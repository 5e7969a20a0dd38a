#include "transport/base/topology.h"

#include "transport/base/error.h"

#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

static hwloc_obj_t find_device(hwloc_topology_t topology, const char *name)
{
    for (hwloc_obj_t device = nullptr; (device = hwloc_get_next_osdev(topology, device));) {
        if (strcmp(device->name, name) == 0)
            return device;
    }
    return hwloc_get_pcidev_by_busidstring(topology, name);
}

/* The depth of the smallest part of the machine that holds both the device and some of the CPUs. */
static int nearness(hwloc_topology_t topology, hwloc_const_cpuset_t cpus, const char *name)
{
    hwloc_obj_t device = find_device(topology, name);
    hwloc_obj_t part = device ? hwloc_get_non_io_ancestor_obj(topology, device) : nullptr;
    while (part && !hwloc_bitmap_intersects(part->cpuset, cpus))
        part = part->parent;
    return part ? part->depth : 0;
}

struct hwloc_topology *ph_topology_load(void)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return nullptr;
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    /* This plugin probes X displays. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "gl");
    if (hwloc_topology_load(topology) == 0)
        return topology;
    hwloc_topology_destroy(topology);
    return nullptr;
}

static void measure(const char *const *names, size_t count, int *nearnesses)
{
    hwloc_topology_t topology = ph_topology_load();
    if (!topology)
        return;
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    if (hwloc_get_cpubind(topology, cpus, HWLOC_CPUBIND_THREAD) == 0) {
        for (size_t i = 0; i < count; i++)
            nearnesses[i] = nearness(topology, cpus, names[i]);
    }
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
}

size_t ph_nearest_device(const char *const *names, size_t count, unsigned turn)
{
    if (count < 2) /* Discovery takes tens of milliseconds. */
        return 0;
    int *nearnesses = ph_alloc_zeroed(count, sizeof *nearnesses);
    measure(names, count, nearnesses);
    int best = nearnesses[0];
    size_t ties = 1;
    for (size_t i = 1; i < count; i++) {
        if (nearnesses[i] > best) {
            best = nearnesses[i];
            ties = 0;
        }
        ties += nearnesses[i] == best;
    }
    size_t choice = 0;
    for (size_t skip = turn % ties; nearnesses[choice] != best || skip-- > 0;)
        choice++;
    free(nearnesses);
    return choice;
}
