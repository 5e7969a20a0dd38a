#include "transport/base/waiting.h"

#include <stdio.h>

thread_local const struct ph_waiting *ph_waiting;

void ph_describe_peer(const void *subject, struct ph_plight *plight)
{
    int rank = *(const int *)subject;
    if (rank < 0)
        snprintf(plight->text, sizeof plight->text, "its operations to complete");
    else
        snprintf(plight->text, sizeof plight->text, "an answer from PE %d", rank);
}
