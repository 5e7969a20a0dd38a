/* The path that older programs include. */
#include "../shmem.h"
