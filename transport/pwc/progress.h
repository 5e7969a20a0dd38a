/* Progress and waiting. engine.h declares what the APIs call. */
#ifndef PH_PWC_PROGRESS_H
#define PH_PWC_PROGRESS_H

#include "transport/pwc/port.h"

/* For what must not overlap with progress. */
void ph_ports_lock(void);
void ph_ports_unlock(void);

/* Waits until nothing sent through the port is unanswered. Takes its lock. */
void ph_port_drain(struct ph_port *);

#endif
