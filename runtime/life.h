/* Starting and stopping the library, which may be nested and repeated. */
#ifndef RUNTIME_LIFE_H
#define RUNTIME_LIFE_H

#include "runtime/runtime.h"

/* Prints the cause and returns nonzero on failure. */
int life_init(const char *call, int requested, int *provided);
void life_init_or_end_job(const char *call);
void life_finalize(const char *call);

/* It stays valid after finalize, since programs print their PE number then. */
const struct ph_job *life_job(const char *call);

#endif
