/* Rendezvous, direct and vectored transfers, and the life of a request. */
#include "tests/photon/common.h"

enum { LOCAL_TYPE, FIN_TYPE };

static bool is_known(photon_rid request)
{
    return photon_lookup_request(request);
}

static void check_status(struct photon_status_t status, int rank, int tag, uint64_t size)
{
    CHECK_EQ(status.src_addr.global.proc_id, rank);
    CHECK_EQ(status.tag, tag);
    CHECK_EQ(status.size, size);
}

CASE(api_rendezvous_both_ways)
{
    begin();
    struct area source = area_new(LARGEST), dest = area_new(LARGEST);
    for (int i = 0; i < SIZES; i++) {
        size_t bytes = sizes[i], half = bytes / 2;
        photon_rid advert, match;
        describe("%zu bytes, receiver first", bytes);
        fill_pattern(source.memory, bytes, mix(me, i));
        OK(photon_post_recv_buffer_rdma(left, dest.memory, bytes, i, &advert));
        OK(photon_wait_recv_buffer_rdma(right, 12345, i, &match));
        OK(photon_post_os_put(match, right, source.memory + half, bytes - half, 98, half));
        OK(photon_post_os_put(match, right, source.memory, half, 99, 0));
        check_status(finish(match, LOCAL_TYPE), right, 99, half);
        CHECK(is_known(match));
        OK(photon_send_FIN(match, right, 0));
        check_status(finish(advert, FIN_TYPE), left, i, bytes);
        CHECK(!is_known(match) && !is_known(advert));
        CHECK_PATTERN(dest.memory, bytes, mix(left, i));

        /* The FIN goes at once, and the sender overwrites its buffer on seeing it. */
        describe("%zu bytes, sender first", bytes);
        OK(photon_post_send_buffer_rdma(left, source.memory, bytes, i, &advert));
        OK(photon_wait_send_buffer_rdma(right, bytes, PHOTON_ANY_TAG, &match));
        OK(photon_post_os_get(match, right, dest.memory, bytes, i, 0));
        OK(photon_send_FIN(match, right, 0));
        OK(photon_wait(advert));
        memset(source.memory, 0, bytes);
        OK(photon_wait(match));
        CHECK_PATTERN(dest.memory, bytes, mix(right, i));
    }
    area_free(source);
    area_free(dest);
    end();
}

CASE(api_rendezvous_matching)
{
    static const struct {
        int tag, size;
    } adverts[] = {{0, 10}, {7, 20}, {7, 30}, {-1, 40}, {7, 30}};
    static const struct {
        int tag, size, oldest_match;
    } waits[] = {{7, 30, 2}, {7, -1, 1}, {-5, 40, 3}, {7, -1, 4}, {-1, -1, 0}};
    begin();
    struct area area = area_new(100);
    int flag = 1, rank;
    struct photon_status_t status;
    REFUSED(photon_probe_ledger(ANY, &flag, PHOTON_SEND_LEDGER, &status));
    CHECK_EQ(flag, 0);
    barrier();
    photon_rid posted[LENGTH(adverts)], request;
    for (size_t i = 0; i < LENGTH(adverts); i++)
        OK(photon_post_send_buffer_rdma(right, area.memory + i, adverts[i].size, adverts[i].tag,
                                        &posted[i]));
    while (photon_probe_ledger(left, &flag, PHOTON_SEND_LEDGER, &status) != PHOTON_OK)
        continue;
    CHECK(flag == 1 && status.request);
    check_status(status, left, 0, 10);
    REFUSED(photon_probe_ledger(ANY, &flag, PHOTON_RECV_LEDGER, &status));

    for (size_t i = 0; i < LENGTH(waits); i++) {
        struct photon_buffer_t remote;
        OK(photon_wait_send_buffer_rdma(i % 2 ? ANY : left, waits[i].size, waits[i].tag, &request));
        OK(photon_get_buffer_remote(request, &remote));
        CHECK_EQ(remote.addr, area.of[left].addr + waits[i].oldest_match);
        CHECK_EQ(remote.priv.key0, area.of[left].priv.key0);
        OK(photon_send_FIN(request, left, PHOTON_REQ_COMPLETED));
        CHECK(!is_known(request));
    }
    for (size_t i = 0; i < LENGTH(waits); i++) {
        OK(photon_wait_any_ledger(&rank, &request));
        CHECK(rank == right && request == posted[waits[i].oldest_match]);
    }
    area_free(area);
    end();
}

