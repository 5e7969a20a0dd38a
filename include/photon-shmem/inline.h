/* Inline forms of the calls that are a few instructions when the target is mapped. Whatever is not,
 * a bad argument included, goes to the library's routine of the same name. Part of <shmem.h>. */
#ifndef PHOTON_SHMEM_INLINE_H
#define PHOTON_SHMEM_INLINE_H

#pragma GCC system_header

#include "types.h"

/* These bodies are only ever inlined, so a tool may still define the same names. */
#define PHOTON_SHMEM_INLINE extern __inline __attribute__((__gnu_inline__, __always_inline__))

/* Through a pointer, since a direct call would be recursion. */
#define PHOTON_SHMEM_LIBRARY(NAME)           \
    (__extension__({                         \
        __typeof__(&NAME) __routine = &NAME; \
        __asm__("" : "+r"(__routine));       \
        __routine;                           \
    }))

PHOTON_SHMEM_BEGIN

/* Kinds of access. Programs spin on the third kind, and a session may put off the fourth. */
enum { PHOTON_SHMEM_PLAIN, PHOTON_SHMEM_ATOMIC, PHOTON_SHMEM_POLLED, PHOTON_SHMEM_LOGGED };

/* Where `__last` + 1 bytes at a symmetric address are mapped for that PE, or NULL. */
PHOTON_SHMEM_INLINE void *photon_shmem_locate(shmem_ctx_t __ctx, int __kind, const void *__address,
                                              size_t __last, int __pe)
{
    const struct photon_shmem_layout *__layout = &photon_shmem_layout;
    size_t __offset = (uintptr_t)__address - __layout->heap_start;
    size_t __size = __atomic_load_n(&__layout->heap_size, __ATOMIC_RELAXED);
    char *__base;
    if (__builtin_expect(!__ctx || (unsigned)__pe >=
                                       (__kind == PHOTON_SHMEM_POLLED   ? __ctx->polling_pes
                                        : __kind == PHOTON_SHMEM_LOGGED ? __ctx->updating_pes
                                                                        : __ctx->pes),
                         0))
        return 0;
    if (__builtin_expect(__offset < __size, 1)) {
        __base = __ctx->peers[(unsigned)__pe].heap;
    } else {
        __offset = (uintptr_t)__address - __layout->data_start;
        __size = __layout->data_size;
        __base = __ctx->peers[(unsigned)__pe].data;
        if (__builtin_expect(__offset >= __size, 0))
            return 0;
    }
    if (__builtin_expect(!__base || __last >= __size - __offset, 0))
        return 0;
    if (!(__base + __offset))
        __builtin_unreachable();
    return __base + __offset;
}

/* Beyond this, the library copies better than memcpy. */
enum { PHOTON_SHMEM_LONGEST_COPY = 2048 };

enum { PHOTON_SHMEM_PUT, PHOTON_SHMEM_GET, PHOTON_SHMEM_GET_NBI };

/* A blocking get is complete on return, so no later access may pass it. Free on x86. */
#define PHOTON_SHMEM_GOT __atomic_thread_fence(__ATOMIC_ACQUIRE)

/* Returns whether it made the copy. An aligned scalar moves in one store, for those who poll it. */
PHOTON_SHMEM_INLINE int photon_shmem_copy(shmem_ctx_t __ctx, int __way, void *__dest,
                                          const void *__source, size_t __count, size_t __width,
                                          int __pe)
{
    int __puts = __way == PHOTON_SHMEM_PUT;
    size_t __bytes;
    void *__remote;
    if (__builtin_mul_overflow(__count, __width, &__bytes) || __bytes > PHOTON_SHMEM_LONGEST_COPY)
        return 0;
    __remote = photon_shmem_locate(__ctx, PHOTON_SHMEM_PLAIN, __puts ? __dest : __source,
                                   __bytes - 1, __pe);
    if (!__remote)
        return 0;
    if (__puts)
        __dest = __remote;
    else
        __source = __remote;
    /* Other PEs share this memory, so the compiler must neither merge nor drop the access. */
    __asm__ __volatile__("" : "+r"(__dest), "+r"(__source) : : "memory");
    if (__bytes == 8)
        __builtin_memcpy(__dest, __source, 8);
    else if (__bytes == 4)
        __builtin_memcpy(__dest, __source, 4);
    else if (__bytes == 2)
        __builtin_memcpy(__dest, __source, 2);
    else
        __builtin_memcpy(__dest, __source, __bytes);
    __asm__ __volatile__("" : : : "memory");
    if (__way == PHOTON_SHMEM_GET)
        PHOTON_SHMEM_GOT;
    return 1;
}

