#include "transport/api/forwarder/assembly.h"

#include "transport/api/forwarder/draft.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

struct member {
    int rank;
    struct block block;
};

struct assembly {
    struct card card;               /* of the first member, ... */
    struct description description; /* ... and likewise */
    struct draft draft;
    enum assembly_state state;
    struct ph_error failure;
    struct member *members;
    int member_count, finished, holders;
    uint64_t covered_bytes;
    TAILQ_ENTRY(assembly) by_age;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, writer) writers;
static TAILQ_HEAD(, assembly) assemblies = TAILQ_HEAD_INITIALIZER(assemblies);

static bool is_complete(const struct assembly *assembly)
{
    return assembly->covered_bytes == assembly->description.block.array_bytes ||
           assembly->member_count == assembly->card.size;
}

static bool may_join(const struct assembly *assembly, const struct writer *writer)
{
    bool may = writer->card.job == assembly->card.job && !is_complete(assembly);
    for (int i = 0; may && i < assembly->member_count; i++)
        may = assembly->members[i].rank != writer->card.rank;
    return may;
}

static bool expects_anyone(const struct assembly *assembly)
{
    const struct writer *writer = LIST_FIRST(&writers);
    while (writer && !may_join(assembly, writer))
        writer = LIST_NEXT(writer, in_all);
    return writer;
}

static void settle(struct assembly *assembly, enum assembly_state state)
{
    assembly->state = state;
    if (state == ASSEMBLY_FAILED)
        draft_discard(&assembly->draft);
    for (struct writer *writer = LIST_FIRST(&writers); writer; writer = LIST_NEXT(writer, in_all)) {
        if (writer->card.job == assembly->card.job)
            eventfd_write(writer->bell, 1);
    }
}

static void fail(struct assembly *assembly, const struct writer *writer, const char *cause)
{
    if (assembly->state != ASSEMBLY_OPEN)
        return;
    ph_fail(&assembly->failure, "rank %d has failed %.100s: %s", writer->card.rank,
            assembly->description.name, cause);
    settle(assembly, ASSEMBLY_FAILED);
}

static void fail_if_deserted(struct assembly *assembly)
{
    if (assembly->state == ASSEMBLY_OPEN && !is_complete(assembly) && !expects_anyone(assembly)) {
        ph_fail(&assembly->failure,
                "the blocks of %.100s cover %" PRIu64 " of its array's %" PRIu64
                " bytes, and the job's other ranks have left",
                assembly->description.name, assembly->covered_bytes,
                assembly->description.block.array_bytes);
        settle(assembly, ASSEMBLY_FAILED);
    }
}

/* A failed file stays listed while ranks may still come for it, so that they fail too. */
static void review(struct assembly *assembly)
{
    fail_if_deserted(assembly);
    if (assembly->holders || expects_anyone(assembly))
        return;
    TAILQ_REMOVE(&assemblies, assembly, by_age);
    draft_close(&assembly->draft);
    free(assembly->members);
    free(assembly);
}

void writer_arrive(struct writer *writer)
{
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&writers, writer, in_all);
    pthread_mutex_unlock(&lock);
}

void writer_depart(struct writer *writer)
{
    pthread_mutex_lock(&lock);
    LIST_REMOVE(writer, in_all);
    for (struct assembly *assembly = TAILQ_FIRST(&assemblies), *next; assembly; assembly = next) {
        next = TAILQ_NEXT(assembly, by_age);
        if (assembly->card.job == writer->card.job)
            review(assembly);
    }
    pthread_mutex_unlock(&lock);
}

static struct assembly *find_or_open(const struct writer *writer,
                                     const struct description *description, struct ph_error *error)
{
    struct assembly *assembly = TAILQ_FIRST(&assemblies);
    for (; assembly; assembly = TAILQ_NEXT(assembly, by_age)) {
        if (strcmp(assembly->description.name, description->name) == 0 &&
            may_join(assembly, writer))
            return assembly;
    }
    assembly = ph_alloc(sizeof *assembly);
    *assembly = (struct assembly){.card = writer->card, .description = *description};
    if (!draft_open(&assembly->draft, description->name, error)) {
        free(assembly);
        return nullptr;
    }
    TAILQ_INSERT_TAIL(&assemblies, assembly, by_age);
    return assembly;
}

