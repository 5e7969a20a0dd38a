/* forwarder HOST/PORT DIR FRAME_MIB FRAMES: one rank's output three ways. See `run`. */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <photon.h>
#include <photon_io.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static char *data;
static int bytes, frames;

struct timing {
    double total, stall;
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void must(int failed, const char *what)
{
    if (failed)
        errx(1, "%s failed", what);
}

/* Stands for a simulation's step. Returns the seconds that it took. */
static double compute(double seconds)
{
    double start = now();
    while (now() - start < seconds)
        continue;
    return now() - start;
}

/* The stall is all the time that is not spent computing, the final wait for the disk included. */
static struct timing write_itself(double step)
{
    double start = now(), computed = 0;
    int file = open("plain", O_WRONLY | O_CREAT | O_EXCL, 0600);
    for (int frame = 0; frame < frames; frame++) {
        must(write(file, data, bytes) != bytes, "write");
        computed += compute(step);
    }
    must(fsync(file) || close(file), "fsync");
    double total = now() - start;
    unlink("plain");
    return (struct timing){total, (total - computed) / frames};
}

static struct timing forward(double step)
{
    double start = now(), computed = 0;
    must(photon_io_init_subarray("sent", 1, &bytes, &bytes, &(int){}, 0, 1, frames), "init");
    for (int frame = 0; frame < frames; frame++) {
        photon_rid match;
        must(photon_wait_recv_buffer_rdma(1, PHOTON_ANY_SIZE, frame, &match) ||
                 photon_post_os_put(match, 1, data, bytes, frame, 0) ||
                 photon_send_FIN(match, 1, 0),
             "a frame");
        computed += compute(step);
        must(photon_wait(match), "a frame");
    }
    must(photon_io_finalize(), "finalize");
    double total = now() - start;
    int file = open("sent_0", O_RDONLY);
    char *last = malloc(bytes);
    must(!last || pread(file, last, bytes, (off_t)bytes * (frames - 1)) != bytes ||
             memcmp(last, data, bytes) != 0,
         "verifying");
    free(last);
    close(file);
    unlink("sent_0");
    return (struct timing){total, (total - computed) / frames};
}

static void *drain(void *listener)
{
    int connection = accept(*(int *)listener, nullptr, nullptr);
    char *frame = malloc(bytes);
    while (frame && recv(connection, frame, bytes, MSG_WAITALL) > 0)
        continue;
    free(frame);
    close(connection);
    return nullptr;
}

static double cross_loopback(void)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    struct sockaddr *name = (struct sockaddr *)&address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), caller = socket(AF_INET, SOCK_STREAM, 0);
    pthread_t reader;
    must(bind(listener, name, sizeof address) || listen(listener, 1) ||
             getsockname(listener, name, &(socklen_t){sizeof address}) ||
             connect(caller, name, sizeof address),
         "connecting");
    must(pthread_create(&reader, nullptr, drain, &listener), "pthread_create");
    double start = now();
    for (int frame = 0; frame < frames; frame++)
        must(write(caller, data, bytes) != bytes, "sending");
    close(caller);
    pthread_join(reader, nullptr);
    close(listener);
    return now() - start;
}

int main(int argc, char **argv)
{
    must(argc != 5 || chdir(argv[2]), "reading the arguments");
    bytes = (int)strtol(argv[3], nullptr, 10) << 20;
    frames = (int)strtol(argv[4], nullptr, 10);
    data = malloc(bytes);
    must(!data, "malloc");
    for (int i = 0; i < bytes; i++)
        data[i] = (char)(i % 251);
    struct photon_config_t config = {.forwarder = {1, argv + 1}};
    must(photon_init(&config) || photon_register_buffer(data, bytes), "starting");
    double link = cross_loopback(), plain = write_itself(0).total, sent = forward(0).total;
    double slower = link > plain ? link : plain, megabytes = 1e-6 * bytes * frames;
    /* Long enough for the output to keep up. */
    double step = 2 * slower / frames;
    double own_stall = write_itself(step).stall;
    printf("%8.0f %8.0f %10.0f %8.0f%% %10.2f %10.2f\n", megabytes / link, megabytes / plain,
           megabytes / sent, 100 * slower / sent, 1e3 * own_stall, 1e3 * forward(step).stall);
    return photon_finalize();
}
