#include "transport/diagnose/report.h"

#include "transport/base/arithmetic.h"
#include "transport/base/ranks.h"
#include "transport/base/table.h"
#include "transport/boot/boot.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VARIANTS_SHOWN = 4 }; /* of what the PEs at one place wait for */

/* Equal places are looked up once. */
struct site {
    struct ph_entry entry;
    struct ph_place *place; /* the first that is equal */
};

struct state {
    struct ph_finding *finding;
    struct ph_entry by_rank, by_meeting;
    struct site caller, origin;
    int holder; /* of the queue that it is in, plus one, once known */
    char where[400], awaited[416];
};

struct survey {
    struct state *states;
    size_t count;
    struct ph_table by_rank, by_meeting;
    int *ranks; /* scratch */
};

static void note_site(struct site *site, struct ph_place *place, struct ph_table *seen,
                      struct ph_place **distinct)
{
    uint64_t key = ph_mix_bytes(place->offset, place->file, strlen(place->file));
    struct ph_entry *first = ph_table_find(seen, key);
    site->place = first ? ph_container_of(first, struct site, entry)->place : place;
    if (!first) {
        distinct[seen->count] = place;
        ph_table_add(seen, &site->entry, key);
    }
}

static void resolve_places(struct survey *survey)
{
    struct ph_table seen = {};
    struct ph_place **distinct = ph_alloc_zeroed(2 * survey->count, sizeof *distinct);
    for (struct state *state = survey->states; state < survey->states + survey->count; state++) {
        note_site(&state->caller, &state->finding->place, &seen, distinct);
        note_site(&state->origin, &state->finding->origin, &seen, distinct);
    }
    ph_places_resolve(distinct, seen.count);
    ph_table_clear(&seen, nullptr);
    free(distinct);
}

static void describe_where(struct state *state)
{
    static const char *const unknown[] = {
        [PH_IN_LIBRARY] = "in the library",
        [PH_IN_PROGRAM] = "running",
        [PH_UNREACHABLE] = "cannot be examined (the main thread blocks signals, or has ended)",
        [PH_SILENT] = "no answer (stopped, ended or cut off)"};
    const struct ph_place *place = state->caller.place;
    const char *call = *state->finding->call ? state->finding->call : place->inlined_call;
    const char *holder = *place->function ? place->function : ph_place_file(place);
    snprintf(state->where, sizeof state->where, "%s%s%s%s%.127s",
             *call ? call : unknown[state->finding->whereabouts], *place->line ? " at " : "",
             place->line, *holder ? " in " : "", holder);
}

/* That PE's thread in the same meeting or queue, or NULL. */
static struct state *companion(const struct survey *survey, int rank,
                               const struct ph_company *company)
{
    for (struct ph_entry *entry = ph_table_find(&survey->by_rank, rank); entry;
         entry = ph_table_next(entry)) {
        struct state *state = ph_container_of(entry, struct state, by_rank);
        const struct ph_company *theirs = &state->finding->company;
        if (theirs->kind == company->kind && theirs->id == company->id)
            return state;
    }
    return nullptr;
}

/* The first PE ahead in the queue that is not waiting itself. */
static int find_holder(const struct survey *survey, struct state *state)
{
    const struct ph_company *company = &state->finding->company;
    int holder = company->predecessor;
    struct state *ahead;
    for (int steps = 0; steps < ph_job.size && (ahead = companion(survey, holder, company));
         steps++)
        holder = ahead->holder ? ahead->holder - 1 : ahead->finding->company.predecessor;
    state->holder = holder + 1;
    return holder;
}

