/* A PE that crashes says where, and then dies by its signal. */
#ifndef PH_DIAGNOSE_CRASH_H
#define PH_DIAGNOSE_CRASH_H

/* Takes only the signals that are still at their default action. */
void ph_crash_watch(void);

#endif
