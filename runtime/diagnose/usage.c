#include "runtime/diagnose/usage.h"

#include "transport/base/table.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_PUTS = 1 << 18 }; /* watched on a context at once */

struct put {
    const char *call;
    const void *source;
    size_t bytes;
    uint64_t digest;
    int pe;
};

/* One for each handle, since handles are recycled and never freed. */
struct usage {
    struct ph_entry entry;
    struct usage *next;
    shmem_team_t team;
    pid_t owner; /* 0 unless it is private */
    struct put *puts;
    size_t count, room;
};

/* Held while sources are read, or another thread's quiet could return and free them. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ph_table by_handle;
static struct usage *all;

static struct usage *lock_usage(shmem_ctx_t handle)
{
    pthread_mutex_lock(&lock);
    struct usage *usage = (struct usage *)ph_table_find(&by_handle, (uintptr_t)handle);
    if (!usage) {
        usage = ph_alloc(sizeof *usage);
        *usage = (struct usage){.next = all};
        all = usage;
        ph_table_add(&by_handle, &usage->entry, (uintptr_t)handle);
    }
    return usage;
}

void usage_open(shmem_ctx_t handle, shmem_team_t team, bool is_private)
{
    struct usage *usage = lock_usage(handle);
    usage->team = team;
    usage->owner = is_private ? gettid() : 0;
    pthread_mutex_unlock(&lock);
}

void usage_check_thread(const char *call, shmem_ctx_t handle)
{
    if (!handle || handle == SHMEM_CTX_DEFAULT || !handle->state)
        return;
    pid_t owner = lock_usage(handle)->owner;
    pthread_mutex_unlock(&lock);
    if (owner && owner != gettid())
        ph_fatal(call,
                 "thread %d uses a context that is private to thread %d; use it from the thread "
                 "that created it, or leave out SHMEM_CTX_PRIVATE",
                 gettid(), owner);
}

static uint64_t digest_of(const char *source, size_t bytes)
{
    uint64_t digest = 0;
    for (uint64_t word; bytes >= sizeof word; source += sizeof word, bytes -= sizeof word) {
        memcpy(&word, source, sizeof word);
        digest = ph_mix(digest, word);
    }
    return ph_mix_bytes(digest, source, bytes);
}

static bool is_listed(int pe, const int *pes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (pes[i] == pe)
            return true;
    }
    return false;
}

static void complete(const char *call, struct usage *usage, const int *pes, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < usage->count; i++) {
        const struct put *put = &usage->puts[i];
        if (pes && !is_listed(put->pe, pes, count))
            usage->puts[kept++] = *put;
        else if (digest_of(put->source, put->bytes) != put->digest)
            ph_fatal(put->call,
                     "the source of a put to PE %d (%zu bytes at %p) changed before the put was "
                     "complete, as seen in %s; call shmem_quiet before reusing it",
                     put->pe, put->bytes, put->source, call);
    }
    usage->count = kept;
}

void usage_note_put(const char *call, shmem_ctx_t handle, const void *source, size_t bytes, int pe)
{
    struct put put = {call, source, bytes, digest_of(source, bytes), pe};
    struct usage *usage = lock_usage(handle);
    if (usage->count == MOST_PUTS)
        complete(call, usage, nullptr, 0);
    if (usage->count == usage->room) {
        usage->room = ph_max(2 * usage->room, 16);
        usage->puts = ph_realloc(usage->puts, usage->room * sizeof put);
    }
    usage->puts[usage->count++] = put;
    pthread_mutex_unlock(&lock);
}

void usage_complete(const char *call, shmem_ctx_t handle, const int *pes, size_t count)
{
    complete(call, lock_usage(handle), pes, count);
    pthread_mutex_unlock(&lock);
}

void usage_complete_team(const char *call, shmem_team_t team)
{
    pthread_mutex_lock(&lock);
    for (struct usage *usage = all; usage; usage = usage->next) {
        if (!team || usage->team == team)
            complete(call, usage, nullptr, 0);
    }
    pthread_mutex_unlock(&lock);
}
