/* Each thread is interrupted by a signal that the program does not use, and describes itself. */
#include "transport/diagnose/examine.h"

#include "transport/diagnose/variables.h"
#include "transport/pwc/engine.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

enum { LOOKS = 8 }; /* at a thread that may be between two polls */
constexpr uint64_t patience = 5 * PH_SECOND;

/* The system call in which a thread sleeps. */
struct slumber {
    long number;
    uintptr_t first_argument, stack_pointer, resumes_at;
};

static struct {
    _Atomic pid_t wanted; /* the thread takes this, fills in the rest, and sets `done` */
    atomic_bool done;
    struct slumber slumber;
    struct ph_stack stack;
    const char *call;
    struct ph_plight plight;
} look;

/* SA_RESTART leaves out sleep, poll and pause, and a report must not cut those short. */
static void restart_system_call(mcontext_t *machine, const struct slumber *slumber)
{
#if defined(__x86_64__)
    greg_t *registers = machine->gregs;
    if ((uintptr_t)registers[REG_RIP] == slumber->resumes_at && registers[REG_RAX] == -EINTR &&
        (uintptr_t)registers[REG_RSP] == slumber->stack_pointer) {
        registers[REG_RAX] = slumber->number;
        registers[REG_RIP] -= 2;
    }
#elif defined(__aarch64__)
    if (machine->pc == slumber->resumes_at && (long)machine->regs[0] == -EINTR &&
        machine->sp == slumber->stack_pointer) {
        machine->regs[0] = slumber->first_argument;
        machine->pc -= 4;
    }
#else
    (void)machine, (void)slumber;
#endif
}

static void describe_self(int, siginfo_t *, void *context)
{
    pid_t self = gettid();
    if (!atomic_compare_exchange_strong(&look.wanted, &self, 0))
        return;
    int saved_errno = errno;
    ph_stack_capture(&look.stack);
    memset(&look.plight, 0, sizeof look.plight);
    look.call = ph_waiting ? ph_waiting->call : nullptr;
    if (ph_waiting)
        ph_waiting->describe(ph_waiting->subject, &look.plight);
    restart_system_call(&((ucontext_t *)context)->uc_mcontext, &look.slumber);
    errno = saved_errno;
    look.done = true;
}

/* The handler stays, since a signal may arrive late. Returns 0 if all are taken. */
static int claim_signal(void)
{
    for (int number = SIGRTMAX - 3; number >= SIGRTMIN; number--) {
        struct sigaction action;
        if (sigaction(number, nullptr, &action) != 0 ||
            (action.sa_handler != SIG_DFL && action.sa_sigaction != describe_self))
            continue;
        action =
            (struct sigaction){.sa_sigaction = describe_self, .sa_flags = SA_SIGINFO | SA_RESTART};
        sigfillset(&action.sa_mask);
        if (sigaction(number, &action, nullptr) == 0)
            return number;
    }
    return 0;
}

