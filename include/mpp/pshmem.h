/* The path that older programs include. */
#include "../pshmem.h"
