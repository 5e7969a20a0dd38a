#include "tools/oshrun/process.h"

#include "tools/common/words.h"
#include "transport/base/sanitizer.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef PH_THREAD_SANITIZER /* It takes every clone for a fork, and does not know this name. */
extern typeof(clone) __clone;
#define clone __clone
#endif

static struct {
    pid_t group; /* 0 if it lies outside our PID namespace */
    sigset_t mask;
    struct rlimit files;
} inheritance;

void process_note_inheritance(void)
{
    inheritance.group = getpgrp();
    sigprocmask(SIG_SETMASK, nullptr, &inheritance.mask);
    getrlimit(RLIMIT_NOFILE, &inheritance.files);
}

struct attempt {
    const struct launch *launch;
    pid_t parent;
    int error;
};

/* Runs in the parent's memory, so it only makes system calls. */
static int become_program(void *argument)
{
    struct attempt *attempt = argument;
    const struct launch *launch = attempt->launch;
    prctl(PR_SET_PDEATHSIG, launch->signal_if_orphaned);
    if (getppid() != attempt->parent)
        _exit(EXIT_FAILURE);
    /* In oshrun's group it can read the terminal, and Ctrl-C and Ctrl-Z reach it. */
    if (inheritance.group != 0)
        setpgid(0, inheritance.group);
    if (launch->cpus)
        sched_setaffinity(0, launch->cpus_size, launch->cpus);
    for (int stream = 0; stream < 3; stream++)
        dup2(launch->streams[stream], stream);
    closefrom(3); /* PMIx accepts its connections without close-on-exec */
    setrlimit(RLIMIT_NOFILE, &inheritance.files);
    signal(SIGQUIT, SIG_IGN); /* A terminal sends it to the whole group, and it is for oshrun. */
    sigprocmask(SIG_SETMASK, &inheritance.mask, nullptr);
    if (!launch->directory || chdir(launch->directory) == 0)
        execvpe(launch->path, launch->arguments, launch->environment);
    attempt->error = errno;
    _exit(EXIT_FAILURE);
}

/* posix_spawn can set neither the affinity nor the parent-death signal. */
pid_t process_start(const struct launch *launch)
{
    /* execvpe copies the argument pointers here to run a script that has no #! line. */
    static alignas(64) char stack[8 << 20];
    struct attempt attempt = {.launch = launch, .parent = getpid()};
    pid_t pid =
        clone(become_program, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &attempt);
    if (attempt.error == 0)
        return pid;
    waitpid(pid, nullptr, 0);
    errno = attempt.error;
    return -1;
}

char *process_search(const char *name, const char *directories)
{
    struct words list = {};
    words_split(&list, directories ? directories : "/usr/bin:/bin", ":");
    char *found = nullptr;
    for (size_t i = 0; i < list.count && !found; i++) {
        char *path = format("%s/%s", list.items[i], name);
        struct stat about;
        if (stat(path, &about) == 0 && S_ISREG(about.st_mode) && access(path, X_OK) == 0)
            found = path;
        else
            free(path);
    }
    words_free(&list);
    return found;
}

char *process_locate(const char *name, const char *directory)
{
    char *in_path = process_search(name, getenv("PATH"));
    char *nearby = format("%s/%s", directory ? directory : ".", name);
    bool only_nearby = !strchr(name, '/') && !in_path && access(nearby, F_OK) == 0;
    free(in_path);
    free(nearby);
    return format("%s%s", only_nearby ? "./" : "", name);
}

enum { STAT_BYTES = 256 };

/* "PID (NAME) STATE PARENT", where NAME may hold anything. Empty if there is no such thread. */
static const char *read_stat(pid_t thread, char text[STAT_BYTES])
{
    snprintf(text, STAT_BYTES, "/proc/%d/task/%d/stat", thread, thread);
    FILE *file = fopen(text, "re");
    text[file ? fread(text, 1, STAT_BYTES - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    return text;
}

static pid_t parent_of(pid_t pid)
{
    char text[STAT_BYTES];
    const char *name_end = strrchr(read_stat(pid, text), ')');
    return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, nullptr, 10) : 0;
}

/* A /proc mounted for another PID namespace shows numbers that mean other processes here. */
static bool proc_is_ours(void)
{
    char self[16] = "";
    return readlink("/proc/self", self, sizeof self - 1) > 0 &&
           strtol(self, nullptr, 10) == getpid();
}

/* The list ends with 0. NULL if /proc cannot tell. */
static pid_t *find_descendants(void)
{
    DIR *proc = proc_is_ours() ? opendir("/proc") : nullptr;
    if (!proc)
        return nullptr;
    pid_t self = getpid();
    pid_t *found = allocated(malloc(sizeof *found));
    size_t count = 0;
    for (struct dirent *entry; (entry = readdir(proc));) {
        pid_t pid = (pid_t)strtol(entry->d_name, nullptr, 10);
        pid_t ancestor = pid;
        while (ancestor > 1 && ancestor != self)
            ancestor = parent_of(ancestor);
        if (ancestor == self && pid != self) {
            found = allocated(reallocarray(found, count + 2, sizeof *found));
            found[count++] = pid;
        }
    }
    closedir(proc);
    found[count] = 0;
    return found;
}

bool process_signal_descendants(int signal)
{
    pid_t *found = find_descendants();
    if (!found)
        return false;
    /* Together, so that a PE has little time to complain about the death of another. */
    for (size_t i = 0; found[i]; i++)
        kill(found[i], signal);
    free(found);
    return true;
}

static bool signal_thread_of(pid_t pid, const char *name, int signal)
{
    char *path = format("/proc/%d/task", pid);
    DIR *threads = opendir(path);
    free(path);
    if (!threads)
        return false;
    char *mark = format("(%s) ", name);
    bool sent = false;
    for (struct dirent *entry; !sent && (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, nullptr, 10);
        char text[STAT_BYTES];
        const char *found = strstr(read_stat(thread, text), mark);
        bool stopped = found && strchr("Tt", found[strlen(mark)]);
        sent = found && !stopped && tgkill(pid, thread, signal) == 0;
    }
    closedir(threads);
    free(mark);
    return sent;
}

bool process_signal_thread(const char *name, int signal)
{
    pid_t *found = find_descendants();
    bool sent = false;
    for (size_t i = 0; found && found[i] && !sent; i++)
        sent = signal_thread_of(found[i], name, signal);
    free(found);
    return sent;
}

void process_kill_descendants(void)
{
    /* The bound is for processes that cannot be killed: another user's, or stuck in the kernel. */
    for (int pause = 1; pause < 100; pause++) {
        pid_t reaped;
        while ((reaped = waitpid(-1, nullptr, WNOHANG)) > 0)
            continue;
        if (reaped < 0 || !process_signal_descendants(SIGKILL))
            return;
        poll(nullptr, 0, pause);
    }
}

int process_exit_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
