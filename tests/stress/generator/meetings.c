/* What PEs do together: letters through each API, locks, counters and collectives. */
#include "tests/stress/generator/generator.h"

#include <lci.h>
#include <photon.h>
#include <shmemx.h>

struct letter {
    struct mailbox *box;
    char *text;
    size_t bytes;
    int to, from;
};

void start_other_apis(void)
{
    struct photon_config_t config = {.cap = {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1}};
    REQUIRE(photon_init(&config) == PHOTON_OK);
    REQUIRE(LCI_initialize() == LCI_OK);
}

void stop_other_apis(void)
{
    CHECK_EQ(LCI_finalize(), LCI_OK);
    CHECK_EQ(photon_finalize(), PHOTON_OK);
}

static void pass_by_shmem(struct worker *worker, const struct letter *letter, uint64_t style)
{
    shmem_ctx_t context = worker->contexts[draw_from(&worker->own, CONTEXTS)];
    struct mailbox *box = letter->box;
    if (style == 0) {
        shmem_ctx_putmem_signal(context, box->data, letter->text, letter->bytes, &box->flag, 1,
                                SHMEM_SIGNAL_SET, letter->to);
    } else if (style == 1) {
        shmem_ctx_putmem_signal_nbi(context, box->data, letter->text, letter->bytes, &box->flag, 1,
                                    SHMEM_SIGNAL_ADD, letter->to);
    } else {
        shmem_ctx_putmem_nbi(context, box->data, letter->text, letter->bytes, letter->to);
        (style == 2 ? shmem_ctx_fence : shmem_ctx_quiet)(context);
        shmem_ctx_uint64_atomic_set(context, &box->flag, 1, letter->to);
    }
    shmem_uint64_wait_until(&box->flag, SHMEM_CMP_EQ, 1);
}

static uint64_t await_photon_id(int pe, int kind)
{
    photon_cid id;
    for (int found = 0, remaining, source; !found;)
        REQUIRE(photon_probe_completion(pe, &found, &remaining, &id, &source, nullptr, kind) == 0);
    return id.u64;
}

static void pass_by_photon(const struct letter *letter)
{
    struct photon_buffer_t remote, local = {.addr = (uintptr_t)letter->text, .size = letter->bytes};
    photon_cid id = {.u64 = letter->bytes};
    REQUIRE(shmemx_photon_buffer(letter->box->data, letter->bytes, &remote) == PHOTON_OK);
    REQUIRE(photon_register_buffer(letter->text, letter->bytes) == PHOTON_OK);
    REQUIRE(photon_put_with_completion(letter->to, letter->bytes, &local, &remote, id, id, 0) == 0);
    CHECK_EQ(await_photon_id(letter->to, PHOTON_PROBE_EVQ), letter->bytes);
    REQUIRE(photon_unregister_buffer(letter->text, letter->bytes) == PHOTON_OK);
    CHECK_EQ(await_photon_id(letter->from, PHOTON_PROBE_LEDGER), letter->bytes);
}

static void pass_by_lci(const struct letter *letter)
{
    LCI_lbuffer_t out = {LCI_SEGMENT_ALL, letter->text, letter->bytes};
    LCI_lbuffer_t in = {LCI_SEGMENT_ALL, letter->box->data, letter->bytes};
    while (LCI_sendl(LCI_UR_ENDPOINT, out, letter->to, 1, LCI_UR_CQ, nullptr) != LCI_OK)
        LCI_progress(LCI_UR_DEVICE);
    REQUIRE(LCI_recvl(LCI_UR_ENDPOINT, in, letter->from, 1, LCI_UR_CQ, nullptr) == LCI_OK);
    LCI_request_t request;
    for (int events = 0; events < 2; events += LCI_queue_pop(LCI_UR_CQ, &request) == LCI_OK)
        LCI_progress(LCI_UR_DEVICE);
}

/* The data is checked the moment that its arrival is announced. */
void exchange_letters(struct worker *worker)
{
    if (worker->letters == LETTERS)
        return;
    int distance = draw_from(&worker->plan, npes);
    uint64_t style = draw_from(&worker->plan, worker->number == 0 ? 6 : 4);
    struct arena *arena = worker->arenas[draw_from(&worker->plan, MEMORIES)];
    struct letter letter = {.box = &arena->mailboxes[worker->letters++],
                            .bytes = 1 + draw_size(&worker->plan, LANE_BYTES - 1),
                            .to = (me + distance) % npes,
                            .from = (me + npes - distance) % npes};
    describe("thread %d: letter of %zu bytes, style %d", worker->number, letter.bytes, (int)style);
    letter.text = private_memory(letter.bytes);
    fill_pattern(letter.text, letter.bytes, mix(worker->plan, me));
    if (style == 4)
        pass_by_photon(&letter);
    else if (style == 5)
        pass_by_lci(&letter);
    else
        pass_by_shmem(worker, &letter, style);
    CHECK_PATTERN(letter.box->data, letter.bytes, mix(worker->plan, letter.from));
    complete_all(worker);
    free(letter.text);
}

