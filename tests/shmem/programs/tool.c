/* A profiling tool: it counts a few calls, and prints the counts at the end. */
#include <pshmem.h>
#include <stdio.h>

static int inits, puts_of_one, gets_of_one, increments, mem_puts, quiets, barriers, mallocs, my_pes;

#define COUNTED(counter, RESULT, RETURN, name, parameters, arguments) \
    RESULT name parameters;                                           \
    RESULT name parameters                                            \
    {                                                                 \
        counter++;                                                    \
        RETURN p##name arguments;                                     \
    }

COUNTED(inits, void, , shmem_init, (void), ())
COUNTED(my_pes, int, return, shmem_my_pe, (void), ())
COUNTED(mallocs, void *, return, shmem_malloc, (size_t size), (size))
COUNTED(puts_of_one, void, , shmem_long_p, (long *dest, long value, int pe), (dest, value, pe))
COUNTED(gets_of_one, long, return, shmem_long_g, (const long *source, int pe), (source, pe))
COUNTED(increments, void, , shmem_long_atomic_inc, (long *dest, int pe), (dest, pe))
COUNTED(mem_puts, void, , shmem_putmem, (void *dest, const void *source, size_t nelems, int pe),
        (dest, source, nelems, pe))
COUNTED(quiets, void, , shmem_quiet, (void), ())
COUNTED(barriers, void, , shmem_barrier_all, (void), ())

void shmem_finalize(void)
{
    int pe = pshmem_my_pe();
    pshmem_finalize();
    printf("PE %d: init %d my_pe %d malloc %d p %d g %d inc %d putmem %d quiet %d barrier %d\n", pe,
           inits, my_pes, mallocs, puts_of_one, gets_of_one, increments, mem_puts, quiets,
           barriers);
}
