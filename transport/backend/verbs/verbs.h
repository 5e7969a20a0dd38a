/* The back end for InfiniBand and RoCE. Its parts: choice.c picks a port, verbs.c opens it and
 * makes the queues, handshake.c or manager.c connects peers, memory.c registers memory, and work.c
 * posts and completes work requests. */
#ifndef PH_BACKEND_VERBS_VERBS_H
#define PH_BACKEND_VERBS_VERBS_H

#include "transport/backend/backend.h"

#include <infiniband/verbs.h>
#include <sys/queue.h>

enum {
    VERBS_MAX_MESSAGE = 16 * 1024 + PH_HEADER_ROOM,
    VERBS_MAX_INLINE = 220,    /* with its headers, a 256-byte work request on Mellanox devices */
    VERBS_SEND_DEPTH = 64,     /* of each connection */
    VERBS_SEND_BUDGET = 2048,  /* for all connections together */
    VERBS_RECEIVE_DEPTH = 128, /* of each shared receive queue */
    VERBS_MAX_RECEIVE_QUEUES = 16,
    VERBS_DATAGRAM_DEPTH = 64,
    VERBS_MAX_READS = 16, /* at the device at once, for each connection */

    /* In InfiniBand's encodings. A silent peer is tried 8 times, 1.07 s apart. One with no receive
     * buffer is tried every 0.64 ms for ever, since only the engine knows how long is too long. */
    VERBS_ACK_TIMEOUT = 18,
    VERBS_RETRIES = 7,
    VERBS_NOT_READY_DELAY = 12,
    VERBS_NOT_READY_RETRIES = 7,
};

struct verbs_port {
    struct ibv_device *device; /* valid while the module opens */
    struct ibv_port_attr attributes;
    struct ibv_gid_entry gid;
    uint8_t number;
};

/* What the send queue holds at one position. */
struct verbs_work {
    struct verbs_buffer *buffer;
    struct ph_transfer *transfer;
};

/* Each way of connecting extends this. */
struct verbs_connection {
    struct ibv_qp *queue_pair;
    int rank;
    bool usable; /* the far end can receive */
    bool ended;
    uint32_t posted, signalled, retired; /* positions in the send queue; they wrap */
    unsigned buffers_held, direct_reads;
    SLIST_ENTRY(verbs_connection) in_all;
    struct verbs_work work[VERBS_SEND_DEPTH];
};

/* The two ways of connecting. */
struct verbs_connector {
    size_t connection_size;
    /* Sets verbs.context. */
    bool (*open_device)(const struct ph_settings *, struct ph_error *);
    /* Once the queues exist. Fills in the back end's address. */
    bool (*listen)(struct ph_error *);
    void (*learn_address)(struct verbs_connection *, const struct ph_endpoint_address *);
    /* Works towards making the connection usable. */
    void (*reach)(struct verbs_connection *);
    /* Optional. Handles events, surely if `now` and otherwise from time to time. */
    bool (*poll)(bool now);
    void (*hang_up)(struct verbs_connection *);
    /* These two also undo a start that failed half-way. The first is optional. */
    void (*stop_listening)(void);
    void (*close_device)(void);
};
extern const struct verbs_connector verbs_handshake, verbs_manager;

extern struct verbs {
    struct ph_backend backend;
    const struct verbs_connector *connector;
    struct verbs_port port;
    struct ibv_context *context;
    struct ibv_device_attr_ex limits;
    struct ibv_pd *domain;
    struct ibv_cq *completions;
    struct ibv_srq *receive_queues[VERBS_MAX_RECEIVE_QUEUES];
    unsigned receive_queue_count;
    unsigned max_inline;
    struct verbs_connection **connections; /* by rank */
} verbs;

/* A work request's id is its kind, a number, and a position in a send queue. */
enum verbs_kind { VERBS_SENT, VERBS_RECEIVED, VERBS_DATAGRAM };

static inline uint64_t verbs_id(enum verbs_kind kind, uint32_t number, uint32_t position)
{
    return (uint64_t)kind << 62 | (uint64_t)number << 32 | position;
}

static inline enum verbs_kind verbs_id_kind(uint64_t id)
{
    return id >> 62;
}

static inline uint32_t verbs_id_number(uint64_t id)
{
    return id << 2 >> 34;
}

/* ---- choice.c ---- */

/* Picks a port of one of the devices. */
bool verbs_choose(struct ibv_device **, const struct ph_settings *, struct verbs_port *,
                  struct ph_error *);

/* Equal for ports that can expect to reach each other. */
uint64_t verbs_network_of(const struct verbs_port *);

/* The interface that the settings confine the job to, or "". */
const char *verbs_wanted_interface(const struct ph_settings *);

/* ---- verbs.c ---- */

struct verbs_connection *verbs_connection_to(int rank);

/* What a queue pair for that peer is made from. */
struct ibv_qp_init_attr verbs_queue_pair_shape(int rank);

/* Takes no more work for the connection, and tells the engine why. */
[[gnu::format(printf, 2, 3)]] void verbs_end(struct verbs_connection *, const char *format, ...);

/* The same, after that call has failed. */
void verbs_end_after(struct verbs_connection *, const char *call);

uint8_t verbs_max_reads(void);

/* Has the descriptor wake the helper thread. Makes it nonblocking. */
bool verbs_watch(int descriptor, struct ph_error *);

/* ---- handshake.c ---- */

void verbs_datagram_completed(const struct ibv_wc *);

/* ---- memory.c ---- */

/* Memory of our own that stays registered. */
struct verbs_buffer {
    struct verbs_buffer *next_free;
    char *data;
    uint32_t key;
    bool large;
};

enum { VERBS_LARGE_BUFFER = 256 * 1024 };

/* Says that the call failed, with errno or the locked-memory limit as the cause. Returns false. */
bool verbs_fail(struct ph_error *, const char *call);

/* May leave a caveat in the error. */
bool verbs_memory_open(struct ph_error *);
void verbs_memory_close(void);

/* Maps and registers zeroed pages. NULL on failure. */
struct ibv_mr *verbs_pages_create(size_t bytes, struct ph_error *);
void verbs_pages_destroy(struct ibv_mr *);

/* For up to VERBS_LARGE_BUFFER bytes. NULL while all are in use. */
struct verbs_buffer *verbs_buffer_take(size_t bytes);
void verbs_buffer_give(struct verbs_buffer *);

/* Registers the program's memory. NULL if that fails, or would leave too little for connections. */
struct ibv_mr *verbs_pin(void *base, size_t bytes, unsigned access);
void verbs_unpin(struct ibv_mr *);

struct verbs_exposure {
    struct ibv_mr *registration;
    bool pinned;
};

void *verbs_expose(struct ph_backend *, void *base, size_t bytes, struct ph_remote_key *);
void verbs_conceal(struct ph_backend *, void *handle);

/* ---- work.c ---- */

/* Sent as immediate data, beside the sender's rank, behind whatever it has posted before. */
enum verbs_notice { VERBS_READY, VERBS_FAREWELL };

bool verbs_receives_open(struct ph_error *);
void verbs_receives_close(void);

/* Returns false if the send queue is full. */
bool verbs_notify(struct verbs_connection *, enum verbs_notice);

enum ph_post verbs_send(struct ph_backend *, uint64_t peer, const struct iovec *parts, int count,
                        size_t bytes);
enum ph_post verbs_transfer(struct ph_backend *, uint64_t peer, struct ph_transfer *);

/* Handles some completions. Returns whether there were any. */
bool verbs_complete(void);

#endif