/* A record's first word counts its updates and its second is the length of the last one. Only the
 * release of the lock completes the put. */
void update_under_lock(struct worker *worker)
{
    static long locks[MOST_THREADS][MEMORIES][LOCKS];
    int memory = draw_from(&worker->own, MEMORIES), index = draw_from(&worker->own, LOCKS);
    long *lock = &locks[worker->number][memory][index];
    uint64_t *record = worker->arenas[memory]->records[index];
    int home = (memory + index) % npes;
    describe("thread %d: lock %d of memory %d", worker->number, index, memory);
    if (draw_from(&worker->own, 4))
        shmem_set_lock(lock);
    else if (shmem_test_lock(lock))
        return;
    uint64_t *copy = private_memory(RECORD_WORDS * sizeof *copy);
    shmem_uint64_get(copy, record, 2, home);
    REQUIRE(copy[1] <= RECORD_WORDS - 2);
    shmem_uint64_get(copy + 2, record + 2, copy[1], home);
    CHECK_PATTERN(copy + 2, copy[1] * sizeof *copy, copy[0]);
    copy[0]++;
    copy[1] = draw_size(&worker->own, RECORD_WORDS - 2);
    fill_pattern(copy + 2, copy[1] * sizeof *copy, copy[0]);
    shmem_uint64_put_nbi(record, copy, 2 + copy[1], home);
    shmem_clear_lock(lock);
    free(copy);
    worker->locked++;
}

void add_to_counter(struct worker *worker)
{
    uint64_t *own = &worker->own;
    shmem_ctx_t context = worker->contexts[draw_from(own, CONTEXTS)];
    for (size_t count = draw_size(own, 2000); count; count--) {
        uint64_t *counter = &worker->arenas[draw_from(own, MEMORIES)]->counter;
        int pe = draw_from(own, npes);
        shmem_ctx_uint64_atomic_add(context, counter, *own, pe);
        worker->added += *own;
    }
}

enum collective { SUM, SCAN, BROADCAST, FCOLLECT, ALLTOALL, COLLECTIVES };

struct call {
    enum collective kind;
    uint64_t key;
    size_t count;
    int size, member, root;
};

static uint64_t input(const struct call *call, int member, size_t index)
{
    return call->key * (2 * member + 1) + index * (call->key >> 20);
}

static uint64_t output(const struct call *call, size_t index)
{
    int sender = index / call->count;
    if (call->kind == BROADCAST)
        return input(call, call->root, index);
    if (call->kind == FCOLLECT)
        return input(call, sender, index % call->count);
    if (call->kind == ALLTOALL)
        return input(call, sender, call->member * call->count + index % call->count);
    uint64_t sum = 0;
    for (int member = 0; member < (call->kind == SUM ? call->size : call->member + 1); member++)
        sum += input(call, member, index);
    return sum;
}

static int make_call(const struct call *call, shmem_team_t team, uint64_t *dest,
                     const uint64_t *source)
{
    switch (call->kind) {
    case SUM:
        return shmem_uint64_sum_reduce(team, dest, source, call->count);
    case SCAN:
        return shmem_uint64_sum_inscan(team, dest, source, call->count);
    case BROADCAST:
        return shmem_uint64_broadcast(team, dest, source, call->count, call->root);
    case FCOLLECT:
        return shmem_uint64_fcollect(team, dest, source, call->count);
    default:
        return shmem_uint64_alltoall(team, dest, source, call->count);
    }
}

void join_collective(struct worker *worker)
{
    uint64_t *plan = &worker->plan;
    struct call call = {.kind = draw_from(plan, COLLECTIVES), .key = *plan};
    uint64_t *source = worker->arenas[draw_from(plan, MEMORIES)]->source;
    uint64_t *dest = worker->arenas[draw_from(plan, MEMORIES)]->dest;
    call.count = 1 + draw_size(plan, LANE_BYTES / 8 / (call.kind >= FCOLLECT ? npes : 1) - 1);
    if (worker->team == SHMEM_TEAM_INVALID)
        return;
    call.size = shmem_team_n_pes(worker->team);
    call.member = shmem_team_my_pe(worker->team);
    call.root = (*plan >> 32) % call.size;
    describe("thread %d: collective %d of %zu words on %d PEs", worker->number, call.kind,
             call.count, call.size);
    for (size_t i = 0; i < call.count * (call.kind == ALLTOALL ? call.size : 1); i++)
        source[i] = input(&call, call.member, i);
    CHECK_EQ(make_call(&call, worker->team, dest, source), 0);
    for (size_t i = 0; i < call.count * (call.kind >= FCOLLECT ? call.size : 1); i++) {
        if (!CHECK_EQ(dest[i], output(&call, i)))
            break;
    }
}
