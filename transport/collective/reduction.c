#include "transport/collective/reduction.h"

#include "transport/base/arithmetic.h"
#include "transport/base/sanitizer.h"

/* The loader picks the widest clone that the CPU has. Its resolvers run before ThreadSanitizer
 * has started, which that cannot survive. */
#if defined(__x86_64__) && !defined(PH_THREAD_SANITIZER)
#define VECTORIZED [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define VECTORIZED
#endif

#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed" /* No CPU has vectors of long double. */
#endif

#define KERNEL(NAME, T, EXPRESSION)                                                                \
    VECTORIZED static void NAME##_kernel(const struct ph_reduction *, void *out, const void *left, \
                                         const void *right, size_t count)                          \
    {                                                                                              \
        _Pragma("omp simd") for (size_t i = 0; i < count; i++)                                     \
        {                                                                                          \
            T a = ((const T *)left)[i];                                                            \
            T b = ((const T *)right)[i];                                                           \
            ((T *)out)[i] = (T)(EXPRESSION);                                                       \
        }                                                                                          \
    }                                                                                              \
    static const struct ph_reduction NAME = {sizeof(T), NAME##_kernel};

#define ORDER_KERNELS(NAME, T) \
    KERNEL(min_##NAME, T, b < a ? b : a) KERNEL(max_##NAME, T, b > a ? b : a)
#define ARITHMETIC_KERNELS(NAME, T) KERNEL(sum_##NAME, T, a + b) KERNEL(prod_##NAME, T, 1U * a * b)

/* Signed integers share the unsigned kernels, which wrap, for all but order. */
#define INTEGER_KERNELS(BITS)                    \
    ARITHMETIC_KERNELS(u##BITS, uint##BITS##_t)  \
    ORDER_KERNELS(u##BITS, uint##BITS##_t)       \
    ORDER_KERNELS(i##BITS, int##BITS##_t)        \
    KERNEL(and_u##BITS, uint##BITS##_t, (a & b)) \
    KERNEL(or_u##BITS, uint##BITS##_t, a | b)    \
    KERNEL(xor_u##BITS, uint##BITS##_t, a ^ b)

/* A complex sum is a real one of twice the length. The product is the textbook one: C's own goes
 * through a library call for the sake of infinities, and cannot be vectorized. */
#define REAL_KERNELS(NAME, T)                                                                      \
    ARITHMETIC_KERNELS(NAME, T)                                                                    \
    ORDER_KERNELS(NAME, T)                                                                         \
    static void sum_complex_##NAME##_kernel(const struct ph_reduction *self, void *out,            \
                                            const void *left, const void *right, size_t count)     \
    {                                                                                              \
        sum_##NAME.combine(self, out, left, right, 2 * count);                                     \
    }                                                                                              \
    VECTORIZED static void prod_complex_##NAME##_kernel(                                           \
        const struct ph_reduction *, void *out, const void *left, const void *right, size_t count) \
    {                                                                                              \
        const T *a = left;                                                                         \
        const T *b = right;                                                                        \
        _Pragma("omp simd") for (size_t i = 0; i < count; i++)                                     \
        {                                                                                          \
            T real = a[2 * i] * b[2 * i] - a[2 * i + 1] * b[2 * i + 1];                            \
            T imaginary = a[2 * i] * b[2 * i + 1] + a[2 * i + 1] * b[2 * i];                       \
            ((T *)out)[2 * i] = real;                                                              \
            ((T *)out)[2 * i + 1] = imaginary;                                                     \
        }                                                                                          \
    }                                                                                              \
    static const struct ph_reduction sum_complex_##NAME = {2 * sizeof(T),                          \
                                                           sum_complex_##NAME##_kernel};           \
    static const struct ph_reduction prod_complex_##NAME = {2 * sizeof(T),                         \
                                                            prod_complex_##NAME##_kernel};

INTEGER_KERNELS(8)
INTEGER_KERNELS(16)
INTEGER_KERNELS(32)
INTEGER_KERNELS(64)
REAL_KERNELS(float, float)
REAL_KERNELS(double, double)
REAL_KERNELS(long_double, long double)

#define INTEGER_ROW(ORDER, BITS)                                          \
    {&sum_u##BITS, &prod_u##BITS, &min_##ORDER##BITS, &max_##ORDER##BITS, \
     &and_u##BITS, &or_u##BITS,   &xor_u##BITS}
#define REAL_ROW(NAME) {&sum_##NAME, &prod_##NAME, &min_##NAME, &max_##NAME}
#define COMPLEX_ROW(NAME) {&sum_complex_##NAME, &prod_complex_##NAME}

/* By kind of number, then by the logarithm of the width. */
static const struct ph_reduction *const table[][6][PH_OPERATORS] = {
    [PH_SIGNED] = {INTEGER_ROW(i, 8), INTEGER_ROW(i, 16), INTEGER_ROW(i, 32), INTEGER_ROW(i, 64)},
    [PH_UNSIGNED] = {INTEGER_ROW(u, 8), INTEGER_ROW(u, 16), INTEGER_ROW(u, 32), INTEGER_ROW(u, 64)},
    [PH_REAL] = {[2] = REAL_ROW(float), REAL_ROW(double), REAL_ROW(long_double)},
    [PH_COMPLEX] = {[3] = COMPLEX_ROW(float), COMPLEX_ROW(double), COMPLEX_ROW(long_double)},
};

const struct ph_reduction *ph_reduction(enum ph_number number, size_t width, enum ph_operator op)
{
    return table[number][ph_log2(width)][op];
}
