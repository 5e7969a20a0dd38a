/* A file that one or more ranks of a job write together. It is complete once their blocks cover
 * the array or every rank has joined, and published when each of them has finished. If one fails,
 * it fails for all. */
#ifndef PH_FORWARDER_ASSEMBLY_H
#define PH_FORWARDER_ASSEMBLY_H

#include "transport/api/forwarder/description.h"
#include "transport/api/forwarder/protocol.h"

#include <sys/queue.h>

/* A connected rank. Every rank of a job connects before any opens a file. */
struct writer {
    struct card card;
    int bell; /* an eventfd, written when one of the job's files is published or fails */
    LIST_ENTRY(writer) in_all;
};

void writer_arrive(struct writer *);
void writer_depart(struct writer *);

struct assembly;

/* NULL if the file cannot be made, or has failed already. */
struct assembly *assembly_join(const struct writer *, const struct description *,
                               struct ph_error *);

bool assembly_write(struct assembly *, const struct block *, int frame, const char *data,
                    struct ph_error *);

/* For a writer that has written all its frames. The last one publishes the file. */
void assembly_finish(struct assembly *);

/* Does nothing to a file that is published or has failed. */
void assembly_fail(struct assembly *, const struct writer *, const char *cause);

enum assembly_state { ASSEMBLY_OPEN, ASSEMBLY_PUBLISHING, ASSEMBLY_PUBLISHED, ASSEMBLY_FAILED };

/* Fills in the error if it has failed. */
enum assembly_state assembly_state(const struct assembly *, struct ph_error *);

void assembly_leave(struct assembly *);

#endif
