#include "tools/oshrun/guard.h"

#include "tools/common/words.h"
#include "tools/oshrun/clock.h"
#include "tools/oshrun/process.h"

#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/random.h>

#include <sys/wait.h>
#include <unistd.h>

static pid_t front;
static char *scratch;
static sigset_t stopping; /* the signals that end a job */
static sigset_t awaited;

static void take_over_signals(void)
{
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    struct sigaction hangup;
    sigaction(SIGHUP, nullptr, &hangup);
    if (hangup.sa_handler != SIG_IGN) /* as under nohup */
        sigaddset(&stopping, SIGHUP);

    awaited = stopping;
    static const int others[] = {SIGCHLD, SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT, SIGQUIT, SIGURG};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        sigaddset(&awaited, others[i]);
    sigset_t blocked = awaited;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGTTOU); /* the supervisor writes from outside the foreground group */
    sigprocmask(SIG_BLOCK, &blocked, nullptr);

    /* Whoever started us may ignore these; a script does for a job in the background. */
    signal(SIGCHLD, SIG_DFL);
    signal(SIGINT, SIG_DFL);
    signal(SIGQUIT, SIG_DFL);
}

/* Or a pipe or socket would take the number of a closed one, and receive the job's output. */
static void open_standard_streams(void)
{
    for (int stream = 0; stream < 3; stream++) {
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            err(EXIT_FAILURE, "cannot open /dev/null");
    }
}

static void name_scratch(void)
{
    unsigned long long random;
    if (getrandom(&random, sizeof random, 0) < 0)
        err(EXIT_FAILURE, "getrandom");
    const char *setting = getenv("TMPDIR");
    char *parent = setting ? realpath(setting, nullptr) : nullptr;
    scratch = format("%s/oshrun.%016llx", parent ? parent : "/tmp", random);
    free(parent);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    remove(path);
    return 0;
}

void guard_clean_up(void)
{
    process_kill_descendants();
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static bool is_from_terminal(const siginfo_t *signal)
{
    if (signal->si_code == SI_QUEUE && signal->si_pid == front)
        return signal->si_value.sival_int;
    return signal->si_code == SI_KERNEL && signal->si_signo != SIGHUP;
}

static void take_default_action(int signal)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    sigprocmask(SIG_BLOCK, &only, nullptr);
}

[[noreturn]] static void stand_guard(pid_t supervisor)
{
    bool interrupted = false;
    int wait_status;
    while (waitpid(supervisor, &wait_status, WNOHANG) != supervisor) {
        siginfo_t signal;
        if (sigwaitinfo(&awaited, &signal) < 0 || signal.si_signo == SIGCHLD)
            continue;
        sigqueue(supervisor, signal.si_signo,
                 (union sigval){.sival_int = is_from_terminal(&signal)});
        interrupted |= signal.si_signo == SIGINT;
        if (signal.si_signo == SIGTSTP)
            take_default_action(SIGTSTP);
    }
    guard_clean_up();
    if (WIFSIGNALED(wait_status) && !sigismember(&stopping, WTERMSIG(wait_status)))
        warnx("the process that supervised the job was killed by signal %d", WTERMSIG(wait_status));
    if (interrupted) /* a shell leaves its loop only if the command died of the signal */
        take_default_action(SIGINT);
    _exit(process_exit_status(wait_status));
}

const char *guard_start(void)
{
    open_standard_streams();
    process_note_inheritance();
    take_over_signals();
    name_scratch();
    front = getpid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t supervisor = fork();
    if (supervisor < 0)
        err(EXIT_FAILURE, "cannot start a process");
    if (supervisor > 0)
        stand_guard(supervisor);

    /* With a name and a group of its own, it outlives a SIGKILL sent to oshrun's name or group.
     * A group from outside our PID namespace has no number by which the PEs could rejoin it. */
    prctl(PR_SET_NAME, "pe-supervisor");
    if (getpgrp() != 0)
        setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != front)
        _exit(EXIT_FAILURE);

    atexit(guard_clean_up);
    return scratch;
}

struct event guard_wait(double deadline)
{
    int milliseconds = milliseconds_until(deadline);
    struct timespec patience = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    siginfo_t signal;
    if (sigtimedwait(&awaited, &signal, &patience) < 0 || signal.si_signo == SIGCHLD)
        return (struct event){.kind = EVENT_NONE};
    struct event event = {EVENT_SIGNAL, signal.si_signo, is_from_terminal(&signal)};
    if (sigismember(&stopping, signal.si_signo))
        event.kind = getppid() == front ? EVENT_STOP : EVENT_ORPHANED;
    else if (signal.si_signo == SIGQUIT)
        event.kind = EVENT_INQUIRY;
    else if (signal.si_signo == SIGURG)
        event.kind = EVENT_REPORTED;
    return event;
}

void guard_wake(void)
{
    kill(getpid(), SIGCHLD);
}

void guard_release_signals(void)
{
    sigprocmask(SIG_UNBLOCK, &stopping, nullptr);
}
