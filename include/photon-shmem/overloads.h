/* The type-generic names, as C++ overloads. Part of <shmem.h>. */
#ifndef PHOTON_SHMEM_OVERLOADS_H
#define PHOTON_SHMEM_OVERLOADS_H

#pragma GCC system_header

#include "types.h"

extern "C++" {

/* clang-format off */
#define PHOTON_SHMEM_LIST(...) __VA_ARGS__
#define PHOTON_SHMEM_OVERLOAD(RESULT, NAME, OP, PARAMETERS, ARGUMENTS) \
    inline RESULT shmem_##OP PARAMETERS { return shmem_##NAME##OP ARGUMENTS; }
#define PHOTON_SHMEM_CTX_OVERLOAD(RESULT, NAME, OP, PARAMETERS, ARGUMENTS) \
    inline RESULT shmem_##OP PARAMETERS { return shmem_##NAME##OP ARGUMENTS; } \
    inline RESULT shmem_##OP(shmem_ctx_t ctx, PHOTON_SHMEM_LIST PARAMETERS) \
    { return shmem_ctx_##NAME##OP(ctx, PHOTON_SHMEM_LIST ARGUMENTS); }

/* One macro for each shape of call. */
#define PHOTON_SHMEM_AS_COPY(NAME, T, OP) PHOTON_SHMEM_CTX_OVERLOAD(void, NAME, OP, \
    (T *dest, const T *source, size_t nelems, int pe), (dest, source, nelems, pe))
#define PHOTON_SHMEM_AS_STRIDED(NAME, T, OP) PHOTON_SHMEM_CTX_OVERLOAD(void, NAME, OP, \
    (T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
    (dest, source, dst, sst, nelems, pe))
#define PHOTON_SHMEM_AS_BLOCKED(NAME, T, OP) PHOTON_SHMEM_CTX_OVERLOAD(void, NAME, OP, \
    (T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe), \
    (dest, source, dst, sst, bsize, nblocks, pe))
#define PHOTON_SHMEM_AS_SIGNAL(NAME, T, OP) PHOTON_SHMEM_CTX_OVERLOAD(void, NAME, OP, \
    (T *dest, const T *source, size_t nelems, uint64_t *sig_addr, uint64_t value, int sig_op, int pe), \
    (dest, source, nelems, sig_addr, value, sig_op, pe))
#define PHOTON_SHMEM_AS_READ(NAME, T, OP) \
    PHOTON_SHMEM_CTX_OVERLOAD(T, NAME, OP, (const T *source, int pe), (source, pe))
#define PHOTON_SHMEM_AS_WRITE(NAME, T, OP) \
    PHOTON_SHMEM_CTX_OVERLOAD(void, NAME, OP, (T *dest, T value, int pe), (dest, value, pe))
#define PHOTON_SHMEM_AS_EXCHANGE(NAME, T, OP) \
    PHOTON_SHMEM_CTX_OVERLOAD(T, NAME, OP, (T *dest, T value, int pe), (dest, value, pe)) \
    PHOTON_SHMEM_CTX_OVERLOAD(void, NAME, OP##_nbi, (T *fetch, T *dest, T value, int pe), \
                              (fetch, dest, value, pe))
#define PHOTON_SHMEM_AS_WAIT(RESULT, NAME, T, OP, PARAMETERS, ARGUMENTS) \
    PHOTON_SHMEM_OVERLOAD(RESULT, NAME, OP, \
        (volatile T *ivars, PHOTON_SHMEM_LIST PARAMETERS, int cmp, T cmp_value), \
        (const_cast<T *>(ivars), PHOTON_SHMEM_LIST ARGUMENTS, cmp, cmp_value)) \
    PHOTON_SHMEM_OVERLOAD(RESULT, NAME, OP##_vector, \
        (volatile T *ivars, PHOTON_SHMEM_LIST PARAMETERS, int cmp, const T *cmp_values), \
        (const_cast<T *>(ivars), PHOTON_SHMEM_LIST ARGUMENTS, cmp, cmp_values))
