/* The atomic operations, applied by a CPU. The same code serves a neighbour's mapped memory and
 * requests from other nodes, so they are atomic with each other on any fabric. */
#ifndef PH_MEMORY_ATOMIC_H
#define PH_MEMORY_ATOMIC_H

#include "transport/base/sanitizer.h"
#include "transport/memory/copy.h"

#include <stdint.h>
#include <string.h>

enum ph_atomic_op {
    PH_ATOMIC_FETCH,
    PH_ATOMIC_SET,
    PH_ATOMIC_SWAP,
    PH_ATOMIC_COMPARE_SWAP,
    PH_ATOMIC_ADD,
    PH_ATOMIC_AND,
    PH_ATOMIC_OR,
    PH_ATOMIC_XOR,
    PH_ATOMIC_OPS
};

/* Values narrower than 8 bytes sit in the low bits. */
struct ph_atomic {
    enum ph_atomic_op op;
    unsigned width; /* 4 or 8 */
    uint64_t operand, compare;
};

#define PH_DEFINE_ATOMIC(BITS)                                                                   \
    static inline uint##BITS##_t ph_atomic##BITS(uint##BITS##_t *word, enum ph_atomic_op op,     \
                                                 uint##BITS##_t operand, uint##BITS##_t compare) \
    {                                                                                            \
        switch (op) {                                                                            \
        case PH_ATOMIC_SET:                                                                      \
            return __atomic_store_n(word, operand, __ATOMIC_RELEASE), 0;                         \
        case PH_ATOMIC_SWAP:                                                                     \
            return __atomic_exchange_n(word, operand, __ATOMIC_ACQ_REL);                         \
        case PH_ATOMIC_COMPARE_SWAP:                                                             \
            return __sync_val_compare_and_swap(word, compare, operand);                          \
        case PH_ATOMIC_ADD:                                                                      \
            return __atomic_fetch_add(word, operand, __ATOMIC_ACQ_REL);                          \
        case PH_ATOMIC_AND:                                                                      \
            return __atomic_fetch_and(word, operand, __ATOMIC_ACQ_REL);                          \
        case PH_ATOMIC_OR:                                                                       \
            return __atomic_fetch_or(word, operand, __ATOMIC_ACQ_REL);                           \
        case PH_ATOMIC_XOR:                                                                      \
            return __atomic_fetch_xor(word, operand, __ATOMIC_ACQ_REL);                          \
        default:                                                                                 \
            return __atomic_load_n(word, __ATOMIC_ACQUIRE);                                      \
        }                                                                                        \
    }
PH_DEFINE_ATOMIC(32)
PH_DEFINE_ATOMIC(64)

/* Returns the old value, except for PH_ATOMIC_SET. The word is aligned. */
[[gnu::always_inline]] static inline uint64_t ph_atomic_apply(void *word,
                                                              const struct ph_atomic *atomic)
{
    if (atomic->width == 4)
        return ph_atomic32(word, atomic->op, (uint32_t)atomic->operand, (uint32_t)atomic->compare);
    return ph_atomic64(word, atomic->op, atomic->operand, atomic->compare);
}

/* Between a value of 4 or 8 bytes in memory and the low bits of a word. */
static inline uint64_t ph_word_load(const void *value, unsigned width)
{
    uint32_t narrow;
    uint64_t wide;
    if (width == 4)
        return memcpy(&narrow, value, 4), narrow;
    return memcpy(&wide, value, 8), wide;
}

static inline void ph_word_store(void *value, unsigned width, uint64_t word)
{
    if (width == 4)
        memcpy(value, &(uint32_t){(uint32_t)word}, 4);
    else
        memcpy(value, &word, 8);
}

/* Copies so that an aligned scalar is one load and one store: programs wait on such flags.
 * With no bytes the pointers may be NULL. */
static inline void ph_copy(void *to, const void *from, size_t bytes)
{
    if (bytes > 8 || (bytes && ((uintptr_t)to | (uintptr_t)from | bytes) & (bytes - 1)))
        ph_move(to, from, bytes);
    else if (bytes == 8)
        __atomic_store_n((uint64_t *)to, __atomic_load_n((const uint64_t *)from, __ATOMIC_ACQUIRE),
                         __ATOMIC_RELEASE);
    else if (bytes == 4)
        __atomic_store_n((uint32_t *)to, __atomic_load_n((const uint32_t *)from, __ATOMIC_ACQUIRE),
                         __ATOMIC_RELEASE);
    else if (bytes == 2)
        __atomic_store_n((uint16_t *)to, __atomic_load_n((const uint16_t *)from, __ATOMIC_ACQUIRE),
                         __ATOMIC_RELEASE);
    else if (bytes == 1)
        __atomic_store_n((uint8_t *)to, __atomic_load_n((const uint8_t *)from, __ATOMIC_ACQUIRE),
                         __ATOMIC_RELEASE);
}

static inline void ph_copy_for_peer(void *to, const void *from, size_t bytes)
{
    ph_peer_access_begin();
    ph_copy(to, from, bytes);
    ph_peer_access_end();
}

#endif
