#include "transport/pwc/loan.h"

static struct ph_loan loan_of(const char *call, struct ph_region *region, void *base)
{
    if (!region)
        ph_fatal(call, "all %d memory registrations are in use; release some", PH_MAX_REGIONS);
    uint64_t key = region->key;
    return (struct ph_loan){key, ph_region_origin(region, key) + ((char *)base - region->base),
                            ph_is_window(key) ? nullptr : region};
}

struct ph_loan ph_loan_open(const char *call, void *base, size_t bytes)
{
    return loan_of(call, ph_region_keep(base, bytes), base);
}

struct ph_loan ph_loan_open_briefly(const char *call, void *base, size_t bytes)
{
    return loan_of(call, ph_region_add(base, bytes), base);
}

void ph_loan_close(const struct ph_loan *loan)
{
    if (loan->region)
        ph_unregister(loan->region);
}
