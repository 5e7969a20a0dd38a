/* The caller asks PE 0, which sends FLUSH down a tree of the PEs. DONE comes back up, and END goes
 * down. On each PE a new thread does this, since the program's own may be anywhere. */
#include "runtime/exit.h"

#include "transport/base/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FAN_OUT = 32 };
constexpr uint64_t patience = 10 * PH_SECOND;

struct note {
    enum note_kind { FLUSH, DONE, END } kind;
    int status;
};

static thread_local bool this_thread_exits;
static atomic_flag started = ATOMIC_FLAG_INIT;
static int job_status;
static atomic_int children_done, ends_heard;

static void tell(struct ph_context *context, int rank, struct note note)
{
    ph_send(context, rank, PH_SERVICE_SHMEM, &note, sizeof note, nullptr, 0);
    ph_flush(context);
}

static int tell_children(struct ph_context *context, enum note_kind kind)
{
    int64_t first = (int64_t)ph_job.rank * FAN_OUT + 1;
    int count = 0;
    for (; count < FAN_OUT && first + count < ph_job.size; count++)
        tell(context, (int)(first + count), (struct note){kind, job_status});
    return count;
}

[[noreturn]] static void have_launcher_end_job(int status)
{
    ph_boot_abort(status, "");
    _exit(status);
}

static void await_count(const atomic_int *counter, int count)
{
    for (uint64_t start = ph_now(); *counter < count; ph_sleep(200 * PH_MICROSECOND)) {
        if (ph_now() - start > patience) /* Some PE is stopped, or cannot be reached. */
            have_launcher_end_job(job_status);
    }
}

static void *take_part(void *)
{
    struct ph_context *context = ph_context_create(false);
    int children = context ? tell_children(context, FLUSH) : 0;
    fflush(stdout);
    fcloseall(); /* This is exit's own flush, which does not wait for a thread that reads stdin. */
    if (!context)
        have_launcher_end_job(job_status);
    await_count(&children_done, children);
    if (ph_job.rank > 0) {
        tell(context, (ph_job.rank - 1) / FAN_OUT, (struct note){DONE, job_status});
        await_count(&ends_heard, 1);
    } else if (ph_boot_under_oshrun()) {
        have_launcher_end_job(job_status);
    }
    /* Other launchers would report an abort as a failure, so each PE ends by itself. */
    if (tell_children(context, END))
        ph_sleep(50 * PH_MILLISECOND);
    ph_boot_stop();
    _exit(job_status);
}

static void hear(int, const void *data, size_t bytes)
{
    const struct note *note = data;
    if (bytes != sizeof *note)
        return;
    if (note->kind == DONE) {
        children_done++;
    } else if (note->kind == END) {
        ends_heard++;
    } else if (!atomic_flag_test_and_set(&started)) {
        job_status = note->status;
        ph_thread_start("photon-exit", take_part);
    }
}

[[gnu::constructor]] static void listen_from_the_start(void)
{
    ph_listen(PH_SERVICE_SHMEM, hear);
}

bool exit_is_this_threads(void)
{
    return this_thread_exits;
}

void exit_everywhere(int status)
{
    if (runtime.initialized && atomic_exchange(&runtime.exiting, true) && !this_thread_exits) {
        for (;;) /* Only one thread may call exit. */
            pause();
    }
    this_thread_exits = true;
    exit(status);
}

void exit_end_job(int status)
{
    fflush(nullptr);
    struct ph_context *context = ph_context_create(false);
    if (context)
        tell(context, 0, (struct note){FLUSH, status});
    for (uint64_t start = ph_now(); context && ph_now() - start < 2 * patience;)
        ph_sleep(patience);
    have_launcher_end_job(status);
}
