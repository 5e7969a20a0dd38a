/* Checks of arguments. Each ends the job with a line that names the call. */
#ifndef PH_API_LCI_CHECK_H
#define PH_API_LCI_CHECK_H

#include "transport/api/lci/device.h"

extern atomic_bool lci_running;

static inline void lci_check_running(const char *call)
{
    if (ph_unlikely(!atomic_load_explicit(&lci_running, memory_order_relaxed)))
        ph_fatal(call, "LCI is not running; call this between LCI_initialize and LCI_finalize");
}

static inline void lci_check_pointer(const char *call, const char *name, const void *pointer)
{
    if (ph_unlikely(!pointer))
        ph_fatal(call, "%s is NULL", name);
}

static inline void lci_check_range(const char *call, const char *name, int64_t value, int64_t least,
                                   int64_t most)
{
    if (ph_unlikely(value < least || value > most))
        ph_fatal(call, "%s %lld is out of range; it runs from %lld to %lld", name, (long long)value,
                 (long long)least, (long long)most);
}

static inline void lci_check_rank(const char *call, const char *name, int rank)
{
    lci_check_range(call, name, rank, 0, ph_job.size - 1);
}

static inline void lci_check_tag(const char *call, LCI_tag_t tag)
{
    lci_check_range(call, "tag", tag, 0, UINT16_MAX);
}

static inline void lci_check_buffer(const char *call, const char *name, const void *address,
                                    size_t length, size_t most)
{
    if (ph_unlikely(length > most))
        ph_fatal(call, "%s's length %zu is out of range; the most is %zu", name, length, most);
    if (ph_unlikely(length && !address))
        ph_fatal(call, "%s's address is NULL, but its length is %zu", name, length);
}

static inline void lci_check_device(const char *call, LCI_device_t device)
{
    lci_check_running(call);
    if (ph_unlikely(!device || !device->context))
        ph_fatal(call, "the device is NULL or has been freed");
}

static inline void lci_check_endpoint(const char *call, LCI_endpoint_t ep)
{
    lci_check_running(call);
    if (ph_unlikely(!ep || !atomic_load_explicit(&ep->open, memory_order_relaxed)))
        ph_fatal(call, "the endpoint is NULL, or it or its device has been freed");
}

/* Where an event of that port goes, if the completion is of the kind that the port is set to. */
static inline struct lci_target lci_check_target(const char *call, LCI_endpoint_t ep,
                                                 LCI_port_t port, LCI_comp_t completion)
{
    struct lci_target target = {ep->properties.ports[port], completion};
    if (ph_unlikely(!lci_target_is_valid(target)))
        ph_fatal(call, "the completion is no %s, which is what the endpoint's %s port is set to",
                 lci_completion_name(target.type),
                 port == LCI_PORT_COMMAND ? "command" : "message");
    return target;
}

#endif
