/* The put-with-completion engine: its life, its progress, and the services that take messages.
 * Operations are in context.h. */
#ifndef PH_PWC_ENGINE_H
#define PH_PWC_ENGINE_H

#include "transport/base/backoff.h"
#include "transport/base/waiting.h"
#include "transport/boot/boot.h"
#include "transport/memory/region.h"

/* Adds a user. The first call is collective, and only it reads the arguments; `exchange` may be
 * NULL. The connections then last until the process exits, so that APIs can start again. */
bool ph_engine_acquire(const struct ph_exchange *exchange, const struct ph_settings *,
                       struct ph_error *);

/* Local. Delivers everything that has been posted, then drops a user. */
void ph_engine_release(void);

/* Waits until everything posted so far has been delivered, or its target has exited. */
void ph_engine_drain(void);

/* Runs as the process exits, after the program's own handlers and while the engine still works.
 * A forked child does not run it. */
void ph_engine_at_exit(void (*hook)(int status));

/* For the diagnostics, which lie above the engine. The settings come with the first event only. */
enum ph_engine_event {
    PH_ENGINE_STARTED,
    PH_ENGINE_PAUSING, /* its last user is leaving */
    PH_ENGINE_RESUMED,
    PH_ENGINE_EXITING, /* in good order */
};
void ph_engine_follow(void (*follower)(enum ph_engine_event, const struct ph_settings *));

/* Whether this process is a forked child of a PE, and so no part of the job. */
bool ph_engine_is_inherited(void);

/* A random number, the same on every PE, by which outsiders can tell jobs apart. */
uint64_t ph_engine_job_id(void);

/* The network in use, and its interface or adapter; NULL if the job is one node. */
const char *ph_engine_network(void);
const char *ph_engine_device(void);

/* Receives, applies and sends whatever can be, without blocking. Returns whether there was any.
 * It does not send open batches: ph_flush_all in context.h does. */
bool ph_progress(void);

/* Zeroed before a wait; each step sends open batches, makes progress, or backs off. */
struct ph_wait {
    struct ph_backoff backoff;
    bool flushed;
};
void ph_wait_step(struct ph_wait *);

enum ph_service {
    PH_SERVICE_COLLECTIVE,
    PH_SERVICE_SHMEM,
    PH_SERVICE_PHOTON,
    PH_SERVICE_LCI,
    PH_SERVICE_CHARM,
    PH_SERVICE_INQUIRY,
    PH_SERVICE_CHECK,
    PH_SERVICE_PROFILE,
    PH_SERVICES
};

/* Takes a message from ph_send. Like a completion's signal it only queues, and two threads may be
 * inside it at once, for different senders. The data is 8-byte aligned and lent for the call. */
typedef void ph_receiver(int rank, const void *data, size_t bytes);

/* While a service has no receiver (NULL) its messages are dropped, so listen before the barrier
 * that ends an API's start-up. On return the previous receiver is no longer running. */
void ph_listen(enum ph_service, ph_receiver *);

/* Drops a reference from ph_region_add, or closes a window. After the last, no peer can touch
 * the memory. */
void ph_unregister(struct ph_region *);

/* The same, for an API that stops without synchronizing: a late put is dropped, and no fault. */
void ph_abandon(struct ph_region *);

/* Gives whole pages of a window back to the kernel, so that they read as zeros. Returns false if
 * some could not be, because the network has pinned them. */
bool ph_window_discard(enum ph_window, size_t offset, size_t bytes);

#endif
