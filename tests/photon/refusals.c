/* Bad input gets its return code and has no effect. What only the target can see ends the job. */
#include "tests/photon/common.h"

#include <sys/mman.h>

#define EARLY(call) CHECK_EQ(call, PHOTON_ERROR_NOINIT)

static int put(int rank, uint64_t size, photonBuffer local, photonBuffer remote)
{
    return photon_put_with_completion(rank, size, local, remote, number(1), number(2), 0);
}

CASE(api_calls_before_init)
{
    char memory[8];
    int flag = 1, rank = 0;
    photon_rid request;
    photon_addr address = {{1}};
    struct photon_status_t status;
    const struct photon_buffer_priv_t *keys;
    CHECK_EQ(photon_initialized(), 0);
    CHECK(!probe(ANY, PHOTON_PROBE_ANY, nullptr).found);
    EARLY(put(0, 0, nullptr, nullptr));
    EARLY(photon_get_with_completion(0, 0, nullptr, nullptr, number(0), number(0), 0));
    EARLY(photon_get_buffer_private(memory, 8, &keys));
    EARLY(photon_unregister_buffer(memory, 8));
    EARLY(photon_get_buffer_remote(1, KEYLESS(memory)));
    EARLY(photon_post_recv_buffer_rdma(ANY, memory, 8, 0, &request));
    EARLY(photon_wait_send_buffer_rdma(0, 8, 0, &request));
    EARLY(photon_wait_send_request_rdma(0));
    EARLY(photon_post_os_put(1, 0, memory, 8, 0, 0));
    EARLY(photon_post_os_get_direct(0, memory, 8, nullptr, 0, &request));
    EARLY(photon_send_FIN(1, 0, 0));
    EARLY(photon_probe_ledger(0, &flag, PHOTON_SEND_LEDGER, &status));
    EARLY(photon_test(1, &flag, nullptr, nullptr));
    EARLY(photon_wait(1));
    EARLY(photon_wait_any(&rank, &request));
    EARLY(photon_cancel(1, 0));
    EARLY(photon_atomic(0, nullptr, nullptr, PHOTON_INT8, PHOTON_ATOMIC_SUM, 0, 0, 0));
    EARLY(photon_collective_init(PHOTON_COLL_BARRIER, number(0), &request, 0));
    EARLY(photon_collective_join(1, nullptr, nullptr, 0, PHOTON_INT8, nullptr));
    EARLY(photon_collective_comm_create(&rank, 1, 1, &(photonComm){nullptr}));
    EARLY(photon_send(&address, memory, 8, 0, &request));
    EARLY(photon_probe(&address, &flag, &status));
    EARLY(photon_recv(1, memory, 8, 0));
    EARLY(photon_register_addr(&address, 0));
    EARLY(photon_get_dev_addr(0, &address));
    EARLY(photon_finalize());
}

CASE(api_bad_puts_and_gets)
{
    struct photon_config_t config = usual_config();
    config.cap.max_cid_size = 3;
    begin_with(config);
    char loose[200] = "unregistered";
    struct area area = area_new(1000);
    struct photon_buffer_t *remote = AT(area, right, 0), *local = AT(area, me, 0);
    REFUSED(put(npes, 8, local, remote));
    REFUSED(put(-1, 8, local, remote));
    REFUSED(put(right, 8, nullptr, remote));
    REFUSED(put(right, 8, KEYLESS(nullptr), remote));
    REFUSED(put(right, 8, local, nullptr));
    REFUSED(put(right, 8, local, KEYLESS(remote->addr)));
    REFUSED(put(right, 129, KEYLESS(loose), remote));
    REFUSED(put(right, 1001, KEYLESS(area.memory), remote));
    REFUSED(put(right, 501, AT(area, me, 500), remote));
    REFUSED(put(right, UINT64_MAX, local, remote));
    REFUSED(put(me, 8, KEYLESS(loose), AT(area, me, 993)));
    REFUSED(put(me, 8, KEYLESS(loose), AT(area, me, -1)));
    REFUSED(photon_get_with_completion(right, 8, KEYLESS(loose), remote, number(1), number(2), 0));
    local->priv.key0 ^= 1 << 30;
    REFUSED(put(right, 200, local, remote));
    REFUSED(put(me, 8, KEYLESS(loose), local));

    photon_cid longest = {.data = loose, .size = 8}, too_long = {.data = loose, .size = 9};
    REFUSED(photon_put_with_completion(right, 0, nullptr, nullptr, too_long, longest, 0));
    REFUSED(photon_put_with_completion(right, 0, nullptr, nullptr, longest, too_long, 0));
    REFUSED(photon_put_with_completion(right, 0, nullptr, nullptr, longest, (photon_cid){.size = 4},
                                       0));
    OK(photon_put_with_completion(right, 0, nullptr, nullptr, too_long, longest, NO_LOCAL));
    await_remote(left);
    REFUSED(photon_probe_completion(npes, &(int){}, nullptr, nullptr, nullptr, nullptr,
                                    PHOTON_PROBE_ANY));
    REFUSED(photon_register_buffer(nullptr, 8));
    REFUSED(photon_register_buffer(loose, UINT64_MAX));
    barrier();
    CHECK_FILLED(area.memory, area.bytes, 0);
    area_free(area);
    end();
}

