/* Not every API has a collective end. So each PE sends its counts to PE 0 when its last API
 * finalizes, and PE 0 waits for them only as it exits. */
#include "transport/diagnose/profile.h"

#include "transport/pwc/context.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

/* For a PE that has not said that it is counting, and may not have got the setting. */
constexpr uint64_t patience = 2 * PH_SECOND;

struct entry {
    enum { RESUMED, CALL, TRAFFIC, SIZE, BATCH, PAUSED } kind;
    unsigned index;
    union {
        struct ph_named_call call;
        struct ph_flow flow;
        uint64_t elapsed;
    };
};

static ph_setting_text path;
static struct ph_context *context;
static uint64_t resumed_at; /* 0 while paused */

/* On PE 0. */
static struct ph_lock lock;
static struct ph_profile *profile;
static enum progress { UNHEARD, COUNTING, SENT } * progress; /* by rank */

static int pes_per_band(void)
{
    return (ph_job.size - 1) / PH_MOST_BANDS + 1;
}

static void read_command(char *text, size_t room)
{
    FILE *file = fopen("/proc/self/cmdline", "re");
    size_t length = file ? fread(text, 1, room - 1, file) : 0;
    for (size_t i = 0; i + 1 < length; i++)
        text[i] = text[i] ? text[i] : ' ';
    if (file)
        fclose(file);
}

static void open_profile(void)
{
    profile = ph_alloc_zeroed(1, sizeof *profile);
    read_command(profile->command, sizeof profile->command);
    profile->pes = ph_job.size;
    profile->hosts = ph_job.host_count;
    profile->pes_per_band = pes_per_band();
    profile->bands = (ph_job.size - 1) / pes_per_band() + 1;
    profile->times = ph_alloc_zeroed(ph_job.size, sizeof *profile->times);
    profile->traffic = ph_alloc_zeroed(profile->bands * profile->bands, sizeof *profile->traffic);
    progress = ph_alloc_zeroed(ph_job.size, sizeof *progress);
}

static void add_call(int rank, const struct ph_named_call *call)
{
    struct ph_named_call *total = profile->calls;
    struct ph_named_call *end = total + profile->call_count;
    while (total < end && strncmp(total->name, call->name, sizeof call->name) != 0)
        total++;
    if (total == profile->calls + PH_MOST_CALLS)
        return;
    if (total == end)
        memcpy(profile->calls[profile->call_count++].name, call->name, sizeof call->name - 1);
    total->tally.count += call->tally.count;
    total->tally.bytes += call->tally.bytes;
    total->tally.time += call->tally.time;
    total->tally.waiting += call->tally.waiting;
    profile->times[rank].in_calls += call->tally.time;
    profile->times[rank].waiting += call->tally.waiting;
}

static void add_flow(struct ph_flow *totals, unsigned count, const struct entry *entry)
{
    if (entry->index < count) {
        totals[entry->index].count += entry->flow.count;
        totals[entry->index].amount += entry->flow.amount;
    }
}

static void take(int rank, const struct entry *entry)
{
    ph_lock(&lock);
    if (!profile)
        open_profile();
    switch (entry->kind) {
    case RESUMED:
        progress[rank] = COUNTING;
        break;
    case CALL:
        add_call(rank, &entry->call);
        break;
    case TRAFFIC:
        add_flow(profile->traffic + rank / profile->pes_per_band * profile->bands, profile->bands,
                 entry);
        break;
    case SIZE:
        add_flow(profile->sizes, PH_SIZE_CLASSES, entry);
        break;
    case BATCH:
        add_flow(profile->batches, PH_SIZE_CLASSES, entry);
        break;
    case PAUSED:
        profile->times[rank].elapsed += entry->elapsed;
        progress[rank] = SENT;
        break;
    }
    ph_unlock(&lock);
}

static void hear(int rank, const void *data, size_t bytes)
{
    if (bytes == sizeof(struct entry) && (unsigned)rank < (unsigned)ph_job.size)
        take(rank, data);
}

