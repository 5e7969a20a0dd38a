/* The interface between the engine and a way of moving bytes. The engine calls one back end from
 * one thread at a time. Protocols, ordering and flow control are the engine's. */
#ifndef PH_BACKEND_BACKEND_H
#define PH_BACKEND_BACKEND_H

#include "transport/base/settings.h"

#include <stdint.h>
#include <sys/uio.h>

enum ph_post {
    PH_DONE,     /* finished, and no completion follows */
    PH_PENDING,  /* a completion follows */
    PH_RETRY,    /* nothing happened; try again after polling */
    PH_DECLINED, /* nothing happened, and trying again will not help */
};

/* How to reach one PE; opaque to the engine. */
struct ph_endpoint_address {
    alignas(8) char bytes[160];
};

/* How peers reach a range that ph_backend_ops.expose has registered. */
struct ph_remote_key {
    uint64_t key;
    uint64_t address; /* of the range's first byte */
};

/* A copy that needs no record. It belongs to the back end while pending. */
struct ph_transfer {
    bool write;
    /* Only on a `one_sided` back end, and for no more than a message's payload. A write's source is
     * copied before the call returns. It takes effect after the writes posted to that peer before
     * it, and before everything posted later. */
    bool direct;
    int rank;
    void *local;          /* any memory */
    void *local_exposure; /* one that covers it, if `registers_local` and there is one */
    size_t bytes;
    /* From `expose` if the back end has it, and else a region's own key and address. */
    struct ph_remote_key remote;
    void *scratch[10]; /* the back end's */
};

/* What a back end reports, during poll, arm and close. The engine may post from inside these. */
struct ph_backend_events {
    /* The data is 8-byte aligned, and lent for the call. Only a `local` back end knows the rank. */
    void (*received)(struct ph_backend_events *, int rank, const void *data, size_t bytes);
    /* A write is visible at the target, or a read's data is in place. */
    void (*transferred)(struct ph_backend_events *, struct ph_transfer *);
    /* Optional, before that: a write has left its source. It may also be called from transfer. */
    void (*source_free)(struct ph_backend_events *, struct ph_transfer *);
    /* For a back end that serves transfers itself: the memory that a peer's transfer names, good
     * until the lock is released. NULL if a write is to be dropped; a bad place ends the job. */
    char *(*resolve)(struct ph_backend_events *, int rank, bool write, struct ph_remote_key,
                     size_t bytes);
    /* Something sent to that PE is lost. This one may also be called from send and transfer. */
    void (*failed)(struct ph_backend_events *, int rank, const char *cause);
};

enum { PH_BACKEND_BUSY = -1, PH_BACKEND_CANNOT_SLEEP = -2 };

struct ph_backend;
struct ph_backend_ops {
    /* Called at first contact; returns the handle that `send` and `transfer` take as `peer`. */
    uint64_t (*connect)(struct ph_backend *, int rank, const struct ph_endpoint_address *);
    /* Copies the parts into one message: DONE or RETRY. Messages may overtake each other. */
    enum ph_post (*send)(struct ph_backend *, uint64_t peer, const struct iovec *parts, int count,
                         size_t bytes);
    /* Any result. After DECLINED the engine moves the bytes in messages. */
    enum ph_post (*transfer)(struct ph_backend *, uint64_t peer, struct ph_transfer *);
    /* Never blocks. Returns whether it found anything. */
    bool (*poll)(struct ph_backend *);
    /* Returns a descriptor that turns readable when there is more to poll, or PH_BACKEND_*. */
    int (*arm)(struct ph_backend *);
    /* Optional: undoes `arm`, so that senders stop paying for a wake-up. Needs no lock. */
    void (*disarm)(struct ph_backend *);
    /* Optional: false if poll would surely find nothing. Needs no lock. */
    bool (*has_mail)(struct ph_backend *);
    /* Optional: whether the peer has closed its end. Over a network the engine says goodbye. */
    bool (*has_exited)(struct ph_backend *, uint64_t peer);
    /* Optional: whether part of something long has come or gone since the last call. */
    bool (*has_moved)(struct ph_backend *, uint64_t peer);
    /* Optional: returns once no peer is copying to or from that region. Needs no lock. */
    void (*await_copies)(struct ph_backend *, uint64_t dead_key);
    /* Optional pair. Registers memory for peers' transfers; NULL if that is not possible. */
    void *(*expose)(struct ph_backend *, void *base, size_t bytes, struct ph_remote_key *);
    void (*conceal)(struct ph_backend *, void *exposure);
    /* Gives messages that were accepted a moment to leave. It may report events. */
    void (*close)(struct ph_backend *);
};

struct ph_backend {
    const struct ph_backend_ops *ops;
    struct ph_backend_events *events; /* set by the engine, before the first poll */
    bool leaving;                     /* set by the engine before its last messages */
    char description[128];
    char device[64]; /* the interface or adapter, if there is one */
    struct ph_endpoint_address address;
    uint64_t network; /* of verbs: equal on PEs that can expect to reach each other */
    size_t max_message, max_transfer;
    size_t
        max_batched; /* if not 0, larger puts and gets are transfers although a message would do */
    /* Each message's sender is known, order is kept, and a full receiver causes RETRY. */
    bool local;
    /* Exposed pages stay pinned, so they must not be given back to the kernel. */
    bool pins;
    /* A message is never received before an earlier write to that peer is visible. */
    bool sends_follow_writes;
    /* Nor is a transfer served before an earlier message or write. */
    bool keeps_order;
    /* Transfers need nothing from the target's CPU, and may be `direct`. */
    bool one_sided;
    /* The local side of a transfer has to be registered too. */
    bool registers_local;
};

/* The room that a back end adds to a round payload size, for the engine's headers. */
enum { PH_HEADER_ROOM = 512 };

/* A network back end is a module that exports this. It may be collective, and NULL means failure.
 * That of verbs is local, and may succeed with a caveat for the user in the error. */
typedef struct ph_backend *ph_module_open_function(const struct ph_settings *, struct ph_error *);
ph_module_open_function ph_module_open;

/* It may export this too: whether this host has what the settings ask for. Local, and opens
 * nothing. */
typedef bool ph_module_check_function(const struct ph_settings *, struct ph_error *);
ph_module_check_function ph_module_check;

/* And these, for oshinfo. The first prints what this host offers, best first, an indented line
 * each. The second chooses as ph_module_open would if all hosts were like this one, but is local
 * and leaves nothing open: only the description of its result may be used. */
typedef void ph_module_list_function(FILE *);
ph_module_list_function ph_module_list;
ph_module_open_function ph_module_rehearse;

/* For a process that is in no job: prints each back end, and what it finds. */
void ph_backend_list(FILE *);

/* For the same: describes what ph_backend_load would pick for a job on that many hosts like this
 * one, and prints its reasons, an indented line each. NULL if that job would fail. */
const char *ph_backend_rehearse(const struct ph_settings *, int hosts, FILE *reasons,
                                struct ph_error *);

/* Loads the module that the settings ask for, and runs its check. Works before the job is known. */
bool ph_backend_check(const struct ph_settings *, struct ph_error *);

/* Loads and opens the module that the settings ask for. `at_unload` runs as the process exits,
 * before the libraries that the module depends on shut down. */
struct ph_backend *ph_backend_load(const struct ph_settings *, void (*at_unload)(void),
                                   struct ph_error *);

/* Each module calls this from its destructor. */
void ph_backend_unloading(void);

/* Copies the parts one after another. */
void ph_gather(void *to, const struct iovec *parts, int count);

#endif
