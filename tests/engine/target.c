#include "tests/engine/target.h"

#include "transport/base/system.h"
#include "transport/pwc/apply.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

uint64_t *target_window;
static char *message_end, *answer_end;

static char *guarded_end(size_t bytes)
{
    size_t page = ph_page_size();
    bytes = ph_round_up(bytes, page);
    char *memory = mmap(nullptr, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED || mprotect(memory + page, bytes, PROT_READ | PROT_WRITE) != 0)
        abort();
    return memory + page + bytes;
}

static uint64_t connect_nowhere(struct ph_backend *, int rank, const struct ph_endpoint_address *)
{
    return rank;
}

static enum ph_post discard(struct ph_backend *self, uint64_t, const struct iovec *, int,
                            size_t bytes)
{
    if (bytes > self->max_message)
        abort();
    return PH_DONE;
}

static void read_all(int rank, const void *data, size_t bytes)
{
    static volatile uint64_t digest;
    digest = ph_mix_bytes(digest + rank, data, bytes);
}

static int gather_two_hosts(void *, void *mine, void *all, int bytes)
{
    memcpy(all, mine, bytes);
    memset((char *)all + bytes, 0, bytes);
    return 0;
}

void target_open(void)
{
    static const struct ph_backend_ops ops = {.connect = connect_nowhere, .send = discard};
    static struct ph_backend backend = {.ops = &ops, .max_message = 256 + PH_HEADER_ROOM};
    static char *const mappings[1];
    struct ph_error error;
    if (!ph_boot_start(&(struct ph_exchange){0, 2, gather_two_hosts}, &(struct ph_settings){},
                       &error))
        abort();
    ph_boot_publish(PH_TOPIC_CARD, &(struct ph_card){}, sizeof(struct ph_card));
    ph_link_set_secret(TARGET_SECRET);
    ph_port_open(&ph_ports[PH_NETWORK_PORT], &backend);
    for (int service = 0; service < PH_SERVICES; service++)
        ph_listen(service, read_all);
    message_end = guarded_end(TARGET_MAX_MESSAGE);
    answer_end = guarded_end(256);
    target_window = (uint64_t *)(guarded_end(TARGET_WINDOW_BYTES) - TARGET_WINDOW_BYTES);
    ph_window_open(PH_WINDOW_HEAP, target_window, TARGET_WINDOW_BYTES, mappings);
}

bool target_apply(const void *records, size_t bytes, struct ph_error *error)
{
    struct ph_peer *peer = ph_peer_get(1);
    struct ph_requests *requests = &peer->own_requests;
    while (requests->asked - requests->answered < 4) {
        size_t size = requests->asked * 5 % 41;
        ph_requests_add(requests, (struct ph_request){answer_end - size, size, nullptr});
    }
    char *message = message_end - ph_padded(bytes);
    memcpy(message, records, bytes);
    return ph_apply(peer, message, bytes, error);
}
