#include "transport/collective/mail.h"

#include "transport/base/table.h"
#include "transport/pwc/loan.h"

#include <pthread.h>
#include <stdlib.h>

enum lane { DATA, INVITATION };

struct envelope {
    uint64_t group;
    uint32_t signature;
    uint32_t lane;
};

struct letter {
    struct ph_entry entry;
    int rank;
    size_t bytes;
    struct envelope envelope;
    char contents[];
};

static struct ph_context *context;
static struct ph_lock lock;
static struct ph_table letters;
static _Atomic uint64_t arrivals;

static uint64_t key_of(uint64_t group, int rank, enum lane lane)
{
    return group + 2 * (uint64_t)rank + lane;
}

static void deliver(int rank, const void *data, size_t bytes)
{
    if (bytes < sizeof(struct envelope))
        return;
    struct letter *letter = ph_alloc(sizeof *letter + bytes);
    letter->rank = rank;
    letter->bytes = bytes - sizeof(struct envelope);
    memcpy(&letter->envelope, data, sizeof letter->envelope);
    memcpy(letter->contents, (const struct envelope *)data + 1, letter->bytes);
    ph_lock(&lock);
    ph_table_add(&letters, &letter->entry,
                 key_of(letter->envelope.group, rank, letter->envelope.lane));
    atomic_store_explicit(&arrivals, arrivals + 1, memory_order_release);
    ph_unlock(&lock);
}

static struct letter *take(const struct ph_group *group, int rank, enum lane lane)
{
    ph_lock(&lock);
    struct ph_entry *entry = ph_table_find(&letters, key_of(group->id, rank, lane));
    while (entry && (((struct letter *)entry)->envelope.group != group->id ||
                     ((struct letter *)entry)->rank != rank))
        entry = ph_table_next(entry);
    if (entry)
        ph_table_remove(&letters, entry);
    ph_unlock(&lock);
    return (struct letter *)entry;
}

/* Before the engine starts, since a peer may send as soon as its own has. */
__attribute__((constructor)) static void listen_from_the_start(void)
{
    ph_listen(PH_SERVICE_COLLECTIVE, deliver);
}

static void create_context(void)
{
    context = ph_context_create(true);
}

static struct ph_context *enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_context);
    ph_enter(context);
    return context;
}

static void post_and_leave(const struct ph_group *group, int rank, enum lane lane, const void *data,
                           size_t bytes)
{
    struct envelope envelope = {group->id, group->signature, lane};
    ph_send(context, rank, PH_SERVICE_COLLECTIVE, &envelope, sizeof envelope, data, bytes);
    ph_flush(context);
    ph_leave(context); /* The algorithms bound how far a sender runs ahead. */
}

static void post(const struct ph_group *group, int rank, enum lane lane, const void *data,
                 size_t bytes)
{
    enter();
    post_and_leave(group, rank, lane, data, bytes);
}

static void collect(struct ph_group *group, int rank, enum lane lane, void *buffer, size_t bytes)
{
    struct letter *letter;
    for (uint64_t seen = arrivals; !(letter = take(group, rank, lane));)
        seen = ph_group_await(group, &arrivals, seen + 1);
    if (letter->envelope.signature != group->signature || letter->bytes != bytes)
        ph_group_mismatch(group, rank, letter->envelope.signature);
    if (bytes)
        memcpy(buffer, letter->contents, bytes);
    free(letter);
}

bool ph_mail_is_small(int rank, size_t bytes)
{
    return bytes <= ph_max_payload(rank);
}

static struct ph_loan invite(struct ph_group *group, int rank, void *buffer, size_t bytes)
{
    struct ph_loan loan = ph_loan_open(group->call, buffer, bytes);
    uint64_t place[] = {loan.key, loan.address};
    post(group, rank, INVITATION, place, sizeof place);
    return loan;
}

static void send_large(struct ph_group *group, int rank, const void *data, size_t bytes,
                       struct ph_counter *sent)
{
    uint64_t place[2];
    collect(group, rank, INVITATION, place, sizeof place);
    sent->expected = !ph_put(enter(), &(struct ph_address){rank, place[0], place[1]}, data, bytes,
                             &sent->completion);
    ph_order(context, rank);
    post_and_leave(group, rank, DATA, NULL, 0);
}

void ph_mail_exchange(struct ph_group *group, int to, const void *data, size_t bytes, int from,
                      void *buffer, size_t expected_bytes)
{
    struct ph_counter sent = PH_COUNTER_INIT;
    struct ph_loan loan = {0};
    if (from != PH_NOBODY && !ph_mail_is_small(from, expected_bytes))
        loan = invite(group, from, buffer, expected_bytes);
    if (to != PH_NOBODY && ph_mail_is_small(to, bytes))
        post(group, to, DATA, data, bytes);
    else if (to != PH_NOBODY)
        send_large(group, to, data, bytes, &sent);
    if (from != PH_NOBODY)
        collect(group, from, DATA, buffer, loan.key ? 0 : expected_bytes);
    ph_loan_close(&loan);
    ph_group_await(group, &sent.signalled, sent.expected);
}
