#ifndef PH_BASE_CLOCK_H
#define PH_BASE_CLOCK_H

#include <stdint.h>

constexpr uint64_t PH_MICROSECOND = 1'000;
constexpr uint64_t PH_MILLISECOND = 1'000'000;
constexpr uint64_t PH_SECOND = 1'000'000'000;

/* Monotonic nanoseconds. */
uint64_t ph_now(void);
void ph_sleep(uint64_t nanoseconds);

#endif
