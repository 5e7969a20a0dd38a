#include "transport/pwc/loan.h"

struct ph_loan ph_loan_open(const char *call, void *base, size_t bytes)
{
    struct ph_region *region = ph_region_add(base, bytes);
    if (!region)
        ph_fatal(call, "all %d memory registrations are in use; release some", PH_MAX_REGIONS);
    uint64_t key = region->key;
    return (struct ph_loan){key, ph_region_origin(region, key) + ((char *)base - region->base),
                            ph_is_window(key) ? NULL : region};
}

void ph_loan_close(const struct ph_loan *loan)
{
    if (loan->region)
        ph_unregister(loan->region);
}
