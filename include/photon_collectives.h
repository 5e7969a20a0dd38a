/* Collectives, in both generations of their signatures. Part of <photon.h>. */
#ifndef PHOTON_COLLECTIVES_H
#define PHOTON_COLLECTIVES_H

#include "photon_atomics.h"

/* All select the same code. */
typedef enum {
    PHOTON_COLL_IFACE_DEFAULT,
    PHOTON_COLL_IFACE_PWC,
    PHOTON_COLL_IFACE_NBC,
    PHOTON_COLL_IFACE_MAX
} photon_cfg_coll_iface_t;

static const char *const PHOTON_COLL_IFACE_TO_STRING[] PHOTON_UNUSED = {
    "default", "pwc", "nbc", "INVALID_COLLECTIVE_INTERACE"};

/* The kinds with an I return from the join at once; the others block in it. */
typedef enum {
    PHOTON_COLL_BARRIER = 1,
    PHOTON_COLL_REDUCE,
    PHOTON_COLL_ALLREDUCE,
    PHOTON_COLL_SCAN,
    PHOTON_COLL_IBARRIER,
    PHOTON_COLL_IALLREDUCE,
    PHOTON_COLL_ISCAN,
    PHOTON_COLL_BCAST,
    PHOTON_COLL_GATHER,
    PHOTON_COLL_ALLGATHER,
    PHOTON_COLL_MAXVAL
} photon_coll;

typedef enum {
    PHOTON_COLL_OP_SUM = 1,
    PHOTON_COLL_OP_MIN,
    PHOTON_COLL_OP_MAX,
    PHOTON_COLL_OP_PROD,
    PHOTON_COLL_TYPE
} photon_coll_op;

/* No call takes the next three types and four constants. */
typedef enum {
    PHOTON_COLL_ALGO_RING = 1,
    PHOTON_COLL_ALGO_TREE,
    PHOTON_COLL_ALGO_REC_DOUBLING
} photon_coll_algo;

typedef enum {
    PHOTON_COLL_NODE_RING_HEAD = 1,
    PHOTON_COLL_NODE_RING_REGULAR,
    PHOTON_COLL_NODE_TREE_ROOT,
    PHOTON_COLL_NODE_TREE_INTERNAL,
    PHOTON_COLL_NODE_TREE_LEAF,
    PHOTON_COLL_NODE_REC_DOUBLING
} photon_coll_node;

typedef enum { PHOTON_COLL_DATA_DOUBLE = 1, PHOTON_COLL_DATA_INT } photon_coll_data;

#define PHOTON_COLL_MSG_RING_AT_BR 65
#define PHOTON_COLL_MSG_RING_RELEASE_BR 67
#define PHOTON_COLL_MSG_TREE_CHILD_AT_BR 68
#define PHOTON_COLL_MSG_REC_DOUBLING_TAG 1

/* Handles are small numbers in pointers' clothing. They are not MPI's. */
typedef void *photonComm;
typedef void *photonDatatype;
typedef void *photonOp;
typedef void *photon_coll_comm;

#define PHOTON_COMM_WORLD ((photonComm)1)
#define PHOTON_IN_PLACE ((void *)1)

/* The handle of any photon_datatype. */
#define PHOTON_DATATYPE(type) ((photonDatatype)((uintptr_t)(type) + 1))
#define photon_datatype_null ((photonDatatype)0)
#define photon_byte PHOTON_DATATYPE(PHOTON_UINT8)
#define photon_char PHOTON_DATATYPE(PHOTON_INT8)
#define photon_int PHOTON_DATATYPE(PHOTON_INT32)
#define photon_long PHOTON_DATATYPE(sizeof(long) == 8 ? PHOTON_INT64 : PHOTON_INT32)
#define photon_float PHOTON_DATATYPE(PHOTON_FLOAT)
#define photon_double PHOTON_DATATYPE(PHOTON_DOUBLE)

#define PHOTON_OP_NULL ((photonOp)0)
#define photon_op_sum ((photonOp)1)
#define photon_op_min ((photonOp)2)
#define photon_op_max ((photonOp)3)
#define photon_op_prod ((photonOp)4)
#define photon_op_bor ((photonOp)5)
#define photon_op_band ((photonOp)6)
#define photon_op_bxor ((photonOp)7)

