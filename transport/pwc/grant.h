/* Network keys for regions. A region is registered with the network a chunk at a time, when a peer
 * first needs that chunk, so untouched memory is never pinned and no keys are exchanged up front.
 * Every function here needs the port's lock. */
#ifndef PH_PWC_GRANT_H
#define PH_PWC_GRANT_H

#include "transport/pwc/port.h"

/* At the target. The address lies inside the region. */
struct ph_grant ph_grant_issue(struct ph_port *, const struct ph_region *, uint64_t key,
                               uint64_t address);
bool ph_grant_was_issued(const struct ph_port *, const struct ph_region *, uint64_t key);
void ph_grant_revoke(struct ph_port *, const struct ph_region *, uint64_t key);

/* If the transfer's local side lies in a region, shortens it to one chunk and lends it that chunk's
 * exposure, which then outlives the region until it is returned. Otherwise returns NULL. */
struct ph_known_grant *ph_grant_borrow(struct ph_port *, struct ph_transfer *);
void ph_grant_return(struct ph_port *, struct ph_known_grant *);

/* How many bytes from that address on are alike in being pinned, or not. */
size_t ph_grant_pinned_run(const struct ph_port *, uint64_t key, uint64_t address, bool *pinned);

/* At the origin. */
void ph_grant_remember(struct ph_peer *, uint64_t key, uint64_t address, const struct ph_grant *);
const struct ph_grant *ph_grant_recall(const struct ph_peer *, uint64_t key, uint64_t address);
void ph_grant_forget_all(struct ph_port *);

/* Fetches a grant in the background, if that is possible now. The peer's outbox is empty. */
void ph_grant_ask(struct ph_peer *, uint64_t key, uint64_t address);

#endif
