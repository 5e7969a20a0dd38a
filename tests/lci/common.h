/* Each case runs between its own LCI_initialize and LCI_finalize, unless its name starts "life_".
 */
#ifndef TESTS_LCI_COMMON_H
#define TESTS_LCI_COMMON_H

#include "tests/shmem/common/check.h"

#include <lci.h>

/* Repeats a call, with progress on LCI_UR_DEVICE, until it succeeds. */
#define UNTIL_OK(call)                                                                 \
    for (LCI_error_t result; (result = (call)) != LCI_OK; LCI_progress(LCI_UR_DEVICE)) \
    REQUIRE(result == LCI_ERR_RETRY)

void start_lci(void);

LCI_endpoint_t make_endpoint(LCI_device_t, LCI_match_t, LCI_comp_type_t both_ports,
                             LCI_comp_t default_completion);
LCI_comp_t make_queue(void);
LCI_comp_t make_handler(LCI_handler_t);
LCI_request_t next_event(LCI_comp_t queue);

/* Returns when everything that any rank has sent on LCI_UR_DEVICE has reached its target. */
void settle_down(void);

LCI_short_t short_of(uint64_t key);
uint64_t key_in(const LCI_request_t *);

/* Heap memory that holds the key's pattern, under LCI_SEGMENT_ALL. */
LCI_lbuffer_t patterned(size_t bytes, uint64_t key);

static inline LCI_mbuffer_t as_medium(LCI_lbuffer_t buffer)
{
    return (LCI_mbuffer_t){buffer.address, buffer.length};
}

void check_event(const LCI_request_t *, int rank, LCI_tag_t, LCI_data_type_t, void *user_context);

/* Runs the function in that many threads, each with its index. */
void in_threads(int count, void (*run)(int index));

#endif
