/* Registration, put and get with completion, and probes. */
#include "tests/photon/common.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static void put_and_get(struct area area, int to, int from)
{
    struct area own = area_new(LARGEST);
    for (int i = 0; i < SIZES && sizes[i] + 2 <= area.bytes; i++) {
        size_t bytes = sizes[i];
        describe("%zu bytes to rank %d", bytes, to);
        memset(area.memory, 0, bytes + 2);
        fill_pattern(own.memory, bytes, mix(me, i));
        barrier();
        OK(photon_put_with_completion(to, bytes, i % 2 ? KEYLESS(own.memory) : AT(own, me, 0),
                                      AT(area, to, 1), number(i), number(100 + i), 0));
        CHECK_EQ(await_local(), i);
        memset(own.memory, 0xee, bytes);
        CHECK_EQ(await_remote(from), 100 + i);
        CHECK_PATTERN(area.memory + 1, bytes, mix(from, i));
        CHECK(!area.memory[0] && !area.memory[bytes + 1]);
        barrier();

        OK(photon_get_with_completion(to, bytes, KEYLESS(own.memory), AT(area, to, 1), number(i),
                                      number(200 + i), 0));
        CHECK_EQ(await_remote(from), 200 + i);
        memset(area.memory + 1, 0xdd, bytes); /* The id says that the read is over. */
        CHECK_EQ(await_local(), i);
        CHECK_PATTERN(own.memory, bytes, mix(me, i));
    }
    area_free(own);
}

CASE(api_put_and_get_on_any_memory)
{
    static char global[70000];
    char stack[70000];
    begin();
    struct area heap = area_new(LARGEST + 2);
    put_and_get(heap, right, left);
    put_and_get(heap, me, me);
    area_free(heap);
    for (int i = 0; i < 2; i++) {
        struct area area = area_over(i ? global : stack, sizeof stack);
        put_and_get(area, right, left);
        free(area.of);
    }
    end();
}

/* As container runtimes do. It lasts for the rest of the process. */
CASE(forbid_copies_between_processes)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                    &(struct sock_fprog){LENGTH(filter), filter}) == 0);
    char byte = 0;
    struct iovec part = {&byte, 1};
    CHECK(process_vm_writev(getpid(), &part, 1, &part, 1, 0) == -1 && errno == EPERM);
}

static photon_cid seen;
static char seen_bytes[LONGEST_ID];

static void note(photon_cid id)
{
    seen = id;
    if (id.size)
        memcpy(seen_bytes, id.data, id.size);
}

CASE(api_ids_of_every_size)
{
    begin();
    static const uint32_t lengths[] = {1, 7, 8, 9, 16, 17, 248, 249, 1024, 32768, LONGEST_ID};
    char *bytes = private_memory(LONGEST_ID);
    for (size_t i = 0; i < LENGTH(lengths); i++) {
        uint32_t length = lengths[i];
        describe("an id of %u bytes", length);
        fill_pattern(bytes, length, i);
        photon_cid id = {.data = bytes, .size = length};
        OK(photon_put_with_completion(right, 0, nullptr, nullptr, id, id, 0));
        memset(bytes, 0, length);
        for (int kind = PHOTON_PROBE_EVQ; kind <= PHOTON_PROBE_LEDGER; kind++) {
            photon_cid got = await_event(ANY, kind, note).id;
            CHECK_EQ(seen.size, length);
            CHECK_PATTERN(seen_bytes, length, i);
            bool as_number = kind == PHOTON_PROBE_LEDGER && length == 8;
            CHECK_EQ(got.size, as_number ? 0 : length);
            CHECK(as_number || got.u64 % 8 == 0);
            CHECK_PATTERN(as_number ? (void *)&got.u64 : got.data, length, i);
        }
    }
    free(bytes);

    for (uint64_t value = 0; value != UINT64_MAX - 1; value--) {
        OK(photon_put_with_completion(right, 0, nullptr, nullptr, number(value), number(value), 0));
        struct event event = await_event(right, PHOTON_PROBE_EVQ, note);
        CHECK(event.id.u64 == value && !event.id.size && seen.u64 == value && !seen.size);
        CHECK_EQ(event.source, right);
        event = await_event(ANY, PHOTON_PROBE_LEDGER, note);
        CHECK(event.id.u64 == value && !event.id.size && event.source == left && seen.size == 8);
        CHECK_BYTES(seen_bytes, &value, 8);
    }
    end();
}