CASE(api_rendezvous_with_unknown_sender)
{
    begin();
    struct area area = area_new(16);
    photon_rid announced[2], advert, match;
    OK(photon_post_send_request_rdma(right, 8, 3, &announced[0]));
    OK(photon_post_send_request_rdma(right, 8, 4, &announced[1]));
    OK(photon_post_recv_buffer_rdma(ANY, area.memory, 8, 4, &advert));
    OK(photon_wait_send_request_rdma(3));
    check_status(finish(announced[0], LOCAL_TYPE), right, 3, 8);
    OK(photon_wait(announced[1]));
    fill_pattern(area.memory + 8, 8, me);
    OK(photon_wait_recv_buffer_rdma(right, 8, 4, &match));
    OK(photon_post_os_put(match, right, area.memory + 8, 8, 4, 0));
    OK(photon_send_FIN(match, right, PHOTON_REQ_COMPLETED));
    check_status(finish(advert, FIN_TYPE), left, 4, 8);
    CHECK_PATTERN(area.memory, 8, left);
    area_free(area);
    end();
}

CASE(api_direct_and_vectored)
{
    begin();
    struct area own = area_new(2 * LARGEST), far = area_new(2 * LARGEST);
    void *locals[SIZES];
    uint64_t lengths[SIZES], total = 0;
    struct photon_buffer_t buffers[SIZES];
    photonBuffer remotes[SIZES];
    for (int i = 0; i < SIZES; total += lengths[i++]) {
        locals[i] = own.memory + total;
        lengths[i] = sizes[i];
        buffers[i] = *AT(far, right, total);
        remotes[i] = &buffers[i];
    }
    photon_rid request, reaped;
    int rank;
    for (int vectored = 0; vectored < 2; vectored++) {
        fill_pattern(own.memory, total, mix(me, vectored));
        OK(vectored
               ? photon_post_os_putv_direct(right, locals, lengths, remotes, SIZES, 0, &request)
               : photon_post_os_put_direct(right, own.memory, total, remotes[0], 0, &request));
        check_status(finish(request, LOCAL_TYPE), right, 0, total);
        memset(own.memory, 0, total);
        OK(photon_put_with_completion(right, 0, nullptr, nullptr, number(1), number(2), 0));
        CHECK_EQ(await_remote(left), 2);
        CHECK_PATTERN(far.memory, total, mix(left, vectored));
        barrier();
        OK(vectored
               ? photon_post_os_getv_direct(right, locals, lengths, remotes, SIZES, 0, &request)
               : photon_post_os_get_direct(right, own.memory, total, remotes[0], 0, &request));
        OK(photon_wait_any(&rank, &reaped));
        CHECK(rank == right && reaped == request && !is_known(request));
        CHECK_PATTERN(own.memory, total, mix(me, vectored));
        CHECK_EQ(await_local(), 1); /* The wait has left it alone. */
        barrier();
    }
    OK(photon_post_os_putv_direct(right, nullptr, nullptr, nullptr, 0, 0, &request));
    OK(photon_wait(request));
    area_free(own);
    area_free(far);
    end();
}

CASE(api_cancel)
{
    begin();
    struct area area = area_new(2 * LARGEST);
    fill_pattern(area.memory, LARGEST, me);
    barrier();
    photon_rid get, adverts[2], match;
    OK(photon_post_os_get_direct(right, area.memory + LARGEST, LARGEST, AT(area, right, 0), 0,
                                 &get));
    OK(photon_cancel(get, 0));
    CHECK(!is_known(get));
    while (unreleased(ANY) > 0)
        continue;
    CHECK_PATTERN(area.memory + LARGEST, LARGEST, right);

    for (int i = 0; i < 2; i++)
        OK(photon_post_recv_buffer_rdma(right, area.memory, 1, i, &adverts[i]));
    CHECK_EQ(unreleased(right), 2);
    OK(photon_cancel(0, PHOTON_SHUTDOWN));
    CHECK(!is_known(adverts[0]) && !is_known(adverts[1]));
    OK(photon_wait_recv_buffer_rdma(left, 1, 1, &match));
    OK(photon_send_FIN(match, left, PHOTON_REQ_COMPLETED)); /* for a request that is gone */
    area_free(area);
    end();
}
