#include "tests/shmem/suite/types.h"
#include "tests/shmem/common/check.h"

#include <inttypes.h>

#define INTEGER_ROW(N, T) [TYPE_##N] = {(T) - 1 < (T)1 ? SIGNED : UNSIGNED, sizeof(T)},
#define REAL_ROW(N, T) [TYPE_##N] = {REAL, sizeof(T)},
#define COMPLEX_ROW(N, T) [TYPE_##N] = {COMPLEX, sizeof(T)},
const struct type types[] = {INTEGER_TYPES(INTEGER_ROW) REAL_TYPES(REAL_ROW)
                                 COMPLEX_TYPES(COMPLEX_ROW)};

/* What a floating-point element loads as when it is no whole number. */
#define GARBAGE INT64_MIN

static void store_real(size_t size, void *array, size_t index, int64_t value)
{
    if (size == sizeof(float))
        ((float *)array)[index] = value;
    else if (size == sizeof(double))
        ((double *)array)[index] = value;
    else
        ((long double *)array)[index] = value;
}

static int64_t load_real(size_t size, const void *array, size_t index)
{
    long double value = size == sizeof(float)    ? ((const float *)array)[index]
                        : size == sizeof(double) ? ((const double *)array)[index]
                                                 : ((const long double *)array)[index];
    return value > -1e18 && value < 1e18 && value == (int64_t)value ? (int64_t)value : GARBAGE;
}

/* Cuts `bits` down to an integer type. */
static int64_t narrow(const struct type *type, uint64_t bits)
{
    int spare = 64 - 8 * type->size;
    return type->kind == SIGNED ? (int64_t)(bits << spare) >> spare
                                : (int64_t)(bits << spare >> spare);
}

/* Where an integer's bytes lie within a 64-bit one. */
static size_t low_bytes(const struct type *type)
{
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof(int64_t) - type->size : 0;
}

void store(const struct type *type, void *array, size_t index, struct number value)
{
    if (type->kind == COMPLEX) {
        store_real(type->size / 2, array, 2 * index, value.re);
        store_real(type->size / 2, array, 2 * index + 1, value.im);
    } else if (type->kind == REAL) {
        store_real(type->size, array, index, value.re);
    } else {
        memcpy((char *)array + index * type->size, (char *)&value.re + low_bytes(type), type->size);
    }
}

struct number load(const struct type *type, const void *array, size_t index)
{
    if (type->kind == COMPLEX)
        return (struct number){load_real(type->size / 2, array, 2 * index),
                               load_real(type->size / 2, array, 2 * index + 1)};
    if (type->kind == REAL)
        return (struct number){load_real(type->size, array, index), 0};
    uint64_t bits = 0;
    memcpy((char *)&bits + low_bytes(type), (const char *)array + index * type->size, type->size);
    return (struct number){narrow(type, bits), 0};
}

struct number sample(const struct type *type, uint64_t key)
{
    uint64_t bits = mix(key, 2);
    if (type->kind == SIGNED || type->kind == UNSIGNED)
        return (struct number){narrow(type, bits), 0};
    return (struct number){(int16_t)bits, type->kind == COMPLEX ? (int16_t)(bits >> 16) : 0};
}

int compare(const struct type *type, struct number a, struct number b)
{
    if (a.re == b.re)
        return 0;
    return (type->kind == UNSIGNED ? (uint64_t)a.re < (uint64_t)b.re : a.re < b.re) ? -1 : 1;
}

void repeat(const struct type *type, void *array, size_t count)
{
    for (size_t done = PERIOD; done < count; done *= 2)
        memcpy((char *)array + done * type->size, array,
               (done < count - done ? done : count - done) * type->size);
}

void fill_samples(const struct type *type, void *array, size_t count, uint64_t key)
{
    for (size_t i = 0; i < count && i < PERIOD; i++)
        store(type, array, i, sample(type, mix(key, i)));
    repeat(type, array, count);
}

void check_elements(const char *file, int line, const char *what, const void *actual,
                    const void *expected, const struct type *type, size_t count)
{
    size_t size = type->size;
    if (memcmp(actual, expected, count * size) == 0)
        return;
    bool equal_in_value = false;
    for (size_t i = 0; i < count; i++) {
        if (memcmp((const char *)actual + i * size, (const char *)expected + i * size, size) == 0)
            continue;
        /* Padding and the sign of zero may differ. */
        struct number got = load(type, actual, i), wanted = load(type, expected, i);
        equal_in_value = got.re == wanted.re && got.im == wanted.im && got.re != GARBAGE;
        if (!equal_in_value) {
            fail(file, line,
                 "%s: element %zu of %zu: expected %" PRId64 "%+" PRId64 "i, got %" PRId64
                 "%+" PRId64 "i",
                 what, i, count, wanted.re, wanted.im, got.re, got.im);
            return;
        }
    }
    if (!equal_in_value)
        fail(file, line, "%s: the right elements arrived late", what);
}
