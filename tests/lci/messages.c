/* Every send, receive and put, around a ring. */
#include "tests/lci/common.h"

static int context;

static size_t medium_size(int index)
{
    const size_t sizes[] = {0, 1, 7, 32, 33, 241, 1023, 1024, 4097, LCI_MEDIUM_SIZE};
    return index < (int)LENGTH(sizes) ? sizes[index] % (LCI_MEDIUM_SIZE + 1) : SIZE_MAX;
}

static LCI_mbuffer_t patterned_packet(size_t bytes, uint64_t key)
{
    LCI_mbuffer_t packet;
    CHECK_EQ(LCI_mbuffer_alloc(LCI_UR_DEVICE, &packet), LCI_OK);
    CHECK_EQ(packet.length, LCI_MEDIUM_SIZE);
    CHECK_EQ((uintptr_t)packet.address % 64, 0);
    packet.length = bytes;
    fill_pattern(packet.address, bytes, key);
    return packet;
}

enum source { COPIED, CONSUMED, KEPT_PACKET, NO_COPY_OF_HEAP, WITH_EVENT, NULL_EVENT, SOURCES };

static LCI_error_t post_medium(bool put, enum source source, LCI_mbuffer_t buffer, LCI_comp_t sent)
{
    LCI_endpoint_t ep = LCI_UR_ENDPOINT;
    if (source == COPIED || source == KEPT_PACKET)
        return put ? LCI_putma(ep, buffer, right, 5, 0) : LCI_sendm(ep, buffer, right, 5);
    if (source == CONSUMED || source == NO_COPY_OF_HEAP)
        return put ? LCI_putmna(ep, buffer, right, 5, 0) : LCI_sendmn(ep, buffer, right, 5);
    sent = source == WITH_EVENT ? sent : nullptr;
    return put ? LCI_putmac(ep, buffer, right, 5, 0, sent, &context)
               : LCI_sendmc(ep, buffer, right, 5, sent, &context);
}

static void send_medium(bool put, enum source source, size_t bytes)
{
    LCI_comp_t sent = make_queue();
    bool on_heap = source == COPIED || source == NO_COPY_OF_HEAP;
    LCI_mbuffer_t buffer = on_heap ? as_medium(patterned(bytes, me)) : patterned_packet(bytes, me);
    UNTIL_OK(post_medium(put, source, buffer, sent));
    if (source == WITH_EVENT) {
        LCI_request_t event = next_event(sent);
        check_event(&event, right, 5, LCI_MEDIUM, &context);
        CHECK(event.data.mbuffer.address == buffer.address && event.data.mbuffer.length == bytes);
    }
    if (source != CONSUMED && source != NULL_EVENT)
        memset(buffer.address, 0, bytes);
    if (on_heap)
        free(buffer.address);
    else if (source == KEPT_PACKET || source == WITH_EVENT)
        LCI_mbuffer_free(buffer);
    LCI_request_t none;
    CHECK_EQ(LCI_queue_pop(sent, &none), LCI_ERR_RETRY);
    LCI_queue_free(&sent);
}

static LCI_mbuffer_t expect_medium(size_t bytes, void *user_context)
{
    LCI_request_t event = next_event(LCI_UR_CQ);
    check_event(&event, left, 5, LCI_MEDIUM, user_context);
    REQUIRE(event.data.mbuffer.length == bytes);
    CHECK_PATTERN(event.data.mbuffer.address, bytes, left);
    return event.data.mbuffer;
}

CASE(api_short_messages)
{
    for (int early = 0; early < 2; early++) {
        if (!early)
            LCI_recvs(LCI_UR_ENDPOINT, left, LCI_MAX_TAG, LCI_UR_CQ, &context);
        LCI_barrier();
        UNTIL_OK(LCI_sends(LCI_UR_ENDPOINT, short_of(me), right, LCI_MAX_TAG));
        settle_down();
        if (early)
            LCI_recvs(LCI_UR_ENDPOINT, left, LCI_MAX_TAG, LCI_UR_CQ, &context);
        LCI_request_t event = next_event(LCI_UR_CQ);
        check_event(&event, left, LCI_MAX_TAG, LCI_IMMEDIATE, &context);
        CHECK_EQ(key_in(&event), left);
    }
    LCI_barrier();
    UNTIL_OK(LCI_puts(LCI_UR_ENDPOINT, short_of(me), right, 0, LCI_DEFAULT_COMP_REMOTE));
    LCI_request_t event = next_event(LCI_UR_CQ);
    check_event(&event, left, 0, LCI_IMMEDIATE, nullptr);
    CHECK_EQ(key_in(&event), left);
}

