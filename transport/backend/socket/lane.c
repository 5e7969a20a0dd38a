#include "transport/backend/socket/lane.h"

#include "transport/base/backoff.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { EVENTS_PER_POLL = 32, POLLS_PER_SURVEY = 8 };

bool lanes_open(struct lanes *set, struct ph_error *error)
{
    set->poller = epoll_create1(EPOLL_CLOEXEC);
    return set->poller >= 0 ||
           ph_fail(error, "cannot create an epoll descriptor: %s; check ulimit -n",
                   strerror(errno));
}

bool lanes_watch(struct lanes *set, struct watched *watched, int operation, uint32_t epoll_events)
{
    struct epoll_event event = {epoll_events, {.ptr = watched}};
    return epoll_ctl(set->poller, operation, watched->descriptor, &event) == 0;
}

void lanes_hang_up(struct lanes *set, struct watched *watched)
{
    if (watched->descriptor < 0)
        return;
    /* Closing alone would do neither while a forked child holds a copy. */
    lanes_watch(set, watched, EPOLL_CTL_DEL, 0);
    shutdown(watched->descriptor, SHUT_RDWR);
    close(watched->descriptor);
    watched->descriptor = -1;
}

static void lane_ready(struct watched *socket, uint32_t epoll_events)
{
    struct lane *lane = (struct lane *)socket;
    if (lane_is_backed_up(lane) && epoll_events != EPOLLIN)
        lane_send_rest(lane);
    if (epoll_events == EPOLLOUT)
        return;
    struct lanes *set = lane->set;
    set->hot = set->latest == lane ? lane : nullptr;
    set->latest = lane;
    lane_receive(lane);
}

bool lanes_survey(struct lanes *set)
{
    struct epoll_event events[EVENTS_PER_POLL];
    int count = (int)syscall(SYS_epoll_pwait, set->poller, events, EVENTS_PER_POLL, 0, nullptr, 0);
    for (int i = 0; i < count; i++) {
        struct watched *watched = events[i].data.ptr;
        if (watched->descriptor >= 0)
            watched->ready(watched, events[i].events);
    }
    return count > 0;
}

/* Reading a socket at once, without asking epoll first, takes a tenth off a round trip. But where
 * each poll is a whole turn on the core, the other sockets cannot wait. */
bool lanes_poll(struct lanes *set)
{
    struct lane *hot = set->hot;
    if (hot && !lane_is_backed_up(hot) && !ph_core_is_shared() && ++set->polls % POLLS_PER_SURVEY)
        return lane_receive(hot);
    return lanes_survey(set);
}

int lanes_arm(struct lanes *set)
{
    set->hot = set->latest = nullptr;
    return set->poller;
}

bool lane_attach(struct lane *lane, struct lanes *set, int rank, int descriptor)
{
    *lane = (struct lane){.socket = {descriptor, lane_ready}, .set = set, .rank = rank};
    STAILQ_INIT(&lane->unsent);
    STAILQ_INIT(&lane->writes);
    STAILQ_INIT(&lane->reads);
    if (!lanes_watch(set, &lane->socket, EPOLL_CTL_ADD, EPOLLIN))
        lane->socket.descriptor = -1;
    return lane_is_open(lane);
}

void lane_cut(struct lane *lane)
{
    if (!lane_is_open(lane))
        return;
    lanes_hang_up(lane->set, &lane->socket);
    lane_drop_unsent(lane);
    free(lane->inbox);
    lane->inbox = nullptr;
    if (lane->set->hot == lane)
        lane->set->hot = nullptr;
}
