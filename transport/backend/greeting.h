/* How a back end that dials keeps strangers out: a listener publishes a random token with its
 * address, and a caller must show it and say who it is. */
#ifndef PH_BACKEND_GREETING_H
#define PH_BACKEND_GREETING_H

#include "transport/base/clock.h"
#include "transport/base/system.h"
#include "transport/boot/boot.h"

#include <netinet/in.h>

enum { PH_REDIAL_DELAY = 100 * PH_MILLISECOND, PH_MAX_REFUSALS = 4 };

union ph_socket_address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
};

struct ph_token {
    uint64_t low, high;
};

struct ph_greeting {
    struct ph_token token;
    int64_t rank;
};

static inline struct ph_token ph_token_new(void)
{
    return (struct ph_token){ph_random(), ph_random()};
}

/* The time taken does not tell which half is wrong. */
static inline bool ph_greeting_is_valid(const struct ph_greeting *greeting, struct ph_token own)
{
    return !((greeting->token.low ^ own.low) | (greeting->token.high ^ own.high)) &&
           greeting->rank >= 0 && greeting->rank < ph_job.size;
}

#endif