CASE(api_medium_sends)
{
    char *room = private_memory(LCI_MEDIUM_SIZE + 1);
    size_t bytes;
    for (int index = 0; (bytes = medium_size(index)) != SIZE_MAX; index++) {
        for (enum source source = 0; source < SOURCES; source++) {
            describe("%zu bytes, source %d", bytes, source);
            bool early = (index + source) % 2;
            if (early) {
                send_medium(false, source, bytes);
                settle_down();
            }
            memset(room, 0xee, LCI_MEDIUM_SIZE + 1);
            LCI_recvm(LCI_UR_ENDPOINT, (LCI_mbuffer_t){room, bytes + index % 2}, left, 5, LCI_UR_CQ,
                      room);
            if (!early)
                send_medium(false, source, bytes);
            CHECK(expect_medium(bytes, room).address == room);
            CHECK_FILLED(room + bytes, LCI_MEDIUM_SIZE + 1 - bytes, 0xee);

            send_medium(false, source, bytes);
            LCI_recvmn(LCI_UR_ENDPOINT, left, 5, LCI_UR_CQ, &context);
            LCI_mbuffer_free(expect_medium(bytes, &context));
        }
    }
    free(room);
}

CASE(api_medium_puts)
{
    size_t bytes;
    for (int index = 0; (bytes = medium_size(index)) != SIZE_MAX; index++) {
        for (enum source source = 0; source < SOURCES; source++) {
            describe("%zu bytes, source %d", bytes, source);
            send_medium(true, source, bytes);
            LCI_mbuffer_t packet = expect_medium(bytes, nullptr);
            memset(packet.address, 0, LCI_MEDIUM_SIZE);
            LCI_mbuffer_free(packet);
        }
    }
}

CASE(api_packets_go_back_to_the_pool)
{
    for (int i = 0; i < LCI_SERVER_NUM_PKTS + 10; i++) {
        send_medium(true, i % 2 ? CONSUMED : NULL_EVENT, 8);
        if (i % 500 == 0)
            LCI_barrier();
        LCI_request_t event;
        while (LCI_queue_pop(LCI_UR_CQ, &event) == LCI_OK)
            LCI_mbuffer_free(event.data.mbuffer);
    }
    LCI_mbuffer_t *packets = private_memory((LCI_SERVER_NUM_PKTS + 1) * sizeof *packets);
    int count = 0;
    while (count <= LCI_SERVER_NUM_PKTS &&
           LCI_mbuffer_alloc(LCI_UR_DEVICE, &packets[count]) == LCI_OK)
        count++;
    CHECK_EQ(count, LCI_SERVER_NUM_PKTS);
    LCI_mbuffer_free(packets[count / 2]);
    CHECK_EQ(LCI_mbuffer_alloc(LCI_UR_DEVICE, &packets[0]), LCI_OK);
    free(packets);
}

static void expect_source_event(LCI_comp_t sent, LCI_lbuffer_t source)
{
    LCI_request_t event = next_event(sent);
    check_event(&event, right, 9, LCI_LONG, &context);
    CHECK_BYTES(&event.data.lbuffer, &source, sizeof source);
    memset(source.address, 0, source.length);
}

static LCI_lbuffer_t expect_long(size_t bytes, void *user_context)
{
    LCI_request_t event = next_event(LCI_UR_CQ);
    check_event(&event, left, 9, LCI_LONG, user_context);
    REQUIRE(event.data.lbuffer.length == bytes);
    CHECK_PATTERN(event.data.lbuffer.address, bytes, left);
    return event.data.lbuffer;
}

static void exchange_long(size_t bytes, bool registered)
{
    LCI_comp_t sent = make_queue();
    LCI_lbuffer_t whole = patterned(2 * bytes + 7, 0);
    if (registered)
        LCI_memory_register(LCI_UR_DEVICE, whole.address, whole.length, &whole.segment);
    LCI_lbuffer_t source = {whole.segment, (char *)whole.address + 1, bytes};
    LCI_lbuffer_t dest = {whole.segment, (char *)whole.address + bytes + 3, bytes + 4};
    memset(dest.address, 0xee, dest.length);

    fill_pattern(source.address, bytes, me);
    UNTIL_OK(LCI_sendl(LCI_UR_ENDPOINT, source, right, 9, sent, &context));
    settle_down();
    size_t finished;
    LCI_queue_len(sent, &finished);
    CHECK_EQ(finished, 0); /* There is no receive yet. */
    LCI_barrier();
    LCI_recvl(LCI_UR_ENDPOINT, dest, left, 9, LCI_UR_CQ, &dest);
    expect_source_event(sent, source);
    LCI_lbuffer_t filled = expect_long(bytes, &dest);
    CHECK(filled.address == dest.address && filled.segment == dest.segment);
    CHECK_FILLED((char *)dest.address + bytes, 4, 0xee);

    for (int put = 0; put < 2; put++) {
        fill_pattern(source.address, bytes, me);
        if (!put)
            LCI_recvl(LCI_UR_ENDPOINT, (LCI_lbuffer_t){}, left, 9, LCI_UR_CQ, nullptr);
        UNTIL_OK(put ? LCI_putla(LCI_UR_ENDPOINT, source, sent, right, 9, 0, &context)
                     : LCI_sendl(LCI_UR_ENDPOINT, source, right, 9, sent, &context));
        expect_source_event(sent, source);
        LCI_lbuffer_t made = expect_long(bytes, nullptr);
        CHECK(made.segment && (uintptr_t)made.address % 64 == 0);
        LCI_lbuffer_free(made);
    }
    LCI_memory_deregister(&whole.segment);
    CHECK(!whole.segment);
    free(whole.address);
    LCI_queue_free(&sent);
}

