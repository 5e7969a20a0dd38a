/* Names that Open MPI adds. No header declares them, since programs use them for variables. */
#include <pshmem.h>

int my_pe(void);
int num_pes(void);
[[noreturn]] void globalexit(int status);

int my_pe(void)
{
    return pshmem_my_pe();
}

int num_pes(void)
{
    return pshmem_n_pes();
}

void globalexit(int status)
{
    pshmem_global_exit(status);
}
