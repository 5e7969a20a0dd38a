/* Moves the executable's variables onto a segment, at the same addresses, so that neighbours can
 * map them. A forked child gets a private copy, as it would have without this. */
#ifndef RUNTIME_REMAP_H
#define RUNTIME_REMAP_H

#include "runtime/image.h"

/* Only while the process has one thread. Does nothing if the system refuses. */
void remap_globals(const struct image *);

/* The segment, which starts at the image's data_start; -1 if there is none. */
int remap_segment(void);

#endif
