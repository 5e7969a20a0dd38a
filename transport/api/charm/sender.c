#include "transport/api/charm/layer.h"

#include "transport/base/system.h"
#include "transport/base/table.h"
#include "transport/queue/queue.h"

#include <limits.h>
#include <stdlib.h>

struct outstanding {
    struct ph_entry entry;
    struct ph_loan loan;
};

struct arrived_receipt {
    int rank;
    struct charm_receipt receipt;
};

static struct ph_lock lock;
static struct ph_table operations; /* by ticket */
static uint64_t next_ticket;
/* By address. A program with its own CmiSetRdmaAck never tells us, and its tickets must do. */
static struct ph_table acks;
static bool acks_are_known;
static struct ph_queue receipts;

int LrtsGetRdmaGenInfoSize(void)
{
    return sizeof(struct charm_head);
}

int LrtsGetRdmaOpInfoSize(void)
{
    return sizeof(struct charm_operation);
}

int LrtsGetRdmaInfoSize(int numOps)
{
    return charm_descriptor_size("CmiGetRdmaInfoSize", sizeof(struct charm_head),
                                 sizeof(struct charm_operation), numOps);
}

void LrtsSetRdmaInfo(void *dest, int destPE, int numOps)
{
    static const char call[] = "CmiSetRdmaInfo";
    charm_check_started(call);
    charm_check_pointer(call, "dest", dest);
    charm_check_range(call, "destPE", destPE, 0, ph_job.size - 1);
    charm_descriptor_size(call, sizeof(struct charm_head), sizeof(struct charm_operation), numOps);
    struct charm_head head = {CHARM_FILLED, ph_job.rank, numOps};
    memcpy(dest, &head, sizeof head);
}

void LrtsSetRdmaOpInfo(void *dest, void *ptr, int size)
{
    static const char call[] = "CmiSetRdmaOpInfo";
    charm_check_started(call);
    charm_check_pointer(call, "dest", dest);
    charm_check_range(call, "size", size, 0, INT_MAX);
    struct outstanding *outstanding = ph_alloc_zeroed(1, sizeof *outstanding);
    if (size) {
        charm_check_pointer(call, "ptr", ptr);
        outstanding->loan = ph_loan_open(call, ptr, size);
    }
    struct charm_operation operation = {CHARM_FILLED, size, .key = outstanding->loan.key,
                                        .address = outstanding->loan.address};
    ph_lock(&lock);
    if (!next_ticket)
        next_ticket = ph_random();
    operation.ticket = next_ticket++;
    ph_table_add(&operations, &outstanding->entry, operation.ticket);
    ph_unlock(&lock);
    memcpy(dest, &operation, sizeof operation);
}

void charm_expect_ack(CmiRdmaAck *ack)
{
    struct ph_entry *entry = ph_alloc(sizeof *entry);
    ph_lock(&lock);
    acks_are_known = true;
    ph_table_add(&acks, entry, (uintptr_t)ack);
    ph_unlock(&lock);
}

static void receive(int rank, const void *data, size_t bytes)
{
    struct arrived_receipt arrived = {.rank = rank};
    memcpy(&arrived.receipt, data, ph_min(bytes, sizeof arrived.receipt));
    ph_queue_push(&receipts, &arrived, sizeof arrived);
}

/* The layer has no start-up of its own. */
[[gnu::constructor]] static void listen_from_the_start(void)
{
    ph_listen(PH_SERVICE_CHARM, receive);
}

static struct ph_entry *take(struct ph_table *table, uint64_t key)
{
    struct ph_entry *entry = ph_table_find(table, key);
    if (entry)
        ph_table_remove(table, entry);
    return entry;
}

/* Returns whether the ack ran. */
static bool honour(const struct arrived_receipt *arrived)
{
    CmiRdmaAck *ack = arrived->receipt.ack;
    ph_lock(&lock);
    struct outstanding *outstanding =
        (struct outstanding *)take(&operations, arrived->receipt.ticket);
    struct ph_entry *expected = outstanding ? take(&acks, (uintptr_t)ack) : nullptr;
    bool valid = outstanding && ack && (expected || !acks_are_known);
    ph_unlock(&lock);
    if (outstanding)
        ph_loan_close(&outstanding->loan);
    free(outstanding);
    free(expected);
    if (valid) {
        if (ack->fnPtr)
            ack->fnPtr(ack->token);
        free(ack);
    } else if (ack) {
        ph_warn("CmiRdmaProgress",
                "ignored the ack %p from PE %d, which is not outstanding; pass each value of "
                "CmiSetRdmaAck as src_ref once",
                (void *)ack, arrived->rank);
    }
    return valid;
}

int charm_acknowledge(void)
{
    int count = 0;
    struct arrived_receipt arrived;
    for (size_t left = ph_queue_length(&receipts);
         left && ph_queue_pop(&receipts, &arrived, sizeof arrived); left--)
        count += honour(&arrived);
    return count;
}
