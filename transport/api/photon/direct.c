#include "transport/api/photon/direct.h"

#include "transport/api/photon/requests.h"
#include "transport/api/photon/wire.h"

int direct_prepare(const char *call, int rank, void *local, uint64_t size,
                   const struct photon_buffer_t *remote, struct piece *piece)
{
    *piece = (struct piece){.local = local, .size = size};
    if (!size)
        return PHOTON_OK;
    int status =
        buffers_check_local(call, &(struct photon_buffer_t){.addr = (uintptr_t)local}, size);
    return status ? status : buffers_locate(call, rank, remote, size, &piece->place);
}

void direct_move(enum direction direction, const struct piece *piece,
                 struct ph_completion *completion)
{
    if (piece->size)
        ph_tally_transfer(piece->place.address.rank, piece->size);
    bool complete = true;
    if (piece->place.mapped) {
        transfer_directly(direction, piece->local, &piece->place, piece->size);
    } else if (piece->size) {
        ph_enter(api.context);
        complete = transfer_start(direction, piece->local, &piece->place, piece->size, completion);
        wire_leave(piece->place.address.rank);
    }
    if (complete)
        ph_complete(completion);
}

/* Nothing moves unless every piece is good. */
static int post(const char *call, enum direction direction, int rank, void *const *locals,
                const uint64_t *sizes, const photonBuffer *remotes, int count, photon_rid *handle)
{
    int status = api_is_guest(rank) ? api_check_guest(call, rank) : api_check_target(call, rank);
    if (status || (status = api_check_result(call, handle)))
        return status;
    if (count < 0 || (count && (!locals || !sizes || !remotes)))
        return REFUSE(call, "nbuf is %d, or an array is NULL; pass three arrays of nbuf", count);
    struct piece *pieces = ph_alloc(count * sizeof *pieces);
    uint64_t total = 0;
    for (int i = 0; i < count && !status; i++) {
        status = direct_prepare(call, rank, locals[i], sizes[i], remotes[i], &pieces[i]);
        total += sizes[i];
    }
    if (!status) {
        struct request *request = request_start(REQUEST_LOCAL, rank, 0, total, count, handle);
        for (int i = 0; i < count; i++)
            direct_move(direction, &pieces[i], &request->completion);
    }
    free(pieces);
    return status;
}

int photon_post_os_put_direct(int proc, void *ptr, uint64_t size, photonBuffer rbuf, int,
                              photon_rid *request)
{
    PH_PROFILED(__func__);
    return post(__func__, PUT, proc, &ptr, &size, &rbuf, 1, request);
}

int photon_post_os_get_direct(int proc, void *ptr, uint64_t size, photonBuffer rbuf, int,
                              photon_rid *request)
{
    PH_PROFILED(__func__);
    return post(__func__, GET, proc, &ptr, &size, &rbuf, 1, request);
}

int photon_post_os_putv_direct(int proc, void *ptr[], uint64_t size[], photonBuffer rbuf[],
                               int nbuf, int, photon_rid *request)
{
    PH_PROFILED(__func__);
    return post(__func__, PUT, proc, ptr, size, rbuf, nbuf, request);
}

int photon_post_os_getv_direct(int proc, void *ptr[], uint64_t size[], photonBuffer rbuf[],
                               int nbuf, int, photon_rid *request)
{
    PH_PROFILED(__func__);
    return post(__func__, GET, proc, ptr, size, rbuf, nbuf, request);
}
