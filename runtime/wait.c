#include "runtime/wait.h"

#include "runtime/exit.h"
#include "runtime/symmetric.h"
#include "transport/collective/deferred.h"

#include <inttypes.h>

enum { LESS = 1, EQUAL = 2, GREATER = 4 };

enum { RECENT_READS = 16, POLLS_PER_PROGRESS = 16 };

/* A thread's latest reads, by address; what it polled last; and where its last search for any
 * variable ended. */
[[gnu::tls_model("initial-exec")]] static thread_local struct history {
    uint64_t reads[RECENT_READS];
    uintptr_t last_polled;
    const void *searched;
    size_t next_index;
    uint64_t searches;
} history;

bool wait_step(const char *call, struct ph_wait *wait)
{
    if (!wait->flushed)
        context_flush(call, SHMEM_CTX_DEFAULT);
    ph_deferred_wait_step(wait); /* The writer may be waiting for a nonblocking collective. */
    return !exit_in_progress_here();
}

/* For a program that does its own waiting, and may have other work: so this never sleeps. */
static void poll_once(const char *call, const void *variable)
{
    /* Progress costs a system call, and need not come every time where the program is going through
     * an array, or where all is mapped and the engine carries only other APIs' traffic. */
    bool is_scanning = (uintptr_t)variable > history.last_polled;
    history.last_polled = (uintptr_t)variable;
    if (!runtime.all_mapped)
        context_flush(call, SHMEM_CTX_DEFAULT);
    if ((runtime.all_mapped || is_scanning) && !SHMEM_CTX_DEFAULT->log &&
        ph_empty_polls % POLLS_PER_PROGRESS) {
        ph_polled(false);
        return;
    }
    ph_flush_all();
    bool worked = ph_deferred_progress();
    ph_polled(ph_progress() || worked);
}

void wait_if_spinning(const char *call, const void *address, uint64_t value)
{
    uint64_t *last = &history.reads[(uintptr_t)address / sizeof(uint64_t) % RECENT_READS];
    uint64_t read = (uintptr_t)address + ph_scatter(value);
    if (*last == read)
        poll_once(call, address);
    *last = read;
}

uint64_t wait_fetch_signal(const char *call, const uint64_t *signal)
{
    uint64_t value = __atomic_load_n(signal, __ATOMIC_ACQUIRE);
    wait_if_spinning(call, signal, value);
    return value;
}

/* The outcomes of a comparison that satisfy the condition. */
static unsigned accepted_outcomes(const struct condition *condition)
{
    static const unsigned char outcomes[] = {
        [SHMEM_CMP_EQ] = EQUAL,   [SHMEM_CMP_NE] = LESS | GREATER,
        [SHMEM_CMP_GT] = GREATER, [SHMEM_CMP_GE] = GREATER | EQUAL,
        [SHMEM_CMP_LT] = LESS,    [SHMEM_CMP_LE] = LESS | EQUAL,
    };
    runtime_require(condition->call);
    if (condition->comparison < SHMEM_CMP_EQ || condition->comparison > SHMEM_CMP_LE)
        ph_fatal(condition->call, "%d is no comparison; pass one of the SHMEM_CMP_ constants",
                 condition->comparison);
    return outcomes[condition->comparison];
}

/* Acquire: what was written before the variable is visible after it. */
static inline uint64_t load(const void *array, size_t index, unsigned width)
{
    if (width == 8)
        return __atomic_load_n((const uint64_t *)array + index, __ATOMIC_ACQUIRE);
    if (width == 4)
        return __atomic_load_n((const uint32_t *)array + index, __ATOMIC_ACQUIRE);
    return __atomic_load_n((const uint16_t *)array + index, __ATOMIC_ACQUIRE);
}

/* With the sign bit flipped, signed numbers compare as unsigned ones do. */
static inline uint64_t sign_bit(const struct condition *condition)
{
    return (uint64_t)condition->is_signed << (8 * condition->width - 1);
}

static inline bool accepts(unsigned accepted, uint64_t value, uint64_t wanted)
{
    return accepted & LESS << ((value >= wanted) + (value > wanted));
}

static inline bool satisfies(const struct condition *condition, unsigned accepted, size_t index,
                             uint64_t value)
{
    uint64_t wanted = load(condition->values, condition->value_each ? index : 0, condition->width);
    return accepts(accepted, value ^ sign_bit(condition), wanted ^ sign_bit(condition));
}

static inline bool holds(const struct condition *condition, unsigned accepted, size_t index)
{
    return satisfies(condition, accepted, index,
                     load(condition->variables, index, condition->width));
}

static bool included(const struct condition *condition, size_t index)
{
    return !condition->excluded || !condition->excluded[index];
}

/* Notes up to `most` of the included variables from `first` to before `end` whose outcome is among
 * those accepted. Returns how many. */
