/* The text that says what every PE is doing. */
#ifndef PH_DIAGNOSE_REPORT_H
#define PH_DIAGNOSE_REPORT_H

#include "transport/diagnose/examine.h"

/* Writes to standard error. Every PE has a finding; their places are filled in. */
void ph_report_print(struct ph_finding *, size_t count);

#endif
