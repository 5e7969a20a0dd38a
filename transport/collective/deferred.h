/* Nonblocking collectives. A deferred call runs the blocking code of collective.h on a stack that
 * belongs to its group, and is set aside wherever that code would wait. A group's calls run in the
 * order in which they were made, from any threads. A group that has deferred calls makes its
 * blocking ones through ph_call_in_turn. */
#ifndef PH_COLLECTIVE_DEFERRED_H
#define PH_COLLECTIVE_DEFERRED_H

#include "transport/collective/collective.h"
#include "transport/queue/completion.h"

#include <sys/queue.h>

/* Embedded in the caller's own record of the call. */
struct ph_deferred {
    /* Makes collective calls on the group, and waits for nothing else. It may move from one thread
     * to another at each of them, so it holds no lock and no thread-local pointer across one. */
    void (*run)(struct ph_deferred *, struct ph_group *);
    /* Signalled after `run`, which ends all use of this record. May be NULL. */
    struct ph_completion *completion;
    STAILQ_ENTRY(ph_deferred) next;
};

/* Takes the call as far as it goes without waiting, which may be to its end. */
void ph_defer(struct ph_group *, struct ph_deferred *);

/* Runs the call after the group's earlier ones, and returns when it is over. */
void ph_call_in_turn(struct ph_group *, struct ph_deferred *);

/* A group must have no call left by ph_group_destroy. */
bool ph_deferred_has_calls(const struct ph_group *);

/* How many groups have calls. */
extern atomic_int ph_deferring_groups;
bool ph_deferred_resume_ready(void);

/* Resumes the calls whose wait is over, and returns whether there were any. It goes beside
 * ph_progress, which it does not call. Blocking collectives do this while they wait. */
static inline bool ph_deferred_progress(void)
{
    return atomic_load_explicit(&ph_deferring_groups, memory_order_relaxed) &&
           ph_deferred_resume_ready();
}

/* ph_wait_step, and the above. */
struct ph_wait;
void ph_deferred_wait_step(struct ph_wait *);

/* ---- For group.c. ---- */

struct ph_runner;

/* On the runner's own stack, sets the call aside until the word has reached that value. On a
 * thread's stack, does nothing. */
void ph_runner_await(struct ph_runner *, const _Atomic uint64_t *word, uint64_t at_least);
void ph_runner_free(struct ph_runner *);

#endif
