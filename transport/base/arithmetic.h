/* Small helpers that every layer needs. */
#ifndef PH_BASE_ARITHMETIC_H
#define PH_BASE_ARITHMETIC_H

#include <stddef.h>
#include <stdint.h>

#define ph_likely(condition) __builtin_expect(!!(condition), 1)
#define ph_unlikely(condition) __builtin_expect(!!(condition), 0)
#define PH_INLINE [[gnu::always_inline]] static inline
#define ph_container_of(pointer, type, member) \
    ((type *)((char *)(pointer) - offsetof(type, member)))

constexpr size_t PH_KIB = (size_t)1 << 10;
constexpr size_t PH_MIB = (size_t)1 << 20;
constexpr size_t PH_GIB = (size_t)1 << 30;

enum {
    PH_CACHE_LINE = 64,
    /* CPUs fetch lines in pairs, so data with different writers stays this far apart. */
    PH_LINE_PAIR = 128,
};

static inline size_t ph_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t ph_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* The alignment is a power of two. */
static inline size_t ph_round_down(size_t value, size_t alignment)
{
    return value & ~(alignment - 1);
}

static inline size_t ph_round_up(size_t value, size_t alignment)
{
    return ph_round_down(value + alignment - 1, alignment);
}

/* Rounded down; the value is not zero. */
static inline unsigned ph_log2(size_t value)
{
    return 63U - (unsigned)__builtin_clzll(value);
}

/* Whether [offset, offset + bytes) lies within [0, size), with no overflow. */
static inline bool ph_within(uint64_t offset, uint64_t bytes, uint64_t size)
{
    return offset <= size && bytes <= size - offset;
}

/* The cheapest hash: only its high bits are good. */
static inline uint64_t ph_scatter(uint64_t value)
{
    return value * 0x9e3779b97f4a7c15U;
}

/* Folds a value into a hash, so that every input bit reaches every output bit. */
static inline uint64_t ph_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ hash >> 31) * 0xbf58476d1ce4e5b9U + value + 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 29) * 0x94d049bb133111ebU;
    return hash ^ hash >> 32;
}

static inline uint64_t ph_mix_bytes(uint64_t hash, const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = ph_mix(hash, ((const unsigned char *)bytes)[i]);
    return hash;
}

#endif
