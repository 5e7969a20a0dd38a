/* Matching in constant time. Under each key there waits a line of receives or a line of messages,
 * never both. Everything here is empty when zeroed, and not locked. */
#ifndef PH_API_LCI_MATCH_H
#define PH_API_LCI_MATCH_H

#include "transport/base/table.h"

struct lci_waiting {
    struct lci_waiting *next;
};

struct lci_line {
    struct ph_entry entry;
    struct lci_waiting *oldest, *newest;
    bool of_receives;
};

struct lci_matcher {
    struct ph_table lines;
    struct lci_line *recent; /* the only one that may be empty; a run of one key needs no table */
};

struct lci_line *lci_matcher_switch(struct lci_matcher *, uint64_t key);

/* Valid until the next call. */
static inline struct lci_line *lci_matcher_line(struct lci_matcher *matcher, uint64_t key)
{
    struct lci_line *recent = matcher->recent;
    return recent && recent->entry.key == key ? recent : lci_matcher_switch(matcher, key);
}

/* Hands each line to `dispose`, which frees it. */
void lci_matcher_clear(struct lci_matcher *, void (*dispose)(struct ph_entry *line));

/* Takes the oldest, unless the line is on the caller's own side. */
static inline struct lci_waiting *lci_line_take(struct lci_line *line, bool for_receive)
{
    struct lci_waiting *oldest = line->oldest;
    if (!oldest || line->of_receives == for_receive)
        return nullptr;
    line->oldest = oldest->next;
    return oldest;
}

/* For whatever lci_line_take found no partner for. */
static inline void lci_line_add(struct lci_line *line, struct lci_waiting *waiting, bool is_receive)
{
    waiting->next = nullptr;
    *(line->oldest ? &line->newest->next : &line->oldest) = waiting;
    line->newest = waiting;
    line->of_receives = is_receive;
}

#endif
