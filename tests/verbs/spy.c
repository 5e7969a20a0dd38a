/* Preloaded, it sits between a PE and its device. It counts work requests, and holds the PE to the
 * rule of real devices that a place in a send queue is free only once a completion has been polled.
 *   SPY_LOSSY=1     two of every three datagrams are lost
 *   SPY_INLINE=N    the device takes at most N bytes inline
 *   SPY_ON_DEMAND=1 the device claims on-demand paging, and pins all the same
 *   SPY_NO_SRQ=1    the device has no shared receive queues
 *   SPY_SLOW=1      posting and closing take so long that two PEs' last messages cross */
#include "tests/verbs/spy.h"

#include <dlfcn.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#undef ibv_reg_mr
enum { MAX_QUEUES = 256, MAX_SIGNALLED = 1024 };

struct send_queue {
    uint32_t number, depth;
    uint64_t posted, freed;
    uint64_t signalled[MAX_SIGNALLED]; /* what `freed` becomes at each coming completion */
    uint64_t first, end;
};

struct spy_counts spy_counts;

static struct send_queue queues[MAX_QUEUES];
static size_t queue_count;
static struct ibv_context_ops driver;
static int (*query_device)(struct ibv_context *, const struct ibv_query_device_ex_input *,
                           struct ibv_device_attr_ex *, size_t);

/* The library comes with a module, where RTLD_NEXT does not look. */
#define REAL(function) ((typeof(function) *)dlsym(dlopen("libibverbs.so.1", RTLD_NOW), #function))

static struct send_queue *queue_numbered(uint32_t number)
{
    for (size_t i = queue_count; i-- > 0;) {
        if (queues[i].number == number)
            return &queues[i];
    }
    return nullptr;
}

static int post_send(struct ibv_qp *pair, struct ibv_send_wr *request, struct ibv_send_wr **refused)
{
    static unsigned datagrams;
    if (pair->qp_type == IBV_QPT_UD && getenv("SPY_LOSSY") && ++datagrams % 3)
        request->wr.ud.remote_qkey ^= 1;
    if (getenv("SPY_SLOW"))
        usleep(50000);
    struct send_queue *queue = queue_numbered(pair->qp_num);
    bool signalled = request->send_flags & IBV_SEND_SIGNALED;
    if (queue && ++queue->posted - queue->freed > queue->depth) {
        fputs("spy: a send queue has overrun\n", stderr);
        abort();
    }
    if (queue && signalled)
        queue->signalled[queue->end++ % MAX_SIGNALLED] = queue->posted;
    spy_counts.requests++;
    spy_counts.signalled += signalled;
    spy_counts.inlined += (request->send_flags & IBV_SEND_INLINE) != 0;
    return driver.post_send(pair, request, refused);
}

static int poll_cq(struct ibv_cq *completions, int room, struct ibv_wc *found)
{
    int count = driver.poll_cq(completions, room, found);
    for (int i = 0; i < count; i++) {
        struct send_queue *queue = queue_numbered(found[i].qp_num);
        if (queue && found[i].status == IBV_WC_SUCCESS && !(found[i].opcode & IBV_WC_RECV))
            queue->freed = queue->signalled[queue->first++ % MAX_SIGNALLED];
    }
    return count;
}

static int claim_on_demand_paging(struct ibv_context *context,
                                  const struct ibv_query_device_ex_input *input,
                                  struct ibv_device_attr_ex *limits, size_t size)
{
    int result = query_device(context, input, limits, size);
    if (size == sizeof *limits) {
        limits->odp_caps.general_caps = IBV_ODP_SUPPORT;
        limits->odp_caps.per_transport_caps.rc_odp_caps = UINT32_MAX;
    }
    return result;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
    struct ibv_context *context = REAL(ibv_open_device)(device);
    if (!context)
        return nullptr;
    driver = context->ops;
    context->ops.post_send = post_send;
    context->ops.poll_cq = poll_cq;
    if (getenv("SPY_ON_DEMAND")) {
        query_device = verbs_get_ctx(context)->query_device_ex;
        verbs_get_ctx(context)->query_device_ex = claim_on_demand_paging;
    }
    return context;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *device_attr)
{
    int result = REAL(ibv_query_device)(context, device_attr);
    if (getenv("SPY_NO_SRQ"))
        device_attr->max_srq = 0;
    return result;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
    const char *limit = getenv("SPY_INLINE");
    if (limit && qp_init_attr->cap.max_inline_data > strtoul(limit, nullptr, 10)) {
        errno = EINVAL;
        return nullptr;
    }
    uint32_t depth = qp_init_attr->cap.max_send_wr;
    struct ibv_qp *pair = REAL(ibv_create_qp)(pd, qp_init_attr);
    if (pair && pair->qp_type == IBV_QPT_RC && queue_count < MAX_QUEUES)
        queues[queue_count++] = (struct send_queue){.number = pair->qp_num, .depth = depth};
    return pair;
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
    if (getenv("SPY_SLOW") && qp->state == IBV_QPS_RTS)
        usleep(300000);
    return REAL(ibv_destroy_qp)(qp);
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *srq_init_attr)
{
    if (getenv("SPY_NO_SRQ")) {
        errno = EOPNOTSUPP;
        return nullptr;
    }
    spy_counts.receive_queues++;
    return REAL(ibv_create_srq)(pd, srq_init_attr);
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
                                unsigned int access)
{
    spy_counts.registrations++;
    spy_counts.on_demand += access & IBV_ACCESS_REMOTE_WRITE && access & IBV_ACCESS_ON_DEMAND;
    if (!getenv("SPY_ON_DEMAND") || !(access & IBV_ACCESS_ON_DEMAND))
        return REAL(ibv_reg_mr_iova2)(pd, addr, length, iova, access);
    struct ibv_mr *pinned =
        REAL(ibv_reg_mr_iova2)(pd, addr, length, iova, access & ~IBV_ACCESS_ON_DEMAND);
    if (!pinned) {
        fputs("spy: a device would accept these pages, and fail at the first transfer\n", stderr);
        abort();
    }
    return pinned;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
    return ibv_reg_mr_iova2(pd, addr, length, (uintptr_t)addr, access);
}
