#include "tests/photon/common.h"

#include <arpa/inet.h>

static photon_addr group(uint32_t which)
{
    return (photon_addr){.blkaddr.blk3 = which};
}

static void send_pattern(photon_addr to, size_t bytes, uint64_t key)
{
    char *data = private_memory(bytes);
    fill_pattern(data, bytes, key);
    photon_rid request;
    OK(photon_send(&to, data, bytes, 0, &request));
    CHECK_EQ(finish(request, 2).size, bytes);
    free(data);
}

static struct photon_status_t expect_pattern(photon_addr at, int rank, size_t bytes, uint64_t key)
{
    struct photon_status_t status;
    for (int flag = 0; !flag;)
        REQUIRE(photon_probe(&at, &flag, &status) == PHOTON_OK);
    CHECK_EQ(status.src_addr.global.proc_id, rank);
    CHECK_EQ(status.size, bytes);
    char *data = private_memory(bytes);
    if (bytes == 8)
        REFUSED(photon_recv(status.request, data, bytes - 1, 0));
    OK(photon_recv(status.request, data, bytes, 0));
    CHECK_PATTERN(data, bytes, key);
    CHECK(!photon_lookup_request(status.request));
    free(data);
    return status;
}

CASE(api_datagrams)
{
    struct photon_config_t config = usual_config();
    config.ibv.use_ud = 1;
    config.ibv.ud_gid_prefix = "ff0e::abcd:0000:0000";
    begin_with(config);
    photon_addr own = group(100 + me), everyone = group(7), any = {{}}, spelled_out;
    inet_pton(AF_INET6, "ff0e::abcd:0:7", spelled_out.raw);
    OK(photon_register_addr(&own, AF_INET6));
    OK(photon_register_addr(&everyone, AF_INET6));
    OK(photon_register_addr(&everyone, AF_INET6));
    barrier();

    if (me == 0)
        send_pattern(spelled_out, 0, 1);
    for (int i = 0; i < SIZES; i++)
        send_pattern(group(100 + right), sizes[i], i);
    struct photon_status_t status;
    for (int i = 0; i < SIZES; i++)
        status = expect_pattern(own, left, sizes[i], i);
    expect_pattern(everyone, 0, 0, 1);

    /* A status's address takes a reply. */
    photon_addr port;
    OK(photon_get_dev_addr(AF_INET6, &port));
    send_pattern(status.src_addr, 20, me);
    expect_pattern(port, right, 20, right);

    OK(photon_unregister_addr(&own, AF_INET6));
    REFUSED(photon_unregister_addr(&own, AF_INET6));
    barrier();
    send_pattern(group(100 + right), 30, 2);
    send_pattern(group(99), 30, 2);
    port.global.proc_id = right;
    send_pattern(port, 40, 3);
    expect_pattern(any, left, 40, 3);
    end();
}

CASE(api_device)
{
    struct photon_config_t config = usual_config();
    config.fi.eth_dev = "absent0";
    begin_with(config);
    char *name = nullptr;
    photon_addr address;
    OK(photon_get_dev_name(&name));
    OK(photon_get_dev_addr(AF_INET, &address));
    REQUIRE(name && *name);
    bool one_host = strcmp(name, "shm") == 0 || strcmp(name, "lo") == 0;
    CHECK(one_host ? address.s_addr == htonl(INADDR_LOOPBACK) : address.s_addr != 0);
    end();
}
