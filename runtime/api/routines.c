/* Defines each routine under its profiling name, with the plain name as a weak alias. */
#include "runtime/atomic.h"
#include "runtime/collective.h"
#include "runtime/exit.h"
#include "runtime/heap.h"
#include "runtime/life.h"
#include "runtime/lock.h"
#include "runtime/rma.h"
#include "runtime/symmetric.h"
#include "runtime/wait.h"

#include <pshmem.h>

#pragma GCC diagnostic ignored "-Wunused-parameter" /* hints, pSync and pWrk */

/* The body is there twice, so that the usual one pays for nothing but the test. */
/* NOLINTBEGIN(readability-else-after-return): only some bodies return. */
#define ROUTINE(RESULT, NAME, PARAMETERS, ...)     \
    RESULT p##NAME PARAMETERS                      \
    {                                              \
        [[maybe_unused]] const char *call = #NAME; \
        if (ph_unlikely(runtime.observed)) {       \
            enum { observed = true };              \
            PH_PROFILED(call);                     \
            __VA_ARGS__;                           \
        } else {                                   \
            enum { observed = false };             \
            __VA_ARGS__;                           \
        }                                          \
    }                                              \
    [[gnu::weak, gnu::alias("p" #NAME)]] extern typeof(p##NAME) NAME;

/* NOLINTEND(readability-else-after-return) */

#include "runtime/diagnose/detours.h"

#include "runtime/api/routines.def"
