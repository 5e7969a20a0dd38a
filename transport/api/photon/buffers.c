#include "transport/api/photon/buffers.h"

#include "transport/base/table.h"

#include <inttypes.h>
#include <stdlib.h>

/* Regions are shared with the other APIs, so Photon holds one reference to each that it uses, and
 * counts the program's here. */
struct holding {
    struct ph_entry entry; /* under the region's key */
    size_t references;
};

static struct ph_lock lock;
static struct ph_table holdings;

static bool is_range(const void *base, uint64_t size)
{
    return base && size <= UINTPTR_MAX - (uintptr_t)base;
}

/* A window belongs to OpenSHMEM, which may have closed it already. */
static void drop_region(uint64_t key, void (*drop)(struct ph_region *))
{
    if (!ph_is_window(key))
        drop(&ph_region_slots()[ph_region_slot(key)]);
}

int photon_register_buffer(void *buf, uint64_t size)
{
    PH_PROFILED(__func__);
    if (!is_range(buf, size))
        return REFUSE(__func__, "%" PRIu64 " bytes at %p are not memory; check both", size, buf);
    ph_lock(&lock);
    struct ph_region *region = ph_region_keep(buf, size);
    if (region) {
        struct holding *holding = (struct holding *)ph_table_find(&holdings, region->key);
        if (holding) {
            drop_region(region->key, ph_unregister);
        } else {
            holding = ph_alloc_zeroed(1, sizeof *holding);
            ph_table_add(&holdings, &holding->entry, region->key);
        }
        holding->references++;
    }
    ph_unlock(&lock);
    return region ? PHOTON_OK
                  : REFUSE(__func__, "all %d memory registrations are in use; release some",
                           PH_MAX_REGIONS);
}

static int refuse_unregistered(const char *call, uintptr_t base, uint64_t size)
{
    return REFUSE(call,
                  "%" PRIu64 " bytes at %#" PRIxPTR " are not inside a registered buffer; check "
                  "the size, and call photon_register_buffer first",
                  size, base);
}

int photon_unregister_buffer(void *buf, uint64_t size)
{
    PH_PROFILED(__func__);
    ph_lock(&lock);
    const struct ph_region *region = ph_region_find(buf, size);
    uint64_t key = region ? region->key : 0;
    struct holding *holding = (struct holding *)ph_table_find(&holdings, key);
    bool held = holding;
    bool last = held && --holding->references == 0;
    if (last) {
        ph_table_remove(&holdings, &holding->entry);
        free(holding);
    }
    ph_unlock(&lock);
    if (last)
        drop_region(key, ph_unregister);
    if (held)
        return PHOTON_OK;
    return api_running() ? refuse_unregistered(__func__, (uintptr_t)buf, size)
                         : api_refuse_early(__func__);
}

/* Finalizing is local, so peers may still be putting. */
static void abandon_holding(struct ph_entry *entry)
{
    drop_region(entry->key, ph_abandon);
    free(entry);
}

void buffers_close(void)
{
    ph_lock(&lock);
    ph_table_clear(&holdings, abandon_holding);
    ph_unlock(&lock);
}

static const struct photon_buffer_priv_t *keys_of(const void *base, uint64_t size)
{
    const struct ph_region *region = ph_region_find(base, size);
    return region ? (const struct photon_buffer_priv_t *)ph_region_key_pair(region) : nullptr;
}

int photon_get_buffer_private(void *buf, uint64_t size, const struct photon_buffer_priv_t **pptr)
{
    PH_PROFILED(__func__);
    if (pptr)
        *pptr = nullptr;
    int status = api_check_result(__func__, pptr);
    if (status)
        return status;
    *pptr = keys_of(buf, size);
    return *pptr ? PHOTON_OK : PHOTON_ERROR;
}

int buffers_describe(const char *call, void *base, uint64_t size, struct photon_buffer_t *buffer)
{
    *buffer = (struct photon_buffer_t){.addr = (uintptr_t)base, .size = size};
    const struct photon_buffer_priv_t *keys = keys_of(base, size);
    if (keys)
        buffer->priv = *keys;
    return keys || !size ? PHOTON_OK : refuse_unregistered(call, buffer->addr, size);
}

static int refuse_key(const char *call, const char *side, uint64_t key, uint64_t size)
{
    return REFUSE(call,
                  "the %s buffer's %" PRIu64 " bytes are not registered under key %#" PRIx64
                  "; check the address, the length, and that the key is not stale",
                  side, size, key);
}

int buffers_check_local(const char *call, const struct photon_buffer_t *buffer, uint64_t size)
{
    struct photon_buffer_priv_t keys = buffer->priv;
    if (!keys.key0 && !keys.key1)
        return ph_region_find((void *)buffer->addr, size)
                   ? PHOTON_OK
                   : refuse_unregistered(call, buffer->addr, size);
    const char *memory = buffers_resolve(keys.key0, buffer->addr - keys.key1, size);
    return memory && memory == (char *)buffer->addr ? PHOTON_OK
                                                    : refuse_key(call, "local", keys.key0, size);
}

int buffers_locate_nearby(const char *call, uint64_t size, struct place *place)
{
    struct ph_address at = place->address;
    char *own = buffers_resolve(at.key, at.address, size);
    if (ph_is_guest(at.rank) || (!own && (at.rank == ph_job.rank || !at.key)))
        return refuse_key(call, "remote", at.key, size);
    if (at.rank == ph_job.rank) {
        place->mapped = own;
    } else if (own && at.key == PH_WINDOW_HEAP) {
        /* Heaps have one size. Globals need not, so their owner checks, as for any other range. */
        char *window = ph_window_mapping(at.key, ph_node_index(at.rank));
        place->mapped = window ? window + at.address : nullptr;
    }
    return PHOTON_OK;
}
