/* Finds a network back end by its name, and loads it if it is not built in. */
#ifndef PH_BACKEND_MODULE_H
#define PH_BACKEND_MODULE_H

#include "transport/backend/backend.h"

/* All but `open` may be NULL. */
struct ph_module {
    ph_module_open_function *open, *rehearse;
    ph_module_check_function *check;
    ph_module_list_function *list;
};

/* The name is one that PHOTON_BACKEND takes, other than auto. */
bool ph_module_load(const char *name, struct ph_module *, struct ph_error *);

/* By the name of its file. */
bool ph_module_is_installed(const char *file);

void ph_module_at_unload(void (*hook)(void));

#endif