#define PHOTON_SHMEM_AS_WAITS(RESULT, NAME, T, OP) \
    PHOTON_SHMEM_OVERLOAD(RESULT, NAME, OP, (volatile T *ivar, int cmp, T cmp_value), \
                          (const_cast<T *>(ivar), cmp, cmp_value)) \
    PHOTON_SHMEM_AS_WAIT(RESULT, NAME, T, OP##_all, (size_t nelems, const int *status), (nelems, status)) \
    PHOTON_SHMEM_AS_WAIT(size_t, NAME, T, OP##_any, (size_t nelems, const int *status), (nelems, status)) \
    PHOTON_SHMEM_AS_WAIT(size_t, NAME, T, OP##_some, \
                         (size_t nelems, size_t *indices, const int *status), (nelems, indices, status))
#define PHOTON_SHMEM_AS_TEAM(NAME, T, OP) PHOTON_SHMEM_OVERLOAD(int, NAME, OP, \
    (shmem_team_t team, T *dest, const T *source, size_t nelems), (team, dest, source, nelems))

#define PHOTON_SHMEM_RMA_OVERLOADS(NAME, T, A) \
    PHOTON_SHMEM_AS_WRITE(NAME, T, p) PHOTON_SHMEM_AS_READ(NAME, T, g) \
    PHOTON_SHMEM_AS_COPY(NAME, T, put) PHOTON_SHMEM_AS_COPY(NAME, T, put_nbi) \
    PHOTON_SHMEM_AS_COPY(NAME, T, get) PHOTON_SHMEM_AS_COPY(NAME, T, get_nbi) \
    PHOTON_SHMEM_AS_STRIDED(NAME, T, iput) PHOTON_SHMEM_AS_STRIDED(NAME, T, iget) \
    PHOTON_SHMEM_AS_BLOCKED(NAME, T, ibput) PHOTON_SHMEM_AS_BLOCKED(NAME, T, ibget) \
    PHOTON_SHMEM_AS_SIGNAL(NAME, T, put_signal) PHOTON_SHMEM_AS_SIGNAL(NAME, T, put_signal_nbi) \
    PHOTON_SHMEM_AS_TEAM(NAME, T, collect) PHOTON_SHMEM_AS_TEAM(NAME, T, fcollect) \
    PHOTON_SHMEM_AS_TEAM(NAME, T, alltoall) \
    PHOTON_SHMEM_AS_TEAM(NAME, T, max_reduce) PHOTON_SHMEM_AS_TEAM(NAME, T, min_reduce) \
    PHOTON_SHMEM_OVERLOAD(int, NAME, broadcast, \
        (shmem_team_t team, T *dest, const T *source, size_t nelems, int PE_root), \
        (team, dest, source, nelems, PE_root)) \
    PHOTON_SHMEM_OVERLOAD(int, NAME, alltoalls, \
        (shmem_team_t team, T *dest, const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems), \
        (team, dest, source, dst, sst, nelems))

/* The deprecated names take a volatile pointer, which also keeps shmem_swap and shmem_wait apart
 * from the functions of those names. */
#define PHOTON_SHMEM_AS_OLD(RESULT, NAME, T, OP, PARAMETERS, ARGUMENTS) \
    PHOTON_SHMEM_OVERLOAD(RESULT, NAME, OP, (volatile T *dest, PHOTON_SHMEM_LIST PARAMETERS), \
                          (const_cast<T *>(dest), PHOTON_SHMEM_LIST ARGUMENTS))

#define PHOTON_SHMEM_EXTENDED_AMO_OVERLOADS(NAME, T, A) \
    PHOTON_SHMEM_AS_READ(NAME, T, atomic_fetch) PHOTON_SHMEM_AS_WRITE(NAME, T, atomic_set) \
    PHOTON_SHMEM_AS_EXCHANGE(NAME, T, atomic_swap) \
    PHOTON_SHMEM_CTX_OVERLOAD(void, NAME, atomic_fetch_nbi, (T *fetch, const T *source, int pe), \
                              (fetch, source, pe)) \
    PHOTON_SHMEM_OVERLOAD(T, NAME, fetch, (const T *source, int pe), (source, pe)) \
    PHOTON_SHMEM_AS_OLD(void, NAME, T, set, (T value, int pe), (value, pe)) \
    PHOTON_SHMEM_AS_OLD(T, NAME, T, swap, (T value, int pe), (value, pe))

#define PHOTON_SHMEM_AMO_OVERLOADS(NAME, T, A) \
    PHOTON_SHMEM_AS_WRITE(NAME, T, atomic_add) PHOTON_SHMEM_AS_EXCHANGE(NAME, T, atomic_fetch_add) \
    PHOTON_SHMEM_AS_WRITE(NAME, T, atomic_and) PHOTON_SHMEM_AS_EXCHANGE(NAME, T, atomic_fetch_and) \
    PHOTON_SHMEM_AS_WRITE(NAME, T, atomic_or) PHOTON_SHMEM_AS_EXCHANGE(NAME, T, atomic_fetch_or) \
    PHOTON_SHMEM_AS_WRITE(NAME, T, atomic_xor) PHOTON_SHMEM_AS_EXCHANGE(NAME, T, atomic_fetch_xor) \
    PHOTON_SHMEM_CTX_OVERLOAD(void, NAME, atomic_inc, (T *dest, int pe), (dest, pe)) \
    PHOTON_SHMEM_CTX_OVERLOAD(T, NAME, atomic_fetch_inc, (T *dest, int pe), (dest, pe)) \
    PHOTON_SHMEM_CTX_OVERLOAD(void, NAME, atomic_fetch_inc_nbi, (T *fetch, T *dest, int pe), \
                              (fetch, dest, pe)) \
    PHOTON_SHMEM_CTX_OVERLOAD(T, NAME, atomic_compare_swap, (T *dest, T cond, T value, int pe), \
                              (dest, cond, value, pe)) \
    PHOTON_SHMEM_CTX_OVERLOAD(void, NAME, atomic_compare_swap_nbi, \
        (T *fetch, T *dest, T cond, T value, int pe), (fetch, dest, cond, value, pe)) \
    PHOTON_SHMEM_AS_OLD(T, NAME, T, cswap, (T cond, T value, int pe), (cond, value, pe)) \
    PHOTON_SHMEM_AS_OLD(T, NAME, T, finc, (int pe), (pe)) \
    PHOTON_SHMEM_AS_OLD(void, NAME, T, inc, (int pe), (pe)) \
    PHOTON_SHMEM_AS_OLD(T, NAME, T, fadd, (T value, int pe), (value, pe)) \
    PHOTON_SHMEM_AS_OLD(void, NAME, T, add, (T value, int pe), (value, pe))

#define PHOTON_SHMEM_WAIT_OVERLOADS(NAME, T, A) \
    PHOTON_SHMEM_AS_WAITS(void, NAME, T, wait_until) PHOTON_SHMEM_AS_WAITS(int, NAME, T, test) \
    PHOTON_SHMEM_AS_OLD(void, NAME, T, wait, (T cmp_value), (cmp_value))

PHOTON_SHMEM_DISTINCT_RMA(PHOTON_SHMEM_RMA_OVERLOADS, )
PHOTON_SHMEM_DISTINCT_EXTENDED_AMO(PHOTON_SHMEM_EXTENDED_AMO_OVERLOADS, )
PHOTON_SHMEM_DISTINCT_AMO(PHOTON_SHMEM_AMO_OVERLOADS, )
PHOTON_SHMEM_DISTINCT_WAIT(PHOTON_SHMEM_WAIT_OVERLOADS, )
PHOTON_SHMEM_DISTINCT_INTEGER(PHOTON_SHMEM_AS_TEAM, and_reduce)
PHOTON_SHMEM_DISTINCT_INTEGER(PHOTON_SHMEM_AS_TEAM, or_reduce)
PHOTON_SHMEM_DISTINCT_INTEGER(PHOTON_SHMEM_AS_TEAM, xor_reduce)
PHOTON_SHMEM_DISTINCT_NUMBER(PHOTON_SHMEM_AS_TEAM, sum_reduce)
PHOTON_SHMEM_DISTINCT_NUMBER(PHOTON_SHMEM_AS_TEAM, prod_reduce)
PHOTON_SHMEM_DISTINCT_NUMBER(PHOTON_SHMEM_AS_TEAM, sum_inscan)
PHOTON_SHMEM_DISTINCT_NUMBER(PHOTON_SHMEM_AS_TEAM, sum_exscan)
/* clang-format on */

inline void shmem_signal_set(shmem_ctx_t ctx, uint64_t *sig_addr, uint64_t value, int pe)
{
    shmem_ctx_signal_set(ctx, sig_addr, value, pe);
}

inline void shmem_signal_add(shmem_ctx_t ctx, uint64_t *sig_addr, uint64_t value, int pe)
{
    shmem_ctx_signal_add(ctx, sig_addr, value, pe);
}

inline int shmem_sync(shmem_team_t team)
{
    return shmem_team_sync(team);
}
}

#endif
