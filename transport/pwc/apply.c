#include "transport/pwc/apply.h"

#include "transport/memory/atomic.h"
#include "transport/pwc/grant.h"
#include "transport/pwc/outbox.h"

#include <inttypes.h>

static ph_receiver *receivers[PH_SERVICES];

/* One message being applied, and the answers that it has produced so far. */
struct pass {
    struct ph_peer *peer;
    const struct ph_region *regions;
    struct ph_error *error;
    struct ph_record *run; /* the record that the latest answers went into */
    size_t answer_bytes;
};

void ph_apply_set_receiver(enum ph_service service, ph_receiver *receiver)
{
    receivers[service] = receiver;
}

static void send_answers(struct pass *pass)
{
    if (pass->answer_bytes)
        ph_outbox_answer(pass->peer, pass->peer->port->answer_buffer, pass->answer_bytes);
    pass->answer_bytes = 0;
    pass->run = NULL;
}

static void *answer(struct pass *pass, const struct ph_record *request, size_t bytes)
{
    const struct ph_port *port = pass->peer->port;
    size_t room = ph_answer_room(bytes);
    if (pass->answer_bytes + room > ph_port_max_payload(port) + sizeof(struct ph_record))
        send_answers(pass);
    if (!pass->run || pass->run->channel != request->channel) {
        pass->run = (struct ph_record *)(port->answer_buffer + pass->answer_bytes);
        *pass->run = (struct ph_record){.kind = PH_RECORD_ANSWERS, .channel = request->channel};
        pass->answer_bytes += sizeof *pass->run;
    }
    char *place = port->answer_buffer + pass->answer_bytes;
    pass->run->size += room;
    pass->answer_bytes += room;
    memset(place + room - 8, 0, 8);
    return place;
}

static bool malformed(const struct pass *pass, const struct ph_record *record)
{
    return ph_fail(pass->error,
                   "PE %d sent a malformed record of kind %d; use the same release on "
                   "every host",
                   pass->peer->rank, record->kind);
}

static void explain_miss(struct ph_error *error, int rank, bool reads, uint64_t key,
                         uint64_t address, size_t bytes)
{
    ph_fail(error,
            "PE %d tried to %s %zu bytes at %#" PRIx64 " with key %#" PRIx64
            ", which is not registered memory here; check the address, the length, and that the"
            " key is not stale",
            rank, reads ? "read" : "reach", bytes, address, key);
}

char *ph_resolve_or_end_job(int rank, bool write, uint64_t key, uint64_t address, size_t bytes)
{
    char *memory = ph_region_check(&ph_region_slots()[ph_region_slot(key)], key, address, bytes);
    if (memory || (write && ph_region_was_abandoned(key)))
        return memory;
    struct ph_error error;
    explain_miss(&error, rank, !write, key, address, bytes);
    ph_fatal(PH_ENGINE, "%s", error.text);
}

static inline char *resolve(const struct pass *pass, const struct ph_record *record)
{
    const struct ph_access_record *access = (const struct ph_access_record *)record;
    char *memory = ph_region_check(&pass->regions[ph_region_slot(access->key)], access->key,
                                   access->address, record->size);
    if (ph_unlikely(!memory))
        explain_miss(pass->error, pass->peer->rank, record->kind == PH_RECORD_GET, access->key,
                     access->address, record->size);
    return memory;
}

static bool is_abandoned(const struct ph_record *record)
{
    return ph_region_was_abandoned(((const struct ph_access_record *)record)->key);
}

static bool apply_put(struct pass *pass, const struct ph_record *record)
{
    char *memory = resolve(pass, record);
    if (memory)
        ph_copy_for_peer(memory, (const struct ph_access_record *)record + 1, record->size);
    return memory || is_abandoned(record);
}

static bool apply_get(struct pass *pass, const struct ph_record *record)
{
    if (record->size > ph_port_max_payload(pass->peer->port))
        return malformed(pass, record);
    const char *memory = resolve(pass, record);
    if (memory)
        ph_copy_for_peer(answer(pass, record, record->size), memory, record->size);
    return memory;
}

