/* Sets of PEs as text: "PE 3", "PEs 0-2,5" or "PEs 0,2,...,98". Shared with the tools. */
#ifndef PH_BASE_RANKS_H
#define PH_BASE_RANKS_H

#include <stdio.h>

enum { PH_RANKS_SHOWN = 48 }; /* characters, after which the rest are only counted */

struct ph_ranks_text {
    char text[PH_RANKS_SHOWN + 80];
};

/* The ranks ascend, and there is at least one. */
static inline struct ph_ranks_text ph_ranks_text(const int *ranks, size_t count)
{
    struct ph_ranks_text result;
    char *end = result.text + sprintf(result.text, count == 1 ? "PE " : "PEs ");
    size_t first = 0;
    while (first < count && end - result.text < PH_RANKS_SHOWN) {
        size_t last = first;
        int step = first + 1 < count ? ranks[first + 1] - ranks[first] : 0;
        while (last + 1 < count && ranks[last + 1] - ranks[last] == step)
            last++;
        end += sprintf(end, first ? ",%d" : "%d", ranks[first]);
        if (step == 1)
            end += sprintf(end, "-%d", ranks[last]);
        else if (last - first >= 4)
            end += sprintf(end, ",%d,...,%d", ranks[first + 1], ranks[last]);
        else
            last = first;
        first = last + 1;
    }
    if (first < count)
        sprintf(end, " and %zu more", count - first);
    return result;
}

#endif
