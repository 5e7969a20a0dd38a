/* What existing programs do around the headers. */
#define shmem_malloc shmalloc
#define shmem_free shfree

// clang-format off
#include <shmem.h>
#include <mpp/shmem.h>

#define shmem_int64_p(address, value, pe) shmem_longlong_p((long long *)(address), value, pe)

#include <shmem.h>
#include <mpp/shmemx.h>
#include <shmemx.h>
// clang-format on

/* Open MPI's own names, which a program has to declare. */
extern int open_mpi_my_pe(void) __asm__("my_pe");
extern int open_mpi_num_pes(void) __asm__("num_pes");

int main(void)
{
    start_pes(0);
    int64_t *word = (int64_t *)shmem_malloc(sizeof *word);
    shmem_int64_p(word, 5, _my_pe());
    shmem_barrier_all();
    int right = *word == 5 && shmemx_heap_used() > 0;
    right = right && open_mpi_my_pe() == _my_pe() && open_mpi_num_pes() == 2;
    shmem_free(word);
    return !right;
}
