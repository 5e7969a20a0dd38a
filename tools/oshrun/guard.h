/* oshrun is two processes, so that either can clean up when the other is killed. The one that the
 * user started passes signals on to its child, the supervisor, which runs the job. */
#ifndef TOOLS_OSHRUN_GUARD_H
#define TOOLS_OSHRUN_GUARD_H

struct event {
    enum {
        EVENT_NONE,     /* the deadline came, or it is time to look at children and clients */
        EVENT_SIGNAL,   /* oshrun got a signal that is the job's business */
        EVENT_STOP,     /* oshrun got a signal that asks it to end */
        EVENT_INQUIRY,  /* the user wants to know what the PEs are doing */
        EVENT_REPORTED, /* PE 0 has printed that */
        EVENT_ORPHANED, /* oshrun was killed */
    } kind;
    int signal;
    bool from_terminal; /* so the children have had it already */
};

/* Returns in the supervisor only, with the path of the job's scratch directory. Whoever needs that
 * makes it, as Open MPI does; for all other jobs it would only add milliseconds. */
const char *guard_start(void);

struct event guard_wait(double deadline);

/* Makes guard_wait return. For any thread. */
void guard_wake(void);

/* Ends every process of the job and removes its files. */
void guard_clean_up(void);

/* After that, lets signals end oshrun itself, which a reader of its output may hold up. */
void guard_release_signals(void);

#endif
