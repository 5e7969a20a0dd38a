/* Segments, long buffers and packets. */
#ifndef PH_API_LCI_MEMORY_H
#define PH_API_LCI_MEMORY_H

#include "transport/api/lci/device.h"
#include "transport/pwc/loan.h"

/* Ends the job unless the buffer lies in its segment. */
void lci_check_lbuffer(const char *call, const LCI_lbuffer_t *);

/* Lets peers read the buffer, until the loan is closed. */
struct ph_loan lci_lend(const char *call, const LCI_lbuffer_t *);

LCI_lbuffer_t lci_lbuffer_new(const char *call, size_t bytes, size_t alignment);

/* Frees the buffers that the library allocated for an event. */
void lci_free_data(const LCI_request_t *);

/* Returns false if the address is not that of a packet. */
bool lci_packet_free(const char *call, const void *address);

#endif
