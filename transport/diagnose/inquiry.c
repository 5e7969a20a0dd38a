/* The question goes down a tree of the PEs, and each passes its subtree's findings up. PE 0 then
 * asks those directly that have not answered, since a PE above them may be stopped. */
#include "transport/diagnose/inquiry.h"

#include "transport/base/system.h"
#include "transport/diagnose/report.h"
#include "transport/pwc/context.h"

#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FAN_OUT = 32 };
constexpr uint64_t patience = 700 * PH_MILLISECOND; /* since the latest answer */

struct question {
    uint32_t round;
    bool passes_on;
};

struct answer {
    uint32_t round;
    bool last; /* of that PE's */
    struct ph_finding finding;
};

struct letter {
    STAILQ_ENTRY(letter) next;
    int sender;
    size_t bytes;
    union {
        struct question question;
        struct answer answer;
    };
};

static struct ph_lock lock;
static STAILQ_HEAD(, letter) inbox = STAILQ_HEAD_INITIALIZER(inbox);
static sem_t unread;
static struct ph_context *context; /* for the one thread that serves */
static pthread_t reporter;
static atomic_bool reporting;

/* Returns NULL at the deadline. */
static struct letter *next_letter(uint64_t deadline)
{
    struct timespec time = {(time_t)(deadline / PH_SECOND), (long)(deadline % PH_SECOND)};
    if (sem_clockwait(&unread, CLOCK_MONOTONIC, &time) != 0)
        return nullptr;
    ph_lock(&lock);
    struct letter *letter = STAILQ_FIRST(&inbox);
    STAILQ_REMOVE_HEAD(&inbox, next);
    ph_unlock(&lock);
    return letter;
}

static void tell(int rank, const void *message, size_t bytes)
{
    if (!context && !(context = ph_context_create(false)))
        return;
    ph_send(context, rank, PH_SERVICE_INQUIRY, message, bytes, nullptr, 0);
    ph_flush(context);
}

static void ask_children(uint32_t round)
{
    int64_t first = (int64_t)ph_job.rank * FAN_OUT + 1;
    for (int64_t child = first; child < first + FAN_OUT && child < ph_job.size; child++)
        tell((int)child, &(struct question){round, true}, sizeof(struct question));
}

static void answer(int asker, uint32_t round)
{
    size_t count;
    struct ph_finding *findings = ph_examine(&count);
    for (size_t i = 0; i < count; i++)
        tell(asker, &(struct answer){round, i + 1 == count, findings[i]}, sizeof(struct answer));
    free(findings);
}

/* On every other PE, from the first question on. */
static void *serve(void *unused)
{
    for (;;) {
        struct letter *letter = next_letter(UINT64_MAX);
        if (letter && letter->bytes == sizeof letter->answer) {
            tell((ph_job.rank - 1) / FAN_OUT, &letter->answer, letter->bytes);
        } else if (letter) {
            if (letter->question.passes_on)
                ask_children(letter->question.round);
            answer(letter->sender, letter->question.round);
        }
        free(letter);
    }
    return unused;
}

static void hear(int rank, const void *data, size_t bytes)
{
    static atomic_flag serving = ATOMIC_FLAG_INIT;
    if (bytes != sizeof(struct question) && bytes != sizeof(struct answer))
        return;
    struct letter *letter = ph_alloc(sizeof *letter);
    letter->sender = rank;
    letter->bytes = bytes;
    memcpy(&letter->answer, data, bytes);
    ph_lock(&lock);
    STAILQ_INSERT_TAIL(&inbox, letter, next);
    ph_unlock(&lock);
    sem_post(&unread);
    if (ph_job.rank != 0 && !atomic_flag_test_and_set(&serving))
        pthread_detach(ph_thread_start("photon-answer", serve));
}

struct harvest {
    uint32_t round;
    struct ph_finding *findings;
    size_t count, room;
    bool *heard; /* by rank */
    int missing;
};

static void keep(struct harvest *harvest, const struct ph_finding *finding)
{
    if (harvest->count >= harvest->room) {
        harvest->room = 2 * harvest->count;
        harvest->findings = ph_realloc(harvest->findings, harvest->room * sizeof *finding);
    }
    harvest->findings[harvest->count++] = *finding;
}

