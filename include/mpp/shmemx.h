/* The path that older programs include. */
#include "../shmemx.h"