static void read_about(pid_t thread, const char *name, char *text, size_t room)
{
    snprintf(text, room, "/proc/self/task/%d/%s", thread, name);
    FILE *file = fopen(text, "re");
    text[file ? fread(text, 1, room - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
}

/* A thread blocks all signals for a moment while it starts another, such as the one that runs this.
 */
static bool takes_signal(pid_t thread, int number)
{
    uint64_t deadline = ph_now() + (thread == getpid() ? 500 : 50) * PH_MILLISECOND;
    for (; number && ph_now() < deadline; ph_sleep(PH_MILLISECOND)) {
        char text[4096];
        read_about(thread, "status", text, sizeof text);
        const char *mask = strstr(text, "SigBlk:");
        if (!mask || strstr(text, "State:\tZ") ||
            (thread != getpid() && strstr(text, "Name:\tphoton-")))
            return false;
        if (!(strtoull(mask + strlen("SigBlk:"), nullptr, 16) >> (number - 1) & 1))
            return true;
    }
    return false;
}

/* The kernel gives the number, six arguments and two registers, or "running". */
static struct slumber slumber_of(pid_t thread)
{
    char text[256];
    read_about(thread, "syscall", text, sizeof text);
    uintptr_t fields[9];
    char *next = text;
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        fields[i] = strtoull(next, &next, 0);
    return (struct slumber){(long)fields[0], fields[1], fields[7], fields[8]};
}

static bool interrupt(pid_t thread, int number)
{
    look.slumber = slumber_of(thread);
    look.done = false;
    look.wanted = thread;
    uint64_t deadline = ph_now() + patience;
    for (bool alive = tgkill(getpid(), thread, number) == 0; !look.done;
         alive = tgkill(getpid(), thread, 0) == 0) {
        if ((!alive || ph_now() > deadline) && atomic_exchange(&look.wanted, 0))
            return false;
        ph_sleep(PH_MILLISECOND);
    }
    return true;
}

/* Finds the frame from which the program called out, and what it called. */
static void find_caller(struct ph_finding *finding)
{
    struct ph_place places[PH_MOST_FRAMES];
    int depth = look.stack.depth;
    int caller = 0;
    for (int i = 0; i < depth; i++) {
        ph_place_of(look.stack.frames[i], &places[i]);
        if (places[i].owner == PH_THIS_LIBRARY)
            caller = i + 1;
    }
    finding->whereabouts = caller ? PH_IN_LIBRARY : PH_IN_PROGRAM;
    for (int i = 0; !caller && i < depth && places[0].owner != PH_PROGRAM; i++) {
        if (places[i].owner == PH_PROGRAM && strcmp(places[i].function, "_start") != 0)
            caller = i;
    }
    if (caller < depth)
        finding->place = places[caller];
    const char *call = look.call ? look.call : caller ? places[caller - 1].function : "";
    if (strncmp(call, "ph_", 3) != 0) /* which a public call has jumped to */
        snprintf(finding->call, sizeof finding->call, "%.63s",
                 call + (strncmp(call, "pshmem_", 7) == 0));
}

static struct ph_finding examine_thread(pid_t thread, int number)
{
    struct ph_finding finding = {.rank = ph_job.rank, .whereabouts = PH_UNREACHABLE};
    bool seen = takes_signal(thread, number) && interrupt(thread, number);
    for (int i = 1; seen && i < LOOKS && !look.call && !look.slumber.resumes_at; i++)
        seen = interrupt(thread, number);
    if (!seen)
        return finding;
    find_caller(&finding);
    struct ph_plight *plight = &look.plight;
    if (plight->variable)
        ph_variable_name(plight->variable, plight->width, plight->name, sizeof plight->name);
    memcpy(finding.variable, plight->name, sizeof finding.variable);
    memcpy(finding.condition, plight->text, sizeof finding.condition);
    if (plight->origin) {
        ph_place_of((uintptr_t)plight->origin - 1, &finding.origin);
        finding.element = plight->offset / plight->width;
    }
    finding.company = plight->company;
    return finding;
}

struct ph_finding *ph_examine(size_t *count)
{
    int number = claim_signal();
    struct ph_finding *findings = ph_alloc(sizeof *findings);
    findings[0] = examine_thread(getpid(), number);
    *count = 1;
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *entry; threads && (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, nullptr, 10);
        if (thread <= 0 || thread == getpid())
            continue;
        struct ph_finding finding = examine_thread(thread, number);
        /* Other libraries' own threads, such as PMIx's, would only be noise. */
        if (finding.whereabouts == PH_IN_LIBRARY ||
            (finding.whereabouts == PH_IN_PROGRAM && finding.place.owner == PH_PROGRAM)) {
            findings = ph_realloc(findings, (*count + 1) * sizeof *findings);
            findings[(*count)++] = finding;
        }
    }
    if (threads)
        closedir(threads);
    return findings;
}
