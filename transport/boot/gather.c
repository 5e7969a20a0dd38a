/* Start-up through the caller's allgather. It may be used only during start-up, so everything is
 * gathered at once and kept. */
#include "transport/base/arithmetic.h"
#include "transport/boot/source.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct ph_exchange exchange;
static struct topic {
    char *all;
    size_t stride;
} topics[PH_TOPICS];

static void *gather(const void *mine, size_t bytes)
{
    void *all = ph_alloc_zeroed(exchange.size, bytes);
    if (exchange.allgather(nullptr, (void *)mine, all, (int)bytes) != 0)
        ph_fatal(PH_ENGINE, "the caller's allgather failed during start-up");
    return all;
}

/* Every PE keeps a slot for every other, so the zeros that end all of them are left out. */
static size_t bytes_worth_gathering(const char *data, uint32_t bytes)
{
    while (bytes && !data[bytes - 1])
        bytes--;
    uint32_t *all = gather(&bytes, sizeof bytes);
    size_t most = 1;
    for (int rank = 0; rank < exchange.size; rank++)
        most = ph_max(most, all[rank]);
    free(all);
    return most;
}

static void publish(enum ph_topic topic, const void *data, size_t bytes)
{
    void *nothing = ph_alloc_zeroed(1, bytes);
    data = data ? data : nothing;
    size_t stride = bytes_worth_gathering(data, bytes);
    topics[topic] = (struct topic){gather(data, stride), stride};
    free(nothing);
}

static void fetch(enum ph_topic topic, int rank, void *data, size_t bytes)
{
    size_t stride = topics[topic].stride;
    memset(data, 0, bytes);
    memcpy(data, topics[topic].all + rank * stride, ph_min(stride, bytes));
}

/* Processes can share memory if they have the same kernel, network namespace and user. */
static uint64_t host_identity(void)
{
    struct {
        char name[256], boot[40];
        struct stat network;
    } host = {};
    gethostname(host.name, sizeof host.name);
    int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    ssize_t length = read(file, host.boot, sizeof host.boot);
    if (file >= 0)
        close(file);
    stat("/proc/self/ns/net", &host.network);
    uint64_t identity = ph_mix_bytes(geteuid(), host.name, sizeof host.name);
    return ph_mix(ph_mix_bytes(identity, host.boot, length > 0 ? length : 0), host.network.st_ino);
}

const struct ph_boot_source *ph_gather_start(const struct ph_exchange *given,
                                             struct ph_layout *layout)
{
    static const struct ph_boot_source source = {.publish = publish, .fetch = fetch};
    exchange = *given;
    *layout = (struct ph_layout){.rank = exchange.rank, .size = exchange.size};
    if (exchange.size > 1) {
        uint64_t identity = host_identity();
        layout->hosts = gather(&identity, sizeof identity);
    }
    return &source;
}
