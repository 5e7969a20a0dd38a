/* A whole job's profile: how PE 0 gathers it, and the two forms in which it is written. */
#ifndef PH_DIAGNOSE_PROFILE_H
#define PH_DIAGNOSE_PROFILE_H

#include "transport/base/tally.h"

#include <stdio.h>

/* Times are in nanoseconds. */
struct ph_profile {
    char command[1024]; /* the user's own bytes */
    int pes, hosts, pes_per_band, bands;
    struct ph_named_call {
        char name[64];
        struct ph_call_tally tally;
    } calls[PH_MOST_CALLS]; /* longest first */
    int call_count;
    struct ph_pe_times {
        uint64_t elapsed, in_calls, waiting;
    } *times;                /* by rank */
    struct ph_flow *traffic; /* by origin's band, then by target's */
    struct ph_flow sizes[PH_SIZE_CLASSES], batches[PH_SIZE_CLASSES];
};

/* The largest size in a class. */
static inline uint64_t ph_class_limit(int class)
{
    return class ? (uint64_t)1 << ph_min(class - 1, 63) : 0;
}

void ph_profile_start(const char *given);
void ph_profile_resume(void);

/* Sends what this PE has counted so far. */
void ph_profile_pause(void);

/* On PE 0, waits until every PE has paused, and writes the file. */
void ph_profile_finish(void);

void ph_profile_write_json(FILE *, const struct ph_profile *);
void ph_profile_write_page(FILE *, const struct ph_profile *);

/* Writes valid UTF-8. Controls, and marks that mean something in HTML or JSON, go to `escape`. */
void ph_write_escaped(FILE *, const char *text, void (*escape)(FILE *, int code));

#endif
