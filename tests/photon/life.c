/* Configuration, exchange modes, starting and stopping. */
#include "tests/photon/common.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>

static void greet(void)
{
    struct area area = area_new(2 * 100000);
    fill_pattern(area.memory, 100000, me);
    OK(photon_put_with_completion(right, 100000, AT(area, me, 0), AT(area, right, 100000),
                                  number(1), number(2), 0));
    CHECK(await_local() == 1 && await_remote(left) == 2);
    CHECK_PATTERN(area.memory + 100000, 100000, left);
    area_free(area);
}

CASE(api_init_and_finalize)
{
    static const int exchanges[] = {PHOTON_EXCH_TCP, PHOTON_EXCH_MPI, PHOTON_EXCH_PMI,
                                    PHOTON_EXCH_XSP};
    for (int i = 0; i < (int)LENGTH(exchanges); i++) {
        begin_with((struct photon_config_t){.meta_exch = exchanges[i], .coll = i % 3});
        CHECK_EQ(photon_initialized(), 1);
        OK(photon_init(&(struct photon_config_t){.nproc = 999}));
        greet();
        /* None of this is there after the restart. */
        OK(photon_put_with_completion(right, 0, nullptr, nullptr, number(3), number(4), 0));
        OK(photon_post_send_request_rdma(right, 1, 1, &(photon_rid){}));
        OK(photon_finalize());
        CHECK_EQ(photon_initialized(), 0);
    }
    begin();
    end();
}

/* Finalize is local: the others carry on, and their late puts are no fault. */
CASE(api_put_after_the_target_has_finalized)
{
    begin();
    struct area area = area_new(LARGEST);
    if (me == 0) {
        OK(photon_finalize());
    } else {
        usleep(20000);
        for (size_t bytes = 8; bytes < LARGEST; bytes *= 50) {
            OK(photon_put_with_completion(0, bytes, AT(area, me, 0), AT(area, 0, 0), number(1),
                                          number(2), 0));
            CHECK_EQ(await_local(), 1);
        }
        OK(photon_finalize());
    }
    begin();
    end();
    free(area.memory);
    free(area.of);
}

/* The memory is the program's again as soon as finalize returns, even in the middle of a put. */
CASE(huge_put_ends_at_the_targets_finalize)
{
    enum { BYTES = 64 << 20, TAIL = 4096 };
    begin();
    struct area area = area_new(BYTES);
    char *tail = area.memory + BYTES - TAIL;
    if (me == 1) {
        memset(area.memory, 1, BYTES);
        OK(photon_put_with_completion(0, BYTES, AT(area, me, 0), AT(area, 0, 0), number(1),
                                      number(2), NO_REMOTE));
        CHECK_EQ(await_local(), 1);
    }
    while (me == 0 && !__atomic_load_n(area.memory, __ATOMIC_ACQUIRE))
        usleep(50);
    OK(photon_finalize());
    memset(tail, 7, TAIL);
    begin();
    barrier();
    CHECK_FILLED(tail, TAIL, 7);
    end();
    free(area.memory);
    free(area.of);
}

static void refuse(struct photon_config_t config)
{
    REFUSED(photon_init(&config));
    CHECK_EQ(photon_initialized(), 0);
}

CASE(config_refused)
{
    REFUSED(photon_init(nullptr));
    refuse((struct photon_config_t){.meta_exch = 3});
    refuse((struct photon_config_t){.meta_exch = PHOTON_EXCH_EXTERNAL, .nproc = 1});
    refuse((struct photon_config_t){.address = 2, .nproc = 2});
    refuse((struct photon_config_t){.backend = PHOTON_BACKEND_MAX});
    refuse((struct photon_config_t){.attr.comp_order = 3});
    refuse((struct photon_config_t){.ibv = {.use_ud = 1, .ud_gid_prefix = "ff0e;1"}});
    refuse((struct photon_config_t){.backend = PHOTON_BACKEND_VERBS, .ibv.ib_dev = "absent0:1"});
    refuse((struct photon_config_t){.backend = PHOTON_BACKEND_FI, .fi.provider = "absent"});
    refuse((struct photon_config_t){.backend = PHOTON_BACKEND_FI, .fi.domain = "absent0"});
    refuse((struct photon_config_t){.nproc = 999});
    begin();
    greet();
    end();
}

