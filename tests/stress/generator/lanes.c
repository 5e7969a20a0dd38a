/* Puts, gets and atomics on memory that only this thread touches, with no more ordering than the
 * specification asks for. */
#include "tests/stress/generator/generator.h"

#include <inttypes.h>

static void retire(struct worker *worker, int context, int pe)
{
    int kept = 0;
    for (int i = 0; i < worker->pending_count; i++) {
        struct access *access = &worker->pending[i];
        if (access->context != context || (pe >= 0 && access->pe != pe)) {
            worker->pending[kept++] = *access;
            continue;
        }
        if (access->expected)
            CHECK_BYTES(access->buffer, access->expected, access->bytes);
        if (access->buffer)
            explicit_bzero(access->buffer, access->bytes);
        free(access->buffer);
        free(access->expected);
    }
    worker->pending_count = kept;
}

static void quiet(struct worker *worker, int context, int pe)
{
    if (pe < 0)
        shmem_ctx_quiet(worker->contexts[context]);
    else
        shmem_ctx_pe_quiet(worker->contexts[context], &pe, 1);
    retire(worker, context, pe);
}

void complete_all(struct worker *worker)
{
    for (int context = 0; context < CONTEXTS; context++)
        quiet(worker, context, -1);
}

static void fence(struct worker *worker, int context)
{
    shmem_ctx_fence(worker->contexts[context]);
    for (int i = 0; i < worker->pending_count; i++)
        worker->pending[i].fenced |= worker->pending[i].context == context;
}

static bool overlap(const struct access *a, const struct access *b)
{
    return a->pe == b->pe && a->memory == b->memory && a->offset < b->offset + b->bytes &&
           b->offset < a->offset + a->bytes;
}

static void order_after_pending(struct worker *worker, const struct access *next)
{
    for (int i = 0; !careless && i < worker->pending_count; i++) {
        const struct access *earlier = &worker->pending[i];
        if (!overlap(earlier, next))
            continue;
        if (earlier->fetches || next->fetches || earlier->context != next->context) {
            quiet(worker, earlier->context, draw_from(&worker->own, 2) ? next->pe : -1);
            i = -1;
        } else if (!earlier->fenced) {
            fence(worker, next->context);
        }
    }
    if (worker->pending_count == MOST_PENDING)
        complete_all(worker);
}

/* An access, as its context, the address that names it, and the model of that memory. */
struct place {
    shmem_ctx_t context;
    char *remote, *model;
};

static struct place prepare(struct worker *worker, const struct access *access)
{
    order_after_pending(worker, access);
    return (struct place){worker->contexts[access->context],
                          worker->arenas[access->memory]->lanes[me] + access->offset,
                          worker->model[access->pe][access->memory] + access->offset};
}

static void leave_pending(struct worker *worker, struct access access)
{
    worker->pending[worker->pending_count++] = access;
}

static void put(struct worker *worker, struct access access, bool blocking)
{
    struct place place = prepare(worker, &access);
    fill_pattern(place.model, access.bytes, worker->own);
    char *source = memcpy(private_memory(access.bytes), place.model, access.bytes);
    if (blocking) {
        shmem_ctx_putmem(place.context, place.remote, source, access.bytes, access.pe);
        explicit_bzero(source, access.bytes);
    } else {
        shmem_ctx_putmem_nbi(place.context, place.remote, source, access.bytes, access.pe);
    }
    access.buffer = source;
    leave_pending(worker, access);
}

static void get(struct worker *worker, struct access access, bool blocking)
{
    access.fetches = true;
    struct place place = prepare(worker, &access);
    char *dest = private_memory(access.bytes);
    if (blocking) {
        shmem_ctx_getmem(place.context, dest, place.remote, access.bytes, access.pe);
        CHECK_BYTES(dest, place.model, access.bytes);
        free(dest);
        return;
    }
    shmem_ctx_getmem_nbi(place.context, dest, place.remote, access.bytes, access.pe);
    access.buffer = dest;
    access.expected = memcpy(private_memory(access.bytes), place.model, access.bytes);
    leave_pending(worker, access);
}

static void copy_strided(struct worker *worker, struct access access, bool fetches)
{
    size_t block = 1 + draw_size(&worker->own, access.bytes / 2);
    size_t stride = block + draw_size(&worker->own, 100) + access.bytes / 256;
    size_t count = access.bytes / stride;
    access.fetches = fetches;
    struct place place = prepare(worker, &access);
    char *packed = private_memory(count * block);
    if (fetches) {
        shmem_ctx_char_ibget(place.context, packed, place.remote, block, stride, block, count,
                             access.pe);
        for (size_t i = 0; i < count; i++)
            CHECK_BYTES(packed + i * block, place.model + i * stride, block);
    } else {
        fill_pattern(packed, count * block, worker->own);
        shmem_ctx_char_ibput(place.context, place.remote, packed, stride, block, block, count,
                             access.pe);
        for (size_t i = 0; i < count; i++)
            memcpy(place.model + i * stride, packed + i * block, block);
        leave_pending(worker, access);
    }
    free(packed);
}

