/* The ways to write words on another PE. Their sizes send them down different paths. */
#ifndef TESTS_SHMEM_WRITERS_H
#define TESTS_SHMEM_WRITERS_H

#include "tests/shmem/suite/suite.h"

enum { WRITERS = 10, MOST_WORDS = 20000 };

enum method { BY_P, BY_PUT, BY_PUT_NBI, BY_IPUT, BY_ATOMIC, BY_SIGNAL, BY_PUT_SIGNAL };

struct writer {
    const char *name;
    enum method method;
    size_t words;
};
extern const struct writer writers[WRITERS];

/* Copies writer->words words. The source must last until the context is quiet. */
void write_words(const struct writer *writer, shmem_ctx_t ctx, uint64_t *dest,
                 const uint64_t *source, int pe);
void set_words(uint64_t *words, size_t count, uint64_t value);
/* How many of the words differ from `value`. */
size_t stale_words(const uint64_t *words, size_t count, uint64_t value);

#endif
