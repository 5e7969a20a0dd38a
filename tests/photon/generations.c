/* Both generations of the collective signatures, as C99 and as C++. */
#include <photon_pwc.h>
#include <stdlib.h>
#include <string.h>

/* Photon's programs have variables of these names. */
static int send = 1, recv;

static void require(int condition)
{
    if (!condition)
        abort();
}

static void check_sum(int status, int ranks)
{
    photon_cid id;
    require(status == PHOTON_OK);
    for (int flag = 0; !flag;)
        photon_probe_completion(PHOTON_ANY_SOURCE, &flag, NULL, &id, NULL, NULL, PHOTON_PROBE_EVQ);
    require(id.u64 == 5 && recv == ranks);
    recv = 0;
}

#ifdef __cplusplus
static const photon_cid five = {{5}, 0};
#define ID five
#else
#define ID (photon_cid){.u64 = 5, .size = 0}
#endif

PHOTON_NO_OPTIMIZE int main(void)
{
    struct photon_config_t config;
    memset(&config, 0, sizeof config);
    require(photon_init(&config) == PHOTON_OK && ALIGN(9, PWC_ALIGN) == 16);
    require(strcmp(PHOTON_BACKEND_TO_STRING[PHOTON_BACKEND_FI], "fi") == 0);
    int size = config.nproc;
    photon_coll kind = PHOTON_COLL_IALLREDUCE;
    photon_coll_op sum = PHOTON_COLL_OP_SUM;
    photon_rid request;
    photon_coll_comm comm;

    photon_collective_init(kind, ID, &request, 0);
    check_sum(photon_collective_join(request, &send, &recv, 1, PHOTON_INT32, &sum), size);
    photon_collective_init(PHOTON_COLL_ALLREDUCE, ID, &request, 0);
    check_sum(photon_collective_join(request, &send, &recv, 1, PHOTON_INT32, &sum), size);
    photon_collective_init_new_comm(&config.address, 1, size, kind, ID, &request, 0);
    check_sum(photon_collective_join(request, &send, &recv, 1, PHOTON_INT32, &sum), 1);

    photon_collective_init(PHOTON_COMM_WORLD, kind, ID, &request, 0);
    check_sum(photon_collective_join(request, &send, &recv, 1, 1, photon_int, photon_int, 0,
                                     photon_op_sum),
              size);
    photon_collective_init_new_comm(&config.address, 1, size, kind, ID, &request, 0, &comm);
    check_sum(photon_collective_join(request, &send, &recv, 1, 1, photon_int, photon_int, 0,
                                     photon_op_sum),
              1);
    return photon_finalize();
}
