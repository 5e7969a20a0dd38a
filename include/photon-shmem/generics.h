/* The C11 type-generic names. Part of <shmem.h>.
 * Selection is on the element and not the pointer, so const and volatile make no difference. */
#ifndef PHOTON_SHMEM_GENERICS_H
#define PHOTON_SHMEM_GENERICS_H

#include "types.h"

/* clang-format off */
#define PHOTON_SHMEM_CASE(NAME, T, OP) , T: shmem_##NAME##OP
#define PHOTON_SHMEM_CTX_CASE(NAME, T, OP) , T: shmem_ctx_##NAME##OP
#define PHOTON_SHMEM_SELECT(TYPES, CASE, OP, pointer) \
    _Generic(*(pointer) TYPES(CASE, OP))
#define PHOTON_SHMEM_IF_CTX(first, then, otherwise) \
    _Generic((first), shmem_ctx_t: then, default: otherwise)
#define PHOTON_SHMEM_FIRST(first, ...) first

/* For calls whose typed pointer comes first, or second after a context. */
#define PHOTON_SHMEM_PICK(TYPES, OP, first, second, ...) PHOTON_SHMEM_IF_CTX(first, \
    PHOTON_SHMEM_SELECT(TYPES, PHOTON_SHMEM_CTX_CASE, OP, PHOTON_SHMEM_IF_CTX(first, (second), (first))), \
    PHOTON_SHMEM_SELECT(TYPES, PHOTON_SHMEM_CASE, OP, PHOTON_SHMEM_IF_CTX(first, (second), (first))))
#define PHOTON_SHMEM_CALL(TYPES, OP, ...) PHOTON_SHMEM_PICK(TYPES, OP, __VA_ARGS__, 0)(__VA_ARGS__)

/* The cast admits the volatile variables of older programs. */
#define PHOTON_SHMEM_PLAIN_CALL(TYPES, OP, first, ...) \
    PHOTON_SHMEM_SELECT(TYPES, PHOTON_SHMEM_CASE, OP, first)((void *)(uintptr_t)(first), __VA_ARGS__)
#define PHOTON_SHMEM_TEAM_CALL(TYPES, OP, team, dest, ...) \
    PHOTON_SHMEM_SELECT(TYPES, PHOTON_SHMEM_CASE, OP, dest)(team, dest, __VA_ARGS__)

#define shmem_p(...) PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_RMA, p, __VA_ARGS__)
#define shmem_g(...) PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_RMA, g, __VA_ARGS__)
#define shmem_put(...) PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_RMA, put, __VA_ARGS__)
#define shmem_get(...) PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_RMA, get, __VA_ARGS__)
#define shmem_put_nbi(...) PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_RMA, put_nbi, __VA_ARGS__)
#define shmem_get_nbi(...) PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_RMA, get_nbi, __VA_ARGS__)
#define shmem_iput(...) PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_RMA, iput, __VA_ARGS__)
#define shmem_iget(...) PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_RMA, iget, __VA_ARGS__)
#define shmem_ibput(...) PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_RMA, ibput, __VA_ARGS__)
#define shmem_ibget(...) PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_RMA, ibget, __VA_ARGS__)
#define shmem_put_signal(...) PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_RMA, put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_RMA, put_signal_nbi, __VA_ARGS__)

#define shmem_atomic_fetch(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_EXTENDED_AMO, atomic_fetch, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_EXTENDED_AMO, atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_set(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_EXTENDED_AMO, atomic_set, __VA_ARGS__)
#define shmem_atomic_swap(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_EXTENDED_AMO, atomic_swap, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_EXTENDED_AMO, atomic_swap_nbi, __VA_ARGS__)
#define shmem_atomic_compare_swap(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_AMO, atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_AMO, atomic_compare_swap_nbi, __VA_ARGS__)
#define shmem_atomic_inc(...) PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_AMO, atomic_inc, __VA_ARGS__)
#define shmem_atomic_add(...) PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_AMO, atomic_add, __VA_ARGS__)
#define shmem_atomic_and(...) PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_AMO, atomic_and, __VA_ARGS__)
#define shmem_atomic_or(...) PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_AMO, atomic_or, __VA_ARGS__)
#define shmem_atomic_xor(...) PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_AMO, atomic_xor, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_AMO, atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_AMO, atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_AMO, atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_AMO, atomic_fetch_add_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_and(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_AMO, atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_AMO, atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_AMO, atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_AMO, atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_AMO, atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) \
    PHOTON_SHMEM_CALL(PHOTON_SHMEM_DISTINCT_AMO, atomic_fetch_xor_nbi, __VA_ARGS__)

#define shmem_wait_until(...) \
    PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_WAIT, wait_until, __VA_ARGS__)
#define shmem_wait_until_all(...) \
    PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_WAIT, wait_until_all, __VA_ARGS__)
#define shmem_wait_until_any(...) \
    PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_WAIT, wait_until_any, __VA_ARGS__)
#define shmem_wait_until_some(...) \
    PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_WAIT, wait_until_some, __VA_ARGS__)
