#include "transport/base/system.h"

#include "transport/base/arithmetic.h"
#include "transport/base/error.h"

#include <errno.h>
#include <limits.h>
#include <linux/membarrier.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* The file's word of that index as a number; SIZE_MAX for "max", -1 or a missing file. */
static size_t read_limit(const char *directory, const char *file, int index)
{
    char path[PATH_MAX + 64];
    char words[2][32] = {""};
    snprintf(path, sizeof path, "%s/%s", directory, file);
    FILE *in = fopen(path, "re");
    if (!in)
        return SIZE_MAX;
    int count = fscanf(in, "%31s %31s", words[0], words[1]);
    fclose(in);
    long long value = index < count ? strtoll(words[index], nullptr, 10) : 0;
    return value > 0 ? (size_t)value : SIZE_MAX;
}

long ph_number_in_file(const char *path)
{
    size_t number = read_limit("", path, 0);
    return number == SIZE_MAX ? 0 : (long)number;
}

static size_t memory_in(const char *directory, bool unified)
{
    return read_limit(directory, unified ? "memory.max" : "memory.limit_in_bytes", 0);
}

static size_t cpus_in(const char *directory, bool unified)
{
    size_t quota = read_limit(directory, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota == SIZE_MAX)
        return quota;
    size_t period = read_limit(directory, unified ? "cpu.max" : "cpu.cfs_period_us", unified);
    return (quota - 1) / period + 1;
}

static bool lists(char *controllers, const char *controller)
{
    for (const char *name; (name = strsep(&controllers, ","));) {
        if (strcmp(name, controller) == 0)
            return true;
    }
    return false;
}

/* The least limit from this process's cgroup up to the root, in cgroup v1 and v2. */
static size_t tightest(const char *controller, size_t (*limit_in)(const char *, bool unified))
{
    size_t least = SIZE_MAX;
    FILE *in = fopen("/proc/self/cgroup", "re");
    if (!in)
        return least;
    for (char line[PATH_MAX - 64]; fgets(line, sizeof line, in);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        bool unified = group && !*controllers;
        if (!group || !(unified || lists(controllers, controller)))
            continue;
        char path[PATH_MAX];
        int root = snprintf(path, sizeof path, "/sys/fs/cgroup/%s", unified ? "." : controller);
        snprintf(path + root, sizeof path - (size_t)root, "%s", group);
        for (char *end = strchr(path, '\0'); end; end = strrchr(path + root, '/')) {
            *end = '\0';
            least = ph_min(least, limit_in(path, unified));
        }
    }
    fclose(in);
    return least;
}

size_t ph_memory_limit(void)
{
    struct sysinfo info;
    sysinfo(&info);
    return ph_min((info.totalram + info.totalswap) * info.mem_unit, tightest("memory", memory_in));
}

size_t ph_cpu_quota(void)
{
    return tightest("cpu", cpus_in);
}

void ph_allow_descriptors(size_t count)
{
    static size_t needed = 512; /* for the program itself */
    needed += count;
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = ph_min(ph_max(limit.rlim_cur, needed), limit.rlim_max);
    setrlimit(RLIMIT_NOFILE, &limit);
}

size_t ph_page_size(void)
{
    return (size_t)getpagesize();
}

uint64_t ph_random(void)
{
    uint64_t value;
    if (getentropy(&value, sizeof value) != 0)
        ph_fatal(PH_ENGINE, "cannot get random numbers: %s", strerror(errno));
    return value;
}

static bool has_barrier;

/* Registering takes microseconds while the process has one thread, and milliseconds later. */
[[gnu::constructor]] static void register_for_barriers(void)
{
    has_barrier = syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

bool ph_has_barrier_on_all_threads(void)
{
    return has_barrier;
}

bool ph_barrier_on_all_threads(void)
{
    return syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

pthread_t ph_thread_start(const char *name, void *(*run)(void *))
{
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    int failure = pthread_create(&thread, nullptr, run, nullptr);
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    if (failure)
        ph_fatal(PH_ENGINE, "cannot start a thread: %s; check ulimit -u and ulimit -v",
                 strerror(failure));
    pthread_setname_np(thread, name);
    return thread;
}
