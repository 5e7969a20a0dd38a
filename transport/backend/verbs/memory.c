/* Registered memory: the back end's own buffers, and the ranges that the engine exposes. */
#include "transport/backend/verbs/verbs.h"
#include "transport/base/arithmetic.h"
#include "transport/base/system.h"
#include "transport/boot/boot.h"
#include "transport/memory/region.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { SMALL_BUFFERS = 64, LARGE_BUFFERS = 4 };
/* Room for our buffers and for one chunk each of the heap and the globals. */
constexpr size_t ample_pinning = 64 * PH_MIB;

/* Queues count against the limit too, and a job cannot do without them. */
constexpr size_t pinned_by_queues = 3 * PH_MIB / 2;
constexpr size_t pinned_by_connection = 32 * PH_KIB;

static size_t pinning_left; /* for the program's memory */
static struct ibv_mr *buffer_pages;
static struct verbs_buffer buffers[SMALL_BUFFERS + LARGE_BUFFERS];
static struct verbs_buffer *free_buffers[2]; /* by `large` */

static const char limit_remedy[] = "set ulimit -l to unlimited on every host (memlock in "
                                   "limits.conf, or LimitMEMLOCK for a launcher under systemd)";

/* Raises the limit as far as this process may, and returns it. */
static size_t pinning_limit(void)
{
    struct rlimit limit = {};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_MEMLOCK, &limit);
    return limit.rlim_cur;
}

/* The limit does not bind a privileged process, so ask the kernel. No page is touched. */
static bool may_pin(size_t bytes)
{
    void *probe = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (probe == MAP_FAILED)
        return true;
    bool refused = mlock2(probe, bytes, MLOCK_ONFAULT) != 0 && (errno == ENOMEM || errno == EPERM);
    munmap(probe, bytes);
    return !refused;
}

bool verbs_fail(struct ph_error *error, const char *call)
{
    int cause = errno;
    size_t limit = pinning_limit();
    if ((cause == ENOMEM || cause == EPERM) && limit < ample_pinning)
        return ph_fail(error, "the locked-memory limit of %zu KiB is too low for RDMA (%s: %s); %s",
                       limit / PH_KIB, call, strerror(cause), limit_remedy);
    return ph_fail(error, "%s failed on %s: %s; check the device with ibv_devinfo and dmesg", call,
                   verbs.backend.description, strerror(cause));
}

struct ibv_mr *verbs_pages_create(size_t bytes, struct ph_error *error)
{
    void *pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        ph_fail(error, "out of memory for network buffers; check ulimit -v");
        return nullptr;
    }
    madvise(pages, bytes, MADV_DONTFORK); /* Otherwise fork would copy them, being pinned. */
    struct ibv_mr *registration = ibv_reg_mr(verbs.domain, pages, bytes, IBV_ACCESS_LOCAL_WRITE);
    if (!registration) {
        verbs_fail(error, "ibv_reg_mr");
        munmap(pages, bytes);
    }
    return registration;
}

void verbs_pages_destroy(struct ibv_mr *registration)
{
    if (!registration)
        return;
    struct ibv_mr pages = *registration;
    ibv_dereg_mr(registration);
    munmap(pages.addr, pages.length);
}

struct verbs_buffer *verbs_buffer_take(size_t bytes)
{
    struct verbs_buffer **list = &free_buffers[bytes > VERBS_MAX_MESSAGE];
    struct verbs_buffer *buffer = *list;
    if (buffer)
        *list = buffer->next_free;
    return buffer;
}

void verbs_buffer_give(struct verbs_buffer *buffer)
{
    buffer->next_free = free_buffers[buffer->large];
    free_buffers[buffer->large] = buffer;
}

static size_t pinned_size(size_t bytes)
{
    return bytes + 2 * ph_page_size(); /* Each end may take a page. */
}

struct ibv_mr *verbs_pin(void *base, size_t bytes, unsigned access)
{
    struct ibv_mr *registration = pinned_size(bytes) <= pinning_left
                                      ? ibv_reg_mr(verbs.domain, base, bytes, access)
                                      : nullptr;
    if (registration)
        pinning_left -= pinned_size(bytes);
    return registration;
}

