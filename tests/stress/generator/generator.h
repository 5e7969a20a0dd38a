/* A generator of legal programs. Every PE draws the same plan for each round, and each of its
 * threads adds operations of its own, keeping a model of what they must produce. */
#ifndef TESTS_STRESS_GENERATOR_H
#define TESTS_STRESS_GENERATOR_H

#include "tests/shmem/common/check.h"

enum {
    MOST_PES = 8,
    MOST_THREADS = 3,
    LANE_BYTES = 192 * 1024, /* larger than any message, so that transfers happen too */
    CONTEXTS = 3,
    MOST_PENDING = 48,
    LETTERS = 4,
    LOCKS = 2,
    RECORD_WORDS = 10000,
};
enum memory { HEAP, GLOBALS, MEMORIES };

struct mailbox {
    alignas(8) char data[LANE_BYTES];
    uint64_t flag;
};

/* What the threads with one number share. There is one in the heap and one among the globals. */
struct arena {
    alignas(8) char lanes[MOST_PES][LANE_BYTES]; /* each is touched by one PE only */
    struct mailbox mailboxes[LETTERS];
    uint64_t source[LANE_BYTES / 8], dest[LANE_BYTES / 8];
    uint64_t records[LOCKS][RECORD_WORDS];
    uint64_t counter, digests[MOST_PES];
};

/* An operation on a lane that no quiet has completed yet. */
struct access {
    int context, pe;
    enum memory memory;
    size_t offset, bytes;
    bool fetches, fenced;
    void *buffer, *expected; /* still lent to the library; what it must then hold */
};

struct worker {
    int number;
    uint64_t plan, own; /* streams of random numbers: the same on every PE, and not */
    struct arena *arenas[MEMORIES];
    char (*model)[MEMORIES][LANE_BYTES]; /* by PE */
    shmem_ctx_t contexts[CONTEXTS];
    struct access pending[MOST_PENDING];
    int pending_count, letters;
    shmem_team_t team;
    uint64_t added, locked; /* to counters and records */
};

/* Leaves the fences and quiets out, to show that the checks can fail. */
extern bool careless;

/* lanes.c */
void touch_lane(struct worker *);
void complete_all(struct worker *);

/* meetings.c */
void start_other_apis(void);
void stop_other_apis(void);
void exchange_letters(struct worker *);
void update_under_lock(struct worker *);
void add_to_counter(struct worker *);
void join_collective(struct worker *);

#endif
