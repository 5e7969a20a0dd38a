/* PEs that wait in different teams' calls never get to compare them. But any two PEs must make the
 * calls that they share in the same order, so each counts those, and one that has waited long
 * sends the others its count. */
#include "runtime/diagnose/agreement.h"

#include "transport/base/ranks.h"
#include "transport/base/system.h"

#include <stdarg.h>
#include <stdlib.h>

constexpr uint64_t probe_interval = 250 * PH_MILLISECOND;

struct note {
    char text[160];
};

struct probe {
    uint64_t team, shared_calls;
    struct note note;
};

static struct ph_lock lock;
static struct {
    const struct team *team; /* NULL between calls */
    const char *call;
    struct note note;
    uint64_t waited; /* in probe intervals */
} current;
static uint64_t world_calls;
static uint64_t *other_calls; /* by rank */

/* An active set has no id. */
static uint64_t identity_of(const struct team *team)
{
    const struct ph_members *members = &team->members;
    return ph_mix(ph_mix(ph_mix(team->id, members->start), members->stride), members->size);
}

static void hear_probe(int rank, const void *data, size_t bytes)
{
    const struct probe *probe = data;
    ph_lock(&lock);
    if (bytes == sizeof *probe && current.team && members_find(&current.team->members, rank) >= 0 &&
        probe->shared_calls == world_calls + other_calls[rank] &&
        probe->team != identity_of(current.team))
        ph_fatal(current.call,
                 "PE %d called %s on one team, but PE %d called %.160s on another, and each waits "
                 "for the other; make collective calls in the same order on every PE",
                 ph_job.rank, current.note.text, rank, probe->note.text);
    ph_unlock(&lock);
}

/* Returns the PE that it is for, or -1 when there are no more. */
static int make_probe(int member, struct probe *probe)
{
    ph_lock(&lock);
    const struct team *team = current.team;
    current.waited += member == 0;
    /* Ever more seldom. Of two different teams one is not the world, which spares the most. */
    bool due = team && team->handle != SHMEM_TEAM_WORLD && current.waited > 1 &&
               !(current.waited & (current.waited - 1)) && member < team->members.size;
    int rank = due ? ph_member_rank(&team->members, member) : -1;
    if (due)
        *probe = (struct probe){identity_of(team), world_calls + other_calls[rank], current.note};
    ph_unlock(&lock);
    return rank;
}

static void *send_probes(void *unused)
{
    struct ph_context *context = ph_context_create(false);
    while (context) { /* none past the limit on contexts */
        ph_sleep(probe_interval);
        struct probe probe;
        for (int member = 0, rank; (rank = make_probe(member, &probe)) >= 0; member++) {
            if (rank != ph_job.rank)
                ph_send(context, rank, PH_SERVICE_CHECK, &probe, sizeof probe, nullptr, 0);
        }
        ph_flush(context);
    }
    return unused;
}

static void begin(const char *call, const struct team *team, const struct note *note)
{
    if (!other_calls) {
        other_calls = ph_alloc_zeroed(ph_job.size, sizeof *other_calls);
        ph_listen(PH_SERVICE_CHECK, hear_probe);
        pthread_detach(ph_thread_start("photon-check", send_probes));
    }
    ph_lock(&lock);
    bool is_world = team->handle == SHMEM_TEAM_WORLD;
    world_calls += is_world;
    for (int i = 0; !is_world && i < team->members.size; i++)
        other_calls[ph_member_rank(&team->members, i)]++;
    current.team = team;
    current.call = call;
    current.note = *note;
    current.waited = 0;
    ph_unlock(&lock);
}

static void end(void)
{
    ph_lock(&lock);
    current.team = nullptr;
    ph_unlock(&lock);
}

static struct ph_ranks_text callers_of(const struct team *team, const struct note *notes,
                                       const struct note *note)
{
    int *ranks = ph_alloc_zeroed(team->members.size, sizeof *ranks);
    size_t count = 0;
    for (int i = 0; i < team->members.size; i++) {
        if (strcmp(notes[i].text, note->text) == 0)
            ranks[count++] = ph_member_rank(&team->members, i);
    }
    struct ph_ranks_text text = ph_ranks_text(ranks, count);
    free(ranks);
    return text;
}

[[noreturn]] static void explain(const char *call, const struct team *team, const struct note *mine)
{
    struct note *notes = ph_alloc_zeroed(team->members.size, sizeof *notes);
    ph_allgather(team->group, call, notes, mine, sizeof *mine);
    const struct note *other = notes + 1;
    while (strcmp(other->text, notes->text) == 0)
        other++;
    ph_fatal(call,
             "%s called %s, but %s called %s; make the same collective calls, in the same order "
             "and with the same arguments, on every PE",
             callers_of(team, notes, notes).text, notes->text, callers_of(team, notes, other).text,
             other->text);
}

void agreement_check(const char *call, const struct team *team, const char *arguments, ...)
{
    if (!team)
        return;
    struct note note = {{}};
    int length = snprintf(note.text, sizeof note.text, "%s", call);
    va_list values;
    va_start(values, arguments);
    vsnprintf(note.text + length, sizeof note.text - length, arguments, values);
    va_end(values);

    bool ordered = !runtime.any_pe_multithreaded; /* Threads may take teams in any order. */
    if (ordered)
        begin(call, team, &note);
    uint64_t digest = ph_mix_bytes(0, note.text, strlen(note.text));
    uint64_t extremes[] = {digest, ~digest};
    ph_allreduce(team->group, call, extremes, extremes, 2,
                 ph_reduction(PH_UNSIGNED, sizeof digest, PH_MAX));
    if (ordered)
        end();
    if (extremes[0] != ~extremes[1])
        explain(call, team, &note);
}