static size_t search(const struct condition *condition, unsigned accepted, size_t first, size_t end,
                     size_t *indices, size_t most)
{
    size_t found = 0;
    if (condition->excluded || condition->value_each) {
        for (size_t i = first; i < end && found < most; i++) {
            if (included(condition, i) && holds(condition, accepted, i))
                indices[found++] = i;
        }
        return found;
    }
    /* In variables, since every acquire would make the compiler read the condition again. */
    const void *variables = condition->variables;
    unsigned width = condition->width;
    uint64_t sign = sign_bit(condition);
    uint64_t wanted = load(condition->values, 0, width) ^ sign;
    for (size_t i = first; i < end; i++) {
        if (!accepts(accepted, load(variables, i, width) ^ sign, wanted))
            continue;
        indices[found++] = i;
        if (found == most)
            break;
    }
    return found;
}

static void print_value(char text[24], const struct condition *condition, uint64_t value)
{
    unsigned spare_bits = 64 - 8 * condition->width;
    if (condition->is_signed)
        snprintf(text, 24, "%" PRId64, (int64_t)(value << spare_bits) >> spare_bits);
    else
        snprintf(text, 24, "%" PRIu64, value);
}

/* Names the first variable that falls short. */
static void describe(const void *subject, struct ph_plight *plight)
{
    static const char *const signs[] = {
        [SHMEM_CMP_EQ] = "==", [SHMEM_CMP_NE] = "!=", [SHMEM_CMP_GT] = ">",
        [SHMEM_CMP_GE] = ">=", [SHMEM_CMP_LT] = "<",  [SHMEM_CMP_LE] = "<="};
    const struct condition *condition = subject;
    unsigned accepted = accepted_outcomes(condition);
    size_t first = 0;
    size_t unmet = 0;
    for (size_t i = condition->count; i-- > 0;) {
        if (included(condition, i) && !holds(condition, accepted, i)) {
            first = i;
            unmet++;
        }
    }
    unsigned width = condition->width;
    char present[24];
    char awaited[24];
    print_value(present, condition, load(condition->variables, first, width));
    print_value(awaited, condition,
                load(condition->values, condition->value_each ? first : 0, width));
    symmetric_describe((const char *)condition->variables + first * width, width, plight);
    int length = snprintf(plight->text, sizeof plight->text, " %s %s (it is %s)",
                          signs[condition->comparison], awaited, present);
    if (unmet > 1)
        snprintf(plight->text + length, sizeof plight->text - length, "; %zu of %zu fall short",
                 unmet, condition->count);
}

/* Passes some time after a look that found nothing. Returns whether to look again. */
static bool keep_looking(const struct condition *condition, struct ph_wait *wait)
{
    if (!wait->flushed) /* Nobody could ever change a variable that is not symmetric. */
        symmetric_require(condition->call, condition->variables,
                          condition->count * condition->width);
    PH_WAITING(condition->call, describe, condition);
    if (condition->blocks)
        return wait_step(condition->call, wait);
    poll_once(condition->call, condition->variables);
    return false;
}

uint64_t wait_value(const struct condition *condition)
{
    unsigned accepted = accepted_outcomes(condition);
    struct ph_wait wait = {};
    uint64_t value;
    do
        value = load(condition->variables, 0, condition->width);
    while (!satisfies(condition, accepted, 0, value) && keep_looking(condition, &wait));
    return value;
}

static inline bool await_one(const struct condition *condition, unsigned accepted, size_t index)
{
    for (struct ph_wait wait = {}; !holds(condition, accepted, index);) {
        if (!keep_looking(condition, &wait))
            return false;
    }
    return true;
}

bool wait_one(const struct condition *condition)
{
    return await_one(condition, accepted_outcomes(condition), 0);
}

bool wait_all(const struct condition *condition)
{
    unsigned accepted = accepted_outcomes(condition);
    for (size_t i = 0;
         i < condition->count && search(condition, ~accepted, i, condition->count, &i, 1); i++) {
        if (!await_one(condition, accepted, i))
            return false;
    }
    return true;
}

static bool is_empty(const struct condition *condition)
{
    for (size_t i = 0; i < condition->count; i++) {
        if (included(condition, i))
            return false;
    }
    return true;
}

size_t wait_any(const struct condition *condition)
{
    unsigned accepted = accepted_outcomes(condition);
    if (is_empty(condition))
        return SIZE_MAX;
    /* For fairness a search goes on where the last ended; on another array, from anywhere. */
    struct history *recent = &history;
    if (recent->searched != condition->variables)
        recent->next_index = ph_mix(0, recent->searches++);
    recent->searched = condition->variables;
    if (recent->next_index >= condition->count)
        recent->next_index %= condition->count;
    size_t index = recent->next_index;
    struct ph_wait wait = {};
    do {
        if (search(condition, accepted, index, condition->count, &index, 1) ||
            search(condition, accepted, 0, index, &index, 1)) {
            recent->next_index = index + 1;
            return index;
        }
    } while (keep_looking(condition, &wait));
    return SIZE_MAX;
}

size_t wait_some(size_t *indices, const struct condition *condition)
{
    unsigned accepted = accepted_outcomes(condition);
    if (is_empty(condition))
        return 0;
    struct ph_wait wait = {};
    size_t found;
    do
        found = search(condition, accepted, 0, condition->count, indices, SIZE_MAX);
    while (!found && keep_looking(condition, &wait));
    return found;
}
