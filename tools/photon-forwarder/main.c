/* photon-forwarder: accepts connections, and gives each a thread. */
#include "tools/photon-forwarder/options.h"

#include <err.h>
#include <netdb.h>
#include <photon.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

/* Beside a session and a lane for each client: callers that have yet to be refused. */
enum { SPARE_THREADS = 64, STACK_BYTES = 512 * 1024, PAUSE_MILLISECONDS = 20 };

static sem_t free_threads;

static void log_line(const char *line)
{
    char stamp[32];
    time_t now = time(nullptr);
    strftime(stamp, sizeof stamp, "%F %T", localtime_r(&now, &(struct tm){}));
    dprintf(STDERR_FILENO, "%s %s\n", stamp, line);
}

static int listen_at(struct options *options)
{
    struct addrinfo *found;
    int code = getaddrinfo(options->host, options->port,
                           &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (code)
        errx(1, "cannot find %s: %s", options->host, gai_strerror(code));
    int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(listener, found->ai_addr, found->ai_addrlen) || listen(listener, SOMAXCONN) ||
        getsockname(listener, found->ai_addr, &found->ai_addrlen))
        err(1, "cannot listen on %s/%s", options->host, options->port);
    getnameinfo(found->ai_addr, found->ai_addrlen, options->host, sizeof options->host,
                options->port, sizeof options->port, NI_NUMERICHOST | NI_NUMERICSERV);
    freeaddrinfo(found);
    return listener;
}

/* Before any thread starts, so that all of them inherit the mask. */
static int catch_signals(void)
{
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGINT);
    pthread_sigmask(SIG_BLOCK, &ending, nullptr);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* The write fails, and the client hears why. */
    int descriptor = signalfd(-1, &ending, SFD_CLOEXEC);
    if (descriptor < 0)
        err(1, "cannot catch signals");
    return descriptor;
}

static void *serve(void *socket)
{
    photon_xsp_serve(photon_xsp_accept((int)(intptr_t)socket));
    sem_post(&free_threads);
    return nullptr;
}

/* Returns false if threads or descriptors are short. The caller then waits in the backlog. */
static bool admit(int listener, const pthread_attr_t *attributes)
{
    if (sem_trywait(&free_threads) != 0)
        return false;
    int socket = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
    pthread_t thread;
    if (socket >= 0 && pthread_create(&thread, attributes, serve, (void *)(intptr_t)socket) == 0)
        return true;
    if (socket >= 0)
        close(socket);
    sem_post(&free_threads);
    return false;
}

static void accept_until_signal(int listener, int signals)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    struct pollfd watched[] = {{signals, POLLIN, 0}, {listener, POLLIN, 0}};
    while (poll(watched, 2, -1) < 0 || !watched[0].revents) {
        if (!admit(listener, &attributes))
            poll(watched, 1, PAUSE_MILLISECONDS);
    }
    pthread_attr_destroy(&attributes);
}

int main(int argc, char **argv)
{
    struct options options;
    options_parse(argc, argv, &options);
    options.service.log = log_line;
    int signals = catch_signals();
    struct photon_config_t config = {
        .address = options.clients, .nproc = options.clients, .forwarder.use_forwarder = 1};
    if (photon_init(&config) != PHOTON_OK)
        return 1;
    if (photon_xsp_configure(&options.service) != PHOTON_OK) {
        photon_finalize();
        return 1;
    }
    int listener = listen_at(&options);
    char line[1024];
    snprintf(line, sizeof line, "listening on %s/%s, writing into %s", options.host, options.port,
             options.service.directory);
    log_line(line);

    int threads = 2 * options.clients + SPARE_THREADS;
    sem_init(&free_threads, 0, threads);
    accept_until_signal(listener, signals);
    close(listener);
    photon_xsp_stop();
    while (threads)
        threads -= sem_wait(&free_threads) == 0;
    log_line("stopped");
    return photon_finalize() != PHOTON_OK;
}
