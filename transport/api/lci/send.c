/* Sends and puts. */
#include "transport/api/lci/check.h"
#include "transport/api/lci/long.h"
#include "transport/api/lci/memory.h"

/* Whom an operation is for, as the call gave it. */
struct envelope {
    const char *call;
    LCI_endpoint_t ep;
    enum lci_kind kind;
    int rank;
    LCI_tag_t tag;
    uintptr_t remote_completion;
};

static inline void check_envelope(const struct envelope *to)
{
    lci_check_endpoint(to->call, to->ep);
    lci_check_rank(to->call, "rank", to->rank);
    lci_check_tag(to->call, to->tag);
    if (ph_unlikely(to->remote_completion != LCI_DEFAULT_COMP_REMOTE))
        ph_fatal(to->call, "remote_completion is %#jx; pass LCI_DEFAULT_COMP_REMOTE",
                 (uintmax_t)to->remote_completion);
}

static inline LCI_error_t send_eagerly(const struct envelope *to, const void *data, size_t bytes)
{
    check_envelope(to);
    lci_check_buffer(to->call, "the buffer", data, bytes, LCI_MEDIUM_SIZE);
    if (ph_unlikely(!lci_may_send(to->ep->device, to->rank)))
        return LCI_ERR_RETRY;
    ph_tally_transfer(to->rank, bytes);
    if (to->kind == LCI_SEND_SHORT || to->kind == LCI_PUT_SHORT) {
        lci_transmit_short(to->ep->device, to->rank, lci_header(to->ep, to->kind, to->tag), data);
        return LCI_OK;
    }
    struct lci_header header = lci_header(to->ep, to->kind, to->tag);
    lci_transmit(to->ep->device, to->rank, &header, data, bytes);
    return LCI_OK;
}

static struct lci_event source_event(const struct envelope *to, LCI_data_type_t type,
                                     LCI_data_t data, LCI_comp_t completion, void *user_context)
{
    check_envelope(to);
    return (struct lci_event){.target =
                                  lci_check_target(to->call, to->ep, LCI_PORT_COMMAND, completion),
                              .request = {LCI_OK, to->rank, to->tag, type, data, user_context}};
}

/* With a completion the buffer stays the caller's; without, a packet is consumed. */
static LCI_error_t send_medium(const struct envelope *to, LCI_mbuffer_t buffer,
                               LCI_comp_t completion, void *user_context)
{
    LCI_error_t result = send_eagerly(to, buffer.address, buffer.length);
    if (result == LCI_OK && completion) {
        struct lci_event event =
            source_event(to, LCI_MEDIUM, (LCI_data_t){.mbuffer = buffer}, completion, user_context);
        lci_signal(to->ep->device, &event);
    } else if (result == LCI_OK) {
        lci_packet_free(to->call, buffer.address);
    }
    return result;
}

static inline size_t length_of(LCI_data_type_t type, const LCI_data_t *data)
{
    if (type == LCI_LONG)
        return data->lbuffer.length;
    size_t length = data->iovec.piggy_back.length;
    for (int i = 0; i < data->iovec.count; i++)
        length += data->iovec.lbuffers[i].length;
    return length;
}

static LCI_error_t offer(const struct envelope *to, LCI_data_type_t type, LCI_data_t data,
                         LCI_comp_t completion, void *user_context)
{
    struct lci_event event = source_event(to, type, data, completion, user_context);
    if (!lci_may_send(to->ep->device, to->rank))
        return LCI_ERR_RETRY;
    ph_tally_transfer(to->rank, length_of(type, &data));
    lci_offer(to->call, to->ep, to->kind, &event);
    return LCI_OK;
}

static LCI_error_t send_long(const struct envelope *to, LCI_lbuffer_t buffer, LCI_comp_t completion,
                             void *user_context)
{
    lci_check_lbuffer(to->call, &buffer);
    return offer(to, LCI_LONG, (LCI_data_t){.lbuffer = buffer}, completion, user_context);
}

#define TO(kind, remote_completion) \
    &(struct envelope){__func__, ep, kind, rank, tag, remote_completion}

LCI_FAST_PATH LCI_error_t LCI_sends(LCI_endpoint_t ep, LCI_short_t src, int rank, LCI_tag_t tag)
{
    PH_PROFILED(__func__);
    return send_eagerly(TO(LCI_SEND_SHORT, 0), &src, sizeof src);
}

