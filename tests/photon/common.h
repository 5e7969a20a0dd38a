/* What the Photon cases share. Each case starts and stops Photon itself. */
#ifndef TESTS_PHOTON_COMMON_H
#define TESTS_PHOTON_COMMON_H

#include "tests/shmem/common/check.h"

#include <photon_pwc.h>

#define OK(call) CHECK_EQ(call, PHOTON_OK)
#define REFUSED(call) CHECK_EQ(call, PHOTON_ERROR)

enum {
    NO_LOCAL = PHOTON_REQ_PWC_NO_LCE,
    NO_REMOTE = PHOTON_REQ_PWC_NO_RCE,
    ANY = PHOTON_ANY_SOURCE,
    LONGEST_ID = 100000, /* more than one message holds */
};

/* Either side of each limit at which the engine changes its protocol. */
enum { SIZES = 11, LARGEST = 1024 * 1024 + 3 };
extern const size_t sizes[SIZES];

/* Every default, but ids of up to LONGEST_ID. */
struct photon_config_t usual_config(void);
void begin_with(struct photon_config_t config);
void begin(void);
/* Checks that no event or request is left, then finalizes. */
void end(void);

void barrier(void);

/* Zeroed and registered, with everyone's descriptors. Collective. */
struct area {
    char *memory;
    size_t bytes;
    struct photon_buffer_t *of; /* by rank */
};
struct area area_over(void *memory, size_t bytes);
struct area area_new(size_t bytes);
void area_free(struct area area);

/* A descriptor that lives to the end of the enclosing block. */
#define AT(area, rank, offset) \
    (&(struct photon_buffer_t){(area).of[rank].addr + (offset), 0, (area).of[rank].priv})
#define KEYLESS(pointer) (&(struct photon_buffer_t){.addr = (uintptr_t)(const void *)(pointer)})

static inline photon_cid number(uint64_t value)
{
    return (photon_cid){.u64 = value};
}

struct event {
    bool found;
    int source;
    photon_cid id;
};
struct event probe(int rank, int kinds, void (*callback)(photon_cid));
struct event await_event(int rank, int kinds, void (*callback)(photon_cid));
uint64_t await_local(void);
uint64_t await_remote(int rank);

/* Sends only an id. */
void notify(int rank, uint64_t id);
int unreleased(int rank);

/* Tests until the request is complete. */
struct photon_status_t finish(photon_rid request, int expected_type);

#endif
