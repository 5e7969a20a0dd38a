/* The LCI 1.7 API of Photon SHMEM. Link with -llci, or ask `pkg-config liblci`.
 *
 * A call returns LCI_OK, or LCI_ERR_RETRY if it did nothing: call LCI_progress and try again.
 * Bad arguments and failed transfers end the job with a message. Any thread may make any call. */
#ifndef LCI_H_
#define LCI_H_

#include "lci_config.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LCI_API __attribute__((visibility("default")))

/* The only remote completion: the default one of the target's endpoint. */
#define LCI_DEFAULT_COMP_REMOTE 0
/* As a long buffer's segment: any memory, registered for the one operation. */
#define LCI_SEGMENT_ALL NULL
/* For receives under LCI_MATCH_TAG. Under LCI_MATCH_RANKTAG it matches nothing. */
#define LCI_RANK_ANY (-1)
#define LCI_SHORT_SIZE 32

/* No call returns any but the first two. */
typedef enum {
    LCI_OK = 0,
    LCI_ERR_RETRY,
    LCI_ERR_RETRY_LOCK,
    LCI_ERR_RETRY_NOMEM,
    LCI_ERR_FEATURE_NA,
    LCI_ERR_FATAL
} LCI_error_t;

typedef enum { LCI_MATCH_RANKTAG = 0, LCI_MATCH_TAG } LCI_match_t;

typedef enum {
    LCI_PORT_COMMAND = 0, /* the events of sends and puts at their source */
    LCI_PORT_MESSAGE = 1  /* the events of receives, arriving puts and collectives */
} LCI_port_t;

typedef enum {
    LCI_COMPLETION_NONE = 0,
    LCI_COMPLETION_QUEUE,
    LCI_COMPLETION_HANDLER,
    LCI_COMPLETION_SYNC
} LCI_comp_type_t;

typedef enum { LCI_IMMEDIATE = 0, LCI_MEDIUM, LCI_LONG, LCI_IOVEC } LCI_data_type_t;

typedef uint32_t LCI_tag_t;
typedef void *LCI_comp_t; /* a queue, a synchronizer or a handler, as the endpoint's port says */
typedef struct LCII_mr_t *LCI_segment_t;
typedef struct LCI_device_s *LCI_device_t;
typedef struct LCI_endpoint_s *LCI_endpoint_t;
typedef struct LCI_plist_s *LCI_plist_t;
typedef struct LCIX_collective_s *LCIX_collective_t;

typedef union {
    char val[LCI_SHORT_SIZE];
} LCI_short_t;

typedef struct LCI_mbuffer_t {
    void *address;
    size_t length;
} LCI_mbuffer_t;

typedef struct LCI_lbuffer_t {
    LCI_segment_t segment;
    void *address;
    size_t length;
} LCI_lbuffer_t;

typedef struct LCI_iovec_t {
    LCI_mbuffer_t piggy_back;
    LCI_lbuffer_t *lbuffers;
    int count;
} LCI_iovec_t;

typedef union {
    LCI_short_t immediate;
    LCI_mbuffer_t mbuffer;
    LCI_lbuffer_t lbuffer;
    LCI_iovec_t iovec;
} LCI_data_t;

/* An event. At the target, lengths are those that were sent. */
typedef struct {
    LCI_error_t flag; /* LCI_OK */
    int rank;         /* the peer */
    LCI_tag_t tag;
    LCI_data_type_t type;
    LCI_data_t data;
    void *user_context; /* NULL at the target of a put */
} LCI_request_t;

typedef void (*LCI_handler_t)(LCI_request_t request);

/* Combines src into dest. It must be commutative and associative. */
typedef void (*LCI_op_t)(void *dest, const void *src, size_t length);

/* ---- Set by LCI_initialize; read only. ---- */

extern int LCI_RANK;
extern int LCI_NUM_PROCESSES;
extern LCI_device_t LCI_UR_DEVICE;
extern LCI_endpoint_t LCI_UR_ENDPOINT;
extern LCI_comp_t LCI_UR_CQ;