/* Local. `active` is an int array of world ranks, and `total` the size of the world. Members make
 * equal communicators in the same order. A rank that is no member gets NULL. */
PHOTON_API int photon_collective_comm_create(void *active, int num_active, int total,
                                             photonComm *c);

/* Local. Makes a request for one join; `local` arrives as a local event when that is over. */
PHOTON_API int photon_collective_init(photonComm comm, photon_coll ctype, photon_cid local,
                                      photon_rid *request, int flags);
PHOTON_API int photon_collective_init_new_comm(void *active, int num_active, int total,
                                               photon_coll ctype, photon_cid local,
                                               photon_rid *request, int flags, photonComm *c);

/* Members join in the same order. Counts and the root are as in MPI; a broadcast uses `in` on every
 * rank. Buffers need no registration. */
PHOTON_API int photon_collective_join(photon_rid request, void *in, void *out, int scount,
                                      int rcount, photonDatatype stype, photonDatatype rtype,
                                      int root, photonOp op);

/* The older signatures, which the names above also accept. The communicator is the world or the
 * new one, the root is 0, and `op` points to a photon_coll_op. */
PHOTON_API int photon_collective_init_v1(photon_coll ctype, photon_cid local, photon_rid *request,
                                         int flags);
PHOTON_API int photon_collective_init_new_comm_v1(void *active, int num_active, int total,
                                                  photon_coll ctype, photon_cid local,
                                                  photon_rid *request, int flags);
PHOTON_API int photon_collective_join_v1(photon_rid request, void *in, void *out, int count,
                                         photon_datatype datatype, void *op);

#ifdef __cplusplus
extern "C++" {
inline int photon_collective_init(photon_coll ctype, photon_cid local, photon_rid *request,
                                  int flags)
{
    return photon_collective_init_v1(ctype, local, request, flags);
}

inline int photon_collective_init_new_comm(void *active, int num_active, int total,
                                           photon_coll ctype, photon_cid local, photon_rid *request,
                                           int flags)
{
    return photon_collective_init_new_comm_v1(active, num_active, total, ctype, local, request,
                                              flags);
}

inline int photon_collective_join(photon_rid request, void *in, void *out, int count,
                                  photon_datatype datatype, void *op)
{
    return photon_collective_join_v1(request, in, out, count, datatype, op);
}
}
#else
/* A compound literal may hold commas, so calls that take an id go by an argument's type. */
#define PHOTON_OLD_IF_NUMBER(argument, name) \
    (__extension__ _Generic((argument), int: name##_v1, unsigned: name##_v1, default: name))
#define PHOTON_ELEVENTH(a, b, c, d, e, f, g, h, i, j, chosen, ...) chosen
#define PHOTON_LAST_OF_7(a, b, c, d, e, f, last) last
#define PHOTON_LAST_OF_8(a, ...) PHOTON_LAST_OF_7(__VA_ARGS__)
#define PHOTON_LAST_OF_9(a, ...) PHOTON_LAST_OF_8(__VA_ARGS__)
#define PHOTON_LAST_OF_10(a, ...) PHOTON_LAST_OF_9(__VA_ARGS__)
#define PHOTON_LAST(...)                                                                \
    PHOTON_ELEVENTH(__VA_ARGS__, PHOTON_LAST_OF_10, PHOTON_LAST_OF_9, PHOTON_LAST_OF_8, \
                    PHOTON_LAST_OF_7, 0)                                                \
    (__VA_ARGS__)

#define photon_collective_init(first, ...) \
    PHOTON_OLD_IF_NUMBER(first, photon_collective_init)(first, __VA_ARGS__)
#define photon_collective_init_new_comm(...) \
    PHOTON_OLD_IF_NUMBER(PHOTON_LAST(__VA_ARGS__), photon_collective_init_new_comm)(__VA_ARGS__)
#define photon_collective_join(...)                                              \
    PHOTON_ELEVENTH(__VA_ARGS__, photon_collective_join, photon_collective_join, \
                    photon_collective_join_v1, photon_collective_join_v1,        \
                    photon_collective_join_v1, 0)                                \
    (__VA_ARGS__)
#endif

#endif