void verbs_unpin(struct ibv_mr *registration)
{
    pinning_left += pinned_size(registration->length);
    ibv_dereg_mr(registration);
}

static bool is_writable_window(const char *base, size_t bytes)
{
    for (int key = PH_WINDOW_HEAP; key <= PH_WINDOW_GLOBALS; key++) {
        const struct ph_region *window = &ph_region_slots()[key];
        size_t offset = (uintptr_t)base - (uintptr_t)window->base;
        if (ph_region_check(window, key, offset, bytes))
            return offset >= ph_region_constant_bytes(window);
    }
    return false;
}

void *verbs_expose(struct ph_backend *self, void *base, size_t bytes, struct ph_remote_key *remote)
{
    /* Not IBV_ACCESS_RELAXED_ORDERING: a flag must not be written before its data. */
    unsigned access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;
    /* Pinning refuses a read-only page now. On demand, a read of it would break the connection. */
    bool pinned = self->pins || !is_writable_window(base, bytes);
    struct ibv_mr *registration =
        pinned ? verbs_pin(base, bytes, access)
               : ibv_reg_mr(verbs.domain, base, bytes, access | IBV_ACCESS_ON_DEMAND);
    if (!registration)
        return nullptr;
    *remote = (struct ph_remote_key){registration->rkey, (uintptr_t)base};
    struct verbs_exposure *exposure = ph_alloc(sizeof *exposure);
    *exposure = (struct verbs_exposure){registration, pinned};
    return exposure;
}

void verbs_conceal(struct ph_backend *, void *handle)
{
    struct verbs_exposure *exposure = handle;
    if (exposure->pinned)
        verbs_unpin(exposure->registration);
    else
        ibv_dereg_mr(exposure->registration);
    free(exposure);
}

/* Some devices claim it for hosts that cannot provide it, so it is tried as well. */
static bool pages_on_demand(void)
{
    const unsigned needed = IBV_ODP_SUPPORT_SEND | IBV_ODP_SUPPORT_WRITE | IBV_ODP_SUPPORT_READ;
    const struct ibv_odp_caps *caps = &verbs.limits.odp_caps;
    if (!(caps->general_caps & IBV_ODP_SUPPORT) ||
        (caps->per_transport_caps.rc_odp_caps & needed) != needed)
        return false;
    struct ibv_mr *trial = ibv_reg_mr(verbs.domain, buffer_pages->addr, VERBS_MAX_MESSAGE,
                                      IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_ON_DEMAND);
    return trial && ibv_dereg_mr(trial) == 0;
}

bool verbs_memory_open(struct ph_error *error)
{
    size_t limit = pinning_limit();
    buffer_pages = verbs_pages_create(
        SMALL_BUFFERS * VERBS_MAX_MESSAGE + LARGE_BUFFERS * VERBS_LARGE_BUFFER, error);
    if (!buffer_pages)
        return false;
    char *data = buffer_pages->addr;
    for (size_t i = 0; i < SMALL_BUFFERS + LARGE_BUFFERS; i++) {
        buffers[i] = (struct verbs_buffer){nullptr, data, buffer_pages->lkey, i >= SMALL_BUFFERS};
        data += buffers[i].large ? VERBS_LARGE_BUFFER : VERBS_MAX_MESSAGE;
        verbs_buffer_give(&buffers[i]);
    }
    verbs.backend.pins = !pages_on_demand();
    bool limited = limit < PTRDIFF_MAX && !may_pin(limit + ph_page_size());
    size_t needed = buffer_pages->length + pinned_by_queues + ph_job.size * pinned_by_connection +
                    (size_t)verbs.receive_queue_count * VERBS_RECEIVE_DEPTH * VERBS_MAX_MESSAGE;
    pinning_left = limited ? limit - ph_min(needed, limit) : SIZE_MAX;
    if (verbs.backend.pins && limited && limit < ample_pinning)
        ph_fail(error,
                "the locked-memory limit is %zu KiB, so RDMA cannot reach the heap and data is "
                "copied through messages; %s",
                limit / PH_KIB, limit_remedy);
    return true;
}

void verbs_memory_close(void)
{
    verbs_pages_destroy(buffer_pages);
}