CASE(api_limits)
{
    struct photon_config_t config = usual_config();
    config.cap.max_rd = 3;
    config.cap.small_pwc_size = 0;
    begin_with(config);
    struct area area = area_new(8);
    REFUSED(put(right, 1, KEYLESS("never packed"), AT(area, right, 0)));
    for (int i = 0; i < 3; i++)
        OK(put(right, 0, nullptr, nullptr));
    REFUSED(put(right, 0, nullptr, nullptr));
    REFUSED(photon_post_send_request_rdma(right, 1, 1, &(photon_rid){}));
    CHECK_EQ(await_local(), 1);
    OK(put(right, 0, nullptr, nullptr));
    for (int i = 0; i < 3 + 4; i++)
        await_event(ANY, PHOTON_PROBE_ANY, nullptr);
    area_free(area);
    end();
}

CASE(api_bad_requests)
{
    begin();
    char loose[8];
    struct area area = area_new(100);
    photon_rid advert, match, request;
    int flag = 0;
    CHECK(photon_test(0, &flag, nullptr, nullptr) == 1 && flag == -1);
    CHECK_EQ(photon_test(1, nullptr, nullptr, nullptr), -1);
    REFUSED(photon_wait(1L << 50));
    REFUSED(photon_cancel(1L << 50, 0));
    REFUSED(photon_post_recv_buffer_rdma(right, loose, 8, 0, &advert));
    REFUSED(photon_post_os_put_direct(right, loose, 8, AT(area, right, 0), 0, &request));
    REFUSED(photon_probe_ledger(right, &flag, 2, nullptr));
    /* One bad piece stops them all. */
    area.memory[8] = 1;
    REFUSED(photon_post_os_putv_direct(me, (void *[]){area.memory + 8, loose}, (uint64_t[]){8, 8},
                                       (photonBuffer[]){area.of + me, area.of + me}, 2, 0,
                                       &request));
    area.memory[8] = 0;

    OK(photon_post_recv_buffer_rdma(left, area.memory, 50, 0, &advert));
    OK(photon_wait_recv_buffer_rdma(right, 0, 0, &match));
    REFUSED(photon_wait(match));
    REFUSED(photon_post_os_put(advert, left, area.memory, 8, 0, 0));
    REFUSED(photon_post_os_put(match, right + 1, area.memory, 8, 0, 0));
    REFUSED(photon_post_os_put(match, right, loose, 8, 0, 0));
    REFUSED(photon_post_os_put(match, right, area.memory, 51, 0, 0));
    REFUSED(photon_post_os_get(match, right, area.memory, 2, 0, UINT64_MAX));
    REFUSED(photon_recv(match, loose, 8, 0));
    OK(photon_post_os_get(match, right, area.memory + 60, 2, 0, 48));
    OK(photon_wait(match));
    REFUSED(photon_get_buffer_remote(match, KEYLESS(nullptr)));
    OK(photon_send_FIN(match, right, 0));
    REFUSED(photon_send_FIN(match, right, 0));
    OK(photon_wait(advert));
    CHECK(photon_test(advert, &flag, nullptr, nullptr) == 1 && flag == -1);
    CHECK_FILLED(area.memory, area.bytes, 0);
    area_free(area);
    end();
}

