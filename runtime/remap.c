#include "runtime/remap.h"

#include "transport/base/arithmetic.h"
#include "transport/base/error.h"
#include "transport/base/system.h"
#include "transport/memory/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAGEMAP_BATCH = 4096 };

static const struct image *image; /* NULL while the variables are private */
static int segment = -1;
static ino_t segment_inode;
static thread_local char *snapshot;

static size_t data_size(void)
{
    return image->data_end - image->data_start;
}

/* Leaves the destination's pages untouched where the source is zero. It avoids memcpy, where a
 * sanitizer would object to reading the gaps between variables. */
[[gnu::no_sanitize("address", "thread")]] static void copy_nonzero(char *to, const char *from,
                                                                   size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(uint64_t); i++) {
        uint64_t word = ((const volatile uint64_t *)from)[i];
        if (word)
            ((volatile uint64_t *)to)[i] = word;
    }
}

/* The kernel knows which pages have been touched, which is far quicker than reading them all. */
static void copy_touched(char *to, const char *from, size_t bytes, int pagemap)
{
    const uint64_t present_or_swapped = (uint64_t)3 << 62;
    size_t page = ph_page_size();
    uint64_t entries[PAGEMAP_BATCH];
    for (size_t done = 0; done < bytes;) {
        size_t wanted = ph_min((bytes - done) / page, PAGEMAP_BATCH) * sizeof *entries;
        off_t position = (off_t)((uintptr_t)(from + done) / page * sizeof *entries);
        if (pread(pagemap, entries, wanted, position) != (ssize_t)wanted)
            memset(entries, 0xff, wanted);
        for (size_t i = 0; i < wanted / sizeof *entries; i++, done += page) {
            if (entries[i] & present_or_swapped)
                copy_nonzero(to + done, from + done, page);
        }
    }
}

static void copy_image(char *copy)
{
    int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    for (const struct image_part *part = image->parts; part < image->parts + image->part_count;
         part++) {
        if (part->start < image->data_start || part->end > image->data_end)
            continue;
        copy_nonzero(copy + (part->start - image->data_start), part->start,
                     part->zero_fill - part->start);
        copy_touched(copy + (part->zero_fill - image->data_start), part->zero_fill,
                     part->end - part->zero_fill, pagemap);
    }
    if (pagemap >= 0)
        close(pagemap);
}

/* Replaces the variables' pages with the private copy's, or with the segment's if that is NULL. */
static void replace_variables(char *private_copy)
{
    for (const struct image_part *part = image->parts; part < image->parts + image->part_count;
         part++) {
        char *start = part->start > image->variables ? part->start : image->variables;
        if (!part->writable || start >= part->end)
            continue;
        size_t offset = start - image->data_start;
        size_t bytes = part->end - start;
        void *placed = private_copy ? mremap(private_copy + offset, bytes, bytes,
                                             MREMAP_MAYMOVE | MREMAP_FIXED, start)
                                    : mmap(start, bytes, PROT_READ | PROT_WRITE,
                                           MAP_SHARED | MAP_FIXED, segment, (off_t)offset);
        if (placed == MAP_FAILED) {
            ph_warn(PH_ENGINE, "cannot remap the program's globals: %s; set PHOTON_MAP_GLOBALS=off",
                    strerror(errno));
            _exit(1);
        }
    }
}

int remap_segment(void)
{
    struct stat status; /* Some programs close every descriptor. */
    return image && fstat(segment, &status) == 0 && status.st_ino == segment_inode ? segment : -1;
}

/* Reading an untouched page of a segment would allocate it, so this skips the holes. */
static void take_snapshot(void)
{
    if (!image)
        return;
    snapshot =
        mmap(nullptr, data_size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (snapshot == MAP_FAILED)
        return;
    int file = remap_segment();
    for (const struct image_part *part = image->parts; part < image->parts + image->part_count;
         part++) {
        off_t end = part->end - image->data_start;
        for (off_t at = part->start - image->data_start, hole; part->writable && at < end;
             at = hole) {
            at = file < 0 ? at : lseek(file, at, SEEK_DATA);
            if (at < 0 || at >= end)
                break;
            hole = file < 0 ? end : (off_t)ph_min(lseek(file, at, SEEK_HOLE), end);
            copy_nonzero(snapshot + at, image->data_start + at, hole - at);
        }
    }
}

static void drop_snapshot(void)
{
    if (image && snapshot != MAP_FAILED)
        munmap(snapshot, data_size());
}

static void adopt_snapshot(void)
{
    if (!image)
        return;
    if (snapshot == MAP_FAILED) {
        ph_warn("fork", "no memory for the child's copy of the globals; raise ulimit -v");
        _exit(1);
    }
    replace_variables(snapshot);
    drop_snapshot();
    if (remap_segment() >= 0)
        close(segment);
    image = nullptr; /* The child's own children need nothing. */
}

void remap_globals(const struct image *program)
{
    size_t bytes = program->data_end - program->data_start;
    struct stat status;
    segment = ph_segment_create("photon-globals", bytes);
    if (segment < 0)
        return;
    char *copy = fstat(segment, &status) == 0 ? ph_segment_map(segment, 0, bytes, 0) : nullptr;
    if (!copy) {
        close(segment);
        return;
    }
    image = program;
    segment_inode = status.st_ino;

    /* A handler that wrote between the copy and the switch would lose its write. */
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    copy_image(copy);
    replace_variables(nullptr);
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    munmap(copy, bytes);

    /* Registered before the program's handlers: ours prepares last, and runs first in the child. */
    pthread_atfork(take_snapshot, drop_snapshot, adopt_snapshot);
}
