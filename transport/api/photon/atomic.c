/* The target's CPU combines the elements, so updates agree on any fabric. */
#include "transport/api/photon/buffers.h"
#include "transport/api/photon/completion.h"
#include "transport/api/photon/datatype.h"
#include "transport/api/photon/wire.h"

#include <inttypes.h>

struct update {
    struct wire_header header;
    uint64_t key, address;
    uint32_t type, op;
};

union element {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    long double widest[2];
};

/* For elements that no instruction covers. The node and the network may deliver at once. */
static struct ph_lock wide_lock;

static bool exchange(void *target, size_t width, union element *seen, const union element *wanted)
{
    enum { ORDER = __ATOMIC_ACQ_REL, FAILED = __ATOMIC_ACQUIRE };
    switch (width) {
    case 1:
        return __atomic_compare_exchange_n((uint8_t *)target, &seen->u8, wanted->u8, false, ORDER,
                                           FAILED);
    case 2:
        return __atomic_compare_exchange_n((uint16_t *)target, &seen->u16, wanted->u16, false,
                                           ORDER, FAILED);
    case 4:
        return __atomic_compare_exchange_n((uint32_t *)target, &seen->u32, wanted->u32, false,
                                           ORDER, FAILED);
    default:
        return __atomic_compare_exchange_n((uint64_t *)target, &seen->u64, wanted->u64, false,
                                           ORDER, FAILED);
    }
}

static void combine(const struct ph_reduction *reduction, char *target, const char *source)
{
    size_t width = reduction->width;
    union element operand;
    union element seen;
    union element result;
    memcpy(&operand, source, width);
    if (width <= sizeof(uint64_t) && (uintptr_t)target % width == 0) {
        ph_copy(&seen, target, width);
        do
            reduction->combine(reduction, &result, &seen, &operand, 1);
        while (!exchange(target, width, &seen, &result));
        return;
    }
    ph_lock(&wide_lock);
    memcpy(&seen, target, width);
    reduction->combine(reduction, &seen, &seen, &operand, 1);
    memcpy(target, &seen, width);
    ph_unlock(&wide_lock);
}

void atomic_receive(int rank, const struct wire_header *header, size_t bytes)
{
    const struct update *update = (const struct update *)header;
    const struct ph_reduction *reduction = datatype_reduction(update->type, update->op);
    size_t size = bytes - sizeof *update;
    char *target = buffers_resolve(update->key, update->address, size);
    if (!target)
        ph_fatal("photon_atomic",
                 "PE %d tried to update %zu bytes at %#" PRIx64 " with key %#" PRIx64
                 ", which is not registered memory here; check the address, the length, and that "
                 "the key is not stale",
                 rank, size, update->address, update->key);
    ph_peer_access_begin();
    for (size_t offset = 0; offset < size; offset += reduction->width)
        combine(reduction, target + offset, (const char *)(update + 1) + offset);
    ph_peer_access_end();
}

int photon_atomic(int proc, photonBuffer lbuf, photonBuffer rbuf, photon_datatype datatype,
                  photon_atomic_op op, photon_rid local, photon_rid remote, int flags)
{
    PH_PROFILED(__func__);
    static const enum ph_operator operators[] = {
        [PHOTON_ATOMIC_MIN] = PH_MIN, [PHOTON_ATOMIC_MAX] = PH_MAX, [PHOTON_ATOMIC_SUM] = PH_SUM};
    int status = api_check_target(__func__, proc);
    if (status || (status = api_check_result(__func__, lbuf)))
        return status;
    if (op < PHOTON_ATOMIC_MIN || op >= PHOTON_ATOMIC_LAST ||
        !datatype_reduction(datatype, operators[op]))
        return REFUSE(__func__,
                      "there is no operation %d on type %d; pass PHOTON_ATOMIC_SUM, or for a type "
                      "that is not complex _MIN or _MAX",
                      op, datatype);
    uint64_t size = lbuf->size - lbuf->size % datatype_width(datatype);
    if (!size && flags & PHOTON_REQ_PWC_NO_RCE)
        return PHOTON_OK;
    struct place place;
    if (size && ((status = completion_check_source(__func__, lbuf, size)) ||
                 (status = buffers_locate(__func__, proc, rbuf, size, &place))))
        return status;

    ph_tally_transfer(proc, size);
    ph_enter(api.context);
    if (api.strict)
        ph_order(api.context, proc);
    if (size) {
        struct update update = {{.kind = WIRE_ATOMIC},
                                place.address.key,
                                place.address.address,
                                datatype,
                                operators[op]};
        wire_send(proc, &update.header, sizeof update, (void *)lbuf->addr, size);
    }
    completion_follow(proc, local, remote, flags);
    return PHOTON_OK;
}
