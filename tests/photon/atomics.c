#include "tests/photon/common.h"

#include <complex.h>

#define REAL_TYPES(X)   \
    X(INT8, int8_t)     \
    X(UINT8, uint8_t)   \
    X(INT16, int16_t)   \
    X(UINT16, uint16_t) \
    X(INT32, int32_t)   \
    X(UINT32, uint32_t) \
    X(INT64, int64_t)   \
    X(UINT64, uint64_t) \
    X(FLOAT, float)     \
    X(DOUBLE, double)   \
    X(LONG_DOUBLE, long double)
#define COMPLEX_TYPES(X)              \
    X(FLOAT_COMPLEX, float complex)   \
    X(DOUBLE_COMPLEX, double complex) \
    X(LONG_DOUBLE_COMPLEX, long double complex)

/* Every rank updates rank 0, which then hears from all. */
static void update(struct area area, void *operands, size_t bytes, photon_datatype type,
                   photon_atomic_op op)
{
    struct photon_buffer_t local = {.addr = (uintptr_t)operands, .size = bytes};
    barrier();
    OK(photon_atomic(0, &local, AT(area, 0, 0), type, op, 1, 2, 0));
    CHECK_EQ(await_local(), 1);
    for (int rank = 0; me == 0 && rank < npes; rank++)
        CHECK_EQ(await_remote(rank), 2);
}

/* -1 tells signed types from unsigned ones. */
#define TRY_REAL(NAME, T)                                                             \
    {                                                                                 \
        T operands[] = {(T)(me + 1), (T) - 1}, *target = (T *)area.memory;            \
        describe(#NAME);                                                              \
        target[0] = target[1] = target[2] = 2;                                        \
        update(area, operands, sizeof operands, PHOTON_##NAME, PHOTON_ATOMIC_MIN);    \
        CHECK(me || (target[0] == 1 && target[1] == ((T) - 1 < (T)1 ? (T) - 1 : 2))); \
        update(area, operands, sizeof operands, PHOTON_##NAME, PHOTON_ATOMIC_MAX);    \
        CHECK(me || (target[0] == (T)npes && target[1] == (T) - 1));                  \
        update(area, operands, sizeof operands, PHOTON_##NAME, PHOTON_ATOMIC_SUM);    \
        CHECK(me || (target[0] == (T)(npes + triangle) && target[2] == 2));           \
    }
#define TRY_COMPLEX(NAME, T)                                                      \
    {                                                                             \
        T operand = 1 + (me + 1) * I, *target = (T *)area.memory;                 \
        describe(#NAME);                                                          \
        *target = 0;                                                              \
        update(area, &operand, sizeof operand, PHOTON_##NAME, PHOTON_ATOMIC_SUM); \
        CHECK(me || *target == npes + triangle * I);                              \
        REFUSED(photon_atomic(0, AT(area, me, 0), AT(area, 0, 0), PHOTON_##NAME,  \
                              PHOTON_ATOMIC_MAX, 1, 2, 0));                       \
    }

CASE(api_atomics_of_every_type)
{
    begin();
    struct area area = area_new(100);
    int triangle = npes * (npes + 1) / 2;
    REAL_TYPES(TRY_REAL)
    COMPLEX_TYPES(TRY_COMPLEX)
    area_free(area);
    end();
}

CASE(api_atomics_on_long_arrays)
{
    enum { COUNT = 50001, ROUNDS = 4 };
    begin();
    struct area area = area_new(COUNT * sizeof(int)), own = area_new(COUNT * sizeof(int));
    for (int i = 0; i < COUNT; i++)
        ((int *)own.memory)[i] = i;
    for (int round = 1; round < ROUNDS; round++)
        OK(photon_atomic(0, &own.of[me], AT(area, 0, 0), PHOTON_INT32, PHOTON_ATOMIC_SUM, 8, 9,
                         NO_LOCAL | NO_REMOTE));
    update(area, own.memory, own.bytes, PHOTON_INT32, PHOTON_ATOMIC_SUM);
    for (int i = 0; me == 0 && i < COUNT; i++)
        CHECK_EQ(((int *)area.memory)[i], i * npes * ROUNDS);
    area_free(own);
    area_free(area);
    end();
}
