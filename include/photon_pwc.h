/* The layer under put and get with completion: classes, commands, handlers and finished requests.
 */
#ifndef PHOTON_PWC_H
#define PHOTON_PWC_H

#include "libphoton.h"
#include "photon/util.h"
#include "photon_request.h"

/* Only a USER id reaches the target's probe. A COLL id goes to that class's handler, an INTERNAL
 * one goes nowhere, and NULL cannot be sent. */
typedef enum pwc_cid_type_t {
    PWC_CTYPE_NULL,
    PWC_CTYPE_USER,
    PWC_CTYPE_INTERNAL,
    PWC_CTYPE_COLL,
    PWC_CTYPE_MAX
} pwc_cid_type;

/* A label that travels with the id, for the handler. The library acts on none. */
typedef enum pwc_command_t {
    PWC_COMMAND_NULL,
    PWC_COMMAND_PWC_REQ,
    PWC_COMMAND_PWC_REP,
    PWC_COMMAND_BARRIER,
    PWC_COMMAND_ALLREDUCE,
    PWC_COMMAND_MAX
} pwc_command;

/* A packed record, for programs that lay out their own. The engine's records are smaller. */
typedef struct photon_eb_hdr_t {
    volatile uint8_t header;
    photon_cid_hdr cent;
    uintptr_t addr;
    uint16_t length;
    volatile uint8_t footer;
} photon_eb_hdr;

#define PWC_ALIGN 8
#define PWC_BUFFER 0x01
#define PWC_LEDGER 0x02
#define EB_MSG_SIZE(s) (sizeof(photon_eb_hdr) + (s) + 1)
#define PWC_MAX_PACKED ALIGN(EB_MSG_SIZE(_photon_spsize + _photon_idsize), PWC_ALIGN)

/* photon_init has done all that this would, so it changes nothing. */
PHOTON_API int photon_pwc_init(photonConfig cfg);

/* Finished requests, which probes for local events take first. Pop ignores `proc`. */
PHOTON_API int photon_pwc_add_req(photonRequest req);
PHOTON_API photonRequest photon_pwc_pop_req(int proc);

/* Replaces the class's handler, which is NULL or a
 *     void handler(int proc, pwc_command cmd, photon_cid cid, void *data, int size)
 * It runs inside probes: on each local completion of the class, and on each arrival of a COLL id.
 * A payload of up to cap.small_pwc_size bytes is lent to it then, and not written to `rbuf`. */
PHOTON_API int photon_pwc_register_ctype_handler(pwc_cid_type type, void *handler);

PHOTON_API int _photon_put_with_completion(int proc, uint64_t size, photonBuffer lbuf,
                                           photonBuffer rbuf, photon_cid local, photon_cid remote,
                                           int flags, pwc_cid_type type, pwc_command cmd);
PHOTON_API int _photon_get_with_completion(int proc, uint64_t size, photonBuffer lbuf,
                                           photonBuffer rbuf, photon_cid local, photon_cid remote,
                                           int flags, pwc_cid_type type, pwc_command cmd);
PHOTON_API int _photon_probe_completion(int proc, int *flag, int *remaining, photon_cid *comp,
                                        int *src, void (*cb)(photon_cid), int flags);

#endif
