#include "transport/base/lock.h"
#include "transport/base/backoff.h"
#include "transport/base/system.h"

#include <criterion/criterion.h>
#include <ucontext.h>

enum { VISITS = 300 };

static struct ph_lock lock;
static volatile uint64_t pair[2];
static atomic_bool finished;

static void take_turn(void)
{
    pair[0]++;
    pair[1] = pair[0];
}

static bool earn_favour(void)
{
    for (int i = 0; i < 1000 && !lock.favoured; i++) {
        ph_lock(&lock);
        ph_unlock(&lock);
    }
    return lock.favoured;
}

static void *try_once(void *result)
{
    if ((*(bool *)result = ph_try_lock(&lock)))
        ph_unlock(&lock);
    return nullptr;
}

static bool another_thread_gets_it(void)
{
    bool got;
    pthread_t thread;
    cr_assert(pthread_create(&thread, nullptr, try_once, &got) == 0 &&
              pthread_join(thread, nullptr) == 0);
    return got;
}

Test(lock, a_favourite_keeps_out_others_and_itself)
{
    cr_assert_eq(earn_favour(), ph_has_barrier_on_all_threads());
    ph_lock(&lock);
    cr_assert(ph_lock_is_taken(&lock) && !ph_try_lock(&lock) && !another_thread_gets_it());
    ph_unlock(&lock);
    cr_assert(!ph_lock_is_taken(&lock) && another_thread_gets_it() && !lock.favoured);
}

Test(lock, one_in_shared_memory_favours_nobody)
{
    for (int i = 0; i < 100000; i++) {
        ph_lock_across_processes(&lock);
        ph_unlock(&lock);
    }
    cr_assert(!lock.favourite && another_thread_gets_it());
}

static ucontext_t travelling, carrier;
static volatile bool was_favourite;

static void look_at_each_stop(void)
{
    for (;;) {
        was_favourite = ph_lock_is_favourite(&lock);
        swapcontext(&travelling, &carrier);
    }
}

static void *carry(void *unused)
{
    swapcontext(&carrier, &travelling);
    return unused;
}

Test(lock, favour_does_not_follow_a_stack_to_another_thread)
{
    static char stack[256 * 1024];
    bool favoured = earn_favour();
    getcontext(&travelling);
    travelling.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&travelling, look_at_each_stop, 0);
    carry(nullptr);
    cr_assert_eq(was_favourite, favoured);
    pthread_t other;
    cr_assert(pthread_create(&other, nullptr, carry, nullptr) == 0 &&
              pthread_join(other, nullptr) == 0);
    cr_assert(!was_favourite);
}

/* As the helper thread does, so that each visit ends a new favour. */
static void *visit(void *torn)
{
    ph_lock_shun_favour();
    for (int i = 0; i < VISITS; i++) {
        ph_sleep(20 * PH_MICROSECOND);
        if (i % 2)
            ph_lock(&lock);
        else
            for (struct ph_backoff backoff = {}; !ph_try_lock(&lock);)
                ph_backoff(&backoff);
        *(int *)torn += pair[0] != pair[1];
        take_turn();
        ph_unlock(&lock);
    }
    finished = true;
    return nullptr;
}

Test(lock, no_update_is_lost_as_favour_comes_and_goes)
{
    int torn = 0;
    pthread_t visitor;
    cr_assert_eq(pthread_create(&visitor, nullptr, visit, &torn), 0);
    uint64_t turns = 0;
    for (; !finished; turns++) {
        ph_lock(&lock);
        take_turn();
        ph_unlock(&lock);
    }
    pthread_join(visitor, nullptr);
    cr_assert_eq(torn, 0);
    cr_assert_eq(pair[0], turns + VISITS);
}
