#include "tools/oshrun/binding.h"

#include "tools/common/words.h"
#include "tools/oshrun/hosts.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    enum unit unit;
} unit_names[] = {
    {"none", UNIT_NONE},         {"slot", UNIT_DEFAULT},   {"node", UNIT_HOST},
    {"hwthread", UNIT_HWTHREAD}, {"core", UNIT_CORE},      {"l1cache", UNIT_L1},
    {"l2cache", UNIT_L2},        {"l3cache", UNIT_L3},     {"numa", UNIT_NUMA},
    {"package", UNIT_PACKAGE},   {"socket", UNIT_PACKAGE},
};

static const hwloc_obj_type_t unit_types[] = {
    [UNIT_HWTHREAD] = HWLOC_OBJ_PU,     [UNIT_CORE] = HWLOC_OBJ_CORE,
    [UNIT_L1] = HWLOC_OBJ_L1CACHE,      [UNIT_L2] = HWLOC_OBJ_L2CACHE,
    [UNIT_L3] = HWLOC_OBJ_L3CACHE,      [UNIT_NUMA] = HWLOC_OBJ_NUMANODE,
    [UNIT_PACKAGE] = HWLOC_OBJ_PACKAGE,
};

static enum unit parse_unit(const char *text, const char *option)
{
    size_t length = strcspn(text, ":");
    for (size_t i = 0; i < sizeof unit_names / sizeof *unit_names; i++) {
        if (strlen(unit_names[i].name) == length && !strncasecmp(text, unit_names[i].name, length))
            return unit_names[i].unit;
    }
    errx(STATUS_USAGE, "%s: unknown unit '%.*s'; oshrun --help lists the units", option,
         (int)length, text);
}

void placement_parse_bind_to(struct placement *placement, const char *text)
{
    /* What may follow a colon, such as overload-allowed, permits what we allow anyway. */
    placement->bind_to = text;
    placement->bind_unit = parse_unit(text, "--bind-to");
}

void placement_parse_map_by(struct placement *placement, const char *text)
{
    struct words fields = {};
    words_split(&fields, text, ":,");
    size_t next = 0;
    placement->map_by = text;
    if (fields.count >= 3 && strcasecmp(fields.items[0], "ppr") == 0) {
        placement->pes_per_unit = parse_count(fields.items[1], "--map-by ppr");
        next = 2;
    }
    if (text[0] != ':' && next < fields.count)
        placement->map_unit = parse_unit(fields.items[next++], "--map-by");
    for (; next < fields.count; next++) {
        const char *modifier = fields.items[next];
        if (strncasecmp(modifier, "pe=", 3) == 0)
            placement->cores_per_pe = parse_count(modifier + 3, "--map-by PE");
        else if (strcasecmp(modifier, "hwtcpus") == 0)
            placement->use_hwthreads = true;
        else if (strcasecmp(modifier, "oversubscribe") != 0 && strcasecmp(modifier, "span") != 0)
            errx(STATUS_USAGE, "--map-by: '%s' is not PE=N, HWTCPUS, SPAN or OVERSUBSCRIBE",
                 modifier);
    }
    words_free(&fields);
}

hwloc_topology_t binding_load_topology(void)
{
    /* Plugins find only I/O devices, and loading them would take half of a short job's time. */
    setenv("HWLOC_PLUGINS_PATH", "", 1);
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0)
        err(EXIT_FAILURE, "hwloc cannot read this machine's topology");
    hwloc_cpuset_t allowed = allocated(hwloc_bitmap_alloc());
    if (hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD) == 0)
        hwloc_topology_restrict(topology, allowed, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS);
    hwloc_bitmap_free(allowed);
    return topology;
}

/* The depth of what a PE counts as a core. */
static int core_depth(hwloc_topology_t topology, const struct placement *placement)
{
    bool hwthreads = placement->use_hwthreads || placement->map_unit == UNIT_HWTHREAD;
    return hwloc_get_type_or_below_depth(topology, hwthreads ? HWLOC_OBJ_PU : HWLOC_OBJ_CORE);
}

/* A machine that lacks the unit, as virtual ones often do, offers the next larger one. */
static int unit_depth(hwloc_topology_t topology, enum unit unit)
{
    if (unit < UNIT_HWTHREAD)
        return 0;
    return hwloc_get_type_or_above_depth(topology, unit_types[unit]);
}

static int count_inside(hwloc_topology_t topology, hwloc_obj_t object, int depth)
{
    return (int)hwloc_get_nbobjs_inside_cpuset_by_depth(topology, object->cpuset, depth);
}

int binding_default_pes(hwloc_topology_t topology, const struct placement *placement)
{
    if (placement->pes_per_unit > 0) {
        long units = hwloc_get_nbobjs_by_depth(topology, unit_depth(topology, placement->map_unit));
        long pes = units * placement->pes_per_unit;
        return pes < MAX_PES ? (int)pes : MAX_PES;
    }
    int cores = (int)hwloc_get_nbobjs_by_depth(topology, core_depth(topology, placement));
    int pes = placement->cores_per_pe > 0 ? cores / placement->cores_per_pe : cores;
    return pes > 0 ? pes : 1;
}

/* Divides an object among at most as many PEs as it has cores, along the lines of the hardware.
 * hwloc_distrib weighs by hardware threads, and so doubles PEs up where cores differ in those. */
