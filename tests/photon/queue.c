#include "transport/queue/queue.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <sched.h>

struct item {
    uint32_t producer, number, check;
};

Test(queue, keeps_order_as_it_wraps_grows_and_shrinks)
{
    struct ph_fifo fifo = {};
    uint64_t pushed = 0, popped = 0, value;
    cr_assert(!ph_fifo_pop(&fifo, &value, sizeof value));
    while (ph_fifo_length(&fifo) * sizeof value <= PH_FIFO_KEPT_BYTES) {
        for (int i = 0; i < 3; i++, pushed++)
            ph_fifo_push(&fifo, &pushed, sizeof pushed);
        if (!ph_fifo_pop(&fifo, &value, sizeof value) || value != popped++)
            cr_assert_fail("element %zu is wrong", (size_t)popped - 1);
    }
    cr_assert_eq(ph_fifo_length(&fifo), pushed - popped);
    while (ph_fifo_pop(&fifo, &value, sizeof value) && value == popped)
        popped++;
    cr_assert_eq(popped, pushed);
    cr_assert_null(fifo.ring);
}

enum { THREADS = 3, EACH = 50000 };
static struct ph_queue shared;
static atomic_int taken, faults;
static atomic_char seen[THREADS][EACH];

static void *produce_and_consume(void *index)
{
    int64_t latest[THREADS] = {-1, -1, -1};
    for (uint32_t made = 0; taken < THREADS * EACH;) {
        for (int i = 0; i < 5 && made < EACH; i++, made++)
            ph_queue_push(&shared, &(struct item){(uintptr_t)index, made, ~made},
                          sizeof(struct item));
        struct item items[4];
        size_t count = ph_queue_pop_many(&shared, items, sizeof *items, 4);
        for (const struct item *item = items; item < items + count; item++) {
            faults += item->check != ~item->number || item->number <= latest[item->producer] ||
                      seen[item->producer][item->number]++;
            latest[item->producer] = item->number;
        }
        taken += (int)count;
        if (!count)
            sched_yield();
    }
    return nullptr;
}

Test(queue, gives_each_element_to_one_thread_in_order, .timeout = 60)
{
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], nullptr, produce_and_consume, (void *)i), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], nullptr);
    cr_assert_eq(faults, 0);
    cr_assert_eq(ph_queue_length(&shared), 0);
    ph_queue_clear(&shared);
}
