/* A file inside the forwarder's directory that is written under a name of its own, and takes the
 * real one only when it is whole and on disk. */
#ifndef PH_FORWARDER_DRAFT_H
#define PH_FORWARDER_DRAFT_H

#include "transport/api/forwarder/description.h"

#include <limits.h>

struct draft {
    int directory, file;
    char name[NAME_MAX + 1], own_name[32];
};

bool drafts_confine(const char *directory, struct ph_error *);

/* Refuses a name that leaves the directory or passes through a symbolic link. */
bool draft_open(struct draft *, const char *name, struct ph_error *);

/* Writes a block into that frame of the array. Several threads may at once. */
bool draft_write(const struct draft *, const struct block *, int frame, const char *data,
                 struct ph_error *);

bool draft_publish(const struct draft *, struct ph_error *);

/* Removes it unless it was published. It can still be written until it is closed. */
void draft_discard(const struct draft *);
void draft_close(const struct draft *);

#endif
