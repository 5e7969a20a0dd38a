/* What the cases that share one job have in common. A case works at any number of PEs. */
#ifndef TESTS_SHMEM_SUITE_H
#define TESTS_SHMEM_SUITE_H

#include "tests/shmem/common/check.h"

enum { MOST_PES = 64, AREAS = 3, UNTOUCHED = 0xa5 };
constexpr size_t AREA_BYTES = 6 * MIB;

enum memory { HEAP, GLOBALS, MEMORIES };

/* One of AREAS symmetric scratch areas in each kind of memory. It holds what the last case left. */
void *area(enum memory memory, int index);
const char *memory_name(enum memory memory);

/* Clears the start of an area on every PE, with a barrier before and after. */
void *cleared_area(enum memory memory, int index, size_t bytes);
/* Collective. A PE outside the team gets SHMEM_TEAM_INVALID. */
shmem_team_t split(shmem_team_t parent, int first, int stride, int size);
/* Collective: all PEs, last first. */
shmem_team_t reversed_world(void);
shmem_ctx_t new_context(shmem_team_t team, long options);
/* Collective. */
long sum_over_pes(long value);

#endif