[[gnu::constructor]] static void listen_from_the_start(void)
{
    ph_listen(PH_SERVICE_PROFILE, hear);
}

static void tell(const struct entry *entry)
{
    if (ph_job.rank == 0)
        take(0, entry);
    else
        ph_send(context, 0, PH_SERVICE_PROFILE, entry, sizeof *entry, nullptr, 0);
}

void ph_profile_start(const char *given)
{
    /* The program may change its directory. */
    char *directory = *given == '/' ? nullptr : get_current_dir_name();
    if (!directory || snprintf(path, sizeof path, "%s/%s", directory, given) >= (int)sizeof path)
        snprintf(path, sizeof path, "%s", given);
    free(directory);
    context = ph_context_create(false);
    ph_tally_start(pes_per_band());
    ph_profile_resume();
}

void ph_profile_resume(void)
{
    tell(&(struct entry){.kind = RESUMED});
    ph_flush(context);
    resumed_at = ph_now();
}

static void tell_flows(int kind, const struct ph_flow *flows, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        if (flows[i].count)
            tell(&(struct entry){kind, i, .flow = flows[i]});
    }
}

void ph_profile_pause(void)
{
    if (!resumed_at)
        return;
    struct ph_tally *tally = ph_alloc_zeroed(1, sizeof *tally);
    ph_tally_take(tally);
    uint64_t elapsed = ph_now() - resumed_at;
    resumed_at = 0;
    for (int i = 0; i < PH_MOST_CALLS; i++) {
        if (!tally->calls[i].count)
            continue;
        struct entry entry = {CALL, .call.tally = tally->calls[i]};
        snprintf(entry.call.name, sizeof entry.call.name, "%s", ph_tally_call_name(i));
        tell(&entry);
    }
    tell_flows(TRAFFIC, tally->traffic, PH_MOST_BANDS);
    tell_flows(SIZE, tally->sizes, PH_SIZE_CLASSES);
    tell_flows(BATCH, tally->batches, PH_SIZE_CLASSES);
    tell(&(struct entry){PAUSED, .elapsed = elapsed});
    ph_flush(context);
    free(tally);
}

static enum progress progress_of(int rank)
{
    ph_lock(&lock);
    enum progress state = progress[rank];
    ph_unlock(&lock);
    return state;
}

static void await_counts(void)
{
    uint64_t deadline = ph_now() + patience;
    int unheard = 0;
    for (int rank = 0; rank < ph_job.size; rank++) {
        enum progress state;
        for (struct ph_wait wait = {};
             (state = progress_of(rank)) == COUNTING || (state == UNHEARD && ph_now() < deadline);)
            ph_wait_step(&wait);
        unheard += state == UNHEARD;
    }
    if (unheard)
        ph_warn(PH_ENGINE, "the profile lacks %d PEs; pass PHOTON_PROFILE to every host", unheard);
}

static int longest_first(const void *left, const void *right)
{
    const struct ph_named_call *a = left;
    const struct ph_named_call *b = right;
    if (a->tally.time != b->tally.time)
        return a->tally.time > b->tally.time ? -1 : 1;
    return strcmp(a->name, b->name);
}

static bool write_file(void)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t users = uselocale(plain);
    const char *suffix = strrchr(path, '.');
    bool as_json = suffix && strcasecmp(suffix, ".json") == 0;
    (as_json ? ph_profile_write_json : ph_profile_write_page)(file, profile);
    uselocale(users);
    freelocale(plain);
    bool failed = ferror(file);
    return fclose(file) == 0 && !failed;
}

void ph_profile_finish(void)
{
    if (ph_job.rank != 0)
        return;
    await_counts();
    ph_lock(&lock);
    qsort(profile->calls, profile->call_count, sizeof *profile->calls, longest_first);
    if (!write_file())
        ph_warn(PH_ENGINE, "cannot write the profile to %s: %s", path, strerror(errno));
    ph_unlock(&lock);
}
