#include "transport/backend/shm/ring.h"
#include "transport/base/arithmetic.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>

enum { WRITERS = 3, MESSAGES = 20000 };

static struct ph_ring ring;

static size_t size_of(uint64_t writer, uint64_t number)
{
    return 8 + ph_mix(writer, number) % (number % 64 ? 200 : PH_RING_MAX_MESSAGE - 8);
}

static enum ph_ring_result write_one(struct ph_ring_writer *writer, const void *data, size_t bytes)
{
    return ph_ring_write(writer, &(struct iovec){(void *)data, bytes}, 1, bytes);
}

static void *write_all(void *id)
{
    struct ph_ring_writer writer = {.ring = &ring, .id = (uintptr_t)id};
    char data[PH_RING_MAX_MESSAGE];
    for (uint64_t number = 0; number < MESSAGES; number++) {
        size_t bytes = size_of(writer.id, number);
        memset(data, (int)number, bytes);
        while (write_one(&writer, data, bytes) == PH_RING_FULL)
            sched_yield();
    }
    return nullptr;
}

Test(ring, each_writers_messages_arrive_whole_and_in_order)
{
    pthread_t threads[WRITERS];
    for (uintptr_t id = 0; id < WRITERS; id++)
        pthread_create(&threads[id], nullptr, write_all, (void *)id);
    uint64_t next[WRITERS] = {};
    for (int left = WRITERS * MESSAGES; left; left--) {
        struct ph_ring_message message;
        while (!ph_ring_peek(&ring, &message))
            sched_yield();
        uint64_t number = next[message.writer]++;
        const unsigned char *data = message.data;
        if (message.bytes != size_of(message.writer, number) || data[0] != number % 256 ||
            memcmp(data, data + 1, message.bytes - 1) != 0)
            cr_assert_fail("message %d of writer %u is damaged", (int)number, message.writer);
        ph_ring_pop(&ring, &message);
    }
    for (int id = 0; id < WRITERS; id++) {
        pthread_join(threads[id], nullptr);
        cr_assert_eq(next[id], MESSAGES);
    }
}

static void pass_one(struct ph_ring_writer *writer, const void *data, size_t bytes)
{
    struct ph_ring_message message;
    if (ph_ring_peek(writer->ring, &message))
        cr_assert_fail("an empty ring shows a message");
    write_one(writer, data, bytes);
    ph_ring_peek(writer->ring, &message);
    ph_ring_pop(writer->ring, &message);
}

Test(ring, old_data_that_looks_like_an_announcement_is_not_one)
{
    /* Another ring shows what announces a message on the second lap. */
    static struct ph_ring scout;
    struct ph_ring_writer writer = {.ring = &scout};
    uint64_t data[512] = {};
    while (scout.head <= PH_RING_BYTES)
        pass_one(&writer, data, 8);
    for (int i = 0; i < 512; i++)
        memcpy(&data[i], scout.bytes, 8);

    writer = (struct ph_ring_writer){.ring = &ring};
    while (ring.head < PH_RING_BYTES)
        pass_one(&writer, data, sizeof data);
    while (ring.head < 2 * (uint64_t)PH_RING_BYTES)
        pass_one(&writer, data, 8);
    cr_assert_eq(ring.tail, ring.head);
}

Test(ring, only_the_first_writer_wakes_a_sleeping_reader)
{
    struct ph_ring_writer writer = {.ring = &ring};
    cr_assert(ph_ring_sleep(&ring));
    cr_assert_eq(write_one(&writer, "1234567", 8), PH_RING_WRITTEN_WAKE_READER);
    cr_assert_eq(write_one(&writer, "1234567", 8), PH_RING_WRITTEN);
    cr_assert_not(ph_ring_sleep(&ring));
}
