/* A board is shared memory on which a group's members on one node take numbered steps. In each
 * step every member posts a flag, perhaps with data, and may read what others posted. That data
 * stays valid until the reader has posted two more steps. */
#ifndef PH_COLLECTIVE_BOARD_H
#define PH_COLLECTIVE_BOARD_H

#include "transport/collective/group.h"

enum {
    PH_BOARD_DEPTH = 8,         /* steps that have their own cells and stages */
    PH_BOARD_MAX_ROUNDS = 4,    /* of one synchronization */
    PH_BOARD_INLINE = 48,       /* bytes that share the flag's cache line */
    PH_BOARD_STAGE = 32 * 1024, /* the most that a member posts in one step */
};

struct ph_board_cell {
    alignas(PH_LINE_PAIR) _Atomic uint64_t flag; /* the step, then the signature */
    alignas(16) char data[PH_BOARD_INLINE];
};

void ph_board_open(struct ph_group *);
void ph_board_close(struct ph_board *);

static inline struct ph_board_cell *ph_board_cell(const struct ph_board *board, int member,
                                                  uint64_t step, int round)
{
    return (struct ph_board_cell *)board->cells +
           ((size_t)member * PH_BOARD_MAX_ROUNDS + round) * PH_BOARD_DEPTH + step % PH_BOARD_DEPTH;
}

/* Where a member's data for a step goes. Writer and readers must agree on its size. */
static inline char *ph_board_data(const struct ph_board *board, int member, uint64_t step,
                                  size_t bytes)
{
    if (bytes <= PH_BOARD_INLINE)
        return ph_board_cell(board, member, step, 0)->data;
    return board->stages +
           ((size_t)member * PH_BOARD_DEPTH + step % PH_BOARD_DEPTH) * PH_BOARD_STAGE;
}

/* Where to write one's own data for the coming step. */
static inline char *ph_board_next_data(const struct ph_group *group, size_t bytes)
{
    return ph_board_data(&group->board, group->local_me, group->board.step + 1, bytes);
}

/* Each takes a step and returns its number. The first waits for every member to take it too; the
 * second waits for the one member, so the others may be a few steps behind. */
uint64_t ph_board_sync(struct ph_group *);
uint64_t ph_board_follow(struct ph_group *, int member);

#endif
