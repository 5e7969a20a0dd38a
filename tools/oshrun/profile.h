/* oshrun's part in --profile; the PEs gather and write it. */
#ifndef TOOLS_OSHRUN_PROFILE_H
#define TOOLS_OSHRUN_PROFILE_H

/* Ends the program now, and not after a long job, if the file could not be written. */
void profile_request(const char *file);

/* After the job: says so if a profile was asked for and the file has not changed. */
void profile_confirm(void);

#endif