CASE(config_cray)
{
    refuse((struct photon_config_t){.backend = PHOTON_BACKEND_UGNI});
}

/* What real programs pass: absent devices, odd sizes, and garbage where nothing may look. */
CASE(config_hints)
{
    struct photon_config_t config;
    memset(&config, 0x5b, sizeof config);
    config.nproc = config.forwarder.use_forwarder = config.ibv.use_ud = config.attr.comp_order = 0;
    config.meta_exch = PHOTON_EXCH_MPI;
    config.backend = PHOTON_BACKEND_DEFAULT;
    config.ibv.ib_dev = "absent0+absent1:2";
    config.ibv.eth_dev = "absent0";
    config.fi.eth_dev = "lo:unused"; /* The kernel knows it, but it has no address. */
    config.fi.domain = config.fi.node = config.fi.service = nullptr;
    config.fi.provider = "absent";
    begin_with(config);
    greet();
    end();
}

CASE(config_fabric)
{
    begin_with((struct photon_config_t){.backend = PHOTON_BACKEND_FI,
                                        .fi = {.provider = "sockets", .eth_dev = "lo"}});
    char *name;
    OK(photon_get_dev_name(&name));
    CHECK(strcmp(name, "lo") == 0);
    greet();
    end();
}

/* Each rank listens where it has asked to, so that nobody else can. */
CASE(config_source_address)
{
    const char *rank = getenv("PMIX_RANK");
    REQUIRE(rank);
    struct sockaddr_in address = {.sin_family = AF_INET};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK + 10 + strtol(rank, nullptr, 10));
    int finder = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(bind(finder, (struct sockaddr *)&address, sizeof address) == 0);
    REQUIRE(getsockname(finder, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
    close(finder);
    char service[8];
    snprintf(service, sizeof service, "%d", ntohs(address.sin_port));
    begin_with((struct photon_config_t){
        .fi = {.provider = "tcp", .node = inet_ntoa(address.sin_addr), .service = service}});
    int rival = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(rival, (struct sockaddr *)&address, sizeof address) != 0);
    close(rival);
    greet();
    end();
}

/* The processes of a job that has no launcher meet here. */
enum { FORKED = 3 };
static struct {
    pthread_barrier_t barrier;
    char parts[FORKED][8192];
} *meeting;
static int own_rank;
static bool inside_init;

static int external_barrier(void *context)
{
    CHECK(inside_init && !context);
    pthread_barrier_wait(&meeting->barrier);
    return 0;
}

static int external_allgather(void *context, void *mine, void *all, int bytes)
{
    REQUIRE((size_t)bytes <= sizeof *meeting->parts);
    memcpy(meeting->parts[own_rank], mine, bytes);
    external_barrier(context);
    for (int rank = 0; rank < FORKED; rank++)
        memcpy((char *)all + rank * bytes, meeting->parts[rank], bytes);
    return external_barrier(context);
}

CASE(external_exchange)
{
    meeting =
        mmap(nullptr, sizeof *meeting, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(meeting != MAP_FAILED && !getenv("PMIX_NAMESPACE"));
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&meeting->barrier, &shared, FORKED);
    for (own_rank = 0; own_rank < FORKED; own_rank++) {
        if (fork() != 0)
            continue;
        alarm(hang_seconds());
        inside_init = true;
        begin_with((struct photon_config_t){own_rank, FORKED, .meta_exch = PHOTON_EXCH_EXTERNAL,
                                            .exch = {external_barrier, external_allgather}});
        inside_init = false;
        greet();
        end();
        exit(verdict());
    }
    for (int i = 0, status; i < FORKED; i++)
        CHECK(wait(&status) > 0 && status == 0);
}