static void collect(struct harvest *harvest)
{
    /* Where PEs take turns on the cores, even the first answer is slow. */
    uint64_t allowed = patience + 5 * PH_MILLISECOND * ph_job.host_size;
    for (struct letter *letter; harvest->missing && (letter = next_letter(ph_now() + allowed));
         free(letter)) {
        const struct answer *answer = &letter->answer;
        int rank = letter->bytes == sizeof *answer ? answer->finding.rank : 0;
        if (rank <= 0 || rank >= ph_job.size || answer->round != harvest->round ||
            harvest->heard[rank])
            continue;
        keep(harvest, &answer->finding);
        harvest->heard[rank] = answer->last;
        harvest->missing -= answer->last;
    }
}

static void report(void)
{
    static uint32_t rounds;
    struct harvest harvest = {.round = ++rounds,
                              .heard = ph_alloc_zeroed(ph_job.size, sizeof *harvest.heard),
                              .missing = ph_job.size - 1};
    ask_children(harvest.round);
    harvest.findings = ph_examine(&harvest.count);
    collect(&harvest);
    for (int rank = 1; rank < ph_job.size; rank++) {
        if (!harvest.heard[rank])
            tell(rank, &(struct question){harvest.round, false}, sizeof(struct question));
    }
    collect(&harvest);
    for (int rank = 1; rank < ph_job.size; rank++) {
        if (!harvest.heard[rank])
            keep(&harvest, &(struct ph_finding){.rank = rank, .whereabouts = PH_SILENT});
    }
    ph_report_print(harvest.findings, harvest.count);
    free(harvest.findings);
    free(harvest.heard);
}

static sigset_t only_urgent(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGURG);
    return set;
}

static void pass_to_reporter(int number)
{
    if (reporting && !ph_engine_is_inherited())
        pthread_kill(reporter, number);
}

/* oshrun aims its signal at this thread, by name, and gets one back when the report is out. One
 * that is aimed at the process goes to whichever handler is in place: the program's, or ours. */
static void *await_requests(void *unused)
{
    sigset_t urgent = only_urgent();
    for (;;) {
        siginfo_t request;
        /* Not sigwaitinfo, which hides whether a signal was aimed at a thread. */
        if (syscall(SYS_rt_sigtimedwait, &urgent, &request, nullptr, _NSIG / 8) < 0)
            continue;
        if (!reporting)
            break;
        if (request.si_code == SI_TKILL) {
            report();
            if (request.si_pid > 0 && request.si_pid != getpid())
                kill(request.si_pid, SIGURG);
            continue;
        }
        struct sigaction action;
        sigaction(SIGURG, nullptr, &action);
        if (action.sa_handler == pass_to_reporter) {
            report();
        } else {
            pthread_sigmask(SIG_UNBLOCK, &urgent, nullptr);
            raise(SIGURG);
            pthread_sigmask(SIG_BLOCK, &urgent, nullptr);
        }
    }
    return unused;
}

[[gnu::constructor]] static void listen_from_the_start(void)
{
    sem_init(&unread, 0, 0);
    ph_listen(PH_SERVICE_INQUIRY, hear);
}

void ph_inquiry_start(void)
{
    if (ph_job.rank != 0)
        return;
    reporting = true;
    reporter = ph_thread_start("photon-report", await_requests);
    struct sigaction action;
    if (ph_boot_under_oshrun() || sigaction(SIGURG, nullptr, &action) != 0 ||
        action.sa_handler != SIG_DFL)
        return;
    /* Other launchers signal the whole process, which must not wake the program from a sleep. */
    sigset_t urgent = only_urgent();
    pthread_sigmask(SIG_BLOCK, &urgent, nullptr);
    sigaction(SIGURG, &(struct sigaction){.sa_handler = pass_to_reporter, .sa_flags = SA_RESTART},
              nullptr);
}

/* After the engine, whose end can hang too. valgrind counts a thread that is left as a leak. */
[[gnu::destructor(101)]] static void stop_reporting(void)
{
    if (ph_engine_is_inherited() || !atomic_exchange(&reporting, false))
        return;
    pthread_kill(reporter, SIGURG);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++; /* A report in progress may never end now. */
    pthread_timedjoin_np(reporter, nullptr, &deadline);
}