static void post_word(struct worker *worker, struct access access)
{
    struct place place = prepare(worker, &access);
    uint64_t *remote = (uint64_t *)place.remote, *model = (uint64_t *)place.model;
    uint64_t value = worker->own;
    switch (draw_from(&worker->own, 4)) {
    case 0:
        shmem_ctx_uint64_p(place.context, remote, *model = value, access.pe);
        break;
    case 1:
        shmem_ctx_uint64_atomic_set(place.context, remote, *model = value, access.pe);
        break;
    case 2:
        shmem_ctx_uint64_atomic_add(place.context, remote, value, access.pe);
        *model += value;
        break;
    default:
        shmem_ctx_uint64_atomic_xor(place.context, remote, value, access.pe);
        *model ^= value;
    }
    leave_pending(worker, access);
}

/* A run that is long enough for a batch session to put off. The session may stay open. */
static void update_in_session(struct worker *worker, struct access access)
{
    struct place place = prepare(worker, &access);
    uint64_t *remote = (uint64_t *)place.remote, *model = (uint64_t *)place.model;
    shmem_ctx_session_start(place.context, SHMEM_CTX_SESSION_BATCH, nullptr, 0);
    for (size_t count = 16 + draw_size(&worker->own, 1500); count; count--) {
        size_t word = draw_from(&worker->own, access.bytes / 8);
        shmem_ctx_uint64_atomic_add(place.context, remote + word, worker->own, access.pe);
        model[word] += worker->own;
    }
    if (draw_from(&worker->own, 2))
        shmem_ctx_session_stop(place.context);
    leave_pending(worker, access);
}

static void fetch_word(struct worker *worker, struct access access)
{
    access.fetches = true;
    struct place place = prepare(worker, &access);
    uint64_t *remote = (uint64_t *)place.remote, *model = (uint64_t *)place.model;
    uint64_t value = worker->own, old = *model;
    switch (draw_from(&worker->own, 4)) {
    case 0:
        CHECK_EQ(shmem_ctx_uint64_g(place.context, remote, access.pe), old);
        return;
    case 1:
        CHECK_EQ(shmem_ctx_uint64_atomic_swap(place.context, remote, value, access.pe), old);
        *model = value;
        break;
    case 2:
        CHECK_EQ(shmem_ctx_uint64_atomic_compare_swap(place.context, remote, old + value % 2, value,
                                                      access.pe),
                 old);
        *model = value % 2 ? old : value;
        break;
    default:
        access.buffer = private_memory(sizeof old);
        access.expected = memcpy(private_memory(sizeof old), &old, sizeof old);
        shmem_ctx_uint64_atomic_fetch_add_nbi(place.context, access.buffer, remote, value,
                                              access.pe);
        *model += value;
    }
    leave_pending(worker, access);
}

/* Most accesses go to one PE on one context, and gather at the lane's start, so that they meet. */
static struct access draw_access(struct worker *worker, size_t words)
{
    uint64_t *own = &worker->own;
    uint64_t habit = draw_from(own, 4) ? mix(worker->plan, me) : mix(*own, 1);
    struct access access = {.context = habit % CONTEXTS,
                            .pe = (habit >> 16) % npes,
                            .memory = draw_from(own, MEMORIES),
                            .bytes = words ? 8 * words : 1 + draw_size(own, LANE_BYTES - 1)};
    access.offset = draw_size(own, LANE_BYTES - access.bytes);
    if (words)
        access.offset -= access.offset % 8;
    return access;
}

void touch_lane(struct worker *worker)
{
    uint64_t kind = draw_from(&worker->own, 21);
    struct access access =
        draw_access(worker, kind == 20 ? 1 + draw_size(&worker->own, 600) : kind >= 12);
    describe("thread %d: kind %" PRIu64 ", context %d, PE %d, memory %d, %zu bytes at %zu",
             worker->number, kind, access.context, access.pe, access.memory, access.bytes,
             access.offset);
    if (kind < 8)
        put(worker, access, kind % 2);
    else if (kind < 10)
        get(worker, access, kind % 2);
    else if (kind < 12)
        copy_strided(worker, access, kind % 2);
    else if (kind < 18)
        post_word(worker, access);
    else if (kind < 20)
        fetch_word(worker, access);
    else
        update_in_session(worker, access);
}
