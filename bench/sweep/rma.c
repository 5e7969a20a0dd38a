/* Streams of puts and gets from PE 0 to PE 1, in every form. The size is in bytes: that of the
 * transfer, or of an element for the typed calls. */
#include "bench/sweep/sweep.h"

#include <string.h>

enum { GLOBAL_BYTES = 4 * MIB, SLACK = 64, STRIDED_ELEMENTS = 256, STRIDE = 3 };

static alignas(64) char global[GLOBAL_BYTES + SLACK];

/* The current case's buffers. */
static char *from, *to;

static long word_at(int pe, size_t offset)
{
    return (long)bench_random(0, bench_word(pe, offset));
}

static void prepare_between(void *source_buffer, void *dest_buffer, size_t bytes, size_t room)
{
    if (!bench_can(bytes <= room))
        return;
    from = source_buffer;
    to = dest_buffer;
    for (size_t done = 0; done < bytes; done += sizeof(long))
        memcpy(from + done, &(long){word_at(me, done)}, sizeof(long));
    memset(to, 0, bytes);
    prepare_source(0);
}

static void on_heap(size_t bytes)
{
    prepare_between(source, dest, bytes, BUFFER_BYTES - SLACK);
}

static void misaligned(size_t bytes)
{
    prepare_between((char *)source + 3, (char *)dest + 13, bytes, BUFFER_BYTES - SLACK);
}

static void to_global(size_t bytes)
{
    prepare_between(source, global, bytes, GLOBAL_BYTES);
}

static void from_global(size_t bytes)
{
    prepare_between(global, dest, bytes, GLOBAL_BYTES);
}

static void expect_from(int pe, size_t bytes)
{
    bool right = true;
    for (size_t done = 0; me == 1 - pe && done < bytes; done += sizeof(long)) {
        long word = word_at(pe, done);
        right &= bytes - done >= sizeof word ? memcmp(to + done, &word, sizeof word) == 0
                                             : memcmp(to + done, &word, bytes - done) == 0;
    }
    bench_expect(right);
}

static void verify_put(long, size_t bytes)
{
    expect_from(0, bytes);
}

static void verify_get(long, size_t bytes)
{
    expect_from(1, bytes);
}

STREAM(put, shmem_putmem(to, from, bytes, 1))
STREAM(get, shmem_getmem(to, from, bytes, 1))
STREAM(put_nbi, shmem_putmem_nbi(to, from, bytes, 1))
STREAM(get_nbi, shmem_getmem_nbi(to, from, bytes, 1))
STREAM(put_and_quiet, shmem_putmem(to, from, bytes, 1); shmem_quiet())
STREAM(put_and_fence, shmem_putmem(to, from, bytes, 1); shmem_fence())
CONTEXT_STREAM(context_put, private_context, shmem_ctx_putmem(context, to, from, bytes, 1))
CONTEXT_STREAM(context_get, private_context, shmem_ctx_getmem(context, to, from, bytes, 1))

BENCH_CASES({"put", 0, on_heap, put, .verify = verify_put},
            {"get", 0, on_heap, get, .verify = verify_get},
            {"put-misaligned", 0, misaligned, put, .verify = verify_put},
            {"get-misaligned", 0, misaligned, get, .verify = verify_get},
            {"put-global", 0, to_global, put, .verify = verify_put},
            {"get-global", 0, from_global, get, .verify = verify_get},
            {"put-nbi", 0, on_heap, put_nbi, .verify = verify_put},
            {"get-nbi", 0, on_heap, get_nbi, .verify = verify_get},
            {"put+quiet", 0, on_heap, put_and_quiet, .verify = verify_put},
            {"put+fence", 0, on_heap, put_and_fence, .verify = verify_put},
            {"ctx-put", 0, on_heap, context_put, .verify = verify_put},
            {"ctx-get", 0, on_heap, context_get, .verify = verify_get})

/* The typed calls go by their generic names. */
static void prepare_elements(size_t width)
{
    on_heap(STRIDED_ELEMENTS * STRIDE * width);
}

