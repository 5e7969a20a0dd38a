/* The executable's global and static variables, from its symbol table. */
#ifndef PH_DIAGNOSE_VARIABLES_H
#define PH_DIAGNOSE_VARIABLES_H

#include <stddef.h>
#include <stdint.h>

struct ph_variable {
    uintptr_t start;
    size_t size;
    const char *name;
};

/* The one that holds the address, or NULL. The first call reads the table. */
const struct ph_variable *ph_variable_at(const void *address);

/* Writes "flag", or "flags[3]" in units of that width. Leaves the text if it finds none. */
void ph_variable_name(const void *address, unsigned width, char *text, size_t room);

#endif
