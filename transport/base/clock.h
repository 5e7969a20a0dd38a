#ifndef PH_BASE_CLOCK_H
#define PH_BASE_CLOCK_H

#include <stdint.h>

#define PH_MICROSECOND UINT64_C(1000)
#define PH_MILLISECOND UINT64_C(1000000)
#define PH_SECOND UINT64_C(1000000000)

/* Monotonic nanoseconds. */
uint64_t ph_now(void);
void ph_sleep(uint64_t nanoseconds);

#endif
