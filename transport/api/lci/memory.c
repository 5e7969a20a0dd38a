#include "transport/api/lci/memory.h"

#include "transport/api/lci/check.h"
#include "transport/base/system.h"

#include <errno.h>
#include <string.h>

/* Receivers pull, so only a source needs the engine's registration. It gets one at first use. */
struct LCII_mr_t {
    char *base;
    size_t size;
    bool owns_memory;
    struct ph_lock lock;
    struct ph_loan loan;
};

static LCI_segment_t new_segment(void *base, size_t size, bool owns_memory)
{
    LCI_segment_t segment = ph_alloc(sizeof *segment);
    *segment = (struct LCII_mr_t){.base = base, .size = size, .owns_memory = owns_memory};
    return segment;
}

static void free_segment(LCI_segment_t segment)
{
    if (segment)
        ph_loan_close(&segment->loan);
    free(segment);
}

void lci_check_lbuffer(const char *call, const LCI_lbuffer_t *buffer)
{
    lci_check_buffer(call, "the long buffer", buffer->address, buffer->length, PTRDIFF_MAX);
    LCI_segment_t segment = buffer->segment;
    if (segment && buffer->length &&
        !ph_within((uintptr_t)buffer->address - (uintptr_t)segment->base, buffer->length,
                   segment->size))
        ph_fatal(call,
                 "the buffer of length %zu at %p leaves its segment, which is %zu bytes at %p; "
                 "register all of it, or pass LCI_SEGMENT_ALL",
                 buffer->length, buffer->address, segment->size, (void *)segment->base);
}

struct ph_loan lci_lend(const char *call, const LCI_lbuffer_t *buffer)
{
    LCI_segment_t segment = buffer->segment;
    if (!segment)
        return ph_loan_open(call, buffer->address, buffer->length);
    ph_lock(&segment->lock);
    if (!segment->loan.region) /* A window may have closed since it was last asked for. */
        segment->loan = ph_loan_open(call, segment->base, segment->size);
    struct ph_loan part = {segment->loan.key,
                           segment->loan.address + ((char *)buffer->address - segment->base),
                           nullptr};
    ph_unlock(&segment->lock);
    return part;
}

LCI_error_t LCI_memory_register(LCI_device_t device, void *address, size_t length,
                                LCI_segment_t *segment)
{
    PH_PROFILED(__func__);
    (void)device; /* A segment works on every device. */
    lci_check_buffer(__func__, "the memory", address, length, PTRDIFF_MAX);
    lci_check_pointer(__func__, "segment", segment);
    *segment = new_segment(address, length, false);
    return LCI_OK;
}

LCI_error_t LCI_memory_deregister(LCI_segment_t *segment)
{
    PH_PROFILED(__func__);
    lci_check_pointer(__func__, "segment", segment);
    free_segment(*segment);
    *segment = nullptr;
    return LCI_OK;
}

LCI_lbuffer_t lci_lbuffer_new(const char *call, size_t bytes, size_t alignment)
{
    void *address;
    int failure = posix_memalign(&address, ph_max(alignment, sizeof address), ph_max(bytes, 1));
    if (failure)
        ph_fatal(call, "cannot allocate a long buffer of %zu bytes: %s", bytes, strerror(failure));
    for (size_t offset = 0; LCI_TOUCH_LBUFFER && offset < bytes;
         offset += ph_page_size() - ((uintptr_t)address + offset) % ph_page_size())
        ((volatile char *)address)[offset] = 0;
    return (LCI_lbuffer_t){new_segment(address, bytes, true), address, bytes};
}

static LCI_error_t allocate(const char *call, size_t size, size_t alignment, LCI_lbuffer_t *lbuffer)
{
    lci_check_pointer(call, "lbuffer", lbuffer);
    if (!alignment || alignment & (alignment - 1))
        ph_fatal(call, "alignment %zu is not a power of two", alignment);
    *lbuffer = lci_lbuffer_new(call, size, alignment);
    return LCI_OK;
}

LCI_error_t LCI_lbuffer_alloc(LCI_device_t, size_t size, LCI_lbuffer_t *lbuffer)
{
    PH_PROFILED(__func__);
    return allocate(__func__, size, PH_CACHE_LINE, lbuffer);
}

LCI_error_t LCI_lbuffer_memalign(LCI_device_t, size_t size, size_t alignment,
                                 LCI_lbuffer_t *lbuffer)
{
    PH_PROFILED(__func__);
    return allocate(__func__, size, alignment, lbuffer);
}

/* Programs also pass heap memory that they registered themselves. */
LCI_error_t LCI_lbuffer_free(LCI_lbuffer_t lbuffer)
{
    PH_PROFILED(__func__);
    LCI_segment_t segment = lbuffer.segment;
    if (segment && segment->owns_memory && segment->base != lbuffer.address)
        ph_fatal(__func__, "address %p is not the start of the buffer, which is at %p",
                 lbuffer.address, (void *)segment->base);
    free_segment(segment);
    free(lbuffer.address);
    return LCI_OK;
}

LCI_error_t LCI_mbuffer_alloc(LCI_device_t device, LCI_mbuffer_t *mbuffer)
{
    PH_PROFILED(__func__);
    lci_check_device(__func__, device);
    lci_check_pointer(__func__, "mbuffer", mbuffer);
    void *address = ph_packet_take(&device->packets, PH_PACKET_OUTGOING, LCI_SERVER_NUM_PKTS);
    if (!address)
        return LCI_ERR_RETRY;
    *mbuffer = (LCI_mbuffer_t){address, LCI_MEDIUM_SIZE};
    return LCI_OK;
}

bool lci_packet_free(const char *call, const void *address)
{
    struct ph_packet *packet = ph_packet_find(address);
    if (packet && !ph_packet_release(packet))
        ph_fatal(call, "the packet at %p has already been freed, or given to a no-copy send",
                 address);
    return packet;
}

LCI_error_t LCI_mbuffer_free(LCI_mbuffer_t mbuffer)
{
    PH_PROFILED(__func__);
    lci_check_running(__func__);
    if (!lci_packet_free(__func__, mbuffer.address))
        ph_fatal(__func__, "%p is not the address of a packet", mbuffer.address);
    return LCI_OK;
}

void lci_free_data(const LCI_request_t *request)
{
    const LCI_data_t *data = &request->data;
    if (request->type == LCI_MEDIUM) {
        LCI_mbuffer_free(data->mbuffer);
    } else if (request->type == LCI_LONG) {
        LCI_lbuffer_free(data->lbuffer);
    } else if (request->type == LCI_IOVEC) {
        for (int i = 0; i < data->iovec.count; i++)
            LCI_lbuffer_free(data->iovec.lbuffers[i]);
        free(data->iovec.lbuffers);
        free(data->iovec.piggy_back.address);
    }
}