static bool overlap(const struct block *a, const struct block *b)
{
    bool overlaps = true;
    for (int i = 0; i < a->dimensions; i++)
        overlaps &= a->starts[i] < b->starts[i] + b->subsizes[i] &&
                    b->starts[i] < a->starts[i] + a->subsizes[i];
    return overlaps;
}

static bool fits(const struct assembly *assembly, const struct description *description,
                 struct ph_error *error)
{
    const struct block *block = &description->block;
    const struct block *first = &assembly->description.block;
    if (description->frames != assembly->description.frames ||
        block->element_bytes != first->element_bytes ||
        memcmp(block->sizes, first->sizes, sizeof block->sizes) != 0)
        return ph_fail(error, "its sizes, element or niter differ from those of rank %d",
                       assembly->card.rank);
    for (int i = 0; i < assembly->member_count; i++) {
        if (overlap(block, &assembly->members[i].block))
            return ph_fail(error, "its block overlaps that of rank %d; leave out ghost cells",
                           assembly->members[i].rank);
    }
    return true;
}

static bool add_member(struct assembly *assembly, const struct writer *writer,
                       const struct description *description, struct ph_error *error)
{
    if (fits(assembly, description, error))
        assembly->covered_bytes += description->block.bytes;
    else
        fail(assembly, writer, error->text);
    assembly->members =
        ph_realloc(assembly->members, (assembly->member_count + 1) * sizeof *assembly->members);
    assembly->members[assembly->member_count++] =
        (struct member){writer->card.rank, description->block};
    bool joined = assembly->state == ASSEMBLY_OPEN;
    assembly->holders += joined;
    *error = assembly->failure;
    if (joined)
        fail_if_deserted(assembly);
    else
        review(assembly);
    return joined;
}

struct assembly *assembly_join(const struct writer *writer, const struct description *description,
                               struct ph_error *error)
{
    pthread_mutex_lock(&lock);
    struct assembly *assembly = find_or_open(writer, description, error);
    bool joined = assembly && add_member(assembly, writer, description, error);
    pthread_mutex_unlock(&lock);
    return joined ? assembly : nullptr;
}

bool assembly_write(struct assembly *assembly, const struct block *block, int frame,
                    const char *data, struct ph_error *error)
{
    return draft_write(&assembly->draft, block, frame, data, error);
}

void assembly_finish(struct assembly *assembly)
{
    pthread_mutex_lock(&lock);
    if (++assembly->finished == assembly->member_count && is_complete(assembly) &&
        assembly->state == ASSEMBLY_OPEN) {
        assembly->state = ASSEMBLY_PUBLISHING;
        pthread_mutex_unlock(&lock);
        bool published = draft_publish(&assembly->draft, &assembly->failure);
        pthread_mutex_lock(&lock);
        settle(assembly, published ? ASSEMBLY_PUBLISHED : ASSEMBLY_FAILED);
    }
    pthread_mutex_unlock(&lock);
}

void assembly_fail(struct assembly *assembly, const struct writer *writer, const char *cause)
{
    pthread_mutex_lock(&lock);
    fail(assembly, writer, cause);
    pthread_mutex_unlock(&lock);
}

enum assembly_state assembly_state(const struct assembly *assembly, struct ph_error *error)
{
    pthread_mutex_lock(&lock);
    enum assembly_state state = assembly->state;
    if (state == ASSEMBLY_FAILED)
        *error = assembly->failure;
    pthread_mutex_unlock(&lock);
    return state;
}

void assembly_leave(struct assembly *assembly)
{
    pthread_mutex_lock(&lock);
    assembly->holders--;
    review(assembly);
    pthread_mutex_unlock(&lock);
}