static void share_out(hwloc_topology_t topology, hwloc_obj_t object, int depth,
                      hwloc_cpuset_t *sets, int pes)
{
    if (pes == 1) {
        hwloc_bitmap_copy(sets[0], object->cpuset);
        return;
    }
    long cores = count_inside(topology, object, depth);
    long cores_seen = 0;
    int placed = 0;
    for (hwloc_obj_t child = object->first_child; child; child = child->next_sibling) {
        cores_seen += count_inside(topology, child, depth);
        int due = (int)((cores_seen * pes + cores - 1) / cores);
        if (due > placed)
            share_out(topology, child, depth, sets + placed, due - placed);
        else if (placed > 0)
            hwloc_bitmap_or(sets[placed - 1], sets[placed - 1], child->cpuset);
        placed = due;
    }
}

/* Deals the PEs out to the units of --map-by, where each takes the next free cores. */
static void map_pe(hwloc_topology_t topology, const struct placement *placement, int pe,
                   hwloc_cpuset_t set)
{
    bool by_large_unit = placement->map_unit > UNIT_CORE || placement->pes_per_unit > 0;
    int depth = by_large_unit ? unit_depth(topology, placement->map_unit) : 0;
    int units = (int)hwloc_get_nbobjs_by_depth(topology, depth);
    int batch = placement->pes_per_unit > 0 ? placement->pes_per_unit : 1;
    hwloc_obj_t unit = hwloc_get_obj_by_depth(topology, depth, pe / batch % units);
    long place_in_unit = pe / batch / units * batch + pe % batch;

    int core_level = core_depth(topology, placement);
    int cores = count_inside(topology, unit, core_level);
    int width = placement->cores_per_pe > 0 ? placement->cores_per_pe : 1;
    for (int i = 0; i < width && i < cores; i++) {
        unsigned index = (place_in_unit * width + i) % cores;
        hwloc_obj_t core =
            hwloc_get_obj_inside_cpuset_by_depth(topology, unit->cpuset, core_level, index);
        hwloc_bitmap_or(set, set, core->cpuset);
    }
    if (cores == 0) /* the unit is smaller than a core */
        hwloc_bitmap_copy(set, unit->cpuset);
}

static void fit_to_unit(hwloc_topology_t topology, const struct placement *placement,
                        hwloc_cpuset_t set)
{
    enum unit unit = placement->bind_unit;
    if (unit == UNIT_DEFAULT && placement->cores_per_pe == 0)
        unit = placement->map_unit;
    if (unit == UNIT_DEFAULT)
        return;
    if (unit == UNIT_HWTHREAD && placement->cores_per_pe == 0)
        hwloc_bitmap_singlify(set);
    int depth = unit_depth(topology, unit);
    hwloc_cpuset_t mapped = allocated(hwloc_bitmap_dup(set));
    for (hwloc_obj_t object = nullptr;
         (object = hwloc_get_next_obj_covering_cpuset_by_depth(topology, mapped, depth, object));)
        hwloc_bitmap_or(set, set, object->cpuset);
    hwloc_bitmap_free(mapped);
}

static bool leaves_room_for_threads(const hwloc_cpuset_t *sets, int pes)
{
    const char *setting = getenv("OMP_NUM_THREADS");
    long threads = setting ? strtol(setting, nullptr, 10) : 1;
    for (int pe = 0; pe < pes; pe++) {
        if (hwloc_bitmap_weight(sets[pe]) < threads)
            return false;
    }
    return true;
}

bool binding_is_crowded(hwloc_topology_t topology, const struct placement *placement, int pes)
{
    return pes > (int)hwloc_get_nbobjs_by_depth(topology, core_depth(topology, placement));
}

static hwloc_cpuset_t *choose_sets(hwloc_topology_t topology, const struct placement *placement,
                                   int pes)
{
    bool crowded = binding_is_crowded(topology, placement, pes);
    bool must_bind = placement->bind_unit != UNIT_DEFAULT || placement->cores_per_pe > 0;
    if (placement->bind_unit == UNIT_NONE || (crowded && !must_bind))
        return nullptr;

    hwloc_cpuset_t *sets = allocated(calloc(pes, sizeof *sets));
    for (int pe = 0; pe < pes; pe++)
        sets[pe] = allocated(hwloc_bitmap_alloc());
    if (must_bind || placement->map_unit >= UNIT_HWTHREAD) {
        for (int pe = 0; pe < pes; pe++) {
            map_pe(topology, placement, pe, sets[pe]);
            fit_to_unit(topology, placement, sets[pe]);
        }
        return sets;
    }
    share_out(topology, hwloc_get_root_obj(topology), core_depth(topology, placement), sets, pes);
    if (leaves_room_for_threads(sets, pes))
        return sets;
    for (int pe = 0; pe < pes; pe++)
        hwloc_bitmap_free(sets[pe]);
    free(sets);
    return nullptr;
}

hwloc_cpuset_t *binding_plan(hwloc_topology_t topology, const struct placement *placement, int pes)
{
    hwloc_cpuset_t *sets = choose_sets(topology, placement, pes);
    for (int pe = 0; placement->report && pe < pes; pe++) {
        char *cpus = nullptr;
        if (sets && hwloc_bitmap_list_asprintf(&cpus, sets[pe]) >= 0)
            warnx("PE %d is bound to CPUs %s", pe, cpus);
        else
            warnx("PE %d is not bound", pe);
        free(cpus);
    }
    return sets;
}
