/*
 * The floor over TCP: two processes busy-polling one TCP_NODELAY connection.
 *
 * Started plainly, this is rank 0. It listens on loopback and starts rank 1 itself; or, given
 * BENCH_FLOOR_HOST, listens on its own host's address and starts rank 1 on that test host.
 */
#include "bench/harness/harness.h"

#include <arpa/inet.h>
#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KIB = 1024, MAX_BYTES = 4096 * KIB, MAX_ARGUMENTS = 256 };

static int rank, connection;
static long outgoing[MAX_BYTES / sizeof(long)], incoming[MAX_BYTES / sizeof(long)];

/* The bytes that a nonblocking call moved. */
static size_t moved(ssize_t result)
{
    if (result == 0)
        errno = ECONNRESET;
    bench_require(result > 0 || errno == EAGAIN || errno == EINTR, "socket");
    return result > 0 ? result : 0;
}

static void send_all(const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;)
        done += moved(send(connection, (const char *)data + done, bytes - done, MSG_DONTWAIT));
}

static void receive_all(void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;)
        done += moved(recv(connection, (char *)data + done, bytes - done, MSG_DONTWAIT));
}

static double largest(double mine)
{
    double theirs;
    send_all(&mine, sizeof mine);
    receive_all(&theirs, sizeof theirs);
    return theirs > mine ? theirs : mine;
}

static void barrier(void)
{
    largest(0);
}

static void prepare(size_t bytes)
{
    bench_fill(outgoing, bytes, rank);
}

static void round_trip(long iterations, size_t bytes)
{
    for (long i = 0; i < iterations; i++) {
        if (rank == 0)
            send_all(outgoing, bytes);
        receive_all(incoming, bytes);
        if (rank == 1)
            send_all(outgoing, bytes);
    }
}

static void exchange(long iterations, size_t bytes)
{
    for (long i = 0; i < iterations; i++) {
        send_all(outgoing, bytes);
        receive_all(incoming, bytes);
    }
}

static void stream(long iterations, size_t bytes)
{
    for (long i = 0; i < iterations; i++)
        if (rank == 0)
            send_all(outgoing, bytes);
        else
            receive_all(incoming, bytes);
}

static void verify_both(long, size_t bytes)
{
    bench_expect_filled(incoming, bytes, 1 - rank);
}

static void verify_stream(long iterations, size_t bytes)
{
    if (rank == 1)
        verify_both(iterations, bytes);
}

/* Each is named after the case that it is the floor of. */
#define TRIP(NAME, BYTES) {NAME, BYTES, prepare, round_trip, .verify = verify_both}
#define EXCHANGE(NAME, BYTES) {NAME, BYTES, prepare, exchange, .verify = verify_both}
#define STREAM(NAME, BYTES) {NAME, BYTES, prepare, stream, .verify = verify_stream}

BENCH_CASES(TRIP("g-dependent", 8), TRIP("put-quiet", 8), TRIP("fetch-add", 8),
            TRIP("flag-trip", 8), TRIP("flag-trip-1k", KIB), TRIP("signal-trip-8", 8),
            TRIP("signal-trip-1k", KIB), EXCHANGE("barrier", 8), EXCHANGE("sum-8", 8),
            EXCHANGE("sum-8k", 8 * KIB), EXCHANGE("fcollect-1k", KIB),
            EXCHANGE("alltoall-32k", 32 * KIB), STREAM("put-16k", 16 * KIB),
            STREAM("put-4m", MAX_BYTES), STREAM("get-4m", MAX_BYTES))
BENCH_CASES(TRIP("lci-puts-trip", 32), TRIP("lci-sends-trip", 32), TRIP("lci-trip-4k", 4 * KIB),
            TRIP("lci-trip-1m", 1024 * KIB), STREAM("lci-stream-1m", 1024 * KIB))

BENCH_CASES(TRIP("photon-trip", 8), STREAM("photon-stream-1m", 1024 * KIB))

static struct addrinfo *resolve(const char *host, const char *port)
{
    struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM}, *found = nullptr;
    errno = EADDRNOTAVAIL;
    bench_require(getaddrinfo(host, port, &hints, &found) == 0, host);
    return found;
}

/* Runs this program again, with "connect HOST PORT" before its arguments. */
static void start_rank_1(char *remote, char *host, char *port, int argc, char **argv)
{
    char *words[MAX_ARGUMENTS] = {getenv("TEST_HOSTS_RSH"), remote, argv[0], "connect", host, port};
    errno = EINVAL;
    bench_require(argc + 6 <= MAX_ARGUMENTS && (!remote || words[0]), "starting rank 1");
    memcpy(words + 6, argv + 1, argc * sizeof *argv);
    char **command = remote ? words : words + 2;
    pid_t pid = fork();
    bench_require(pid >= 0, "fork");
    if (pid == 0)
        bench_require(execv(command[0], command) == 0, command[0]);
}

static int accept_rank_1(int argc, char **argv)
{
    char *remote = getenv("BENCH_FLOOR_HOST"), host[HOST_NAME_MAX + 1] = "127.0.0.1", port[8];
    if (remote)
        gethostname(host, sizeof host);
    struct addrinfo *address = resolve(host, "0");
    struct sockaddr_in bound = {};
    socklen_t length = sizeof bound;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bench_require(listener >= 0 && bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
                      listen(listener, 1) == 0 &&
                      getsockname(listener, (struct sockaddr *)&bound, &length) == 0,
                  "listen");
    freeaddrinfo(address);
    snprintf(port, sizeof port, "%d", ntohs(bound.sin_port));
    start_rank_1(remote, host, port, argc, argv);
    int accepted = accept(listener, nullptr, nullptr);
    bench_require(accepted >= 0, "accept");
    close(listener);
    return accepted;
}

static int connect_to_rank_0(const char *host, const char *port)
{
    struct addrinfo *address = resolve(host, port);
    int connected = socket(AF_INET, SOCK_STREAM, 0);
    bench_require(connected >= 0 && connect(connected, address->ai_addr, address->ai_addrlen) == 0,
                  "connect");
    freeaddrinfo(address);
    return connected;
}

int main(int argc, char **argv)
{
    rank = argc > 3 && strcmp(argv[1], "connect") == 0;
    connection = rank ? connect_to_rank_0(argv[2], argv[3]) : accept_rank_1(argc, argv);
    int on = 1;
    bench_require(setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0,
                  "TCP_NODELAY");
    /* Rank 1 pins itself by its parent's CPUs, so rank 0 must not have narrowed them yet. */
    if (rank == 1)
        bench_pin(1);
    barrier();
    if (rank == 0)
        bench_pin(0);
    struct bench_job job = {rank, 2, barrier, largest};
    int status = bench_main(&job, argc - 3 * rank, argv + 3 * rank);
    wait(nullptr);
    return status;
}
