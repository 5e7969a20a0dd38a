#include "transport/collective/mail.h"

#include "transport/base/table.h"
#include "transport/pwc/loan.h"

#include <pthread.h>
#include <stdlib.h>

enum purpose { DATA, INVITATION };

struct envelope {
    uint64_t group;
    uint32_t signature;
    uint32_t purpose;
};

/* A message that came before its receive, or a receive that came before its message. */
struct letter {
    struct ph_entry entry;
    int rank;
    struct envelope envelope;
    void *contents;
    size_t bytes;
    _Atomic uint64_t filled;
};

static struct ph_context *context;
static struct ph_lock lock;
static struct ph_table arrived, awaited;

static uint64_t key_of(const struct letter *letter)
{
    return letter->envelope.group + 2 * (uint64_t)letter->rank + letter->envelope.purpose;
}

static struct letter *take_match(struct ph_table *table, const struct letter *letter)
{
    for (struct ph_entry *entry = ph_table_find(table, key_of(letter)); entry;
         entry = ph_table_next(entry)) {
        struct letter *match = (struct letter *)entry;
        if (match->envelope.group == letter->envelope.group && match->rank == letter->rank) {
            ph_table_remove(table, entry);
            return match;
        }
    }
    return nullptr;
}

/* The receiver compares what it then finds in the envelope and size with what it expected. */
static void fill(struct letter *receive, const struct letter *message)
{
    if (message->bytes && message->bytes == receive->bytes)
        memcpy(receive->contents, message->contents, message->bytes);
    receive->envelope = message->envelope;
    receive->bytes = message->bytes;
    atomic_store_explicit(&receive->filled, 1, memory_order_release);
}

static void deliver(int rank, const void *data, size_t bytes)
{
    const struct envelope *envelope = data;
    if (bytes < sizeof *envelope)
        return;
    struct letter message = {.rank = rank,
                             .envelope = *envelope,
                             .contents = (void *)(envelope + 1),
                             .bytes = bytes - sizeof *envelope};
    ph_lock(&lock);
    struct letter *receive = take_match(&awaited, &message);
    if (!receive) {
        struct letter *copy = ph_alloc(sizeof *copy + message.bytes);
        *copy = message;
        copy->contents = memcpy(copy + 1, message.contents, message.bytes);
        ph_table_add(&arrived, &copy->entry, key_of(copy));
    }
    ph_unlock(&lock);
    if (receive)
        fill(receive, &message);
}

/* Before the engine starts, since a peer may send as soon as its own has. */
[[gnu::constructor]] static void listen_from_the_start(void)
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

static void post_and_leave(const struct ph_group *group, int rank, enum purpose purpose,
                           const void *data, size_t bytes)
{
    struct envelope envelope = {group->id, group->signature, purpose};
    ph_send(context, rank, PH_SERVICE_COLLECTIVE, &envelope, sizeof envelope, data, bytes);
    ph_flush(context);
    ph_leave(context); /* The algorithms bound how far a sender runs ahead. */
}

static void post(const struct ph_group *group, int rank, enum purpose purpose, const void *data,
                 size_t bytes)
{
    enter();
    post_and_leave(group, rank, purpose, data, bytes);
}

static void collect(struct ph_group *group, int rank, enum purpose purpose, void *buffer,
                    size_t bytes)
{
    struct letter receive = {.rank = rank,
                             .envelope = {.group = group->id, .purpose = purpose},
                             .contents = buffer,
                             .bytes = bytes};
    ph_lock(&lock);
    struct letter *message = take_match(&arrived, &receive);
    if (!message)
        ph_table_add(&awaited, &receive.entry, key_of(&receive));
    ph_unlock(&lock);
    if (message)
        fill(&receive, message);
    free(message);
    ph_group_await(group, &receive.filled, 1);
    if (receive.envelope.signature != group->signature || receive.bytes != bytes)
        ph_group_mismatch(group, rank, receive.envelope.signature);
}

bool ph_mail_is_small(int rank, size_t bytes)
{
    return bytes <= ph_max_payload(rank);
}

static struct ph_loan invite(struct ph_group *group, int rank, void *buffer, size_t bytes)
{
    struct ph_loan loan = ph_loan_open_briefly(group->call, buffer, bytes);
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
    post_and_leave(group, rank, DATA, nullptr, 0);
}

void ph_mail_exchange(struct ph_group *group, int to, const void *data, size_t bytes, int from,
                      void *buffer, size_t expected_bytes)
{
    struct ph_counter sent = PH_COUNTER_INIT;
    struct ph_loan loan = {};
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