CASE(api_long_messages)
{
    static const size_t sizes[] = {0, 1, 4099, 32 * KIB, 32 * KIB + 1, 128 * KIB + 5, 3 * MIB + 1};
    for (size_t i = 0; i < 2 * LENGTH(sizes); i++) {
        describe("%zu bytes, registered: %zu", sizes[i / 2], i % 2);
        exchange_long(sizes[i / 2], i % 2);
    }
}

static void exchange_vector(int count, size_t piggy_bytes, size_t most, bool registered)
{
    describe("%d buffers of up to %zu bytes, and %zu more", count, most, piggy_bytes);
    LCI_comp_t sent = make_queue();
    LCI_iovec_t vector = {as_medium(patterned(piggy_bytes, me)),
                          private_memory(count * sizeof(LCI_lbuffer_t)), count};
    for (int i = 0; i < count; i++) {
        LCI_lbuffer_t *buffer = &vector.lbuffers[i];
        *buffer = patterned(most - most * i / count, mix(me, i));
        if (registered)
            LCI_memory_register(LCI_UR_DEVICE, buffer->address, buffer->length, &buffer->segment);
    }
    UNTIL_OK(LCI_putva(LCI_UR_ENDPOINT, vector, sent, right, 3, 0, &context));
    free(memset(vector.piggy_back.address, 0, piggy_bytes));
    LCI_request_t event = next_event(sent);
    check_event(&event, right, 3, LCI_IOVEC, &context);
    CHECK(event.data.iovec.lbuffers == vector.lbuffers && event.data.iovec.count == count);

    event = next_event(LCI_UR_CQ);
    check_event(&event, left, 3, LCI_IOVEC, nullptr);
    LCI_iovec_t got = event.data.iovec;
    REQUIRE(got.count == count && got.piggy_back.length == piggy_bytes);
    CHECK_PATTERN(got.piggy_back.address, piggy_bytes, left);
    for (int i = 0; i < count; i++) {
        REQUIRE(got.lbuffers[i].length == vector.lbuffers[i].length);
        CHECK_PATTERN(got.lbuffers[i].address, got.lbuffers[i].length, mix(left, i));
        LCI_lbuffer_free(got.lbuffers[i]);
        LCI_lbuffer_free(vector.lbuffers[i]);
    }
    free(got.lbuffers);
    free(got.piggy_back.address);
    free(vector.lbuffers);
    LCI_queue_free(&sent);
}

CASE(api_vectors)
{
    exchange_vector(1, 0, 1, false);
    exchange_vector(2, 5, 0, false);
    exchange_vector(LCI_IOVEC_SIZE < 6 ? 1 : 6, 13, 200 * KIB, true);
    exchange_vector(LCI_IOVEC_SIZE, LCI_get_iovec_piggy_back_size(LCI_IOVEC_SIZE), 999, false);
}

CASE(api_puts_keep_their_order)
{
    enum { ROUNDS = 20 };
    LCI_endpoint_t ep =
        make_endpoint(LCI_UR_DEVICE, LCI_MATCH_TAG, LCI_COMPLETION_QUEUE, LCI_UR_CQ);
    LCI_comp_t sent = make_queue();
    LCI_lbuffer_t large = patterned(100 * KIB, 0);
    LCI_lbuffer_t small = {nullptr, large.address, 10};
    for (int tag = 0; tag < 4 * ROUNDS; tag += 4) {
        UNTIL_OK(LCI_putla(ep, large, sent, right, tag, 0, nullptr));
        UNTIL_OK(LCI_puts(ep, short_of(0), right, tag + 1, 0));
        UNTIL_OK(LCI_putla(ep, small, sent, right, tag + 2, 0, nullptr));
        UNTIL_OK(LCI_putma(ep, as_medium(small), right, tag + 3, 0));
    }
    for (int tag = 0; tag < 4 * ROUNDS; tag++) {
        LCI_request_t event = next_event(LCI_UR_CQ);
        CHECK_EQ(event.tag, tag);
        if (event.type == LCI_LONG)
            LCI_lbuffer_free(event.data.lbuffer);
    }
    for (int i = 0; i < 2 * ROUNDS; i++)
        next_event(sent);
    free(large.address);
    LCI_queue_free(&sent);
}
