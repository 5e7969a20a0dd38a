#include "transport/collective/deferred.h"

#include "transport/base/lock.h"
#include "transport/base/system.h"
#include "transport/collective/group.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

/* PMIx and the network's library run on it too. Untouched pages cost nothing. */
enum { STACK_BYTES = 1024 * 1024 };

/* Present only in a program built with that sanitizer, which has to be told of each switch. */
[[gnu::weak]] void *__tsan_get_current_fiber(void);
[[gnu::weak]] void *__tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_destroy_fiber(void *fiber);
[[gnu::weak]] void __tsan_switch_to_fiber(void *fiber, unsigned flags);
[[gnu::weak]] void __sanitizer_start_switch_fiber(void **saved, const void *stack, size_t);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void *saved, const void **old_stack,
                                                   size_t *old_bytes);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void *, size_t);

struct side {
    ucontext_t context;
    const void *stack;
    size_t stack_bytes;
    void *fiber;
};

struct ph_runner {
    struct ph_group *group;
    /* Under the lock. The call that is under way has left the list. */
    STAILQ_HEAD(, ph_deferred) calls;
    TAILQ_ENTRY(ph_runner) in_busy;
    bool busy, claimed;

    /* For the thread that has claimed the runner, or under the lock while none has. */
    struct ph_deferred *current;
    const _Atomic uint64_t *awaited; /* NULL between calls */
    uint64_t at_least;
    bool on_own_stack;
    struct side own, thread;
};

atomic_int ph_deferring_groups;
static struct ph_lock lock;
static TAILQ_HEAD(, ph_runner) busy_runners = TAILQ_HEAD_INITIALIZER(busy_runners);
static thread_local struct ph_runner *resumed; /* makecontext cannot pass a pointer */

static void arrive(void *saved, struct side *left)
{
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(saved, &left->stack, &left->stack_bytes);
}

static void switch_sides(struct side *from, struct side *to)
{
    void *saved = nullptr;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&saved, to->stack, to->stack_bytes);
    if (__tsan_switch_to_fiber) {
        from->fiber = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(to->fiber, 0);
    }
    swapcontext(&from->context, &to->context);
    arrive(saved, to);
}

static void run_call(struct ph_group *group, struct ph_deferred *call)
{
    call->run(call, group);
    ph_complete(call->completion);
}

static struct ph_deferred *next_call(struct ph_runner *runner)
{
    ph_lock(&lock);
    struct ph_deferred *call = STAILQ_FIRST(&runner->calls);
    if (call)
        STAILQ_REMOVE_HEAD(&runner->calls, next);
    ph_unlock(&lock);
    return call;
}

static void run_calls(void)
{
    struct ph_runner *runner = resumed;
    arrive(nullptr, &runner->thread);
    for (;;) {
        while ((runner->current = next_call(runner)))
            run_call(runner->group, runner->current);
        switch_sides(&runner->own, &runner->thread);
    }
}

static void make_stack(struct side *own)
{
    char *stack = mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, ph_page_size(), PROT_NONE) != 0)
        ph_fatal(PH_ENGINE, "cannot map a stack for nonblocking collectives: %s; check ulimit -v",
                 strerror(errno));
    own->stack = stack;
    own->stack_bytes = STACK_BYTES;
    own->fiber = __tsan_create_fiber ? __tsan_create_fiber(0) : nullptr;
    getcontext(&own->context);
    own->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    own->context.uc_link = nullptr;
    /* A switch also sets the signal mask, and no thread may get a signal that it has blocked. */
    sigfillset(&own->context.uc_sigmask);
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&own->context.uc_sigmask, faults[i]);
    makecontext(&own->context, run_calls, 0);
}

void ph_runner_free(struct ph_runner *runner)
{
    if (runner && runner->own.stack) {
        if (__tsan_destroy_fiber)
            __tsan_destroy_fiber(runner->own.fiber);
        if (__asan_unpoison_memory_region)
            __asan_unpoison_memory_region(runner->own.stack, STACK_BYTES);
        munmap((void *)runner->own.stack, STACK_BYTES);
    }
    free(runner);
}