CASE(api_bad_collectives)
{
    begin();
    photon_rid request;
    photonComm comm;
    double x = 1;
    REFUSED(photon_collective_comm_create((int[]){npes}, 1, npes, &comm));
    REFUSED(photon_collective_comm_create((int[]){0, 0}, 2, npes, &comm));
    REFUSED(photon_collective_comm_create((int[]){}, 1, npes + 1, &comm));
    REFUSED(photon_collective_init(&x, PHOTON_COLL_BARRIER, number(0), &request, 0));
    REFUSED(photon_collective_init(PHOTON_COLL_MAXVAL, number(0), &request, 0));
    OK(photon_collective_init(PHOTON_COLL_REDUCE, number(0), &request, 0));
    photonDatatype type = photon_double;
    REFUSED(photon_collective_join(request, &x, &x, 1, 1, type, type, npes, photon_op_sum));
    REFUSED(photon_collective_join(request, &x, &x, 1, 1, type, type, 0, photon_op_bor));
    REFUSED(photon_collective_join(request, &x, &x, -1, 1, type, type, 0, photon_op_sum));
    REFUSED(photon_collective_join(request, &x, &x, 1, 1, &x, &x, 0, photon_op_sum));
    REFUSED(photon_collective_join(request, nullptr, &x, 1, 1, type, type, 0, photon_op_sum));
    REFUSED(photon_collective_join(request, &x, &x, 1, PHOTON_DOUBLE, nullptr));
    OK(photon_collective_join(request, &x, &x, 1, 1, type, type, 0, photon_op_sum));
    REFUSED(photon_collective_join(request, &x, &x, 1, 1, type, type, 0, photon_op_sum));
    CHECK(await_local() == 0 && x == (me ? 1 : npes));
    end();
}

/* Rank 0 misuses rank 1's region. A mistake that got through would end the job with a signal, or
 * deliver its id, instead of the report. */
static void misuse(void (*mistake)(struct area, size_t bytes))
{
    const char *size = getenv("BYTES");
    size_t bytes = size ? strtoul(size, nullptr, 0) : 8;
    begin();
    char *memory =
        mmap(nullptr, 2 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    struct area area = area_over(memory, MIB);
    if (me == 1)
        REQUIRE(mprotect(memory + MIB, MIB, PROT_NONE) == 0);
    barrier();
    mistake(area, bytes);
    for (;;)
        REQUIRE(!probe(ANY, PHOTON_PROBE_LEDGER, nullptr).found);
}

static void past_the_end(struct area area, size_t bytes)
{
    if (me == 0)
        OK(put(1, bytes, AT(area, 0, 0), AT(area, 1, MIB - bytes + 1)));
}

static void get_past_the_end(struct area area, size_t bytes)
{
    if (me == 0)
        OK(photon_get_with_completion(1, bytes, AT(area, 0, 0), AT(area, 1, MIB - bytes + 1),
                                      number(1), number(2), 0));
}

static void atomic_past_the_end(struct area area, size_t bytes)
{
    area.of[0].size = bytes;
    if (me == 0)
        OK(photon_atomic(1, area.of, AT(area, 1, MIB - bytes + 1), PHOTON_INT8, PHOTON_ATOMIC_SUM,
                         1, 2, 0));
}

static void wrong_key(struct area area, size_t bytes)
{
    area.of[1].priv.key0 ^= 1L << 40;
    if (me == 0)
        OK(put(1, bytes, AT(area, 0, 0), AT(area, 1, 0)));
}

/* The key has worked, so the origin may have remembered it. */
static void stale_key(struct area area, size_t bytes)
{
    if (me == 0)
        OK(photon_put_with_completion(1, bytes, AT(area, 0, 0), AT(area, 1, 0), number(1),
                                      number(2), PHOTON_REQ_PWC_NO_LCE));
    if (me == 1)
        CHECK_EQ(await_remote(0), 2);
    if (me == 1) {
        OK(photon_unregister_buffer(area.memory, MIB));
        OK(photon_register_buffer(area.memory, MIB));
    }
    barrier();
    if (me == 0)
        OK(put(1, bytes, AT(area, 0, 0), AT(area, 1, 0)));
}

#define FATAL(mistake)    \
    CASE(fatal_##mistake) \
    {                     \
        misuse(mistake);  \
    }
FATAL(past_the_end)
FATAL(get_past_the_end)
FATAL(atomic_past_the_end)
FATAL(wrong_key)
FATAL(stale_key)
