/* Keeps an eye on peers with unfinished business, so that a lost peer is an error and not a hang.
 * Every function here needs the port's lock. */
#ifndef PH_PWC_WATCH_H
#define PH_PWC_WATCH_H

#include "transport/pwc/port.h"

enum { PH_CHECKS_PER_SECOND = 20 };

/* 0 waits for ever. */
void ph_watch_set_timeout(int seconds);

void ph_watch_start(struct ph_peer *);

static inline void ph_watch(struct ph_peer *peer)
{
    if (!peer->watched)
        ph_watch_start(peer);
}

/* Run PH_CHECKS_PER_SECOND times a second. Time is counted in these calls, not by the clock, so a
 * job that is suspended as a whole does not time out. */
void ph_watch_check(struct ph_port *);

/* Reports what has been received, and asks the peers that owe a report for theirs. */
void ph_watch_prompt(struct ph_port *);

/* Whether nothing more is awaited from any peer that can still be reached. */
bool ph_watch_settled(const struct ph_port *);

#endif
