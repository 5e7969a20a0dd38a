/* Property lists and endpoints. */
#include "transport/api/lci/check.h"
#include "transport/api/lci/receive.h"

LCI_endpoint_t _Atomic *lci_endpoints;
static atomic_int endpoint_count;

static LCI_error_t new_plist(const char *call, struct LCI_plist_s values, LCI_plist_t *plist_ptr)
{
    lci_check_pointer(call, "plist_ptr", plist_ptr);
    *plist_ptr = ph_alloc(sizeof values);
    **plist_ptr = values;
    return LCI_OK;
}

LCI_error_t LCI_plist_create(LCI_plist_t *plist_ptr)
{
    return new_plist(__func__,
                     (struct LCI_plist_s){LCI_MATCH_RANKTAG,
                                          {LCI_COMPLETION_QUEUE, LCI_COMPLETION_QUEUE},
                                          LCI_UR_CQ},
                     plist_ptr);
}

LCI_error_t LCI_plist_get(LCI_endpoint_t ep, LCI_plist_t *plist_ptr)
{
    lci_check_endpoint(__func__, ep);
    return new_plist(__func__, ep->properties, plist_ptr);
}

LCI_error_t LCI_plist_free(LCI_plist_t *plist_ptr)
{
    lci_check_pointer(__func__, "plist_ptr", plist_ptr);
    free(*plist_ptr);
    *plist_ptr = nullptr;
    return LCI_OK;
}

LCI_error_t LCI_plist_decode(LCI_plist_t plist, char *string)
{
    lci_check_pointer(__func__, "plist", plist);
    lci_check_pointer(__func__, "string", string);
    static const char *const matches[] = {"ranktag", "tag"};
    sprintf(string, "match=%s command=%s message=%s default=%#jx", matches[plist->match],
            lci_completion_name(plist->ports[LCI_PORT_COMMAND]),
            lci_completion_name(plist->ports[LCI_PORT_MESSAGE]),
            (uintmax_t)(uintptr_t)plist->default_completion);
    return LCI_OK;
}

LCI_error_t LCI_plist_set_match_type(LCI_plist_t plist, LCI_match_t match_type)
{
    lci_check_pointer(__func__, "plist", plist);
    lci_check_range(__func__, "match_type", (int)match_type, LCI_MATCH_RANKTAG, LCI_MATCH_TAG);
    plist->match = match_type;
    return LCI_OK;
}

LCI_error_t LCI_plist_set_comp_type(LCI_plist_t plist, LCI_port_t port, LCI_comp_type_t comp_type)
{
    lci_check_pointer(__func__, "plist", plist);
    lci_check_range(__func__, "port", (int)port, LCI_PORT_COMMAND, LCI_PORT_MESSAGE);
    lci_check_range(__func__, "comp_type", (int)comp_type, LCI_COMPLETION_NONE,
                    LCI_COMPLETION_SYNC);
    plist->ports[port] = comp_type;
    return LCI_OK;
}

/* The handle is not looked at unless a put arrives. */
LCI_error_t LCI_plist_set_default_comp(LCI_plist_t plist, LCI_comp_t comp)
{
    lci_check_pointer(__func__, "plist", plist);
    plist->default_completion = comp;
    return LCI_OK;
}

void lci_endpoints_open(void)
{
    lci_endpoints = ph_alloc_zeroed(LCI_MAX_ENDPOINTS, sizeof *lci_endpoints);
    endpoint_count = 0;
}

LCI_error_t LCI_endpoint_init(LCI_endpoint_t *ep_ptr, LCI_device_t device, LCI_plist_t plist)
{
    PH_PROFILED(__func__);
    lci_check_device(__func__, device);
    lci_check_pointer(__func__, "ep_ptr", ep_ptr);
    lci_check_pointer(__func__, "plist", plist);
    int number = endpoint_count++;
    if (number >= LCI_MAX_ENDPOINTS)
        ph_fatal(__func__,
                 "%d endpoints have been made, freed ones included; raise LCI_MAX_ENDPOINTS",
                 LCI_MAX_ENDPOINTS);
    LCI_endpoint_t ep = ph_alloc(sizeof *ep);
    *ep = (struct LCI_endpoint_s){
        .device = device, .number = number, .open = true, .properties = *plist};
    *ep_ptr = ep; /* first, since a handler in another thread may use it as soon as puts land */
    ph_lock(&device->lock);
    lci_endpoints[number] = ep;
    lci_replay_early(device);
    ph_unlock(&device->lock);

    /* A message that waits for this number on another device is an error, and not a hang. */
    for (int other = 0; other < LCI_MAX_DEVICES && (device = lci_devices[other]); other++) {
        ph_lock(&device->lock);
        lci_replay_early(device);
        ph_unlock(&device->lock);
    }
    return LCI_OK;
}

static void close_endpoint(LCI_endpoint_t ep)
{
    ph_lock(&ep->device->lock);
    ep->open = false;
    lci_receive_close_endpoint(ep);
    ph_unlock(&ep->device->lock);
}

LCI_error_t LCI_endpoint_free(LCI_endpoint_t *ep_ptr)
{
    PH_PROFILED(__func__);
    lci_check_pointer(__func__, "ep_ptr", ep_ptr);
    if (*ep_ptr && lci_running) /* LCI_finalize has freed them all. */
        close_endpoint(*ep_ptr);
    *ep_ptr = nullptr;
    return LCI_OK;
}

void lci_endpoints_close(LCI_device_t device)
{
    for (int number = 0; number < endpoint_count; number++) {
        LCI_endpoint_t ep = lci_endpoints[number];
        if (ep && ep->device == device)
            close_endpoint(ep);
    }
}

void lci_endpoints_free(void)
{
    for (int number = 0; number < endpoint_count; number++)
        free(lci_endpoints[number]);
    free(lci_endpoints);
}
