/* cases PREFIX...: runs the cases whose names start that way. */
#include "tests/lci/common.h"

#include <pthread.h>

void start_lci(void)
{
    LCI_initialize();
    me = LCI_RANK;
    npes = LCI_NUM_PROCESSES;
    left = (me + npes - 1) % npes;
    right = (me + 1) % npes;
}

LCI_endpoint_t make_endpoint(LCI_device_t device, LCI_match_t match, LCI_comp_type_t both_ports,
                             LCI_comp_t default_completion)
{
    LCI_plist_t plist;
    LCI_endpoint_t ep;
    LCI_plist_create(&plist);
    LCI_plist_set_match_type(plist, match);
    LCI_plist_set_comp_type(plist, LCI_PORT_COMMAND, both_ports);
    LCI_plist_set_comp_type(plist, LCI_PORT_MESSAGE, both_ports);
    LCI_plist_set_default_comp(plist, default_completion);
    LCI_endpoint_init(&ep, device, plist);
    LCI_plist_free(&plist);
    return ep;
}

LCI_comp_t make_queue(void)
{
    LCI_comp_t queue;
    LCI_queue_create(nullptr, &queue);
    return queue;
}

LCI_comp_t make_handler(LCI_handler_t function)
{
    LCI_comp_t handler;
    LCI_handler_create(nullptr, function, &handler);
    return handler;
}

LCI_request_t next_event(LCI_comp_t queue)
{
    LCI_request_t request;
    UNTIL_OK(LCI_queue_pop(queue, &request));
    return request;
}

/* A sender's messages arrive in order, so a last one from each rank is proof. */
void settle_down(void)
{
    LCI_comp_t queue = make_queue();
    for (int rank = 0; rank < npes; rank++) {
        LCI_recvs(LCI_UR_ENDPOINT, rank, LCI_MAX_TAG - 1, queue, nullptr);
        UNTIL_OK(LCI_sends(LCI_UR_ENDPOINT, short_of(0), rank, LCI_MAX_TAG - 1));
    }
    for (int rank = 0; rank < npes; rank++)
        next_event(queue);
    LCI_queue_free(&queue);
    LCI_barrier();
}

LCI_short_t short_of(uint64_t key)
{
    LCI_short_t message;
    fill_pattern(&message, sizeof message, key);
    memcpy(&message, &key, sizeof key);
    return message;
}

uint64_t key_in(const LCI_request_t *request)
{
    uint64_t key;
    memcpy(&key, &request->data.immediate, sizeof key);
    LCI_short_t expected = short_of(key);
    CHECK_EQ(request->type, LCI_IMMEDIATE);
    CHECK_BYTES(&request->data.immediate, &expected, sizeof expected);
    return key;
}

LCI_lbuffer_t patterned(size_t bytes, uint64_t key)
{
    LCI_lbuffer_t buffer = {LCI_SEGMENT_ALL, private_memory(bytes), bytes};
    fill_pattern(buffer.address, bytes, key);
    return buffer;
}

void check_event(const LCI_request_t *request, int rank, LCI_tag_t tag, LCI_data_type_t type,
                 void *user_context)
{
    CHECK_EQ(request->flag, LCI_OK);
    CHECK_EQ(request->rank, rank);
    CHECK_EQ(request->tag, tag);
    CHECK_EQ(request->type, type);
    CHECK(request->user_context == user_context);
}

struct thread {
    pthread_t id;
    void (*run)(int);
    int index;
};

static void *run_thread(void *argument)
{
    const struct thread *thread = argument;
    thread->run(thread->index);
    return nullptr;
}

void in_threads(int count, void (*run)(int index))
{
    struct thread *threads = private_memory(count * sizeof *threads);
    for (int i = 0; i < count; i++) {
        threads[i] = (struct thread){.run = run, .index = i};
        REQUIRE(pthread_create(&threads[i].id, nullptr, run_thread, &threads[i]) == 0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i].id, nullptr);
    free(threads);
}

static bool starts_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        bool found = false;
        for (const struct test_case *test = test_cases; test; test = test->next) {
            if (!starts_with(test->name, argv[i]))
                continue;
            found = true;
            if (!starts_with(test->name, "life_"))
                start_lci();
            run_case(test);
            if (!starts_with(test->name, "life_"))
                LCI_finalize();
        }
        REQUIRE(found);
    }
    return verdict();
}