#define shmem_wait_until_all_vector(...) \
    PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_WAIT, wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any_vector(...) \
    PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_WAIT, wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some_vector(...) \
    PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_WAIT, wait_until_some_vector, __VA_ARGS__)
#define shmem_test(...) PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_WAIT, test, __VA_ARGS__)
#define shmem_test_all(...) \
    PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_WAIT, test_all, __VA_ARGS__)
#define shmem_test_any(...) \
    PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_WAIT, test_any, __VA_ARGS__)
#define shmem_test_some(...) \
    PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_WAIT, test_some, __VA_ARGS__)
#define shmem_test_all_vector(...) \
    PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_WAIT, test_all_vector, __VA_ARGS__)
#define shmem_test_any_vector(...) \
    PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_WAIT, test_any_vector, __VA_ARGS__)
#define shmem_test_some_vector(...) \
    PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_WAIT, test_some_vector, __VA_ARGS__)

#define shmem_broadcast(...) \
    PHOTON_SHMEM_TEAM_CALL(PHOTON_SHMEM_DISTINCT_RMA, broadcast, __VA_ARGS__)
#define shmem_collect(...) PHOTON_SHMEM_TEAM_CALL(PHOTON_SHMEM_DISTINCT_RMA, collect, __VA_ARGS__)
#define shmem_fcollect(...) PHOTON_SHMEM_TEAM_CALL(PHOTON_SHMEM_DISTINCT_RMA, fcollect, __VA_ARGS__)
#define shmem_alltoall(...) PHOTON_SHMEM_TEAM_CALL(PHOTON_SHMEM_DISTINCT_RMA, alltoall, __VA_ARGS__)
#define shmem_alltoalls(...) \
    PHOTON_SHMEM_TEAM_CALL(PHOTON_SHMEM_DISTINCT_RMA, alltoalls, __VA_ARGS__)
#define shmem_max_reduce(...) \
    PHOTON_SHMEM_TEAM_CALL(PHOTON_SHMEM_DISTINCT_RMA, max_reduce, __VA_ARGS__)
#define shmem_min_reduce(...) \
    PHOTON_SHMEM_TEAM_CALL(PHOTON_SHMEM_DISTINCT_RMA, min_reduce, __VA_ARGS__)
#define shmem_and_reduce(...) \
    PHOTON_SHMEM_TEAM_CALL(PHOTON_SHMEM_DISTINCT_INTEGER, and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) \
    PHOTON_SHMEM_TEAM_CALL(PHOTON_SHMEM_DISTINCT_INTEGER, or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) \
    PHOTON_SHMEM_TEAM_CALL(PHOTON_SHMEM_DISTINCT_INTEGER, xor_reduce, __VA_ARGS__)
#define shmem_sum_reduce(...) \
    PHOTON_SHMEM_TEAM_CALL(PHOTON_SHMEM_DISTINCT_NUMBER, sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) \
    PHOTON_SHMEM_TEAM_CALL(PHOTON_SHMEM_DISTINCT_NUMBER, prod_reduce, __VA_ARGS__)
#define shmem_sum_inscan(...) \
    PHOTON_SHMEM_TEAM_CALL(PHOTON_SHMEM_DISTINCT_NUMBER, sum_inscan, __VA_ARGS__)
#define shmem_sum_exscan(...) \
    PHOTON_SHMEM_TEAM_CALL(PHOTON_SHMEM_DISTINCT_NUMBER, sum_exscan, __VA_ARGS__)

/* Deprecated. */
#define shmem_fetch(...) \
    PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_EXTENDED_AMO, fetch, __VA_ARGS__)
#define shmem_set(...) PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_EXTENDED_AMO, set, __VA_ARGS__)
#define shmem_swap(...) \
    PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_EXTENDED_AMO, swap, __VA_ARGS__)
#define shmem_cswap(...) PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_AMO, cswap, __VA_ARGS__)
#define shmem_finc(...) PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_AMO, finc, __VA_ARGS__)
#define shmem_inc(...) PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_AMO, inc, __VA_ARGS__)
#define shmem_fadd(...) PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_AMO, fadd, __VA_ARGS__)
#define shmem_add(...) PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_AMO, add, __VA_ARGS__)
#define shmem_wait(...) PHOTON_SHMEM_PLAIN_CALL(PHOTON_SHMEM_DISTINCT_WAIT, wait, __VA_ARGS__)

/* These are functions too, which the plain forms call. */
#define shmem_signal_set(...) PHOTON_SHMEM_IF_CTX(PHOTON_SHMEM_FIRST(__VA_ARGS__), \
    shmem_ctx_signal_set, shmem_signal_set)(__VA_ARGS__)
#define shmem_signal_add(...) PHOTON_SHMEM_IF_CTX(PHOTON_SHMEM_FIRST(__VA_ARGS__), \
    shmem_ctx_signal_add, shmem_signal_add)(__VA_ARGS__)
#define shmem_sync(...) _Generic((PHOTON_SHMEM_FIRST(__VA_ARGS__, 0)), \
    shmem_team_t: shmem_team_sync, default: shmem_sync)(__VA_ARGS__)
/* clang-format on */

#endif
