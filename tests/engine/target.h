/* The receiving side of PE 0 of 2, with no job around it. Its window, the buffers that await
 * answers, and each message all end at a page that cannot be touched, so an overrun crashes. */
#ifndef TESTS_ENGINE_TARGET_H
#define TESTS_ENGINE_TARGET_H

#include "transport/pwc/port.h"

enum { TARGET_WINDOW_BYTES = 4096, TARGET_SECRET = 0x5ec2e7, TARGET_MAX_MESSAGE = 4096 };

extern uint64_t *target_window;

void target_open(void);

/* As if from PE 1. */
bool target_apply(const void *records, size_t bytes, struct ph_error *);

#endif