static int ascending(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void name_absentees(struct survey *survey, struct state *state)
{
    const struct ph_company *company = &state->finding->company;
    struct ph_entry *first = ph_table_find(&survey->by_meeting, company->id);
    if (first) {
        memcpy(state->awaited, ph_container_of(first, struct state, by_meeting)->awaited,
               sizeof state->awaited);
        return;
    }
    ph_table_add(&survey->by_meeting, &state->by_meeting, company->id);
    size_t absent = 0;
    for (int i = 0; i < company->size; i++) {
        int rank = company->stride ? company->start + i * company->stride : company->list[i];
        if (!companion(survey, rank, company))
            survey->ranks[absent++] = rank;
    }
    qsort(survey->ranks, absent, sizeof *survey->ranks, ascending);
    if (absent)
        snprintf(state->awaited, sizeof state->awaited, "%s",
                 ph_ranks_text(survey->ranks, absent).text);
}

static void describe_awaited(struct survey *survey, struct state *state)
{
    const struct ph_finding *finding = state->finding;
    if (finding->company.kind == PH_MEETING) {
        name_absentees(survey, state);
        return;
    }
    char origin[184] = "";
    if (*state->origin.place->line)
        snprintf(origin, sizeof origin, " (element %zu of the allocation at %s)", finding->element,
                 state->origin.place->line);
    char holder[32] = "";
    if (finding->company.kind == PH_QUEUE)
        snprintf(holder, sizeof holder, ", which PE %d holds", find_holder(survey, state));
    snprintf(state->awaited, sizeof state->awaited, "%s%s%s%s", finding->variable, origin,
             finding->condition, holder);
}

static int by_text_then_rank(const void *left, const void *right)
{
    const struct state *a = left;
    const struct state *b = right;
    int order = strverscmp(a->where, b->where);
    order = order ? order : strverscmp(a->awaited, b->awaited);
    return order ? order : a->finding->rank - b->finding->rank;
}

static void print_line(FILE *out, const struct survey *survey, const struct state *first,
                       const struct state *end, const char *awaited)
{
    size_t count = end - first;
    for (size_t i = 0; i < count; i++)
        survey->ranks[i] = first[i].finding->rank;
    qsort(survey->ranks, count, sizeof *survey->ranks, ascending);
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++) {
        if (survey->ranks[i] != survey->ranks[distinct - 1])
            survey->ranks[distinct++] = survey->ranks[i];
    }
    fprintf(out, "  %s: %s%s%s\n", ph_ranks_text(survey->ranks, distinct).text, first->where,
            *awaited ? ", waiting for " : "", awaited);
}

/* For states that are all at one place. */
static void print_variants(FILE *out, const struct survey *survey, const struct state *first,
                           const struct state *end)
{
    for (int shown = 0; first < end; shown++) {
        const struct state *next = first;
        while (next < end && strcmp(next->awaited, first->awaited) == 0)
            next++;
        bool lumped = shown == VARIANTS_SHOWN && next < end;
        next = lumped ? end : next;
        print_line(out, survey, first, next, lumped ? "other things" : first->awaited);
        first = next;
    }
}

static void print_states(const struct survey *survey)
{
    char *text = nullptr;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return;
    fprintf(out, "What each PE is doing (%d in all):\n", ph_job.size);
    const struct state *end = survey->states + survey->count;
    for (const struct state *first = survey->states, *next = first; first < end; first = next) {
        while (next < end && strcmp(next->where, first->where) == 0)
            next++;
        print_variants(out, survey, first, next);
    }
    fclose(out);
    dprintf(STDERR_FILENO, "%s", text); /* The program may hold the lock on stderr. */
    free(text);
}

void ph_report_print(struct ph_finding *findings, size_t count)
{
    struct survey survey = {.states = ph_alloc_zeroed(count, sizeof *survey.states),
                            .count = count,
                            .ranks = ph_alloc_zeroed(count, sizeof *survey.ranks)};
    for (size_t i = 0; i < count; i++) {
        survey.states[i].finding = &findings[i];
        ph_table_add(&survey.by_rank, &survey.states[i].by_rank, findings[i].rank);
    }
    resolve_places(&survey);
    for (size_t i = 0; i < count; i++) {
        describe_where(&survey.states[i]);
        describe_awaited(&survey, &survey.states[i]);
    }
    ph_table_clear(&survey.by_rank, nullptr);
    ph_table_clear(&survey.by_meeting, nullptr);
    qsort(survey.states, count, sizeof *survey.states, by_text_then_rank);
    print_states(&survey);
    free(survey.states);
    free(survey.ranks);
}
