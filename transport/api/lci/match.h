/* Matching in constant time. Under each key there waits a line of receives or a line of messages,
 * never both, and only the oldest of a line is in the table. */
#ifndef PH_API_LCI_MATCH_H
#define PH_API_LCI_MATCH_H

#include "transport/base/table.h"

#include <stdbool.h>

struct lci_waiting {
    struct ph_entry entry;
    struct lci_waiting *next;
    struct lci_waiting *last; /* valid in the oldest */
    bool is_receive;
};

/* Takes the oldest under that key, unless it is on the caller's own side. */
static inline struct lci_waiting *lci_match_take(struct ph_table *table, uint64_t key,
                                                 bool is_receive)
{
    struct lci_waiting *oldest = (struct lci_waiting *)ph_table_find(table, key);
    if (!oldest || oldest->is_receive == is_receive)
        return NULL;
    ph_table_remove(table, &oldest->entry);
    if (oldest->next) {
        oldest->next->last = oldest->last;
        ph_table_add(table, &oldest->next->entry, key);
    }
    return oldest;
}

/* For whatever lci_match_take found no partner for. */
static inline void lci_match_add(struct ph_table *table, uint64_t key, struct lci_waiting *waiting,
                                 bool is_receive)
{
    struct lci_waiting *oldest = (struct lci_waiting *)ph_table_find(table, key);
    *waiting = (struct lci_waiting){.last = waiting, .is_receive = is_receive};
    if (oldest)
        oldest->last = oldest->last->next = waiting;
    else
        ph_table_add(table, &waiting->entry, key);
}

#endif
