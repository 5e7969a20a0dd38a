/*
 * The floor on a node: the few OpenSHMEM names that the point-to-point cases use, as bare loads,
 * stores and atomics on memory shared by forked processes. Nothing is checked or looked up.
 */
#ifndef BENCH_FLOOR_SHMEM_H
#define BENCH_FLOOR_SHMEM_H

#include <sched.h>
#include <stddef.h>
#include <string.h>

#define BENCH_FLOOR
#define SHMEM_MAJOR_VERSION 1
#define SHMEM_MINOR_VERSION 4

enum { SHMEM_CMP_EQ, SHMEM_CMP_NE, SHMEM_CMP_GE };
enum { SHMEM_THREAD_SINGLE, SHMEM_THREAD_MULTIPLE, SHMEM_CTX_PRIVATE };
typedef int shmem_ctx_t;

/* Each process maps all the heaps in PE order, and its own once more for the program to use. */
enum { FLOOR_HEAP_BYTES = 32 << 20 };
extern bool floor_crowded;

void shmem_init(void);
void shmem_init_thread(int requested, int *provided);
void shmem_finalize(void);
int shmem_my_pe(void);
int shmem_n_pes(void);
void *shmem_align(size_t alignment, size_t bytes);
void shmem_barrier_all(void);
void shmem_set_lock(long *lock);
void shmem_clear_lock(long *lock);

static inline void *floor_remote(const void *address, int pe)
{
    return (char *)address + (pe + 1L) * FLOOR_HEAP_BYTES;
}

static inline void shmem_long_p(long *to, long value, int pe)
{
    __atomic_store_n((long *)floor_remote(to, pe), value, __ATOMIC_RELAXED);
}

static inline long shmem_long_g(const long *from, int pe)
{
    return __atomic_load_n((long *)floor_remote(from, pe), __ATOMIC_RELAXED);
}

/* The empty asm keeps the compiler from merging the repeated copies of a loop. */
static inline void floor_copy(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
    __asm__ volatile("" ::: "memory");
}

#define shmem_putmem(to, from, bytes, pe) floor_copy(floor_remote(to, pe), from, bytes)
#define shmem_getmem(to, from, bytes, pe) floor_copy(to, floor_remote(from, pe), bytes)
#define shmem_long_put(to, from, count, pe) shmem_putmem(to, from, (count) * sizeof(long), pe)
#define shmem_putmem_nbi shmem_putmem
#define shmem_getmem_nbi shmem_getmem
#define shmem_long_atomic_fetch_add(to, value, pe) \
    __atomic_fetch_add((long *)floor_remote(to, pe), value, __ATOMIC_RELAXED)
#define shmem_long_atomic_add shmem_long_atomic_fetch_add
#define shmem_fence() __atomic_thread_fence(__ATOMIC_RELEASE)
#define shmem_quiet() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define shmem_ctx_create(options, context) (*(context) = 0)
#define shmem_ctx_destroy(context) (void)(context)
#define shmem_ctx_long_p(context, to, value, pe) shmem_long_p(to, value, pe)
#define shmem_ctx_quiet(context) shmem_quiet()

static inline void shmem_long_iput(long *to, const long *from, ptrdiff_t to_stride,
                                   ptrdiff_t from_stride, ptrdiff_t count, int pe)
{
    for (ptrdiff_t i = 0; i < count; i++)
        shmem_long_p(to + i * to_stride, from[i * from_stride], pe);
}

static inline bool shmem_long_test(const long *word, int comparison, long value)
{
    /* Acquire: pairs with the writer's shmem_fence or shmem_quiet. */
    long seen = __atomic_load_n(word, __ATOMIC_ACQUIRE);
    return comparison == SHMEM_CMP_GE ? seen >= value
                                      : (seen == value) == (comparison == SHMEM_CMP_EQ);
}

static inline void shmem_long_wait_until(const long *word, int comparison, long value)
{
    while (!shmem_long_test(word, comparison, value))
        if (floor_crowded)
            sched_yield();
}

#endif
