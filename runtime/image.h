/* Where the executable's static data lies, from its own program headers. */
#ifndef RUNTIME_IMAGE_H
#define RUNTIME_IMAGE_H

#include <stddef.h>
#include <stdint.h>

enum { IMAGE_MAX_PARTS = 16 };

/* Whole pages. */
struct image_part {
    char *start, *end;
    char *zero_fill; /* from here on, untouched pages hold zeros */
    bool writable;
};

struct image {
    struct image_part parts[IMAGE_MAX_PARTS]; /* ascending */
    int part_count;
    /* From the first page that the loader may write to the last. Below `variables` lie the
     * constants that hold pointers, which it protects after relocating them. */
    char *data_start, *variables, *data_end;
    char *constants_start, *constants_end; /* the read-only pages that come last before those */
    uint64_t identity;                     /* equal for PEs that run the same executable */
};

void image_read(struct image *);

#endif
