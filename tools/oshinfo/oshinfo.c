/* Reports on the installation, this host and the environment. The choice of network is made by the
 * code that makes it for jobs. */
#include "config.h"
#include "tools/common/words.h"
#include "transport/backend/backend.h"
#include "transport/base/arithmetic.h"
#include "transport/base/system.h"
#include "transport/base/topology.h"

#include <argp.h>
#include <err.h>
#include <hwloc.h>
#include <pmix.h>
#include <shmem.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct ph_settings settings;

static void print_installation(void)
{
    char *self = realpath("/proc/self/exe", nullptr);
    printf("%s (OpenSHMEM %d.%d)\n", PACKAGE_STRING, SHMEM_MAJOR_VERSION, SHMEM_MINOR_VERSION);
    printf("  program: %s\n", self ? self : program_invocation_name);
    printf("  PMIx: %s\n", PMIx_Get_version());
    printf("  hwloc: built with %s\n", HWLOC_VERSION);
    free(self);
}

static void print_choice(const char *job, int hosts)
{
    char *reasons = nullptr;
    size_t length;
    FILE *stream = allocated(open_memstream(&reasons, &length));
    struct ph_error error = {""};
    const char *choice = ph_backend_rehearse(&settings, hosts, stream, &error);
    fclose(stream);
    printf("  %s: %s\n%s", job, choice ? choice : "none", reasons);
    if (!choice)
        printf("    %s\n", error.text);
    free(reasons);
}

static void print_networks(void)
{
    puts("Back ends, and what each finds here, best first");
    ph_backend_list(stdout);
    puts("\nWhat a job would use, if all its hosts are like this one");
    if (!settings.shared_memory) {
        print_choice("on one host, with PHOTON_SHM=off", 1);
    } else if (settings.node_size) {
        puts("  within a node: shared memory");
        print_choice("on one host, between the nodes of PHOTON_NODE_SIZE", 1);
    } else {
        puts("  on one host: shared memory");
    }
    print_choice("on several hosts", 2);
}

static void print_cpus(hwloc_const_cpuset_t cpus)
{
    char *list = nullptr;
    hwloc_bitmap_list_asprintf(&list, cpus);
    printf("CPUs %s\n", (char *)allocated(list));
    free(list);
}

static void print_places(hwloc_topology_t machine)
{
    for (hwloc_obj_t node = nullptr;
         (node = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_NUMANODE, node));) {
        printf("  NUMA node %u: %ju MiB, ", node->os_index,
               (uintmax_t)node->attr->numanode.local_memory / PH_MIB);
        print_cpus(node->cpuset);
    }
    for (hwloc_obj_t device = nullptr; (device = hwloc_get_next_osdev(machine, device));) {
        if (device->attr->osdev.type != HWLOC_OBJ_OSDEV_NETWORK &&
            device->attr->osdev.type != HWLOC_OBJ_OSDEV_OPENFABRICS)
            continue;
        printf("  %s: near ", device->name);
        print_cpus(hwloc_get_non_io_ancestor_obj(machine, device)->cpuset);
    }
}

static void print_topology(void)
{
    hwloc_topology_t machine = ph_topology_load();
    if (!machine)
        err(EXIT_FAILURE, "hwloc cannot read this machine's topology");
    puts("Topology");
    printf("  packages: %d, L3 caches: %d, cores: %d, hardware threads: %d\n",
           hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PACKAGE),
           hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_L3CACHE),
           hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_CORE),
           hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PU));
    print_places(machine);
    hwloc_cpuset_t bound = allocated(hwloc_bitmap_alloc());
    if (hwloc_get_cpubind(machine, bound, HWLOC_CPUBIND_PROCESS) == 0) {
        printf("  a job started here may use: ");
        print_cpus(bound);
    }
    if (ph_cpu_quota() != SIZE_MAX)
        printf("  CPU quota: %zu\n", ph_cpu_quota());
    printf("  memory for symmetric heaps: up to %zu MiB\n", ph_memory_limit() / PH_MIB);
    hwloc_bitmap_free(bound);
    hwloc_topology_destroy(machine);
}

/* As the user gave them: choosing a network sets some more. */
static struct words other_variables;

static void collect_other_variables(void)
{
    static const char *const starts[] = {"SHMEM_CC=", "SHMEM_CXX=", "OSHRUN_", "LCI_", "FI_"};
    for (char **entry = environ; *entry; entry++) {
        for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
            if (starts_with(*entry, starts[i]))
                words_add(&other_variables, *entry);
        }
    }
}

static void print_settings(void)
{
    puts("Settings");
    ph_settings_describe(stdout);
    if (other_variables.count)
        puts("\nAlso set, for oshcc, oshrun, LCI and libfabric");
    for (size_t i = 0; i < other_variables.count; i++)
        puts(other_variables.items[i]);
}

enum { INSTALLATION, NETWORKS, TOPOLOGY, SETTINGS, SECTIONS, FIRST_KEY = 256 };

static void (*const print_section[SECTIONS])(void) = {print_installation, print_networks,
                                                      print_topology, print_settings};

static const struct argp_option options[] = {
    {"installation", FIRST_KEY + INSTALLATION, nullptr, 0, "The versions, and where this copy is",
     0},
    {"networks", FIRST_KEY + NETWORKS, nullptr, 0, "The back ends, and which a job would use", 0},
    {"topology", FIRST_KEY + TOPOLOGY, nullptr, 0, "Cores, memory and network devices", 0},
    {"settings", FIRST_KEY + SETTINGS, nullptr, 0, "Every setting, with its value", 0},
    {},
};

const char *argp_program_version = "oshinfo: " PACKAGE_STRING;

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the signature */
static error_t choose_section(int key, char *, struct argp_state *state)
{
    if (key < FIRST_KEY || key >= FIRST_KEY + SECTIONS)
        return ARGP_ERR_UNKNOWN;
    *(unsigned *)state->input |= 1U << (key - FIRST_KEY);
    return 0;
}

int main(int argc, char **argv)
{
    static const struct argp parser = {
        .options = options,
        .parser = choose_section,
        .doc = "Describes Photon SHMEM on this host. With no option it prints every section."};
    unsigned chosen = 0;
    argp_err_exit_status = 2;
    argp_parse(&parser, argc, argv, 0, nullptr, &chosen);

    struct ph_error error;
    bool valid = ph_settings_read(&settings, &error);
    collect_other_variables();
    for (int section = 0, printed = 0; section < SECTIONS; section++) {
        if (chosen && !(chosen & 1U << section))
            continue;
        if (printed++)
            putchar('\n');
        print_section[section]();
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_FAILURE, "cannot write the report");
    /* Last, where they are seen. */
    ph_settings_warn_unknown("oshinfo", true);
    if (!valid)
        errx(EXIT_FAILURE, "%s", error.text);
    return EXIT_SUCCESS;
}
