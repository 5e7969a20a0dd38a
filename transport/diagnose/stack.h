/* Call stacks, and where their frames lie in the source. Nothing here uses the heap, which a
 * crash may have damaged. */
#ifndef PH_DIAGNOSE_STACK_H
#define PH_DIAGNOSE_STACK_H

#include <stddef.h>
#include <stdint.h>

enum { PH_MOST_FRAMES = 48 };

/* Innermost first. Each address lies within the instruction that was running, or calling. */
struct ph_stack {
    int depth;
    uintptr_t frames[PH_MOST_FRAMES];
};

/* In a signal handler: the stack of the code that was interrupted. */
void ph_stack_capture(struct ph_stack *);

/* A frame in terms that hold in any process. */
struct ph_place {
    char file[512]; /* the executable or library; empty if there is none */
    uintptr_t offset;
    enum ph_owner { PH_PROGRAM, PH_THIS_LIBRARY, PH_C_LIBRARY, PH_OTHER_LIBRARY } owner;
    char function[128];    /* these may be empty */
    char line[128];        /* as "app.c:12" */
    char inlined_call[64]; /* the routine of <shmem.h> that was inlined there */
};

/* Gives the function only if it is exported, and no line. */
void ph_place_of(uintptr_t address, struct ph_place *);

/* Adds what addr2line knows. */
void ph_places_resolve(struct ph_place *const *, size_t count);

/* The file's name without its directory. */
const char *ph_place_file(const struct ph_place *);

#endif
