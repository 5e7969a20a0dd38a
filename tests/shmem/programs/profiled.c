/* Makes known numbers of the calls that tool.c counts, among others that might use them inside. */
#include <shmem.h>

static long global, lock, sum;

int main(void)
{
    shmem_init();
    int right = (shmem_my_pe() + 1) % shmem_n_pes();
    long *word = shmem_malloc(sizeof *word), seen = 0;
    for (long i = 1; i <= 5; i++) {
        shmem_long_p(word, i, right);
        shmem_p(&global, i, right);
        shmem_quiet();
        seen += shmem_long_g(word, right);
        shmem_atomic_inc(&global, right);
        shmem_fence();
    }
    shmem_set_lock(&lock);
    shmem_long_put(word, &seen, 1, right);
    shmem_clear_lock(&lock);
    shmem_barrier_all();
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum, word, 1);
    int wrong = sum != 15 * shmem_n_pes() || global != 6;
    shmem_free(shmem_calloc(1, 8));
    shmem_finalize();
    return wrong;
}