static void probe_inside(photon_cid outer)
{
    char inner[40];
    fill_pattern(inner, sizeof inner, 2);
    OK(photon_put_with_completion(me, 0, nullptr, nullptr,
                                  (photon_cid){.data = inner, .size = sizeof inner}, number(9), 0));
    CHECK_PATTERN(await_event(ANY, PHOTON_PROBE_EVQ, nullptr).id.data, sizeof inner, 2);
    CHECK_PATTERN(outer.data, outer.size, 1);
}

CASE(api_callback_puts_and_probes)
{
    begin();
    char id[40];
    fill_pattern(id, sizeof id, 1);
    OK(photon_put_with_completion(right, 0, nullptr, nullptr, number(0),
                                  (photon_cid){.data = id, .size = sizeof id}, NO_LOCAL));
    CHECK_PATTERN(await_event(left, PHOTON_PROBE_LEDGER, probe_inside).id.data, sizeof id, 1);
    CHECK_EQ(await_remote(me), 9);
    end();
}

CASE(api_flags_and_counts)
{
    begin();
    struct area area = area_new(16);
    uint64_t word = 40 + me;
    OK(photon_put_with_completion(right, 0, nullptr, nullptr, number(1), number(1), NO_REMOTE));
    CHECK_EQ(unreleased(ANY), 0);

    /* The target makes no call for this one, and nor does the sender afterwards. */
    OK(photon_put_with_completion(right, 8, KEYLESS(&word), AT(area, right, 0), number(2),
                                  number(2), NO_REMOTE));
    while (__atomic_load_n((uint64_t *)area.memory, __ATOMIC_ACQUIRE) != 40U + left)
        usleep(100);
    CHECK(unreleased(ANY) == 1 && unreleased(right) == 1);
    CHECK_EQ(unreleased(me), npes == 1);

    notify(me, 3);
    CHECK_EQ(await_remote(ANY), 3);
    notify(me, 4);
    barrier();
    CHECK_EQ(await_event(ANY, PHOTON_PROBE_ANY, nullptr).id.u64, 2); /* local before remote */
    CHECK_EQ(await_event(ANY, PHOTON_PROBE_ANY, nullptr).id.u64, 4);
    CHECK_EQ(unreleased(ANY), 0);
    area_free(area);
    end();
}

CASE(api_probes_by_source)
{
    enum { EACH = 300 };
    begin();
    for (int i = 0; i < EACH; i++) {
        for (int rank = 0; rank < npes; rank++)
            OK(photon_put_with_completion(rank, 0, nullptr, nullptr, number(mix(rank, i)),
                                          number(mix(me, i)), 0));
    }
    for (int rank = npes - 1; rank >= 0; rank--) {
        for (int i = 0; i < EACH; i++)
            CHECK_EQ(await_event(rank, PHOTON_PROBE_EVQ, nullptr).id.u64, mix(rank, i));
        for (int i = 0; i < EACH / 2; i++)
            CHECK_EQ(await_remote(rank), mix(rank, i));
    }
    /* What those probes set aside comes out of a probe for any source, still in order. */
    int *taken = private_memory(npes * sizeof *taken);
    for (int i = 0; i < npes * EACH / 2; i++) {
        struct event event = await_event(ANY, PHOTON_PROBE_LEDGER, nullptr);
        CHECK_EQ(event.id.u64, mix(event.source, EACH / 2 + taken[event.source]++));
    }
    free(taken);
    end();
}

