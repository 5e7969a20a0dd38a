/* Compiled as C99, C11 and C++: what shmem.h must define, and what it must leave to programs. */
#include <shmem.h>

#define HOLDS(name, condition) typedef char name[(condition) ? 1 : -1]
#define IS_BIT(flag) ((flag) > 0 && ((flag) & ((flag) - 1)) == 0)
#define DISTINCT_BITS(a, b) (IS_BIT(a) && IS_BIT(b) && (a) != (b))
#define HAS_TWIN(name) HOLDS(twin_of_##name, _SHMEM_##name == SHMEM_##name);
#define IS_SYNC_SIZE(name) HOLDS(size_of_##name, SHMEM_##name##_SYNC_SIZE == SHMEM_SYNC_SIZE);

#if SHMEM_MAJOR_VERSION != 1 || SHMEM_MINOR_VERSION != 6
#error "the version is not 1.6"
#endif
#if defined(I) || defined(complex)
#error "shmem.h includes complex.h"
#endif
#if defined(OSHMEM_MAJOR_VERSION) || defined(SHMEM_DEF_H) || defined(SHMEM_FUNCTION_ATTRIBUTES)
#error "shmem.h poses as another vendor's"
#endif

HOLDS(name_fits, sizeof SHMEM_VENDOR_STRING <= SHMEM_MAX_NAME_LEN);
HOLDS(twin_of_name, sizeof _SHMEM_VENDOR_STRING == sizeof SHMEM_VENDOR_STRING);
HOLDS(levels_ascend, SHMEM_THREAD_SINGLE < SHMEM_THREAD_FUNNELED &&
                         SHMEM_THREAD_FUNNELED < SHMEM_THREAD_SERIALIZED &&
                         SHMEM_THREAD_SERIALIZED < SHMEM_THREAD_MULTIPLE);
HOLDS(signals_differ, SHMEM_SIGNAL_SET != SHMEM_SIGNAL_ADD);
HOLDS(context_options, DISTINCT_BITS(SHMEM_CTX_SERIALIZED, SHMEM_CTX_PRIVATE) &&
                           DISTINCT_BITS(SHMEM_CTX_PRIVATE, SHMEM_CTX_NOSTORE) &&
                           DISTINCT_BITS(SHMEM_CTX_NOSTORE, SHMEM_CTX_SERIALIZED));
HOLDS(hints, DISTINCT_BITS(SHMEM_MALLOC_ATOMICS_REMOTE, SHMEM_MALLOC_SIGNAL_REMOTE));
HOLDS(masks, IS_BIT(SHMEM_TEAM_NUM_CONTEXTS) && IS_BIT(SHMEM_CTX_SESSION_BATCH) &&
                 IS_BIT(SHMEM_CTX_SESSION_TOTAL_OPS));
HOLDS(sync_value, SHMEM_SYNC_VALUE == 0 && SHMEM_REDUCE_MIN_WRKDATA_SIZE > 0);

// clang-format off
IS_SYNC_SIZE(BARRIER) IS_SYNC_SIZE(BCAST) IS_SYNC_SIZE(COLLECT)
IS_SYNC_SIZE(REDUCE) IS_SYNC_SIZE(ALLTOALL) IS_SYNC_SIZE(ALLTOALLS)
HAS_TWIN(SYNC_VALUE) HAS_TWIN(BARRIER_SYNC_SIZE) HAS_TWIN(BCAST_SYNC_SIZE)
HAS_TWIN(COLLECT_SYNC_SIZE) HAS_TWIN(REDUCE_SYNC_SIZE) HAS_TWIN(REDUCE_MIN_WRKDATA_SIZE)
HAS_TWIN(MAJOR_VERSION) HAS_TWIN(MINOR_VERSION) HAS_TWIN(MAX_NAME_LEN)
HAS_TWIN(CMP_EQ) HAS_TWIN(CMP_NE) HAS_TWIN(CMP_GT) HAS_TWIN(CMP_GE) HAS_TWIN(CMP_LT) HAS_TWIN(CMP_LE)

/* Handles are pointers and link-time constants. */
const void *handles[] = {SHMEM_TEAM_WORLD, SHMEM_TEAM_SHARED, SHMEM_CTX_DEFAULT};
// clang-format on
shmem_team_t teams[] = {SHMEM_TEAM_WORLD, SHMEM_TEAM_SHARED, SHMEM_TEAM_INVALID};
shmem_ctx_t contexts[] = {SHMEM_CTX_DEFAULT, SHMEM_CTX_INVALID};
shmem_team_config_t team_config = {1};
shmem_ctx_session_config_t session_config = {SIZE_MAX};

/* Names that programs use for their own variables. */
int my_pe, num_pes, I;
ptrdiff_t globalexit;
uint64_t word;

#if defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
int never_returns(void);
int never_returns(void)
{
    shmem_global_exit(1);
}
#endif

int main(void)
{
    static long value;
    shmem_init();
    my_pe = shmem_my_pe();
    shmem_long_p(&value, 3, my_pe);
    shmem_signal_set(&word, 4, my_pe);
    shmem_barrier_all();
    shmem_wait_until(&value, SHMEM_CMP_EQ, 3);
    /* A deprecated name, which must draw no warning. */
    int right = shmem_long_finc(&value, my_pe) == 3 && word == 4 && teams[0] != teams[1] &&
                teams[0] != teams[2] && teams[1] != teams[2] && contexts[0] != contexts[1];
    shmem_finalize();
    return !right;
}
