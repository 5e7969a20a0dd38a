/* Active messages: each rank puts words to the ranks that own them, where a handler counts them.
 * A nonblocking reduction then adds up the counts, again and again until none is missing.
 *
 *     cc -O2 lci_active_messages.c $(pkg-config --cflags --libs liblci) -o words
 *     oshrun -n 4 ./words
 */
#include <lci.h>
#include <string.h>

enum { WORDS_PER_RANK = 1000, TAG = 0 };

static long counted;

/* Runs inside LCI_progress. The packet is ours to free. */
static void count_word(LCI_request_t event)
{
    counted += strncmp(event.data.mbuffer.address, "word ", 5) == 0;
    LCI_mbuffer_free(event.data.mbuffer);
}

static LCI_endpoint_t make_endpoint(void)
{
    LCI_comp_t handler;
    LCI_plist_t plist;
    LCI_endpoint_t ep;
    LCI_handler_create(LCI_UR_DEVICE, count_word, &handler);
    LCI_plist_create(&plist);
    LCI_plist_set_comp_type(plist, LCI_PORT_MESSAGE, LCI_COMPLETION_HANDLER);
    LCI_plist_set_default_comp(plist, handler);
    LCI_endpoint_init(&ep, LCI_UR_DEVICE, plist);
    LCI_plist_free(&plist);
    return ep;
}

static void add(void *dest, const void *src, size_t length)
{
    for (size_t i = 0; i < length / sizeof(long); i++)
        ((long *)dest)[i] += ((const long *)src)[i];
}

static long count_everywhere(void)
{
    long total = counted;
    LCIX_collective_t sum;
    LCI_request_t event;
    LCIX_allreducem(LCI_UR_ENDPOINT, (LCI_mbuffer_t){&total, sizeof total}, add, TAG, LCI_UR_CQ,
                    NULL, &sum);
    while (LCI_queue_pop(LCI_UR_CQ, &event) == LCI_ERR_RETRY) {
        LCI_progress(LCI_UR_DEVICE);
        LCIX_coll_progress(&sum);
    }
    return total;
}

int main(void)
{
    LCI_initialize();
    LCI_endpoint_t ep = make_endpoint();
    for (int i = 0; i < WORDS_PER_RANK; i++) {
        char word[32];
        LCI_mbuffer_t text = {word, snprintf(word, sizeof word, "word %d", i) + 1};
        while (LCI_putma(ep, text, i % LCI_NUM_PROCESSES, TAG, LCI_DEFAULT_COMP_REMOTE) ==
               LCI_ERR_RETRY)
            LCI_progress(LCI_UR_DEVICE);
    }
    long total = 0;
    while (total < (long)WORDS_PER_RANK * LCI_NUM_PROCESSES)
        total = count_everywhere();
    if (LCI_RANK == 0)
        printf("%d ranks counted %ld words\n", LCI_NUM_PROCESSES, total);
    /* Every rank has sent this one the words whose numbers it owns. */
    long owned = (WORDS_PER_RANK + LCI_NUM_PROCESSES - 1 - LCI_RANK) / LCI_NUM_PROCESSES;
    LCI_finalize();
    return counted != owned * LCI_NUM_PROCESSES;
}