void ph_runner_await(struct ph_runner *runner, const _Atomic uint64_t *word, uint64_t at_least)
{
    if (!runner->on_own_stack || atomic_load_explicit(word, memory_order_relaxed) >= at_least)
        return;
    runner->awaited = word;
    runner->at_least = at_least;
    switch_sides(&runner->own, &runner->thread);
    runner->awaited = nullptr;
}

/* With the lock held. */
static void set_busy(struct ph_runner *runner, bool busy)
{
    if (runner->busy == busy)
        return;
    runner->busy = busy;
    if (busy)
        TAILQ_INSERT_TAIL(&busy_runners, runner, in_busy);
    else
        TAILQ_REMOVE(&busy_runners, runner, in_busy);
    atomic_fetch_add_explicit(&ph_deferring_groups, busy ? 1 : -1, memory_order_relaxed);
}

/* A runner that still has calls goes to the back, so that groups take turns. */
static void give_up_claim(struct ph_runner *runner)
{
    ph_lock(&lock);
    runner->claimed = false;
    set_busy(runner, false);
    set_busy(runner, runner->current || !STAILQ_EMPTY(&runner->calls));
    ph_unlock(&lock);
}

static void resume(struct ph_runner *runner)
{
    if (!runner->own.stack)
        make_stack(&runner->own);
    resumed = runner;
    runner->on_own_stack = true;
    switch_sides(&runner->thread, &runner->own);
    runner->on_own_stack = false;
    give_up_claim(runner);
}

static bool is_ready(const struct ph_runner *runner)
{
    return !runner->claimed &&
           (!runner->awaited ||
            atomic_load_explicit(runner->awaited, memory_order_relaxed) >= runner->at_least);
}

bool ph_deferred_resume_ready(void)
{
    bool worked = false;
    for (int turns = ph_deferring_groups; turns > 0 && ph_try_lock(&lock); turns--) {
        struct ph_runner *runner = TAILQ_FIRST(&busy_runners);
        while (runner && !is_ready(runner))
            runner = TAILQ_NEXT(runner, in_busy);
        if (runner)
            runner->claimed = true;
        ph_unlock(&lock);
        if (!runner)
            break;
        resume(runner);
        worked = true;
    }
    return worked;
}

/* Claims the runner if it is idle, and then lists the call only if it is to be deferred. */
static bool submit(struct ph_group *group, struct ph_deferred *call, bool deferred)
{
    ph_lock(&lock);
    if (!group->runner) {
        group->runner = ph_alloc_zeroed(1, sizeof *group->runner);
        group->runner->group = group;
        STAILQ_INIT(&group->runner->calls);
    }
    struct ph_runner *runner = group->runner;
    bool idle = !runner->busy && !runner->claimed;
    if (idle)
        runner->claimed = true;
    if (deferred || !idle)
        STAILQ_INSERT_TAIL(&runner->calls, call, next);
    ph_unlock(&lock);
    return idle;
}

void ph_defer(struct ph_group *group, struct ph_deferred *call)
{
    if (submit(group, call, true))
        resume(group->runner);
}

void ph_deferred_wait_step(struct ph_wait *wait)
{
    if (ph_deferred_progress())
        wait->backoff = (struct ph_backoff){};
    else
        ph_wait_step(wait);
}

struct turn {
    struct ph_deferred deferred;
    struct ph_deferred *call;
};

static void take_turn(struct ph_deferred *deferred, struct ph_group *group)
{
    run_call(group, ph_container_of(deferred, struct turn, deferred)->call);
}

void ph_call_in_turn(struct ph_group *group, struct ph_deferred *call)
{
    struct ph_counter over = PH_COUNTER_INIT;
    over.expected = 1;
    struct turn turn = {{.run = take_turn, .completion = &over.completion}, call};
    if (submit(group, &turn.deferred, false)) {
        run_call(group, call);
        give_up_claim(group->runner);
        return;
    }
    for (struct ph_wait wait = {}; !ph_counter_done(&over);)
        ph_deferred_wait_step(&wait);
}

bool ph_deferred_has_calls(const struct ph_group *group)
{
    ph_lock(&lock);
    bool found = group->runner && (group->runner->busy || group->runner->claimed);
    ph_unlock(&lock);
    return found;
}
