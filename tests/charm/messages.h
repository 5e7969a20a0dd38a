/* A stand-in for Charm++, which carries its metadata in LCI's medium puts. */
#ifndef TESTS_CHARM_MESSAGES_H
#define TESTS_CHARM_MESSAGES_H

#include "tests/lci/common.h"

#include <machine-rdma.h>

/* Each rank sends overlapping parts of that memory to its right, and checks what comes. */
void exchange_messages(void *memory, size_t bytes);

#endif