/* Returns whether a session took the update. The log always has room for one more. */
PHOTON_SHMEM_INLINE int photon_shmem_put_off(struct photon_shmem_log *__log, unsigned __operator,
                                             const void *__at, size_t __width, uint64_t __operand)
{
    size_t __count;
    if (__builtin_expect(!__log, 1))
        return 0;
    __count = __log->count;
    __log->updates[__count].target = ((uintptr_t)__at << (PHOTON_SHMEM_KIND_BITS - 2)) +
                                     __operator + (__width == 8 ? PHOTON_SHMEM_WIDE : 0);
    __log->updates[__count].operand = __operand;
    __atomic_store_n(&__log->count, __count + 1, __ATOMIC_RELEASE);
    /* Another thread may lower the limit, and pays for the barrier that is missing here. */
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (__builtin_expect(__count + 1 >= __atomic_load_n(&__log->limit, __ATOMIC_RELAXED), 0))
        photon_shmem_log_reached_limit(__log);
    return 1;
}

#define PHOTON_SHMEM_SPREAD(...) __VA_ARGS__

/* Defines a routine and its context form. FAST returns, or falls through to the library. */
#define PHOTON_SHMEM_BOTH(RESULT, NAME, PARAMETERS, ARGUMENTS, FAST)                               \
    PHOTON_SHMEM_INLINE RESULT shmem_##NAME PARAMETERS                                             \
    {                                                                                              \
        shmem_ctx_t __ctx = SHMEM_CTX_DEFAULT;                                                     \
        FAST return PHOTON_SHMEM_LIBRARY(shmem_##NAME) ARGUMENTS;                                  \
    }                                                                                              \
    PHOTON_SHMEM_INLINE RESULT shmem_ctx_##NAME(shmem_ctx_t __ctx, PHOTON_SHMEM_SPREAD PARAMETERS) \
    {                                                                                              \
        FAST return PHOTON_SHMEM_LIBRARY(shmem_ctx_##NAME)(__ctx, PHOTON_SHMEM_SPREAD ARGUMENTS);  \
    }

#define PHOTON_SHMEM_COPY(NAME, T, WIDTH, WAY)                                 \
    PHOTON_SHMEM_BOTH(                                                         \
        void, NAME, (T * __dest, const T *__source, size_t __count, int __pe), \
        (__dest, __source, __count, __pe),                                     \
        if (photon_shmem_copy(__ctx, WAY, __dest, __source, __count, WIDTH, __pe)) return;)

/* ACCESS works on *__at, the mapped element. */
#define PHOTON_SHMEM_SCALAR(RESULT, NAME, T, KIND, PARAMETERS, ARGUMENTS, ACCESS)       \
    PHOTON_SHMEM_BOTH(RESULT, NAME, PARAMETERS, ARGUMENTS, {                            \
        T *__at = (T *)photon_shmem_locate(__ctx, KIND, __object, 0, __pe);             \
        if (__at && (KIND == PHOTON_SHMEM_PLAIN || (uintptr_t)__at % sizeof(T) == 0)) { \
            ACCESS                                                                      \
        }                                                                               \
    })
#define PHOTON_SHMEM_READ(NAME, T, KIND, ACCESS) \
    PHOTON_SHMEM_SCALAR(T, NAME, T, KIND, (const T *__object, int __pe), (__object, __pe), ACCESS)
#define PHOTON_SHMEM_UPDATE(RESULT, NAME, T, KIND, ACCESS)                          \
    PHOTON_SHMEM_SCALAR(RESULT, NAME, T, KIND, (T * __object, T __value, int __pe), \
                        (__object, __value, __pe), ACCESS)

#define PHOTON_SHMEM_INLINE_RMA(NAME, T, A)                                                  \
    PHOTON_SHMEM_COPY(NAME##put, T, sizeof(T), PHOTON_SHMEM_PUT)                             \
    PHOTON_SHMEM_COPY(NAME##get, T, sizeof(T), PHOTON_SHMEM_GET)                             \
    PHOTON_SHMEM_COPY(NAME##put_nbi, T, sizeof(T), PHOTON_SHMEM_PUT)                         \
    PHOTON_SHMEM_COPY(NAME##get_nbi, T, sizeof(T), PHOTON_SHMEM_GET_NBI)                     \
    PHOTON_SHMEM_UPDATE(void, NAME##p, T, PHOTON_SHMEM_PLAIN, *(volatile T *)__at = __value; \
                        PHOTON_SHMEM_CLOBBER; return;)                                       \
    PHOTON_SHMEM_READ(NAME##g, T, PHOTON_SHMEM_PLAIN, PHOTON_SHMEM_CLOBBER;                  \
                      T __seen = *(volatile T *)__at; PHOTON_SHMEM_GOT; return __seen;)

/* The target may be this PE, whose plain accesses to the same object must stay in order. */
#define PHOTON_SHMEM_CLOBBER __asm__ __volatile__("" : : : "memory")

#define PHOTON_SHMEM_INLINE_SIZED(BITS, BYTES)                        \
    PHOTON_SHMEM_COPY(put##BITS, void, BYTES, PHOTON_SHMEM_PUT)       \
    PHOTON_SHMEM_COPY(get##BITS, void, BYTES, PHOTON_SHMEM_GET)       \
    PHOTON_SHMEM_COPY(put##BITS##_nbi, void, BYTES, PHOTON_SHMEM_PUT) \
    PHOTON_SHMEM_COPY(get##BITS##_nbi, void, BYTES, PHOTON_SHMEM_GET_NBI)

#define PHOTON_SHMEM_INLINE_EXTENDED_AMO(NAME, T, A)                                 \
    PHOTON_SHMEM_READ(NAME##atomic_fetch, T, PHOTON_SHMEM_POLLED, T __old;           \
                      __atomic_load(__at, &__old, __ATOMIC_ACQUIRE); return __old;)  \
    PHOTON_SHMEM_UPDATE(void, NAME##atomic_set, T, PHOTON_SHMEM_ATOMIC,              \
                        __atomic_store(__at, &__value, __ATOMIC_RELEASE);            \
                        return;)                                                     \
    PHOTON_SHMEM_UPDATE(T, NAME##atomic_swap, T, PHOTON_SHMEM_POLLED, T __old;       \
                        __atomic_exchange(__at, &__value, &__old, __ATOMIC_ACQ_REL); \
                        return __old;)

#define PHOTON_SHMEM_NOW_OR_LATER(OPERATOR, BUILTIN, VALUE)                                 \
    if (!photon_shmem_put_off(__ctx->log, OPERATOR, __at, sizeof *__at, (uint64_t)(VALUE))) \
        BUILTIN(__at, VALUE, __ATOMIC_RELAXED);                                             \
    return;

#define PHOTON_SHMEM_MODIFY(PLAIN, FETCHING, T, OPERATOR, BUILTIN)             \
    PHOTON_SHMEM_UPDATE(void, PLAIN, T, PHOTON_SHMEM_LOGGED,                   \
                        PHOTON_SHMEM_NOW_OR_LATER(OPERATOR, BUILTIN, __value)) \
    PHOTON_SHMEM_UPDATE(T, FETCHING, T, PHOTON_SHMEM_ATOMIC,                   \
                        return BUILTIN(__at, __value, __ATOMIC_ACQ_REL);)

#define PHOTON_SHMEM_INLINE_AMO(NAME, T, A)                                                       \
    PHOTON_SHMEM_MODIFY(NAME##atomic_add, NAME##atomic_fetch_add, T, PHOTON_SHMEM_ADD,            \
                        __atomic_fetch_add)                                                       \
    PHOTON_SHMEM_MODIFY(NAME##atomic_and, NAME##atomic_fetch_and, T, PHOTON_SHMEM_AND,            \
                        __atomic_fetch_and)                                                       \
    PHOTON_SHMEM_MODIFY(NAME##atomic_or, NAME##atomic_fetch_or, T, PHOTON_SHMEM_OR,               \
                        __atomic_fetch_or)                                                        \
    PHOTON_SHMEM_MODIFY(NAME##atomic_xor, NAME##atomic_fetch_xor, T, PHOTON_SHMEM_XOR,            \
                        __atomic_fetch_xor)                                                       \
    PHOTON_SHMEM_SCALAR(void, NAME##atomic_inc, T, PHOTON_SHMEM_LOGGED, (T * __object, int __pe), \
                        (__object, __pe),                                                         \
                        PHOTON_SHMEM_NOW_OR_LATER(PHOTON_SHMEM_ADD, __atomic_fetch_add, 1))       \
    PHOTON_SHMEM_SCALAR(T, NAME##atomic_fetch_inc, T, PHOTON_SHMEM_ATOMIC,                        \
                        (T * __object, int __pe), (__object, __pe),                               \
                        return __atomic_fetch_add(__at, 1, __ATOMIC_ACQ_REL);)                    \
    PHOTON_SHMEM_SCALAR(T, NAME##atomic_compare_swap, T, PHOTON_SHMEM_POLLED,                     \
                        (T * __object, T __cond, T __value, int __pe),                            \
                        (__object, __cond, __value, __pe),                                        \
                        return __sync_val_compare_and_swap(__at, __cond, __value);)

PHOTON_SHMEM_INLINE int photon_shmem_compares(int __cmp, int __less, int __equal)
{
    return (__cmp == SHMEM_CMP_EQ && __equal) || (__cmp == SHMEM_CMP_NE && !__equal) ||
           (__cmp == SHMEM_CMP_GT && !__less && !__equal) || (__cmp == SHMEM_CMP_GE && !__less) ||
           (__cmp == SHMEM_CMP_LT && __less) || (__cmp == SHMEM_CMP_LE && (__less || __equal));
}

/* Only what holds at the first look. The acquire makes earlier writes visible. */
#define PHOTON_SHMEM_INLINE_WAIT(NAME, T, A)                                            \
    PHOTON_SHMEM_INLINE int photon_shmem_##NAME##holds(T *__ivar, int __cmp, T __value) \
    {                                                                                   \
        T __seen;                                                                       \
        if (!SHMEM_CTX_DEFAULT->updating_pes)                                           \
            return 0;                                                                   \
        __seen = __atomic_load_n(__ivar, __ATOMIC_ACQUIRE);                             \
        return photon_shmem_compares(__cmp, __seen < __value, __seen == __value);       \
    }                                                                                   \
    PHOTON_SHMEM_INLINE void shmem_##NAME##wait_until(T *__ivar, int __cmp, T __value)  \
    {                                                                                   \
        if (!photon_shmem_##NAME##holds(__ivar, __cmp, __value))                        \
            PHOTON_SHMEM_LIBRARY(shmem_##NAME##wait_until)(__ivar, __cmp, __value);     \
    }                                                                                   \
    PHOTON_SHMEM_INLINE int shmem_##NAME##test(T *__ivar, int __cmp, T __value)         \
    {                                                                                   \
        return photon_shmem_##NAME##holds(__ivar, __cmp, __value) ||                    \
               PHOTON_SHMEM_LIBRARY(shmem_##NAME##test)(__ivar, __cmp, __value);        \
    }

#define PHOTON_SHMEM_ORDER(NAME, PARAMETER, ARGUMENT, CONTEXT, STRENGTH) \
    PHOTON_SHMEM_INLINE void NAME(PARAMETER)                             \
    {                                                                    \
        shmem_ctx_t __context = CONTEXT;                                 \
        if (__builtin_expect(__context && __context->all_mapped, 1))     \
            __atomic_thread_fence(STRENGTH);                             \
        else                                                             \
            PHOTON_SHMEM_LIBRARY(NAME)(ARGUMENT);                        \
    }

PHOTON_SHMEM_RMA(PHOTON_SHMEM_INLINE_RMA, )
PHOTON_SHMEM_SIZES(PHOTON_SHMEM_INLINE_SIZED)
PHOTON_SHMEM_INLINE_SIZED(mem, 1)
PHOTON_SHMEM_EXTENDED_AMO(PHOTON_SHMEM_INLINE_EXTENDED_AMO, )
PHOTON_SHMEM_AMO(PHOTON_SHMEM_INLINE_AMO, )
PHOTON_SHMEM_WAIT(PHOTON_SHMEM_INLINE_WAIT, )
PHOTON_SHMEM_ORDER(shmem_fence, void, , SHMEM_CTX_DEFAULT, __ATOMIC_RELEASE)
PHOTON_SHMEM_ORDER(shmem_quiet, void, , SHMEM_CTX_DEFAULT, __ATOMIC_SEQ_CST)
PHOTON_SHMEM_ORDER(shmem_ctx_fence, shmem_ctx_t __ctx, __ctx, __ctx, __ATOMIC_RELEASE)
PHOTON_SHMEM_ORDER(shmem_ctx_quiet, shmem_ctx_t __ctx, __ctx, __ctx, __ATOMIC_SEQ_CST)

PHOTON_SHMEM_INLINE void *shmem_ptr(const void *__object, int __pe)
{
    void *__at = photon_shmem_locate(SHMEM_CTX_DEFAULT, PHOTON_SHMEM_PLAIN, __object, 0, __pe);
    return __at ? __at : PHOTON_SHMEM_LIBRARY(shmem_ptr)(__object, __pe);
}

PHOTON_SHMEM_INLINE int shmem_addr_accessible(const void *__object, int __pe)
{
    return photon_shmem_locate(SHMEM_CTX_DEFAULT, PHOTON_SHMEM_PLAIN, __object, 0, __pe) ||
           PHOTON_SHMEM_LIBRARY(shmem_addr_accessible)(__object, __pe);
}

PHOTON_SHMEM_INLINE int shmem_my_pe(void)
{
    if (__builtin_expect(photon_shmem_layout.n_pes != 0, 1))
        return photon_shmem_layout.my_pe;
    return PHOTON_SHMEM_LIBRARY(shmem_my_pe)();
}

PHOTON_SHMEM_INLINE int shmem_n_pes(void)
{
    if (__builtin_expect(photon_shmem_layout.n_pes != 0, 1))
        return photon_shmem_layout.n_pes;
    return PHOTON_SHMEM_LIBRARY(shmem_n_pes)();
}

PHOTON_SHMEM_END

#endif
