#include "transport/diagnose/crash.h"

#include "transport/base/arithmetic.h"
#include "transport/diagnose/stack.h"
#include "transport/pwc/engine.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { SPARE_STACK = 256 * 1024, PATIENCE_SECONDS = 10 };

static struct {
    _Atomic pid_t thread;
    int signal;
    volatile sig_atomic_t unwinding;
    struct ph_stack stack;
} crash;

/* Written at once, so that PEs do not interleave. */
struct message {
    char text[PH_MOST_FRAMES * 256];
    size_t length;
};

[[gnu::format(printf, 2, 3)]] static void add(struct message *message, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t room = sizeof message->text - message->length;
    message->length +=
        ph_min(vsnprintf(message->text + message->length, room, format, arguments), room - 1);
    va_end(arguments);
}

static void emit(struct message *message)
{
    if (write(STDERR_FILENO, message->text, message->length) >= 0)
        message->length = 0;
}

static void print_backtrace(void)
{
    struct ph_place places[PH_MOST_FRAMES];
    struct ph_place *pointers[PH_MOST_FRAMES] = {nullptr};
    int depth = crash.stack.depth;
    crash.unwinding = false;
    for (int i = 0; i < depth; i++)
        ph_place_of(crash.stack.frames[i], pointers[i] = &places[i]);
    ph_places_resolve(pointers, depth);
    struct message message = {.length = 0};
    for (int i = 0; i < depth; i++) {
        const struct ph_place *place = &places[i];
        add(&message, "PE %d:   #%d %s", ph_job.rank, i, *place->function ? place->function : "?");
        if (*place->line)
            add(&message, " at %s\n", place->line);
        else
            add(&message, " (%s+0x%" PRIxPTR ")\n", ph_place_file(place), place->offset);
        if (strcmp(place->function, "main") == 0)
            break;
    }
    emit(&message);
}

static void print_cause(const siginfo_t *info)
{
    struct message message = {.length = 0};
    add(&message, "PE %d: crashed with SIG%s (%s)", ph_job.rank, sigabbrev_np(info->si_signo),
        sigdescr_np(info->si_signo));
    if ((info->si_signo == SIGSEGV || info->si_signo == SIGBUS) && info->si_code > 0 &&
        info->si_code != SI_KERNEL)
        add(&message, " at address 0x%" PRIxPTR, (uintptr_t)info->si_addr);
    add(&message, "\n");
    emit(&message);
}

/* The signal arrives as the handler returns, so a core dump shows the original fault. */
static void die_on_return(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_BLOCK, &only, nullptr);
    signal(number, SIG_DFL);
    raise(number);
}

/* The loader's lock may be held for good, or nobody may be reading the output. */
static void limit_time(int number)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) == 0)
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = PATIENCE_SECONDS}, nullptr);
}

static void on_crash(int number, siginfo_t *info, void *)
{
    pid_t first = 0;
    if (ph_engine_is_inherited()) {
        die_on_return(number);
    } else if (atomic_compare_exchange_strong(&crash.thread, &first, gettid())) {
        crash.signal = number;
        limit_time(number);
        print_cause(info);
        crash.unwinding = true;
        ph_stack_capture(&crash.stack);
        print_backtrace();
        die_on_return(number);
    } else if (first == gettid() && crash.unwinding && info->si_code != SI_TIMER) {
        /* The unwinder met a damaged frame. The ones before it are still worth having. */
        print_backtrace();
        die_on_return(crash.signal);
    } else {
        if (first != gettid() && info->si_code != SI_TIMER)
            sleep(PATIENCE_SECONDS);
        die_on_return(crash.signal);
    }
}

/* For the report on a stack that has overflowed. */
static void provide_spare_stack(void)
{
    stack_t stack;
    if (sigaltstack(nullptr, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
        return;
    void *memory = mmap(nullptr, SPARE_STACK, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory != MAP_FAILED)
        sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = SPARE_STACK}, nullptr);
}

void ph_crash_watch(void)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    struct sigaction ours = {.sa_sigaction = on_crash,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction present;
        if (sigaction(signals[i], nullptr, &present) != 0 || present.sa_handler != SIG_DFL)
            continue;
        sigaction(signals[i], &ours, nullptr);
        if (signals[i] == SIGSEGV)
            provide_spare_stack();
    }
}