static bool apply_atomic(struct pass *pass, const struct ph_record *record)
{
    const struct ph_atomic_record *request = (const struct ph_atomic_record *)record;
    char *memory = resolve(pass, record);
    if (!memory)
        return false;
    if (record->detail >= PH_ATOMIC_OPS || (record->size != 4 && record->size != 8) ||
        (uintptr_t)memory & (record->size - 1))
        return malformed(pass, record);
    bool fetches = record->kind == PH_RECORD_FETCH_ATOMIC;
    ph_peer_access_begin();
    uint64_t old =
        ph_atomic_apply(memory, &(struct ph_atomic){record->detail, record->size, request->operand,
                                                    fetches ? request->compare : 0});
    ph_peer_access_end();
    if (fetches)
        ph_word_store(answer(pass, record, record->size), record->size, old);
    return true;
}

static bool apply_key(struct pass *pass, const struct ph_record *record)
{
    const struct ph_access_record *access = (const struct ph_access_record *)record;
    if (!record->size)
        return malformed(pass, record);
    struct ph_grant grant = {.start = access->address, .size = record->size};
    if (resolve(pass, record))
        grant = ph_grant_issue(pass->peer->port, &pass->regions[ph_region_slot(access->key)],
                               access->key, access->address);
    else if (!is_abandoned(record))
        return false;
    *(struct ph_grant *)answer(pass, record, sizeof grant) = grant;
    return true;
}

static bool apply_message(struct pass *pass, const struct ph_record *record)
{
    if (record->detail >= PH_SERVICES)
        return malformed(pass, record);
    if (receivers[record->detail])
        receivers[record->detail](pass->peer->rank, record + 1, record->size);
    return true;
}

static bool apply_answers(struct pass *pass, const struct ph_record *record)
{
    struct ph_peer *peer = pass->peer;
    if (record->channel >= peer->channel_count || !peer->channels[record->channel] ||
        !ph_requests_answer(peer->channels[record->channel], (const char *)(record + 1),
                            record->size))
        return malformed(pass, record);
    peer->answer_bytes_due -= record->size;
    peer->advanced = true;
    return true;
}

static bool apply_record(struct pass *pass, const struct ph_record *record)
{
    switch (record->kind) {
    case PH_RECORD_PUT:
        return apply_put(pass, record);
    case PH_RECORD_GET:
        return apply_get(pass, record);
    case PH_RECORD_ATOMIC:
    case PH_RECORD_FETCH_ATOMIC:
        return apply_atomic(pass, record);
    case PH_RECORD_KEY:
        return apply_key(pass, record);
    case PH_RECORD_MESSAGE:
        return apply_message(pass, record);
    case PH_RECORD_ANSWERS:
        return apply_answers(pass, record);
    case PH_RECORD_RECALL:
        ph_grant_forget_all(pass->peer->port);
        return true;
    default:
        answer(pass, record, 0);
        return true;
    }
}

bool ph_apply(struct ph_peer *peer, const void *records, size_t bytes, struct ph_error *error)
{
    struct pass pass = {.peer = peer, .regions = ph_region_slots(), .error = error};
    if (bytes % 8)
        return malformed(&pass, &(struct ph_record){0});
    for (const char *next = records, *end = next + bytes; next < end;) {
        const struct ph_record *record = (const struct ph_record *)next;
        size_t length = ph_record_length(record);
        if (length > (size_t)(end - next))
            return malformed(&pass, record);
        if (!apply_record(&pass, record))
            return false;
        next += length;
        /* Readers see one record's stores before the next one's; this is what a fence rests on. */
        __atomic_thread_fence(__ATOMIC_RELEASE);
    }
    send_answers(&pass);
    return true;
}

void ph_apply_or_end_job(struct ph_peer *peer, const void *records, size_t bytes)
{
    struct ph_error error;
    if (!ph_apply(peer, records, bytes, &error))
        ph_fatal(PH_ENGINE, "%s", error.text);
}
