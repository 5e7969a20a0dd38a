/* The report on a hung job, which PE 0 gathers and prints when it gets SIGURG. */
#ifndef PH_DIAGNOSE_INQUIRY_H
#define PH_DIAGNOSE_INQUIRY_H

/* Once the engine runs. */
void ph_inquiry_start(void);

#endif
