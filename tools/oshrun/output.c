#include "tools/oshrun/output.h"

#include "tools/common/words.h"
#include "tools/oshrun/clock.h"
#include "tools/oshrun/guard.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

/* An unfinished line normally waits for its end. Two kinds cannot: PE 0's, which may be a prompt,
 * and one that outgrows MAX_HELD_BYTES. Such a line goes out in pieces, and other lines wait for
 * it within these limits; past them it is broken. */
enum { MAX_HELD_BYTES = 4 << 20 };
constexpr double PROMPT_DELAY = 0.05;
constexpr double TERMINAL_PATIENCE = 1;
constexpr double FILE_PATIENCE = 10;

struct bytes {
    char *data;
    size_t size;
    size_t capacity;
};

/* One pipe from a PE, or from output_log. */
struct source {
    struct sink *sink;
    int fd;
    int pe; /* -1 for the log */
    bool mid_line;
    struct bytes unfinished;
};

/* oshrun's standard output or error. */
struct sink {
    int fd;
    bool mid_line;
    struct source *sources;     /* one for each PE */
    const struct source *owner; /* whose unfinished line is on show */
    struct bytes held;          /* lines that wait for the owner */
    double release_time;        /* when they stop waiting */
    double prompt_time;         /* when PE 0's unfinished line goes on show */
};

static struct {
    struct sink sinks[2];
    int sink_count; /* 1 if both go to one place; a PE's two streams then share a pipe, in order */
    int pes;
    bool tag_lines;
    struct source log;
    int log_input;
    int epoll;
    int finish_request;
    pthread_t thread;
    atomic_int error;
} output;

static void append(struct bytes *bytes, const char *data, size_t size)
{
    if (size == 0)
        return;
    if (bytes->size + size > bytes->capacity) {
        bytes->capacity = 2 * (bytes->size + size);
        bytes->data = allocated(realloc(bytes->data, bytes->capacity));
    }
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
}

static void emit(struct sink *sink, const char *data, size_t size)
{
    if (size > 0)
        sink->mid_line = data[size - 1] != '\n';
    while (size > 0) {
        ssize_t written = write(sink->fd, data, size);
        if (written >= 0) {
            data += written;
            size -= written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = sink->fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            atomic_store(&output.error, errno);
            guard_wake();
            return;
        }
    }
}

static void emit_on_new_line(struct sink *sink, const char *data, size_t size)
{
    if (size > 0 && sink->mid_line)
        emit(sink, "\n", 1);
    emit(sink, data, size);
}

static void release(struct sink *sink)
{
    emit_on_new_line(sink, sink->held.data, sink->held.size);
    sink->held.size = 0;
    sink->owner = nullptr;
    sink->release_time = NEVER;
}

/* Sends the first `size` bytes that a source has collected, or queues them behind the owner. */
static void pass_on(struct source *source, size_t size)
{
    struct sink *sink = source->sink;
    struct bytes *text = &source->unfinished;
    if (size == 0)
        return;
    if (sink->owner == source) {
        emit(sink, text->data, size);
    } else if (!sink->owner) {
        emit_on_new_line(sink, text->data, size);
    } else {
        if (sink->held.size == 0)
            sink->release_time = now() + (isatty(sink->fd) ? TERMINAL_PATIENCE : FILE_PATIENCE);
        else if (sink->held.data[sink->held.size - 1] != '\n')
            append(&sink->held, "\n", 1);
        append(&sink->held, text->data, size);
        if (sink->held.size > MAX_HELD_BYTES)
            release(sink);
    }
    text->size -= size;
    memmove(text->data, text->data + size, text->size);
}

static void show_unfinished(struct source *source)
{
    if (source->sink->owner != source)
        release(source->sink);
    pass_on(source, source->unfinished.size);
    source->sink->owner = source;
}

static void collect(struct source *source, const char *data, size_t size)
{
    while (output.tag_lines && source->pe >= 0 && size > 0) {
        char tag[16];
        if (!source->mid_line)
            append(&source->unfinished, tag, snprintf(tag, sizeof tag, "[%d] ", source->pe));
        const char *newline = memchr(data, '\n', size);
        size_t length = newline ? (size_t)(newline + 1 - data) : size;
        append(&source->unfinished, data, length);
        source->mid_line = !newline;
        data += length;
        size -= length;
    }
    append(&source->unfinished, data, size);
}

static void receive(struct source *source, const char *data, size_t size)
{
    struct sink *sink = source->sink;
    struct bytes *text = &source->unfinished;
    collect(source, data, size);
    const char *newline = memrchr(data, '\n', size);
    if (newline) {
        pass_on(source, (char *)memrchr(text->data, '\n', text->size) + 1 - text->data);
        if (sink->owner == source)
            release(sink);
    }
    if (sink->owner == source || text->size > MAX_HELD_BYTES)
        show_unfinished(source);
    if (source->pe == 0 && (newline || sink->prompt_time == NEVER))
        sink->prompt_time = text->size > 0 ? now() + PROMPT_DELAY : NEVER;
}

