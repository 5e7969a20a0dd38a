#include "transport/collective/board.h"

#include "transport/base/cpu.h"
#include "transport/collective/mail.h"
#include "transport/memory/commons.h"

#include <sys/mman.h>

/* Members read this many flags at once, which a core overlaps well. */
enum { RADIX_BITS = 3 };

struct header {
    alignas(PH_LINE_PAIR) atomic_int users;
    int radix_bits;
};

static int rank_of(const struct ph_group *group, int local_member)
{
    return ph_member_rank(&group->members, group->local_members[local_member]);
}

/* Where PEs take turns on a core, each round would cost every one of them a turn. */
static int choose_radix_bits(int members)
{
    int all_bits = (int)ph_log2(members - 1) + 1;
    if (ph_commons_cpu_count() < ph_job.node_size)
        return all_bits;
    return (int)ph_max(RADIX_BITS, (all_bits - 1) / PH_BOARD_MAX_ROUNDS + 1);
}

void ph_board_open(struct ph_group *group)
{
    struct ph_board *board = &group->board;
    size_t cells = (size_t)group->local_size * PH_BOARD_DEPTH;
    size_t stages_start = ph_round_up(
        sizeof(struct header) + cells * PH_BOARD_MAX_ROUNDS * sizeof(struct ph_board_cell), 4096);
    board->bytes = stages_start + cells * PH_BOARD_STAGE;
    if (group->local_me == 0)
        board->offset = ph_commons_reserve(board->bytes);
    else
        ph_mail_receive(group, rank_of(group, 0), &board->offset, sizeof board->offset);
    board->memory = ph_commons_map(board->offset, board->bytes);
    board->cells = board->memory + sizeof(struct header);
    board->stages = board->memory + stages_start;

    struct header *header = (struct header *)board->memory;
    if (group->local_me == 0) {
        header->users = group->local_size;
        header->radix_bits = choose_radix_bits(group->local_size);
        for (int member = 1; member < group->local_size; member++)
            ph_mail_send(group, rank_of(group, member), &board->offset, sizeof board->offset);
    }
    board->radix_bits = header->radix_bits;
}

void ph_board_close(struct ph_board *board)
{
    if (!board->memory)
        return;
    if (atomic_fetch_sub(&((struct header *)board->memory)->users, 1) == 1)
        ph_commons_discard(board->offset, board->bytes);
    munmap(board->memory, board->bytes);
}

static uint64_t flag_value(const struct ph_group *group)
{
    return group->board.step << PH_SIGNATURE_BITS | group->signature;
}

static void post(struct ph_group *group, int round)
{
    /* Release: the data is whole, and earlier reads are over. Pairs with the acquire in await(). */
    atomic_store_explicit(
        &ph_board_cell(&group->board, group->local_me, group->board.step, round)->flag,
        flag_value(group), memory_order_release);
    /* Owning the next line beforehand halves the trips that its flag has to make. */
    ph_prefetch_for_write(
        ph_board_cell(&group->board, group->local_me, group->board.step + 1, round));
}

static void await(struct ph_group *group, int member, int round)
{
    const _Atomic uint64_t *flag =
        &ph_board_cell(&group->board, member, group->board.step, round)->flag;
    if (atomic_load_explicit(flag, memory_order_acquire) == flag_value(group))
        return;
    uint64_t seen = ph_group_await(group, flag, group->board.step << PH_SIGNATURE_BITS);
    if (ph_unlikely(seen != flag_value(group)))
        ph_group_mismatch(group, rank_of(group, member), seen % (1 << PH_SIGNATURE_BITS));
}

/* Dissemination: after each round a member has heard from radix times as many others. */
uint64_t ph_board_sync(struct ph_group *group)
{
    struct ph_board *board = &group->board;
    int size = group->local_size;
    board->last_sync = ++board->step;
    for (int round = 0, stride = 1; stride < size; round++, stride <<= board->radix_bits) {
        post(group, round);
        int reach = (int)ph_min((size_t)stride << board->radix_bits, size);
        for (int distance = stride; distance < reach; distance += stride) {
            int member = group->local_me - distance;
            await(group, member < 0 ? member + size : member, round);
        }
    }
    return board->step;
}

uint64_t ph_board_follow(struct ph_group *group, int member)
{
    struct ph_board *board = &group->board;
    /* Synchronizing this often keeps anyone from reusing a cell that is still being read. */
    if (board->step + 1 - board->last_sync >= PH_BOARD_DEPTH - 3)
        return ph_board_sync(group);
    board->step++;
    post(group, 0);
    if (member != group->local_me)
        await(group, member, 0);
    return board->step;
}
