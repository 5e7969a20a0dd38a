#include "transport/api/lci/match.h"

#include "transport/base/error.h"

#include <stdlib.h>

struct lci_line *lci_matcher_switch(struct lci_matcher *matcher, uint64_t key)
{
    struct lci_line *spare =
        matcher->recent && !matcher->recent->oldest ? matcher->recent : nullptr;
    if (spare)
        ph_table_remove(&matcher->lines, &spare->entry);
    struct lci_line *line = (struct lci_line *)ph_table_find(&matcher->lines, key);
    if (line) {
        free(spare);
    } else {
        line = spare ? spare : ph_alloc(sizeof *line);
        line->oldest = nullptr;
        ph_table_add(&matcher->lines, &line->entry, key);
    }
    return matcher->recent = line;
}

void lci_matcher_clear(struct lci_matcher *matcher, void (*dispose)(struct ph_entry *line))
{
    ph_table_clear(&matcher->lines, dispose);
    matcher->recent = nullptr;
}
