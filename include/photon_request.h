/* Requests as <photon_pwc.h> sees them. */
#ifndef PHOTON_REQUEST_H
#define PHOTON_REQUEST_H

#include "photon.h"

typedef struct photon_req_t {
    photon_rid id;
    int proc;
    int tag;
} *photonRequest;

typedef struct photon_cid_hdr_t {
    volatile uint16_t type;
    uint16_t cmd;
    uint32_t size;
} photon_cid_hdr;

/* NULL for an unknown handle. The record lasts until the request is released. */
PHOTON_API photonRequest photon_lookup_request(photon_rid request);

#endif
