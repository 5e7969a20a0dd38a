/* For --check: whether the members of a team make the same collective call. */
#ifndef RUNTIME_DIAGNOSE_AGREEMENT_H
#define RUNTIME_DIAGNOSE_AGREEMENT_H

#include "runtime/team.h"

/* Collective. Ends the job unless all pass the same name and the same text for their arguments,
 * which may be empty. The team may be NULL. */
[[gnu::format(printf, 3, 4)]] void agreement_check(const char *call, const struct team *,
                                                   const char *arguments, ...);

#endif