static void mixed_sizes(int order)
{
    enum { PUTS = 60, SLOT = 100000 };
    struct photon_config_t config = usual_config();
    config.attr.comp_order = order;
    begin_with(config);
    struct area source = area_new(PUTS * SLOT), dest = area_new(PUTS * SLOT);
    size_t lengths[PUTS];
    for (int i = 0; i < PUTS; i++) {
        lengths[i] = draw(2) ? 1 + draw(200) : SLOT - draw(SLOT / 2);
        fill_pattern(source.memory + i * SLOT, lengths[i], mix(me, i));
        OK(photon_put_with_completion(right, lengths[i], AT(source, me, i * SLOT),
                                      AT(dest, right, i * SLOT), number(0), number(i),
                                      NO_LOCAL | (i % 2 ? 0 : NO_REMOTE)));
    }
    for (int expected = 1; expected < PUTS; expected += 2) {
        uint64_t id = await_remote(left);
        REQUIRE(id < PUTS);
        if (order != PHOTON_ORDER_NONE) {
            CHECK_EQ(id, expected);
            CHECK_PATTERN(dest.memory + (id - 1) * SLOT, lengths[id - 1], mix(left, id - 1));
        }
        CHECK_PATTERN(dest.memory + id * SLOT, lengths[id], mix(left, id));
    }
    while (unreleased(ANY) > 0)
        continue;
    area_free(source);
    area_free(dest);
    end();
}

CASE(api_ordering_modes)
{
    mixed_sizes(PHOTON_ORDER_DEFAULT);
    mixed_sizes(PHOTON_ORDER_NONE);
    mixed_sizes(PHOTON_ORDER_STRICT);
}

/* Far more than any ring holds, while nobody probes, and with a collective behind it. */
CASE(api_flood_is_queued)
{
    enum { COUNT = 60000 };
    struct photon_config_t config = usual_config();
    config.cap.ledger_entries = 8;
    begin_with(config);
    struct area area = area_new(COUNT * sizeof(uint64_t));
    for (uint64_t i = 0; i < COUNT; i++)
        OK(photon_put_with_completion(right, 8, KEYLESS(&i), AT(area, right, 8 * i), number(i),
                                      number(i), 0));
    CHECK_EQ(unreleased(right), COUNT);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQ(await_local(), i);
    barrier();
    for (int i = 0; i < COUNT; i++) {
        CHECK_EQ(await_remote(ANY), i);
        CHECK_EQ(((uint64_t *)area.memory)[i], i);
    }
    area_free(area);
    end();
}

CASE(api_registration)
{
    char *memory = private_memory(4000);
    const struct photon_buffer_priv_t *whole, *inner, *overlap;
    OK(photon_register_buffer(memory, 2000));
    begin();
    OK(photon_register_buffer(memory + 100, 100));
    OK(photon_register_buffer(memory + 1500, 2000));
    OK(photon_get_buffer_private(memory, 2000, &whole));
    OK(photon_get_buffer_private(memory + 150, 10, &inner));
    OK(photon_get_buffer_private(memory + 1900, 1000, &overlap));
    REQUIRE(whole && overlap);
    CHECK(whole == inner && whole->key0 != overlap->key0 && (whole->key0 || whole->key1));
    struct photon_buffer_priv_t old = *whole;
    REFUSED(photon_get_buffer_private(memory, 2001, &inner));
    CHECK(!inner);

    OK(photon_unregister_buffer(memory, 2000));
    OK(photon_get_buffer_private(memory, 2000, &inner));
    OK(photon_unregister_buffer(memory + 100, 100));
    REFUSED(photon_get_buffer_private(memory, 1, &inner));
    REFUSED(photon_unregister_buffer(memory, 2000));
    OK(photon_register_buffer(memory, 2000));
    OK(photon_get_buffer_private(memory, 2000, &inner));
    CHECK(inner->key0 != old.key0);
    end();

    begin();
    REFUSED(photon_get_buffer_private(memory + 1900, 1000, &inner));
    end();
    free(memory);
}

CASE(huge_buffer)
{
    begin();
    size_t bytes = 4 * GIB + 2 * MIB; /* untouched, but for its end */
    struct area area = area_new(bytes);
    fill_pattern(area.memory, MIB, me);
    OK(photon_put_with_completion(right, MIB, KEYLESS(area.memory), AT(area, right, bytes - MIB),
                                  number(1), number(2), 0));
    CHECK(await_local() == 1 && await_remote(left) == 2);
    CHECK_PATTERN(area.memory + bytes - MIB, MIB, left);
    area_free(area);
    end();
}
