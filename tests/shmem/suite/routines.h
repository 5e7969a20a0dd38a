/* Every typed or sized routine behind one signature, so that one function checks a whole family. */
#ifndef TESTS_SHMEM_ROUTINES_H
#define TESTS_SHMEM_ROUTINES_H

#include "tests/shmem/suite/types.h"

#include <shmem.h>

enum family { RMA, ATOMIC, WAIT, COLLECTIVE };

// clang-format off
enum op {
    PUT, GET,
    FETCH, SET, COMPARE_SWAP, INC,
    ADD, AND, OR, XOR, MAX, MIN, PROD, INSCAN, EXSCAN,
    ONE, CHANGE, ALL, ANY, SOME,
    BROADCAST, COLLECT, FCOLLECT, ALLTOALL,
};
// clang-format on

enum trait {
    CONTEXT = 1 << 0,
    NBI = 1 << 1,
    SCALAR = 1 << 2,
    STRIDED = 1 << 3,
    BLOCKS = 1 << 4,
    SIGNALS = 1 << 5,
    FETCHES = 1 << 6,
    BLOCKING = 1 << 7,
    VECTOR = 1 << 8,
    ACTIVE_SET = 1 << 9,
    REDUCES = 1 << 10,
};

/* A routine takes the arguments that it needs. Scalars of its type are passed by address. */
struct call {
    shmem_ctx_t ctx;
    shmem_team_t team;
    void *dest, *work;
    const void *source, *value, *cond;
    size_t count, block;
    ptrdiff_t dst, sst;
    int pe, cmp, signal_op;
    uint64_t *signal_word, signal;
    const int *status;
    size_t *indices;
    int first, log_stride, size;
    long *sync;
    void *fetched;   /* receives a result of the routine's type */
    size_t returned; /* any other result */
};

struct routine {
    const char *name; /* NULL ends a table */
    enum family family;
    enum op op;
    unsigned traits;
    enum type_id type;
    void (*call)(struct call *);
};

/* routines.c, compiled to call the typed names, the C11 generics and the C++ overloads. */
extern const struct routine typed_routines[], generic_routines[], overloaded_routines[];

/* Calls `check` for each routine of the family, in each table and each kind of memory. */
void for_each_routine(enum family family, void (*check)(const struct routine *, int memory));
/* The serial reference for ADD to PROD. */
struct number combine(const struct type *type, enum op op, struct number a, struct number b);

#endif
