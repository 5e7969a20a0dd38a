#include "transport/base/clock.h"

#include <time.h>

uint64_t ph_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * PH_SECOND + (uint64_t)now.tv_nsec;
}

void ph_sleep(uint64_t nanoseconds)
{
    struct timespec time = {(time_t)(nanoseconds / PH_SECOND), (long)(nanoseconds % PH_SECOND)};
    nanosleep(&time, nullptr);
}
