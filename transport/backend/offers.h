/* How the PEs of a job pick interfaces on which they can reach each other. Every PE lists what it
 * has; all then apply one rule to the lists of two PEs on different hosts, so they agree without
 * gathering everyone's. */
#ifndef PH_BACKEND_OFFERS_H
#define PH_BACKEND_OFFERS_H

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdio.h>

/* IPv4 addresses are kept in their IPv6-mapped form. */
struct ph_offer {
    char provider[32];
    struct in6_addr address, mask; /* zeros if the provider does not use IP */
};

struct ph_candidate {
    struct ph_offer offer;
    const void *details; /* the back end's */
    int preference;      /* lower is better */
    long speed;
    bool loopback;
    char interface[IF_NAMESIZE];
    char device[64]; /* as ph_nearest_device takes it */
};

/* Best first, and each offer and device once. Empty when zeroed; the owner frees the list. */
struct ph_candidates {
    struct ph_candidate *list;
    int count;
};

static inline bool ph_offer_uses_ip(const struct ph_offer *offer)
{
    return !IN6_IS_ADDR_UNSPECIFIED(&offer->address);
}

/* Fills in the address, and what the host's interfaces say about it. */
void ph_candidate_locate(struct ph_candidate *, const struct sockaddr *, const struct ifaddrs *);

void ph_candidates_add(struct ph_candidates *, const struct ph_candidate *);

/* Collective, and once in a job; there is at least one. NULL if the hosts have none in common. It
 * is local if they are alike. */
const struct ph_candidate *ph_candidates_choose(const struct ph_candidates *, bool hosts_are_alike);

/* An indented line, for oshinfo. */
void ph_offer_print(FILE *, const struct ph_offer *, const char *provider, const char *device);

/* For messages: appends " ITEM," unless the list has it. */
void ph_mention_once(char *list, size_t size, const char *item);

#endif
