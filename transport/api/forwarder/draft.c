#include "transport/api/forwarder/draft.h"

#include "transport/base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DIRECTORY_FLAGS = O_RDONLY | O_DIRECTORY | O_CLOEXEC, WRITEBACK_STEP = 1024 * 1024 };

/* Begins the names of drafts, and that of the secret. */
#define RESERVED ".photon-"

static int root = -1;
static char *root_path;

bool drafts_confine(const char *directory, struct ph_error *error)
{
    root_path = realpath(directory, nullptr);
    root = root_path ? open(root_path, DIRECTORY_FLAGS) : -1;
    return (root >= 0 && access(root_path, W_OK) == 0) ||
           ph_fail(error, "cannot write into the directory %s: %s", directory, strerror(errno));
}

/* NULL for an absolute path that is elsewhere. */
static const char *relative_part(const char *name)
{
    size_t length = root_path[1] ? strlen(root_path) : 0;
    if (*name != '/')
        return name;
    return strncmp(name, root_path, length) == 0 && name[length] == '/' ? name + length : nullptr;
}

static bool is_link(int directory, const char *name)
{
    struct stat status;
    return fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode);
}

/* The steps of opening return NULL, or what is wrong. This one leaves the parent directory open,
 * having entered each level by descriptor, so that no rename can lead it astray. */
static const char *descend(struct draft *draft, const char *name)
{
    const char *rest = relative_part(name);
    if (!rest)
        return "it is outside the forwarder's directory";
    draft->directory = openat(root, ".", DIRECTORY_FLAGS);
    for (size_t length; draft->directory >= 0; rest += length + 1) {
        length = strcspn(rest, "/");
        if (length > NAME_MAX)
            return strerror(ENAMETOOLONG);
        snprintf(draft->name, sizeof draft->name, "%.*s", (int)length, rest);
        if (strcmp(draft->name, "..") == 0)
            return "a name may not contain '..'";
        if (is_link(draft->directory, draft->name))
            return "a name may not pass through a symbolic link";
        if (!rest[length])
            return length ? nullptr : strerror(EISDIR);
        int inner =
            openat(draft->directory, length ? draft->name : ".", DIRECTORY_FLAGS | O_NOFOLLOW);
        if (inner < 0)
            break;
        close(draft->directory);
        draft->directory = inner;
    }
    return strerror(errno);
}

/* The draft inherits an earlier file's permissions, and respects them. */
static const char *create(struct draft *draft)
{
    if (strncasecmp(draft->name, RESERVED, strlen(RESERVED)) == 0)
        return "names that begin with " RESERVED " are the forwarder's own";
    struct stat earlier;
    bool replaces = fstatat(draft->directory, draft->name, &earlier, AT_SYMLINK_NOFOLLOW) == 0;
    if (replaces && !S_ISREG(earlier.st_mode))
        return "it exists, and is not a regular file";
    if (replaces && faccessat(draft->directory, draft->name, W_OK, 0) != 0)
        return strerror(errno);
    snprintf(draft->own_name, sizeof draft->own_name, RESERVED "%016llx",
             (unsigned long long)ph_random());
    mode_t mode = replaces ? earlier.st_mode & 0777 : 0666;
    draft->file =
        openat(draft->directory, draft->own_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (draft->file < 0)
        return strerror(errno);
    if (replaces)
        fchmod(draft->file, mode);
    return nullptr;
}

bool draft_open(struct draft *draft, const char *name, struct ph_error *error)
{
    draft->directory = draft->file = -1;
    const char *fault = descend(draft, name);
    fault = fault ? fault : create(draft);
    if (fault && draft->directory >= 0)
        close(draft->directory);
    return !fault || ph_fail(error, "cannot create %.300s: %s", name, fault);
}

static bool refuse_write(const struct draft *draft, struct ph_error *error)
{
    return ph_fail(error, "cannot write %s: %s", draft->name, strerror(errno));
}

/* Starts the disk on what lies behind, so that it works while the next bytes arrive. */
static void write_back(int file, off_t from, off_t to)
{
    off_t start = from / WRITEBACK_STEP * WRITEBACK_STEP;
    off_t end = to / WRITEBACK_STEP * WRITEBACK_STEP;
    if (end > start)
        sync_file_range(file, start, end - start, SYNC_FILE_RANGE_WRITE);
}

static bool write_run(int file, const char *data, size_t bytes, off_t offset)
{
    while (bytes) {
        ssize_t written = pwrite(file, data, bytes, offset);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        data += written;
        offset += written;
        bytes -= written;
    }
    return true;
}

/* Where a run begins in the array. Runs are counted through the dimensions before `inner`. */
static uint64_t offset_of_run(const struct block *block, int inner, uint64_t run)
{
    uint64_t offset = 0;
    uint64_t stride = block->element_bytes;
    for (int i = block->dimensions; i--; stride *= block->sizes[i]) {
        offset += (block->starts[i] + (i < inner ? run % block->subsizes[i] : 0)) * stride;
        run /= i < inner ? block->subsizes[i] : 1;
    }
    return offset;
}

bool draft_write(const struct draft *draft, const struct block *block, int frame, const char *data,
                 struct ph_error *error)
{
    /* Dimensions that the block spans whole join the next one in a single run. */
    int inner = block->dimensions - 1;
    uint64_t run_bytes = block->element_bytes * block->subsizes[inner];
    while (inner && block->subsizes[inner] == block->sizes[inner])
        run_bytes *= block->subsizes[--inner];
    for (uint64_t run = 0; run < block->bytes / run_bytes; run++) {
        off_t offset = (off_t)(frame * block->array_bytes + offset_of_run(block, inner, run));
        if (!write_run(draft->file, data + run * run_bytes, run_bytes, offset))
            return refuse_write(draft, error);
        /* Short runs share their pages with other ranks, who may not have written theirs. */
        if (run_bytes >= WRITEBACK_STEP || block->bytes == block->array_bytes)
            write_back(draft->file, offset, offset + (off_t)run_bytes);
    }
    return true;
}

bool draft_publish(const struct draft *draft, struct ph_error *error)
{
    /* Some file systems cannot sync a directory, and say so with EINVAL. */
    return (fsync(draft->file) == 0 &&
            renameat(draft->directory, draft->own_name, draft->directory, draft->name) == 0 &&
            (fsync(draft->directory) == 0 || errno == EINVAL)) ||
           refuse_write(draft, error);
}

void draft_discard(const struct draft *draft)
{
    unlinkat(draft->directory, draft->own_name, 0);
}

void draft_close(const struct draft *draft)
{
    close(draft->file);
    close(draft->directory);
}