extern int LCI_MAX_ENDPOINTS;
extern int LCI_MAX_TAG;
extern int LCI_MAX_SYNC_LENGTH;
extern int LCI_PACKET_SIZE;
extern int LCI_MEDIUM_SIZE;
extern int LCI_IOVEC_SIZE;
extern int LCI_SERVER_NUM_PKTS;
extern int LCI_TOUCH_LBUFFER;

/* Programs size their own structures by some of these. They limit and tune nothing here. */
extern int LCI_DEFAULT_TABLE_LENGTH;
extern int LCI_MAX_TABLE_LENGTH;
extern int LCI_DEFAULT_QUEUE_LENGTH;
extern int LCI_MAX_QUEUE_LENGTH;
extern int LCI_PACKET_RETURN_THRESHOLD;
extern int LCI_SERVER_MAX_SENDS;
extern int LCI_SERVER_MAX_RECVS;
extern int LCI_SERVER_MAX_CQES;
extern int LCI_USE_DREG;
extern int LCI_IBV_USE_ODP;
extern int LCI_IBV_USE_PREFETCH;
extern bool LCI_IBV_ENABLE_EVENT_POLLING_THREAD;
extern int LCI_SINGLE_THREAD_PROGRESS;
extern int LCI_SEND_SLOW_DOWN_USEC;
extern int LCI_RECV_SLOW_DOWN_USEC;

/* ---- Start and stop. All but LCI_initialized are collective. ---- */

LCI_API LCI_error_t LCI_initialize(void);
LCI_API LCI_error_t LCI_initialized(int *flag);
/* Delivers every send that has been accepted, on every device. */
LCI_API LCI_error_t LCI_finalize(void);
/* Makes progress on LCI_UR_DEVICE while it waits, so handlers may run. */
LCI_API LCI_error_t LCI_barrier(void);

/* ---- Devices. Every rank makes and frees them together, in the same order. ---- */

LCI_API LCI_error_t LCI_device_init(LCI_device_t *device_ptr);
LCI_API LCI_error_t LCI_device_initx(LCI_device_t *device_ptr);
LCI_API LCI_error_t LCI_device_free(LCI_device_t *device_ptr);
/* Moves messages and runs handlers. LCI_ERR_RETRY means that there was nothing to do. */
LCI_API LCI_error_t LCI_progress(LCI_device_t device);

/* ---- Property lists, and endpoints. The nth endpoint talks to the nth of other ranks. ---- */

/* LCI_MATCH_RANKTAG, queues on both ports, and LCI_UR_CQ as the default completion. */
LCI_API LCI_error_t LCI_plist_create(LCI_plist_t *plist_ptr);
LCI_API LCI_error_t LCI_plist_get(LCI_endpoint_t ep, LCI_plist_t *plist_ptr);
LCI_API LCI_error_t LCI_plist_free(LCI_plist_t *plist_ptr);
/* Writes one line of at most 80 bytes, the final zero included. */
LCI_API LCI_error_t LCI_plist_decode(LCI_plist_t plist, char *string);
LCI_API LCI_error_t LCI_plist_set_match_type(LCI_plist_t plist, LCI_match_t match_type);
LCI_API LCI_error_t LCI_plist_set_comp_type(LCI_plist_t plist, LCI_port_t port,
                                            LCI_comp_type_t comp_type);
LCI_API LCI_error_t LCI_plist_set_default_comp(LCI_plist_t plist, LCI_comp_t comp);
/* Local. Messages that arrive before their endpoint exists wait for it. */
LCI_API LCI_error_t LCI_endpoint_init(LCI_endpoint_t *ep_ptr, LCI_device_t device,
                                      LCI_plist_t plist);
LCI_API LCI_error_t LCI_endpoint_free(LCI_endpoint_t *ep_ptr);

/* ---- Sends and receives. Short (s), medium (m) and long (l) ones match only their own kind. ---*/

