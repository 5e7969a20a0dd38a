/* stranger PORT BACKEND: a process that is not part of the job calls on one of its PEs, on
 * loopback. It sends noise, says nothing, and makes proper calls with a wrong token. It fails if
 * any call is accepted. */
#include "tests/unit/random.h"

#include <netinet/in.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct sockaddr_in address = {.sin_family = AF_INET};

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "stranger: %s\n", what);
        exit(1);
    }
}

static int call(void)
{
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    require(connect(connection, (struct sockaddr *)&address, sizeof address) == 0,
            "nobody listens");
    return connection;
}

static void require_hang_up(int connection)
{
    require(recv(connection, &(char){}, 1, 0) <= 0, "a call was answered");
}

static void try_own_tcp(void)
{
    const uint64_t greeting[3] = {random_word(), random_word(), 1};
    int connection = call();
    send(connection, greeting, sizeof greeting, MSG_NOSIGNAL);
    require_hang_up(connection);

    /* Silent callers cannot use up the PE's descriptors: the oldest is dropped. */
    connection = call();
    for (int i = 0; i < 300; i++)
        call();
    require_hang_up(connection);
}

static void send_noise(int round)
{
    int connection = call();
    unsigned char noise[4096];
    for (size_t i = 0; i < sizeof noise; i++) /* Small values pass for versions and lengths. */
        noise[i] = random_below(round % 2 ? 5 : 256);
    if (round % 16 == 0)
        return; /* It stays open and silent. */
    send(connection, noise, random_size(12), MSG_NOSIGNAL);
    close(connection);
}

static void call_with_wrong_token(size_t greeting_bytes)
{
    struct fi_info *hints = fi_allocinfo();
    struct fi_info *info;
    hints->caps = FI_MSG | FI_RMA;
    hints->ep_attr->type = FI_EP_MSG;
    hints->fabric_attr->prov_name =
        strdup(FI_VERSION_LT(fi_version(), FI_VERSION(1, 18)) ? "net" : "tcp");
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_eq *events = nullptr;
    struct fid_cq *queue;
    struct fid_ep *endpoint;
    const uint64_t greeting[3] = {random_word(), random_word(), 1};
    require(
        !fi_getinfo(FI_VERSION(1, 17), "127.0.0.1", "0", FI_SOURCE, hints, &info) &&
            !fi_fabric(info->fabric_attr, &fabric, nullptr) &&
            !fi_domain(fabric, info, &domain, nullptr) &&
            !fi_eq_open(fabric, &(struct fi_eq_attr){.wait_obj = FI_WAIT_FD}, &events, nullptr) &&
            !fi_cq_open(domain, &(struct fi_cq_attr){}, &queue, nullptr) &&
            !fi_endpoint(domain, info, &endpoint, nullptr) &&
            !fi_ep_bind(endpoint, &events->fid, 0) &&
            !fi_ep_bind(endpoint, &queue->fid, FI_TRANSMIT | FI_RECV) && !fi_enable(endpoint) &&
            !fi_connect(endpoint, &address, greeting, greeting_bytes),
        "cannot call");
    uint32_t kind;
    struct fi_eq_cm_entry entry;
    require(fi_eq_sread(events, &kind, &entry, sizeof entry, 30000, 0) == -FI_EAVAIL,
            "a call was not refused");
}

int main(int argc, char **argv)
{
    require(argc == 3, "usage: stranger PORT BACKEND");
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    address.sin_port = htons(strtol(argv[1], nullptr, 10));
    for (int round = 0; round < 300; round++)
        send_noise(round);
    if (strcmp(argv[2], "fi") != 0)
        try_own_tcp();
    for (size_t bytes = 0; bytes <= 24; bytes += 8)
        call_with_wrong_token(bytes);
    return 0;
}