LCI_error_t LCI_sendm(LCI_endpoint_t ep, LCI_mbuffer_t buffer, int rank, LCI_tag_t tag)
{
    PH_PROFILED(__func__);
    return send_eagerly(TO(LCI_SEND_MEDIUM, 0), buffer.address, buffer.length);
}

LCI_error_t LCI_sendmn(LCI_endpoint_t ep, LCI_mbuffer_t buffer, int rank, LCI_tag_t tag)
{
    PH_PROFILED(__func__);
    return send_medium(TO(LCI_SEND_MEDIUM, 0), buffer, nullptr, nullptr);
}

LCI_error_t LCI_sendmc(LCI_endpoint_t ep, LCI_mbuffer_t buffer, int rank, LCI_tag_t tag,
                       LCI_comp_t completion, void *user_context)
{
    PH_PROFILED(__func__);
    return send_medium(TO(LCI_SEND_MEDIUM, 0), buffer, completion, user_context);
}

LCI_error_t LCI_sendl(LCI_endpoint_t ep, LCI_lbuffer_t buffer, int rank, LCI_tag_t tag,
                      LCI_comp_t completion, void *user_context)
{
    PH_PROFILED(__func__);
    return send_long(TO(LCI_SEND_LONG, 0), buffer, completion, user_context);
}

LCI_FAST_PATH LCI_error_t LCI_puts(LCI_endpoint_t ep, LCI_short_t src, int rank, LCI_tag_t tag,
                                   uintptr_t remote_completion)
{
    PH_PROFILED(__func__);
    return send_eagerly(TO(LCI_PUT_SHORT, remote_completion), &src, sizeof src);
}

LCI_error_t LCI_putma(LCI_endpoint_t ep, LCI_mbuffer_t buffer, int rank, LCI_tag_t tag,
                      uintptr_t remote_completion)
{
    PH_PROFILED(__func__);
    return send_eagerly(TO(LCI_PUT_MEDIUM, remote_completion), buffer.address, buffer.length);
}

LCI_error_t LCI_putmna(LCI_endpoint_t ep, LCI_mbuffer_t buffer, int rank, LCI_tag_t tag,
                       uintptr_t remote_completion)
{
    PH_PROFILED(__func__);
    return send_medium(TO(LCI_PUT_MEDIUM, remote_completion), buffer, nullptr, nullptr);
}

LCI_error_t LCI_putmac(LCI_endpoint_t ep, LCI_mbuffer_t buffer, int rank, LCI_tag_t tag,
                       uintptr_t remote_completion, LCI_comp_t local_completion, void *user_context)
{
    PH_PROFILED(__func__);
    return send_medium(TO(LCI_PUT_MEDIUM, remote_completion), buffer, local_completion,
                       user_context);
}

LCI_error_t LCI_putla(LCI_endpoint_t ep, LCI_lbuffer_t buffer, LCI_comp_t completion, int rank,
                      LCI_tag_t tag, uintptr_t remote_completion, void *user_context)
{
    PH_PROFILED(__func__);
    return send_long(TO(LCI_PUT_LONG, remote_completion), buffer, completion, user_context);
}

/* The sizes are those of the original library, which programs have been tuned to. */
static size_t piggy_back_size(const char *call, int count, int fewest)
{
    lci_check_running(call);
    lci_check_range(call, "count", count, fewest, LCI_IOVEC_SIZE);
    return LCI_PACKET_SIZE - 64 - 8 * count;
}

size_t LCI_get_iovec_piggy_back_size(int count)
{
    return piggy_back_size(__func__, count, 0);
}

LCI_error_t LCI_putva(LCI_endpoint_t ep, LCI_iovec_t iovec, LCI_comp_t completion, int rank,
                      LCI_tag_t tag, uintptr_t remote_completion, void *user_context)
{
    PH_PROFILED(__func__);
    lci_check_buffer(__func__, "the piggy-back", iovec.piggy_back.address, iovec.piggy_back.length,
                     piggy_back_size(__func__, iovec.count, 1));
    lci_check_pointer(__func__, "lbuffers", iovec.lbuffers);
    for (int i = 0; i < iovec.count; i++)
        lci_check_lbuffer(__func__, &iovec.lbuffers[i]);
    return offer(TO(LCI_PUT_VECTOR, remote_completion), LCI_IOVEC, (LCI_data_t){.iovec = iovec},
                 completion, user_context);
}