LCI_API LCI_error_t LCI_sends(LCI_endpoint_t ep, LCI_short_t src, int rank, LCI_tag_t tag);
/* Copies the buffer, which stays the caller's. */
LCI_API LCI_error_t LCI_sendm(LCI_endpoint_t ep, LCI_mbuffer_t buffer, int rank, LCI_tag_t tag);
/* The same, but a packet goes back to the pool. */
LCI_API LCI_error_t LCI_sendmn(LCI_endpoint_t ep, LCI_mbuffer_t buffer, int rank, LCI_tag_t tag);
/* LCI_sendm with an event at the source; with a NULL completion, LCI_sendmn. */
LCI_API LCI_error_t LCI_sendmc(LCI_endpoint_t ep, LCI_mbuffer_t buffer, int rank, LCI_tag_t tag,
                               LCI_comp_t completion, void *user_context);
/* The buffer must stay as it is until the event. */
LCI_API LCI_error_t LCI_sendl(LCI_endpoint_t ep, LCI_lbuffer_t buffer, int rank, LCI_tag_t tag,
                              LCI_comp_t completion, void *user_context);

/* Receives always return LCI_OK. */
LCI_API LCI_error_t LCI_recvs(LCI_endpoint_t ep, int rank, LCI_tag_t tag, LCI_comp_t completion,
                              void *user_context);
LCI_API LCI_error_t LCI_recvm(LCI_endpoint_t ep, LCI_mbuffer_t buffer, int rank, LCI_tag_t tag,
                              LCI_comp_t completion, void *user_context);
/* The event brings a packet, for LCI_mbuffer_free. */
LCI_API LCI_error_t LCI_recvmn(LCI_endpoint_t ep, int rank, LCI_tag_t tag, LCI_comp_t completion,
                               void *user_context);
/* With a NULL address the event brings a new buffer, for LCI_lbuffer_free. */
LCI_API LCI_error_t LCI_recvl(LCI_endpoint_t ep, LCI_lbuffer_t buffer, int rank, LCI_tag_t tag,
                              LCI_comp_t completion, void *user_context);

/* ---- Puts need no receive: the target allocates, and signals its default completion. ---- */

LCI_API LCI_error_t LCI_puts(LCI_endpoint_t ep, LCI_short_t src, int rank, LCI_tag_t tag,
                             uintptr_t remote_completion);
/* These three treat the source as LCI_sendm, LCI_sendmn and LCI_sendmc do. A packet arrives. */
LCI_API LCI_error_t LCI_putma(LCI_endpoint_t ep, LCI_mbuffer_t buffer, int rank, LCI_tag_t tag,
                              uintptr_t remote_completion);
LCI_API LCI_error_t LCI_putmna(LCI_endpoint_t ep, LCI_mbuffer_t buffer, int rank, LCI_tag_t tag,
                               uintptr_t remote_completion);
LCI_API LCI_error_t LCI_putmac(LCI_endpoint_t ep, LCI_mbuffer_t buffer, int rank, LCI_tag_t tag,
                               uintptr_t remote_completion, LCI_comp_t local_completion,
                               void *user_context);
LCI_API LCI_error_t LCI_putla(LCI_endpoint_t ep, LCI_lbuffer_t buffer, LCI_comp_t completion,
                              int rank, LCI_tag_t tag, uintptr_t remote_completion,
                              void *user_context);
/* The target passes each buffer to LCI_lbuffer_free, then `lbuffers` and the piggy-back to free. */
LCI_API LCI_error_t LCI_putva(LCI_endpoint_t ep, LCI_iovec_t iovec, LCI_comp_t completion, int rank,
                              LCI_tag_t tag, uintptr_t remote_completion, void *user_context);
/* The largest piggy-back that goes with that many buffers. */
LCI_API size_t LCI_get_iovec_piggy_back_size(int count);

/* ---- Completion objects. They belong to no device, and that argument may be NULL. ---- */

/* First in, first out. A queue grows as needed, beyond max_length too. */
LCI_API LCI_error_t LCI_queue_create(LCI_device_t device, LCI_comp_t *cq);
LCI_API LCI_error_t LCI_queue_createx(LCI_device_t device, size_t max_length, LCI_comp_t *cq);
LCI_API LCI_error_t LCI_queue_free(LCI_comp_t *cq);
LCI_API LCI_error_t LCI_queue_len(LCI_comp_t cq, size_t *len);
LCI_API LCI_error_t LCI_queue_pop(LCI_comp_t cq, LCI_request_t *request);
/* Returns LCI_OK even if there were none. */
LCI_API LCI_error_t LCI_queue_pop_multiple(LCI_comp_t cq, size_t request_count,
                                           LCI_request_t *requests, size_t *return_count);
