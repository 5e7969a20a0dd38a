/* What a thread is waiting for, kept where a report on a hung job can find it. */
#ifndef PH_BASE_WAITING_H
#define PH_BASE_WAITING_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { PH_MOST_LISTED = 128 };

/* Other PEs that a wait depends on. Which of them are to blame shows once all have answered. */
struct ph_company {
    enum { PH_ALONE, PH_MEETING, PH_QUEUE } kind;
    uint64_t id;             /* the same on all PEs of one meeting or queue */
    int start, stride, size; /* a meeting's members; with no stride, they are in the list */
    int list[PH_MOST_LISTED];
    int predecessor; /* in a queue */
};

struct ph_plight {
    const void *variable; /* may be NULL */
    unsigned width;
    const void
        *origin;    /* if it is in an allocation: the return address of the call that made that */
    size_t offset;  /* and where in it */
    char name[64];  /* of the variable, in case the program's symbols do not give one */
    char text[128]; /* follows "waits for" and the name */
    struct ph_company company;
};

/* Fills in a zeroed plight. It runs in a signal handler on the waiting thread. */
typedef void ph_describer(const void *subject, struct ph_plight *);

struct ph_waiting {
    const char *call;
    ph_describer *describe;
    const void *subject;
    const struct ph_waiting *outer;
};

[[gnu::tls_model("initial-exec")]] extern thread_local const struct ph_waiting *ph_waiting;

static inline void ph_waiting_set(const struct ph_waiting *waiting)
{
    atomic_signal_fence(memory_order_seq_cst);
    ph_waiting = waiting;
    atomic_signal_fence(memory_order_seq_cst);
}

static inline void ph_waiting_end(const struct ph_waiting *waiting)
{
    ph_waiting_set(waiting->outer);
}

/* Holds until the end of the block. */
#define PH_WAITING(call, describe, subject)                                       \
    const struct ph_waiting waiting_                                              \
        [[gnu::cleanup(ph_waiting_end)]] = {call, describe, subject, ph_waiting}; \
    ph_waiting_set(&waiting_)

/* The subject is an int: the rank that has to answer, or a negative number for several. */
ph_describer ph_describe_peer;

#endif
