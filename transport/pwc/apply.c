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

[[gnu::noinline]] static void send_answers(struct pass *pass)
{
    if (pass->answer_bytes)
        ph_outbox_answer(pass->peer, pass->peer->port->answer_buffer, pass->answer_bytes);
    pass->answer_bytes = 0;
    pass->run = nullptr;
}

static inline void *answer(struct pass *pass, const struct ph_record *request, size_t bytes)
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

[[gnu::cold, gnu::noinline]] static void explain_miss(struct ph_error *error, int rank, bool reads,
                                                      uint64_t key, uint64_t address, size_t bytes)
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

struct window {
    char *base;
    size_t size; /* 0 while it is closed */
};

static struct window window_of(const struct pass *pass, uint64_t key)
{
    const struct ph_region *region = &pass->regions[key];
    char *base = ph_region_check(region, key, 0, 0);
    return (struct window){base, base ? region->size : 0};
}

static inline unsigned scale_of(const struct ph_record *record)
{
    return record->detail >> PH_FORM_WIDTH_SHIFT & 3;
}

static inline uint64_t offset_of(const struct ph_record *record)
{
    return (uint64_t)record->size << scale_of(record);
}

static inline bool is_word(const struct ph_record *record)
{
    return (unsigned)record->kind - PH_RECORD_WORD_GET < PH_RECORD_KINDS - PH_RECORD_WORD_GET;
}

/* The record is not checked yet, and its window may be closed, so this makes no pointer into it. */
static inline void prefetch_word(const struct window *windows, const struct ph_record *record)
{
    __builtin_prefetch((void *)((uintptr_t)windows[record->detail & 1].base + offset_of(record)));
}

static inline void update_word(char *word, unsigned width, enum ph_atomic_op op, uint64_t operand)
{
    if (ph_likely(width >= 4))
        ph_atomic_apply(word, &(struct ph_atomic){op, width, operand, 0});
    else if (width == 2)
        __atomic_store_n((uint16_t *)word, operand, __ATOMIC_RELEASE);
    else
        __atomic_store_n(word, operand, __ATOMIC_RELEASE);
}

/* Applies a run of short records, and returns what follows it; NULL if one is refused. Each store
 * releases. Words in a large table miss the cache, so they are fetched some records ahead. */
[[gnu::flatten, gnu::noinline]] static const struct ph_record *
apply_words(struct pass *pass, const struct ph_record *record, const struct ph_record *end)
{
    enum { AHEAD = 24 };
    const struct window windows[] = {window_of(pass, PH_WINDOW_HEAP),
                                     window_of(pass, PH_WINDOW_GLOBALS)};
    for (; record < end && is_word(record); record++) {
        if (end - record > AHEAD && is_word(record + AHEAD))
            prefetch_word(windows, record + AHEAD);
        struct ph_record head = *record;
        const struct window *window = &windows[head.detail & 1];
        unsigned width = 1U << scale_of(&head);
        uint64_t offset = offset_of(&head);
        if (ph_unlikely(offset + width > window->size)) {
            explain_miss(pass->error, pass->peer->rank, head.kind == PH_RECORD_WORD_GET,
                         PH_WINDOW_HEAP + (head.detail & 1), offset, width);
            return nullptr;
        }
        if (head.kind == PH_RECORD_WORD_GET) {
            ph_copy_for_peer(answer(pass, record, 8), window->base + offset, width);
            continue;
        }
        record += head.kind == PH_RECORD_WORD_UPDATE;
        unsigned op = head.detail >> PH_FORM_OP_SHIFT;
        if (ph_unlikely(record == end || op >= PH_ATOMIC_OPS)) {
            malformed(pass, &head);
            return nullptr;
        }
        uint64_t operand = ph_word_load(record, 8);
        ph_peer_access_begin();
        update_word(window->base + offset, width, op,
                    head.kind == PH_RECORD_WORD_UPDATE ? operand : (uint64_t)(int16_t)head.channel);
        ph_peer_access_end();
    }
    return record;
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
    struct pass pass = {.peer = peer, .regions = peer->port->regions, .error = error};
    if (bytes % 8)
        return malformed(&pass, &(struct ph_record){});
    for (const char *next = records, *end = next + bytes; next < end;) {
        const struct ph_record *record = (const struct ph_record *)next;
        if (is_word(record)) {
            next = (const char *)apply_words(&pass, record, (const struct ph_record *)end);
        } else {
            size_t length = ph_record_length(record);
            if (length > (size_t)(end - next))
                return malformed(&pass, record);
            next = apply_record(&pass, record) ? next + length : nullptr;
        }
        if (!next)
            return false;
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
