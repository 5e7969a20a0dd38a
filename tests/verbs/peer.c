/* peer DIRECTORY RANK SIZE [OPTION...]: one process of a job with no launcher, so that each can
 * have a host name, limits and a fate of its own. They meet through files in DIRECTORY. All use
 * each other's memory, after which PE 1 does as --fate says while PE 0 goes on putting to it. */
#include "tests/shmem/common/check.h"
#include "tests/verbs/spy.h"

#include <getopt.h>
#include <photon.h>
#include <signal.h>

enum { BYTES = 300000 };

static struct photon_config_t config = {.meta_exch = PHOTON_EXCH_EXTERNAL};
static const char *fate = "";
static struct photon_buffer_t offered;
static long fate_met;

static int allgather(void *, void *mine, void *all, int bytes)
{
    static int round;
    char name[32], draft[32];
    snprintf(draft, sizeof draft, "draft.%d", config.address);
    snprintf(name, sizeof name, "%d.%d", ++round, config.address);
    FILE *file = fopen(draft, "w");
    if (!file)
        return 1;
    size_t moved = fwrite(mine, bytes, 1, file);
    if (fclose(file) != 0 || moved != 1 || rename(draft, name) != 0)
        return 1;
    for (int rank = 0; rank < config.nproc; rank++) {
        snprintf(name, sizeof name, "%d.%d", round, rank);
        while (!(file = fopen(name, "r")))
            usleep(2000);
        moved = fread((char *)all + rank * bytes, bytes, 1, file);
        if (fclose(file) != 0 || moved != 1)
            return 1;
    }
    return 0;
}

static int barrier(void *unused)
{
    char all[256];
    return allgather(unused, &(char){}, all, 1);
}

static void read_options(int argc, char **argv)
{
    const struct option options[] = {{"ib_dev", required_argument, nullptr, 'd'},
                                     {"eth_dev", required_argument, nullptr, 'e'},
                                     {"num_srq", required_argument, nullptr, 'n'},
                                     {"fate", required_argument, nullptr, 'f'},
                                     {"use_cma", no_argument, &config.ibv.use_cma, 1},
                                     {}};
    for (int option; (option = getopt_long(argc, argv, "", options, nullptr)) != -1;) {
        REQUIRE(option != '?');
        if (option == 'd')
            config.ibv.ib_dev = optarg;
        else if (option == 'e')
            config.ibv.eth_dev = optarg;
        else if (option == 'n')
            config.ibv.num_srq = (int)strtol(optarg, nullptr, 10);
        else if (option == 'f')
            fate = optarg;
    }
    REQUIRE(argc - optind == 3 && chdir(argv[optind]) == 0);
    config.address = (int)strtol(argv[optind + 1], nullptr, 10);
    config.nproc = (int)strtol(argv[optind + 2], nullptr, 10);
}

static void put(struct photon_buffer_t *source, size_t bytes)
{
    photon_cid id = {.u64 = 1, .size = 0};
    REQUIRE(photon_put_with_completion(1, bytes, source, &offered, id, id, PHOTON_REQ_PWC_NO_RCE) ==
            PHOTON_OK);
    for (int done = 0, remaining, from; !done;)
        photon_probe_completion(PHOTON_ANY_SOURCE, &done, &remaining, &id, &from, nullptr,
                                PHOTON_PROBE_EVQ);
}

static void exchange_with_all(void)
{
    char *inbox = symmetric_memory((size_t)npes * BYTES);
    char *letter = private_memory(BYTES);
    fill_pattern(letter, BYTES, me);
    for (int pe = 0; pe < npes; pe++)
        shmem_putmem(inbox + (size_t)me * BYTES, letter, BYTES, pe);
    shmem_barrier_all();
    for (int pe = 0; pe < npes; pe++)
        CHECK_PATTERN(inbox + (size_t)pe * BYTES, BYTES, pe);
    free(letter);
}

static void meet_fate(void *memory)
{
    if (strcmp(fate, "die") == 0)
        raise(SIGKILL);
    else if (strcmp(fate, "unregister") == 0)
        photon_unregister_buffer(memory, BYTES);
    else
        photon_finalize();
    shmem_long_atomic_set(&fate_met, 1, 0);
}

static void put_while_fate_strikes(void)
{
    void *memory = private_memory(BYTES);
    const struct photon_buffer_priv_t *keys;
    REQUIRE(photon_register_buffer(memory, BYTES) == PHOTON_OK &&
            photon_get_buffer_private(memory, BYTES, &keys) == PHOTON_OK);
    struct photon_buffer_t own = {(uintptr_t)memory, BYTES, *keys};
    if (me == 1)
        shmem_putmem(&offered, &own, sizeof own, 0);
    shmem_barrier_all();
    if (me == 0)
        put(&own, BYTES);
    shmem_barrier_all();
    if (me == 1)
        meet_fate(memory);
    while (me == 0 && !shmem_long_test(&fate_met, SHMEM_CMP_EQ, 1))
        put(&own, BYTES);
    if (me == 0)
        put(&own, BYTES);
}

int main(int argc, char **argv)
{
    read_options(argc, argv);
    config.exch.allgather = allgather;
    config.exch.barrier = barrier;
    if (photon_init(&config) != PHOTON_OK)
        return 1;
    start();
    exchange_with_all();
    if (*fate)
        put_while_fate_strikes();
    if (&spy_counts)
        printf("PE %d: %ld receive queues\n", me, spy_counts.receive_queues);
    shmem_finalize();
    photon_finalize();
    return verdict();
}
