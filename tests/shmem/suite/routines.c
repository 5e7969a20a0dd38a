/* Stamps out a forwarder and a table row for each routine in routines.def. This is also C++. */
#include <shmem.h>

#ifdef __cplusplus
extern "C" {
#endif
#include "tests/shmem/suite/routines.h"
#ifdef __cplusplus
}
#endif

#if defined(__cplusplus)
#define TABLE overloaded_routines
#define SPELLING " (C++ overload)"
#elif defined(GENERIC)
#define TABLE generic_routines
#define SPELLING " (C11 generic)"
#else
#define TABLE typed_routines
#define SPELLING ""
#endif

/* PICK chooses between a typed name and its generic; PLAIN is for routines that have no generic. */
#if defined(__cplusplus) || defined(GENERIC)
#define PICK(typed, generic) generic
#define PLAIN(...)
#else
#define PICK(typed, generic) typed
#define PLAIN(NAME, ...) ROUTINE(NAME, (NAME), __VA_ARGS__)
#endif

#define ROUTINE(NAME, FUNCTION, N, T, FAMILY, OP, TRAITS, RESULT, ...) \
    static void call_##NAME(struct call *a)                            \
    {                                                                  \
        typedef T element;                                             \
        RESULT FUNCTION(__VA_ARGS__);                                  \
    }
#include "tests/shmem/suite/routines.def"
#undef ROUTINE

#define ROUTINE(NAME, FUNCTION, N, T, FAMILY, OP, TRAITS, ...) \
    {#NAME SPELLING, FAMILY, OP, TRAITS, TYPE_##N, call_##NAME},
const struct routine TABLE[] = {
#include "tests/shmem/suite/routines.def"
    {nullptr, RMA, PUT, 0, TYPE_int, nullptr}};
