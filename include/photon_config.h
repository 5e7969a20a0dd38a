/* What photon_init takes. A zeroed struct works. Part of <photon.h>. */
#ifndef PHOTON_CONFIG_H
#define PHOTON_CONFIG_H

#include "photon_collectives.h"

#define PHOTON_ORDER_DEFAULT 0x0000 /* strict */
#define PHOTON_ORDER_NONE 0x0001    /* a remote id waits only for its own data */
#define PHOTON_ORDER_STRICT 0x0002  /* it also follows the earlier puts and ids to that rank */

static const char *const PHOTON_ORDER_TO_STRING[] PHOTON_UNUSED = {"default", "none", "strict",
                                                                   "INVALID_COMP_ORDER"};

typedef enum {
    PHOTON_BACKEND_DEFAULT,
    PHOTON_BACKEND_VERBS,
    PHOTON_BACKEND_UGNI, /* libfabric's gni or cxi provider */
    PHOTON_BACKEND_FI,
    PHOTON_BACKEND_MAX
} photon_cfg_backend_t;

static const char *const PHOTON_BACKEND_TO_STRING[] PHOTON_UNUSED = {"default", "verbs", "ugni",
                                                                     "fi", "INVALID_BACKEND"};

/* docs/photon.md says what each field does. */
struct photon_config_t {
    int address; /* this process's rank */
    int nproc;   /* the job's size; if it is not positive, photon_init fills in both */

    struct {
        const char *eth_dev;
        const char *ib_dev;
        int use_cma;
        int use_ud;
        int num_srq;
        const char *ud_gid_prefix;
    } ibv;

    struct {
        const char *eth_dev;
        int bte_thresh;
    } ugni;

    struct {
        const char *eth_dev;
        const char *domain;
        const char *node;
        const char *service;
        const char *provider;
    } fi;

    struct {
        int use_forwarder;
        char **forwarder_eids;
    } forwarder;

    struct {
        int max_cid_size;
        int eager_buf_size;
        int pwc_buf_size;
        int small_msg_size;
        int small_pwc_size;
        int ledger_entries;
        int max_rd;
        int default_rd;
        int num_cq;
        int use_rcq;
    } cap;

    struct {
        int comp_order;
    } attr;

    /* For PHOTON_EXCH_EXTERNAL. Called only inside photon_init, as barrier(NULL) and
     * allgather(NULL, mine, all, bytes); they return 0 on success. */
    struct {
        int (*barrier)(void *);
        int (*allgather)(void *, void *, void *, int);
    } exch;

    void *comm;
    int meta_exch;
    photon_cfg_backend_t backend;
    photon_cfg_coll_iface_t coll;
};

typedef struct photon_config_t *photonConfig;

#endif
