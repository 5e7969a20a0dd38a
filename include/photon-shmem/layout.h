/* What inlined calls read. Part of <shmem.h>, and of the library's ABI; not for programs. */
#ifndef PHOTON_SHMEM_LAYOUT_H
#define PHOTON_SHMEM_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

/* Default visibility lets a profiling tool's definitions be seen, whatever its compiler flags. */
#ifdef __cplusplus
#define PHOTON_SHMEM_BEGIN                             \
    _Pragma("GCC visibility push(default)") extern "C" \
    {
#define PHOTON_SHMEM_END \
    }                    \
    _Pragma("GCC visibility pop")
#else
#define PHOTON_SHMEM_BEGIN _Pragma("GCC visibility push(default)")
#define PHOTON_SHMEM_END _Pragma("GCC visibility pop")
#endif

#define PHOTON_SHMEM_NORETURN __attribute__((__noreturn__))

/* Where another PE's symmetric memory is mapped in this process; NULL where it is not. */
struct photon_shmem_peer {
    char *heap, *data;
};

/* Atomics that a batch session has put off. A target is a mapped address, counted in 4-byte words,
 * above a kind: an operator, plus PHOTON_SHMEM_WIDE for 8 bytes. */
enum { PHOTON_SHMEM_ADD, PHOTON_SHMEM_AND, PHOTON_SHMEM_OR, PHOTON_SHMEM_XOR, PHOTON_SHMEM_WIDE };
enum { PHOTON_SHMEM_KIND_BITS = 3, PHOTON_SHMEM_LOG_SIZE = 512 };

struct photon_shmem_update {
    uintptr_t target;
    uint64_t operand;
};

struct photon_shmem_log {
    size_t count, limit;
    struct photon_shmem_update updates[PHOTON_SHMEM_LOG_SIZE];
};

/* Counts of zero send every call into the library. */
struct photon_shmem_context {
    const struct photon_shmem_peer *peers;
    unsigned pes;
    unsigned polling_pes;         /* for the atomics that programs spin on */
    unsigned updating_pes;        /* for those that a session may put off, and for waits */
    unsigned all_mapped;          /* fence and quiet are just CPU barriers */
    struct photon_shmem_log *log; /* during a batch session */
    void *state;
};

struct photon_shmem_team {
    void *state;
};

struct photon_shmem_layout {
    uintptr_t heap_start, data_start;
    size_t heap_size, data_size;
    int my_pe, n_pes; /* n_pes is 0 if the library must be asked */
};

PHOTON_SHMEM_BEGIN
extern struct photon_shmem_layout photon_shmem_layout;
extern struct photon_shmem_context photon_shmem_default_context;
extern struct photon_shmem_team photon_shmem_team_world, photon_shmem_team_shared;
void photon_shmem_log_reached_limit(struct photon_shmem_log *);
PHOTON_SHMEM_END

#endif
