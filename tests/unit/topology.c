#include "transport/base/topology.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char sets[] =
    "cpuset=\"%s\" complete_cpuset=\"%s\" nodeset=\"0x1\" complete_nodeset=\"0x1\"";

static void open_object(FILE *xml, const char *type, int index, const char *cpus)
{
    fprintf(xml, "<object type=\"%s\" os_index=\"%d\" ", type, index);
    fprintf(xml, sets, cpus, cpus);
    fprintf(xml, ">\n");
}

/* Two packages of one CPU each; the first has device a0, and the second b0 and b1. */
static void describe_machine(FILE *xml)
{
    if (!xml)
        abort();
    fprintf(xml, "<topology version=\"2.0\">\n");
    open_object(xml, "Machine", 0, "0x3");
    open_object(xml, "NUMANode", 0, "0x3");
    fprintf(xml, "</object>\n");
    for (int package = 0; package < 2; package++) {
        open_object(xml, "Package", package, package ? "0x2" : "0x1");
        open_object(xml, "PU", package, package ? "0x2" : "0x1");
        fprintf(xml, "</object>\n");
        for (int device = 0; device <= package; device++)
            fprintf(xml, "<object type=\"OSDev\" name=\"%c%d\" osdev_type=\"3\"/>\n", 'a' + package,
                    device);
        fprintf(xml, "</object>\n");
    }
    fprintf(xml, "</object>\n</topology>\n");
}

static void run_on(int cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof set, &set) != 0)
        cr_skip_test("needs CPUs 0 and 1");
}

Test(topology, a_process_takes_a_device_of_its_own_package_in_turn)
{
    FILE *xml = tmpfile();
    describe_machine(xml);
    fflush(xml);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(xml));
    setenv("HWLOC_XMLFILE", path, 1);
    setenv("HWLOC_THISSYSTEM", "1", 1);

    const char *const names[] = {"b0", "unknown", "a0", "b1"};
    run_on(0);
    cr_assert_eq(ph_nearest_device(names, 4, 0), 2);
    cr_assert_eq(ph_nearest_device(names, 4, 1), 2);
    run_on(1);
    cr_assert_eq(ph_nearest_device(names, 4, 0), 0);
    cr_assert_eq(ph_nearest_device(names, 4, 1), 3);
    fclose(xml);
}
