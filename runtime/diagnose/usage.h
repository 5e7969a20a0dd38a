/* For --check: which thread may use a context, and the sources that its puts still need. */
#ifndef RUNTIME_DIAGNOSE_USAGE_H
#define RUNTIME_DIAGNOSE_USAGE_H

#include "runtime/context.h"

void usage_open(shmem_ctx_t, shmem_team_t, bool is_private);

/* Ends the job if the context is private to another thread. */
void usage_check_thread(const char *call, shmem_ctx_t);

void usage_note_put(const char *call, shmem_ctx_t, const void *source, size_t bytes, int pe);

/* Before a call that completes puts: these end the job if a source has changed. With no list of
 * PEs the first is for all, and with SHMEM_TEAM_INVALID the second is for every team's contexts. */
void usage_complete(const char *call, shmem_ctx_t, const int *pes, size_t count);
void usage_complete_team(const char *call, shmem_team_t);

#endif