static void close_source(struct source *source)
{
    pass_on(source, source->unfinished.size);
    if (source->sink->owner == source)
        release(source->sink);
    /* Closing alone is not enough while a child that has yet to exec holds a copy. */
    epoll_ctl(output.epoll, EPOLL_CTL_DEL, source->fd, nullptr);
    close(source->fd);
    source->fd = -1;
}

/* Returns whether there may be more to read at once. */
static bool read_source(struct source *source)
{
    static char data[1 << 16];
    ssize_t size = read(source->fd, data, sizeof data);
    if (size > 0)
        receive(source, data, size);
    else if (size == 0)
        close_source(source);
    return size == sizeof data;
}

/* Returns the next time that the sink needs attention. */
static double keep_time(struct sink *sink)
{
    double time = now();
    if (time >= sink->release_time)
        release(sink);
    if (time >= sink->prompt_time) {
        sink->prompt_time = NEVER;
        if (sink->sources[0].unfinished.size > 0 && !sink->owner)
            show_unfinished(&sink->sources[0]);
    }
    return earlier(sink->release_time, sink->prompt_time);
}

static void *forward_output(void *unused)
{
    for (;;) {
        double deadline = NEVER;
        for (int i = 0; i < output.sink_count; i++)
            deadline = earlier(deadline, keep_time(&output.sinks[i]));
        struct epoll_event events[64];
        int count = epoll_wait(output.epoll, events, 64, milliseconds_until(deadline));
        for (int i = 0; i < count; i++) {
            if (!events[i].data.ptr)
                return unused;
            read_source(events[i].data.ptr);
        }
    }
}

static void watch(int fd, struct source *source)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = source};
    if (epoll_ctl(output.epoll, EPOLL_CTL_ADD, fd, &event) != 0)
        err(EXIT_FAILURE, "cannot watch the PEs' output");
}

static int open_source(struct source *source)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        err(EXIT_FAILURE, "cannot make a pipe");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    source->fd = ends[0];
    watch(source->fd, source);
    return ends[1];
}

void output_start(int pes, bool tag_lines)
{
    struct stat out, error;
    bool one_place = fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &error) == 0 &&
                     out.st_dev == error.st_dev && out.st_ino == error.st_ino;
    output.sink_count = one_place ? 1 : 2;
    output.pes = pes;
    output.tag_lines = tag_lines;
    for (int i = 0; i < output.sink_count; i++) {
        struct sink *sink = &output.sinks[i];
        *sink = (struct sink){.fd = STDOUT_FILENO + i, .release_time = NEVER, .prompt_time = NEVER};
        sink->sources = allocated(calloc(pes, sizeof *sink->sources));
        for (int pe = 0; pe < pes; pe++)
            sink->sources[pe] = (struct source){.sink = sink, .fd = -1, .pe = pe};
    }
    output.epoll = epoll_create1(EPOLL_CLOEXEC);
    output.finish_request = eventfd(0, EFD_CLOEXEC);
    watch(output.finish_request, nullptr);
    output.log = (struct source){.sink = &output.sinks[output.sink_count - 1], .pe = -1};
    output.log_input = open_source(&output.log);
    errno = pthread_create(&output.thread, nullptr, forward_output, nullptr);
    if (errno != 0)
        err(EXIT_FAILURE, "cannot start a thread (check ulimit -u and ulimit -v)");
}

void output_connect(int pe, int *standard_output, int *standard_error)
{
    *standard_output = open_source(&output.sinks[0].sources[pe]);
    *standard_error =
        output.sink_count == 2 ? open_source(&output.sinks[1].sources[pe]) : dup(*standard_output);
}

void output_log(const char *text)
{
    size_t length = strlen(text);
    dprintf(output.log_input, "%s%s", text, length > 0 && text[length - 1] != '\n' ? "\n" : "");
}

int output_error(void)
{
    return atomic_load(&output.error);
}

static void drain_source(struct source *source)
{
    while (source->fd >= 0 && read_source(source))
        continue;
    if (source->fd >= 0)
        close_source(source);
}

void output_drain(void)
{
    eventfd_write(output.finish_request, 1);
    pthread_join(output.thread, nullptr);
    for (int i = 0; i < output.sink_count; i++) {
        for (int pe = 0; pe < output.pes; pe++)
            drain_source(&output.sinks[i].sources[pe]);
    }
    drain_source(&output.log);
}

void output_report(const char *message)
{
    char *line = format("%s: %s\n", program_invocation_short_name, message);
    emit_on_new_line(output.log.sink, line, strlen(line));
    free(line);
}
