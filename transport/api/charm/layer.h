/* Charm++'s zero-copy messages. Receivers and signals only queue; CmiRdmaProgress does the rest. */
#ifndef PH_API_CHARM_LAYER_H
#define PH_API_CHARM_LAYER_H

#include "transport/pwc/loan.h"

#include <machine-rdma.h>

/* Descriptors carry this once they are filled in, since callers do not zero them. */
enum { CHARM_FILLED = 0x52444d41 };

/* The send descriptor is a head, then an operation for each buffer. It may be unaligned. */
struct charm_head {
    uint32_t filled;
    int32_t source, count;
};

struct charm_operation {
    uint32_t filled;
    int32_t bytes;
    uint64_t ticket; /* names the operation at its sender, and cannot be guessed */
    uint64_t key, address;
};

/* What the receiver sends back for each buffer. */
struct charm_receipt {
    uint64_t ticket;
    CmiRdmaAck *ack;
};

/* These end the job with a line that names the call. */
void charm_check_started(const char *call);
void charm_check_pointer(const char *call, const char *name, const void *);
void charm_check_range(const char *call, const char *name, int value, int least, int most);
int charm_descriptor_size(const char *call, size_t head, size_t each, int count);

struct ph_context *charm_context(void);

/* Each returns how many of the program's functions it ran. */
int charm_acknowledge(void);
int charm_deliver(void);

/* From now on only acks that were passed here are honoured. */
void charm_expect_ack(CmiRdmaAck *);

#endif
