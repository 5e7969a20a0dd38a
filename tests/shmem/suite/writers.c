#include "tests/shmem/suite/writers.h"

const struct writer writers[WRITERS] = {
    {"p", BY_P, 1},
    {"small put", BY_PUT, 25},
    {"medium put_nbi", BY_PUT_NBI, 1500},
    {"large put", BY_PUT, MOST_WORDS},
    {"large put_nbi", BY_PUT_NBI, MOST_WORDS},
    {"iput", BY_IPUT, 200},
    {"atomic_set", BY_ATOMIC, 1},
    {"signal_set", BY_SIGNAL, 1},
    {"small put_signal_nbi", BY_PUT_SIGNAL, 9},
    {"large put_signal_nbi", BY_PUT_SIGNAL, MOST_WORDS},
};

void write_words(const struct writer *writer, shmem_ctx_t ctx, uint64_t *dest,
                 const uint64_t *source, int pe)
{
    size_t words = writer->words;
    switch (writer->method) {
    case BY_P:
        shmem_ctx_uint64_p(ctx, dest, *source, pe);
        break;
    case BY_PUT:
        shmem_ctx_uint64_put(ctx, dest, source, words, pe);
        break;
    case BY_PUT_NBI:
        shmem_ctx_uint64_put_nbi(ctx, dest, source, words, pe);
        break;
    case BY_IPUT:
        shmem_ctx_uint64_iput(ctx, dest, source, 2, 2, words / 2, pe);
        shmem_ctx_uint64_iput(ctx, dest + 1, source + 1, 2, 2, words / 2, pe);
        break;
    case BY_ATOMIC:
        shmem_ctx_uint64_atomic_set(ctx, dest, *source, pe);
        break;
    case BY_SIGNAL:
        shmem_ctx_signal_set(ctx, dest, *source, pe);
        break;
    case BY_PUT_SIGNAL:
        shmem_ctx_uint64_put_signal_nbi(ctx, dest + 1, source + 1, words - 1, dest, *source,
                                        SHMEM_SIGNAL_SET, pe);
        break;
    }
}

void set_words(uint64_t *words, size_t count, uint64_t value)
{
    for (size_t i = 0; i < count; i++)
        words[i] = value;
}

size_t stale_words(const uint64_t *words, size_t count, uint64_t value)
{
    size_t stale = 0;
    /* Backwards, as the end of a transfer tends to arrive last. */
    while (count-- > 0)
        stale += words[count] != value;
    return stale;
}
