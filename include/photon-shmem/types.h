/* The types of each family of calls, as lists that apply X(name, type, A). Part of <shmem.h>.
 * Names end in an underscore, so that a program's own macros cannot touch them. A "distinct" list
 * leaves out the typedefs, which generic selection and overloading cannot tell apart. */
#ifndef PHOTON_SHMEM_TYPES_H
#define PHOTON_SHMEM_TYPES_H

/* clang-format off */
#define PHOTON_SHMEM_DISTINCT_AMO(X, A) \
    X(int_, int, A) X(long_, long, A) X(longlong_, long long, A) \
    X(uint_, unsigned int, A) X(ulong_, unsigned long, A) X(ulonglong_, unsigned long long, A)
#define PHOTON_SHMEM_AMO_TYPEDEFS(X, A) \
    X(int32_, int32_t, A) X(int64_, int64_t, A) X(uint32_, uint32_t, A) X(uint64_, uint64_t, A) \
    X(size_, size_t, A) X(ptrdiff_, ptrdiff_t, A)
#define PHOTON_SHMEM_INTEGER_TYPEDEFS(X, A) PHOTON_SHMEM_AMO_TYPEDEFS(X, A) \
    X(int8_, int8_t, A) X(int16_, int16_t, A) X(uint8_, uint8_t, A) X(uint16_, uint16_t, A)
#define PHOTON_SHMEM_FLOATS(X, A) X(float_, float, A) X(double_, double, A)
#define PHOTON_SHMEM_REALS(X, A) PHOTON_SHMEM_FLOATS(X, A) X(longdouble_, long double, A)
#define PHOTON_SHMEM_COMPLEX(X, A) X(complexf_, float _Complex, A) X(complexd_, double _Complex, A)

#define PHOTON_SHMEM_DISTINCT_EXTENDED_AMO(X, A) \
    PHOTON_SHMEM_DISTINCT_AMO(X, A) PHOTON_SHMEM_FLOATS(X, A)
#define PHOTON_SHMEM_DISTINCT_WAIT(X, A) PHOTON_SHMEM_DISTINCT_AMO(X, A) \
    X(short_, short, A) X(ushort_, unsigned short, A)
#define PHOTON_SHMEM_DISTINCT_INTEGER(X, A) PHOTON_SHMEM_DISTINCT_WAIT(X, A) \
    X(char_, char, A) X(schar_, signed char, A) X(uchar_, unsigned char, A)
#define PHOTON_SHMEM_DISTINCT_RMA(X, A) PHOTON_SHMEM_DISTINCT_INTEGER(X, A) PHOTON_SHMEM_REALS(X, A)
#define PHOTON_SHMEM_DISTINCT_NUMBER(X, A) PHOTON_SHMEM_DISTINCT_RMA(X, A) PHOTON_SHMEM_COMPLEX(X, A)

#define PHOTON_SHMEM_AMO(X, A) PHOTON_SHMEM_DISTINCT_AMO(X, A) PHOTON_SHMEM_AMO_TYPEDEFS(X, A)
#define PHOTON_SHMEM_EXTENDED_AMO(X, A) PHOTON_SHMEM_AMO(X, A) PHOTON_SHMEM_FLOATS(X, A)
#define PHOTON_SHMEM_WAIT(X, A) PHOTON_SHMEM_DISTINCT_WAIT(X, A) PHOTON_SHMEM_AMO_TYPEDEFS(X, A)
#define PHOTON_SHMEM_INTEGER(X, A) \
    PHOTON_SHMEM_DISTINCT_INTEGER(X, A) PHOTON_SHMEM_INTEGER_TYPEDEFS(X, A)
#define PHOTON_SHMEM_RMA(X, A) PHOTON_SHMEM_INTEGER(X, A) PHOTON_SHMEM_REALS(X, A)

/* X(bits, bytes) for the calls that are named by size. */
#define PHOTON_SHMEM_SIZES(X) X(8, 1) X(16, 2) X(32, 4) X(64, 8) X(128, 16)
/* clang-format on */

#endif
