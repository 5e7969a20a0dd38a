/* Each test program is a table of scenarios, of which its argument picks one. */
#ifndef TESTS_DIAGNOSE_SCENARIO_H
#define TESTS_DIAGNOSE_SCENARIO_H

#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct scenario {
    const char *name;
    void (*run)(void);
};
#define SCENARIO(name) {#name, name}

static int me, pes;

/* The table ends with an empty entry. */
static inline int run_scenario(const struct scenario *table, const char *name, int thread_level)
{
    while (table->name && (!name || strcmp(table->name, name) != 0))
        table++;
    if (!table->name || shmem_init_thread(thread_level, &(int){}) != 0)
        return 2;
    me = shmem_my_pe();
    pes = shmem_n_pes();
    table->run();
    shmem_finalize();
    return 0;
}

#endif
