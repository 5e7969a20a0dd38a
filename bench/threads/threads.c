/*
 * One thread against two in PE 0, each with a private context and a core. This is a program of
 * its own so that the other cases do not pay for SHMEM_THREAD_MULTIPLE.
 */
#include "bench/shmem/job.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

enum { THREADS = 2 };

/* Threads last for the whole job, because making a context can take milliseconds. */
static struct worker {
    pthread_t thread;
    sem_t go;
    long iterations; /* -1: stop */
} workers[THREADS];
static sem_t done;

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        bench_require(errno == EINTR, "sem_wait");
}

static void *work(void *argument)
{
    struct worker *self = argument;
    int nth = (int)(self - workers);
    bench_pin(nth);
    shmem_ctx_t context;
    errno = ENOTSUP;
    bench_require(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context) == 0, "shmem_ctx_create");
    long *table = dest + nth * BENCH_SLOTS;
    sem_post(&done);
    for (await(&self->go); self->iterations >= 0; await(&self->go)) {
        long first = bench_word(nth, 0);
        size_t iterations = self->iterations;
        for (size_t i = 0; i < iterations; i++) {
            long slot = bench_shuffle[i % BENCH_SLOTS];
            shmem_ctx_long_p(context, &table[slot], first + slot, 1);
        }
        shmem_ctx_quiet(context);
        sem_post(&done);
    }
    shmem_ctx_destroy(context);
    return nullptr;
}

static long share(long iterations, size_t threads, size_t nth)
{
    return (iterations + (long)nth) / (long)threads;
}

static void scatter(long iterations, size_t threads)
{
    if (me != 0)
        return;
    /* Thread 0 shares this thread's core and could displace it, so it is woken last. */
    for (size_t nth = threads; nth-- > 0;) {
        workers[nth].iterations = share(iterations, threads, nth);
        sem_post(&workers[nth].go);
    }
    for (size_t nth = 0; nth < threads; nth++)
        await(&done);
}

static void verify(long iterations, size_t threads)
{
    for (size_t nth = 0; me == 1 && nth < threads; nth++)
        for (long i = 0; i < BENCH_SLOTS && i < share(iterations, threads, nth); i++)
            bench_expect(dest[nth * BENCH_SLOTS + bench_shuffle[i]] ==
                         bench_word(nth, bench_shuffle[i]));
}

BENCH_CASES({"threads-1", 1, .run = scatter, .verify = verify},
            {"threads-2", 2, .run = scatter, .verify = verify})

/* The other PEs sleep until PE 0 arrives, which leaves their cores to its threads. */
static void sleeping_barrier(void)
{
    static long turn;
    turn++;
    for (int pe = 1; me == 0 && pe < npes; pe++)
        shmem_long_p(flag, turn, pe);
    while (me != 0 && !shmem_long_test(flag, SHMEM_CMP_GE, turn))
        bench_sleep_ns(1e6);
    shmem_barrier_all();
}

int main(int argc, char **argv)
{
    int provided = SHMEM_THREAD_SINGLE;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    errno = ENOTSUP;
    bench_require(provided == SHMEM_THREAD_MULTIPLE, "shmem_init_thread");
    struct bench_job job = job_start();
    job.barrier = sleeping_barrier;

    sem_init(&done, 0, 0);
    for (struct worker *worker = workers; worker < workers + THREADS; worker++) {
        sem_init(&worker->go, 0, 0);
        errno = pthread_create(&worker->thread, nullptr, work, worker);
        bench_require(errno == 0, "pthread_create");
        await(&done);
    }
    int status = bench_main(&job, argc, argv);
    for (struct worker *worker = workers; worker < workers + THREADS; worker++) {
        worker->iterations = -1;
        sem_post(&worker->go);
        pthread_join(worker->thread, nullptr);
    }
    shmem_finalize();
    return status;
}
