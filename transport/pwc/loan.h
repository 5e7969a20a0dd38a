/* A loan makes any memory reachable by peers, for as long as an operation needs it. */
#ifndef PH_PWC_LOAN_H
#define PH_PWC_LOAN_H

#include "transport/pwc/context.h"

struct ph_loan {
    uint64_t key, address;    /* what a peer needs */
    struct ph_region *region; /* NULL if there is nothing to release */
};

/* Ends the job if no registration is left. `call` names the user's call. */
struct ph_loan ph_loan_open(const char *call, void *base, size_t bytes);

/* The same inside one blocking call, during which the globals' window cannot close. */
struct ph_loan ph_loan_open_briefly(const char *call, void *base, size_t bytes);

/* Waits for the engine, so not from a receiver or a signal. A zeroed loan is fine. */
void ph_loan_close(const struct ph_loan *);

#endif
