/* client FORWARDER NAME BYTES FRAMES [QUIRK]: each rank sends frames of BYTES bytes, all of them
 * the letter 'a' + rank + frame, as its part of one long row. Exits 1 if a call fails. */
#include <photon.h>
#include <photon_io.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct photon_config_t config;
static const char *quirk = "";
static char *data;
static int bytes, frames;

static bool is(const char *name)
{
    return strcmp(quirk, name) == 0;
}

/* The last rank's misbehaviour, once it has matched the second frame's buffer. */
static int stray(photon_rid match)
{
    if (is("die"))
        raise(SIGKILL);
    if (is("pause")) { /* until the test makes a file */
        puts("paused");
        fflush(stdout);
        for (int tries = 0; tries < 2000 && access("resume", F_OK); tries++)
            usleep(10000);
    }
    if (!is("key") && !is("overrun") && !is("direct"))
        return 0;
    struct photon_buffer_t remote;
    photon_rid request;
    photon_get_buffer_remote(match, &remote);
    remote.priv.key0 += is("key");
    remote.addr += is("overrun");
    return photon_post_os_get_direct(config.nproc, data, bytes, &remote, 0, &request) ||
           photon_wait(request);
}

static int send_file(const char *name, int sent)
{
    int forwarder = config.nproc;
    bool last = config.address == config.nproc - 1;
    if (photon_io_init_subarray(name, 1, &(int){bytes * config.nproc}, &bytes,
                                &(int){is("overlap") ? 0 : bytes * config.address},
                                PHOTON_IO_ORDER_C, 1, frames))
        return 1;
    int failed = 0;
    for (int frame = 0; frame < sent && !failed; frame++) {
        photon_rid match;
        failed = photon_wait_recv_buffer_rdma(forwarder, PHOTON_ANY_SIZE, frame, &match) ||
                 (last && frame == 1 && stray(match));
        memset(data, 'a' + config.address + frame, bytes);
        failed = failed || photon_post_os_put(match, forwarder, data, bytes, frame, 0) ||
                 photon_send_FIN(match, forwarder, 0) || photon_wait(match);
    }
    return (!is("unfinalized") && photon_io_finalize()) || failed;
}

int main(int argc, char **argv)
{
    if (argc < 5)
        return 2;
    config.forwarder.use_forwarder = 1;
    config.forwarder.forwarder_eids = argv + 1;
    bytes = (int)strtol(argv[3], nullptr, 10);
    frames = (int)strtol(argv[4], nullptr, 10);
    quirk = argc > 5 ? argv[5] : "";
    data = malloc(bytes);
    if (photon_init(&config) || photon_register_buffer(data, bytes))
        return 1;
    if (is("retry") && (!send_file("../out", frames) || !send_file(argv[2], frames - 1)))
        return 3;
    bool absent = is("absent") && config.address;
    int failed = !absent && send_file(argv[2], frames - is("short") + is("long"));
    return photon_finalize() || failed;
}
