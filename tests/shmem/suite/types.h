/* The type sets, as X(name, C type), and elements of any of them at run time. */
#ifndef TESTS_SHMEM_TYPES_H
#define TESTS_SHMEM_TYPES_H

#include <stddef.h>
#include <stdint.h>

// clang-format off
#define FLOAT_TYPES(X) X(float, float) X(double, double)
#define REAL_TYPES(X) FLOAT_TYPES(X) X(longdouble, long double)
#define COMPLEX_TYPES(X) X(complexf, float _Complex) X(complexd, double _Complex)
#define OLD_AMO_TYPES(X) X(int, int) X(long, long) X(longlong, long long)
#define OLD_INTEGER_TYPES(X) X(short, short) OLD_AMO_TYPES(X)
#define AMO_TYPES(X) \
    OLD_AMO_TYPES(X) X(uint, unsigned) X(ulong, unsigned long) X(ulonglong, unsigned long long) \
    X(int32, int32_t) X(int64, int64_t) X(uint32, uint32_t) X(uint64, uint64_t) \
    X(size, size_t) X(ptrdiff, ptrdiff_t)
#define WAIT_TYPES(X) AMO_TYPES(X) X(short, short) X(ushort, unsigned short)
#define INTEGER_TYPES(X) \
    WAIT_TYPES(X) X(char, char) X(schar, signed char) X(uchar, unsigned char) \
    X(int8, int8_t) X(int16, int16_t) X(uint8, uint8_t) X(uint16, uint16_t)
#define RMA_TYPES(X) INTEGER_TYPES(X) REAL_TYPES(X)

#define TYPE_ID(N, T) TYPE_##N,
enum type_id { RMA_TYPES(TYPE_ID) COMPLEX_TYPES(TYPE_ID) };
// clang-format on

enum kind { SIGNED, UNSIGNED, REAL, COMPLEX };

struct type {
    enum kind kind;
    size_t size;
};
extern const struct type types[];

/* Floating-point elements hold whole numbers, so that every order of operations agrees. */
struct number {
    int64_t re, im;
};

void store(const struct type *type, void *array, size_t index, struct number value);
struct number load(const struct type *type, const void *array, size_t index);
/* A value that depends on `key` alone. Integers span their type's whole range. */
struct number sample(const struct type *type, uint64_t key);
/* Negative, zero or positive, by the type's own signedness. */
int compare(const struct type *type, struct number a, struct number b);

/* Long arrays repeat after this many elements: a prime, so that a misplaced block shows. */
enum { PERIOD = 509 };
/* Repeats the first PERIOD elements up to `count`. */
void repeat(const struct type *type, void *array, size_t count);
void fill_samples(const struct type *type, void *array, size_t count, uint64_t key);

void check_elements(const char *file, int line, const char *what, const void *actual,
                    const void *expected, const struct type *type, size_t count);
#define CHECK_ELEMENTS(actual, ...) check_elements(__FILE__, __LINE__, #actual, actual, __VA_ARGS__)

#endif
