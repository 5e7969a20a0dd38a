#include "transport/memory/segment.h"

#include "transport/base/arithmetic.h"
#include "transport/base/error.h"
#include "transport/base/system.h"
#include "transport/boot/boot.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { BUNDLE_SIZE = 128 }; /* The kernel passes at most 253 descriptors in a message. */

static int listener = -1;
static int *sockets; /* The leader has one to each PE of the node; the others have sockets[0]. */

size_t ph_segment_size_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    return ph_min(limit.rlim_cur, (size_t)1 << 56);
}

/* What one page of a page table maps. */
size_t ph_huge_page_size(void)
{
    return ph_page_size() / sizeof(uint64_t) * ph_page_size();
}

int ph_segment_create(const char *name, size_t bytes)
{
    if (bytes > ph_segment_size_limit()) { /* ftruncate would raise SIGXFSZ */
        errno = EFBIG;
        return -1;
    }
    int segment = memfd_create(name, MFD_CLOEXEC);
    if (segment >= 0 && ftruncate(segment, (off_t)bytes) != 0) {
        close(segment);
        return -1;
    }
    return segment;
}

void *ph_segment_map(int segment, size_t offset, size_t bytes, size_t alignment)
{
    bytes = ph_round_up(bytes, ph_page_size());
    char *start = nullptr;
    if (alignment > ph_page_size()) {
        char *room =
            mmap(nullptr, bytes + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (room == MAP_FAILED)
            return nullptr;
        start = (char *)ph_round_up((uintptr_t)room + 1, alignment);
        munmap(room, start - room);
        munmap(start + bytes, room + alignment - start);
    }
    void *memory = mmap(start, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | (start ? MAP_FIXED : 0),
                        segment, (off_t)offset);
    if (memory == MAP_FAILED)
        return nullptr;
    madvise(memory, bytes, MADV_DONTDUMP); /* A dump would allocate every untouched page. */
    return memory;
}

[[noreturn]] static void sharing_failed(void)
{
    bool peer_left = errno == EPIPE || errno == ECONNRESET;
    if (peer_left)
        sleep(2); /* The launcher knows how that PE ended, and is about to say so. */
    ph_fatal(
        PH_ENGINE, "cannot share memory with the other PEs of this host: %s; %s", strerror(errno),
        peer_left ? "one of them has ended"
                  : "check ulimit -n, or set PHOTON_SHM=off if they run in separate containers");
}

static int checked(int result)
{
    if (result < 0)
        sharing_failed();
    return result;
}

/* An abstract name vanishes with the process. */
static struct sockaddr_un address_of(uint64_t name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "photon-%016" PRIx64, name);
    return address;
}

/* Abstract sockets have no permissions, so both ends check. */
static bool same_user(int socket)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
           peer.uid == geteuid();
}

uint64_t ph_segment_listen(void)
{
    uint64_t name = ph_random();
    struct sockaddr_un address = address_of(name);
    listener = checked(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    checked(bind(listener, (struct sockaddr *)&address, sizeof address));
    checked(listen(listener, SOMAXCONN));
    return name;
}

static void accept_neighbours(void)
{
    for (int missing = ph_job.node_size - 1; missing > 0;) {
        int socket = checked(TEMP_FAILURE_RETRY(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC)));
        int index = 0;
        if (same_user(socket) &&
            TEMP_FAILURE_RETRY(recv(socket, &index, sizeof index, 0)) == sizeof index &&
            index > 0 && index < ph_job.node_size) {
            sockets[index] = socket;
            missing--;
        } else {
            close(socket);
        }
    }
    close(listener);
}

void ph_segment_connect(uint64_t name)
{
    ph_allow_descriptors(2 *
                         ph_job.node_size); /* The leader has a socket and a segment for each. */
    sockets = ph_alloc_zeroed(ph_job.node_size, sizeof *sockets);
    if (ph_job.node_rank == 0) {
        accept_neighbours();
        return;
    }
    struct sockaddr_un address = address_of(name);
    sockets[0] = checked(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    checked(TEMP_FAILURE_RETRY(connect(sockets[0], (struct sockaddr *)&address, sizeof address)));
    if (!same_user(sockets[0]))
        ph_fatal(PH_ENGINE, "PE %d runs as another user; set PHOTON_SHM=off", ph_job.node_ranks[0]);
    checked(send(sockets[0], &ph_job.node_rank, sizeof ph_job.node_rank, MSG_NOSIGNAL));
}

/* One message: a flag for each of some segments, and the descriptors of those that exist. */
struct bundle {
    alignas(struct cmsghdr) char control[CMSG_SPACE(BUNDLE_SIZE * sizeof(int))];
    bool present[BUNDLE_SIZE];
    struct iovec flags;
    struct msghdr message;
};

static int *prepare(struct bundle *bundle)
{
    memset(bundle, 0, sizeof *bundle);
    bundle->flags = (struct iovec){bundle->present, sizeof bundle->present};
    bundle->message = (struct msghdr){.msg_iov = &bundle->flags,
                                      .msg_iovlen = 1,
                                      .msg_control = bundle->control,
                                      .msg_controllen = sizeof bundle->control};
    return (int *)CMSG_DATA((struct cmsghdr *)bundle->control);
}

static void send_bundle(int socket, const int *segments, int count)
{
    struct bundle bundle;
    int *descriptors = prepare(&bundle);
    size_t passed = 0;
    for (int i = 0; i < count; i++) {
        bundle.present[i] = segments[i] >= 0;
        if (bundle.present[i])
            descriptors[passed++] = segments[i];
    }
    struct cmsghdr *header = (struct cmsghdr *)bundle.control;
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(passed * sizeof(int));
    bundle.message.msg_controllen = passed ? CMSG_SPACE(passed * sizeof(int)) : 0;
    checked(TEMP_FAILURE_RETRY(sendmsg(socket, &bundle.message, MSG_NOSIGNAL)));
}

static void receive_bundle(int socket, int *segments, int count)
{
    struct bundle bundle;
    const int *descriptors = prepare(&bundle);
    int bytes = checked(TEMP_FAILURE_RETRY(recvmsg(socket, &bundle.message, MSG_CMSG_CLOEXEC)));
    if (bytes == 0 || bundle.message.msg_flags & MSG_CTRUNC) {
        errno = bytes ? EMFILE : EPIPE;
        sharing_failed();
    }
    for (int i = 0; i < count; i++)
        segments[i] = bundle.present[i] ? *descriptors++ : -1;
}

void ph_segment_share(int mine, int *segments)
{
    int count = ph_job.node_size;
    if (ph_job.node_rank != 0) {
        send_bundle(sockets[0], &mine, 1);
        for (int first = 0; first < count; first += BUNDLE_SIZE)
            receive_bundle(sockets[0], segments + first, ph_min(count - first, BUNDLE_SIZE));
        send_bundle(sockets[0], nullptr, 0);
        return;
    }
    segments[0] = mine < 0 ? -1 : checked(fcntl(mine, F_DUPFD_CLOEXEC, 0));
    for (int pe = 1; pe < count; pe++)
        receive_bundle(sockets[pe], &segments[pe], 1);
    for (int pe = 1; pe < count; pe++) {
        for (int first = 0; first < count; first += BUNDLE_SIZE)
            send_bundle(sockets[pe], segments + first, ph_min(count - first, BUNDLE_SIZE));
        /* Descriptors in flight count against the user's limit, so one PE at a time. */
        receive_bundle(sockets[pe], nullptr, 0);
    }
}