/* A wait relies on another thread's LCI_progress. */
LCI_API LCI_error_t LCI_queue_wait(LCI_comp_t cq, LCI_request_t *request);
LCI_API LCI_error_t LCI_queue_wait_multiple(LCI_comp_t cq, size_t request_count,
                                            LCI_request_t *requests);

/* Ready after `threshold` signals. A test that succeeds takes that many; `request` may be NULL. */
LCI_API LCI_error_t LCI_sync_create(LCI_device_t device, int threshold, LCI_comp_t *completion);
LCI_API LCI_error_t LCI_sync_free(LCI_comp_t *completion);
LCI_API LCI_error_t LCI_sync_signal(LCI_comp_t completion, LCI_request_t request);
LCI_API LCI_error_t LCI_sync_test(LCI_comp_t completion, LCI_request_t request[]);
LCI_API LCI_error_t LCI_sync_wait(LCI_comp_t completion, LCI_request_t request[]);

/* The handler runs with no lock held: in LCI_progress, or in the short or medium receive that finds
 * its message waiting. There is nothing to free. */
LCI_API LCI_error_t LCI_handler_create(LCI_device_t device, LCI_handler_t handler,
                                       LCI_comp_t *completion);

/* ---- Memory. ---- */

LCI_API LCI_error_t LCI_memory_register(LCI_device_t device, void *address, size_t length,
                                        LCI_segment_t *segment);
LCI_API LCI_error_t LCI_memory_deregister(LCI_segment_t *segment);
/* A packet of LCI_MEDIUM_SIZE bytes, aligned to 64. */
LCI_API LCI_error_t LCI_mbuffer_alloc(LCI_device_t device, LCI_mbuffer_t *mbuffer);
LCI_API LCI_error_t LCI_mbuffer_free(LCI_mbuffer_t mbuffer);
/* Registered memory, aligned to 64 or as asked. */
LCI_API LCI_error_t LCI_lbuffer_alloc(LCI_device_t device, size_t size, LCI_lbuffer_t *lbuffer);
LCI_API LCI_error_t LCI_lbuffer_memalign(LCI_device_t device, size_t size, size_t alignment,
                                         LCI_lbuffer_t *lbuffer);
LCI_API LCI_error_t LCI_lbuffer_free(LCI_lbuffer_t lbuffer);

/* ---- Nonblocking collectives: in place, over all ranks, matched by endpoint and tag. ---- */

LCI_API LCI_error_t LCIX_barrier(LCI_endpoint_t ep, LCI_tag_t tag, LCI_comp_t completion,
                                 void *user_context, LCIX_collective_t *coll);
LCI_API LCI_error_t LCIX_bcastm(LCI_endpoint_t ep, LCI_mbuffer_t buffer, int root, LCI_tag_t tag,
                                LCI_comp_t completion, void *user_context, LCIX_collective_t *coll);
LCI_API LCI_error_t LCIX_bcastl(LCI_endpoint_t ep, LCI_lbuffer_t buffer, int root, LCI_tag_t tag,
                                LCI_comp_t completion, void *user_context, LCIX_collective_t *coll);
LCI_API LCI_error_t LCIX_allreducem(LCI_endpoint_t ep, LCI_mbuffer_t buffer, LCI_op_t op,
                                    LCI_tag_t tag, LCI_comp_t completion, void *user_context,
                                    LCIX_collective_t *coll);
LCI_API LCI_error_t LCIX_allreducel(LCI_endpoint_t ep, LCI_lbuffer_t buffer, LCI_op_t op,
                                    LCI_tag_t tag, LCI_comp_t completion, void *user_context,
                                    LCIX_collective_t *coll);
/* At the end this signals the message port, with rank -1, and sets the handle to NULL. */
LCI_API LCI_error_t LCIX_coll_progress(LCIX_collective_t *coll);

#ifdef __cplusplus
}
#endif

#endif