/* Values that every type holds exactly. */
#define VALUE(pe, i) (1 + (bench_word(pe, 0) >> 28) % 61 + (i) % 61)

#define TYPED_CASES(NAME, T)                                                                   \
    static void prepare_##NAME(size_t width)                                                   \
    {                                                                                          \
        prepare_elements(width);                                                               \
        for (int i = 0; i < STRIDED_ELEMENTS * STRIDE; i++)                                    \
            ((T *)from)[i] = VALUE(me, i);                                                     \
    }                                                                                          \
    static void expect_##NAME(int pe, int count)                                               \
    {                                                                                          \
        for (int i = 0; me == 1 - pe && i < count; i++)                                        \
            bench_expect(((T *)to)[i * STRIDE] == VALUE(pe, i));                               \
    }                                                                                          \
    STREAM(p_##NAME, shmem_p((T *)to, *(T *)from, 1))                                          \
    STREAM(g_##NAME, *(T *)to = shmem_g((T *)from, 1))                                         \
    STREAM(iput_##NAME, shmem_iput((T *)to, (T *)from, STRIDE, 1, STRIDED_ELEMENTS, 1))        \
    STREAM(iget_##NAME, shmem_iget((T *)to, (T *)from, STRIDE, 1, STRIDED_ELEMENTS, 1))        \
    CHECK_STEP(verify_p_##NAME, expect_##NAME(0, 1))                                           \
    CHECK_STEP(verify_g_##NAME, expect_##NAME(1, 1))                                           \
    CHECK_STEP(verify_iput_##NAME, expect_##NAME(0, STRIDED_ELEMENTS))                         \
    CHECK_STEP(verify_iget_##NAME, expect_##NAME(1, STRIDED_ELEMENTS))                         \
    BENCH_CASES(                                                                               \
        {"p-" #NAME, sizeof(T), prepare_##NAME, p_##NAME, .verify = verify_p_##NAME},          \
        {"g-" #NAME, sizeof(T), prepare_##NAME, g_##NAME, .verify = verify_g_##NAME},          \
        {"iput-" #NAME, sizeof(T), prepare_##NAME, iput_##NAME, .verify = verify_iput_##NAME}, \
        {"iget-" #NAME, sizeof(T), prepare_##NAME, iget_##NAME, .verify = verify_iget_##NAME})

TYPED_CASES(char, char)
TYPED_CASES(short, short)
TYPED_CASES(int, int)
TYPED_CASES(double, double)
TYPED_CASES(longdouble, long double)

#if HAS_SHMEM_1_5
static shmem_ctx_t team_context(void)
{
    static shmem_ctx_t context;
    if (!context)
        bench_expect(shmem_team_create_ctx(SHMEM_TEAM_WORLD, 0, &context) == 0);
    return context;
}

CONTEXT_STREAM(team_put, team_context, shmem_ctx_putmem(context, to, from, bytes, 1))
STREAM(put_signal, shmem_putmem_signal(to, from, bytes, (uint64_t *)flag, 1, SHMEM_SIGNAL_ADD, 1))
CHECK_STEP(verify_put_signal, expect_from(0, bytes); bench_expect(me != 1 || *flag == iterations))

BENCH_CASES({"team-ctx-put", 0, on_heap, team_put, .verify = verify_put},
            {"put-signal", 0, on_heap, put_signal, .verify = verify_put_signal})
#endif

#if HAS_SHMEM_1_6
/* Every other block of 64 bytes, and then the rest. */
STREAM(ibput, for (size_t at = 0; at < 128; at += 64)
                  shmem_ibput8(to + at, from + at, 128, 128, 64, bytes / 128, 1))
STREAM(put_and_pe_quiet, shmem_putmem(to, from, bytes, 1); shmem_pe_quiet(&(int){1}, 1))

BENCH_CASES({"ibput", 0, on_heap, ibput, .verify = verify_put},
            {"put+pe-quiet", 0, on_heap, put_and_pe_quiet, .verify = verify_put})
#endif
