/* A plain PMIx client that starts as libphoton does, and then behaves as its arguments say:
 * pmix_client [ACTION PE [STATUS]]. The other PEs wait for that PE, except after "leave". */
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pmix_proc_t self;

static void require(pmix_status_t status, const char *call)
{
    if (status != PMIX_SUCCESS) {
        fprintf(stderr, "%s: %s\n", call, PMIx_Error_string(status));
        exit(99);
    }
}

static pmix_value_t *get(pmix_rank_t rank, const char *key)
{
    pmix_proc_t owner = self;
    owner.rank = rank;
    pmix_value_t *value = nullptr;
    require(PMIx_Get(&owner, key, nullptr, 0, &value), key);
    return value;
}

static void announce_finalized(bool finalized)
{
    pmix_info_t directive = {.key = "photon.finalized"};
    directive.value = (pmix_value_t){.type = PMIX_BOOL, .data.flag = finalized};
    pmix_info_t *results = nullptr;
    size_t count = 0;
    require(PMIx_Job_control(nullptr, 0, &directive, 1, &results, &count), "PMIx_Job_control");
}

static void exchange(void)
{
    uint32_t pes = get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE)->data.uint32;
    uint32_t local = 1;
    for (const char *c = get(PMIX_RANK_WILDCARD, PMIX_LOCAL_PEERS)->data.string; *c; c++)
        local += *c == ',';
    pmix_value_t mine = {.type = PMIX_UINT32, .data.uint32 = 1000 + self.rank};
    require(PMIx_Put(PMIX_GLOBAL, "test.key", &mine), "PMIx_Put");
    require(PMIx_Commit(), "PMIx_Commit");
    require(PMIx_Fence(nullptr, 0, nullptr, 0), "PMIx_Fence");
    uint32_t next = get((self.rank + 1) % pes, "test.key")->data.uint32;
    printf("PE %u of %u: node %u, %u local, next has %u\n", self.rank, pes,
           get(self.rank, PMIX_NODEID)->data.uint32, local, next);
    fflush(stdout);
    require(PMIx_Fence(nullptr, 0, nullptr, 0), "PMIx_Fence");
}

static void act(const char *action, int status)
{
    if (strcmp(action, "abort") == 0 || strcmp(action, "abort-silently") == 0) {
        fputs("last words\n", stderr);
        PMIx_Abort(status, strcmp(action, "abort") == 0 ? "out of cheese" : "", nullptr, 0);
    }
    if (strcmp(action, "leave") == 0 || strcmp(action, "restart") == 0)
        announce_finalized(true);
    if (strcmp(action, "restart") == 0)
        announce_finalized(false);
    _exit(status);
}

int main(int argc, char **argv)
{
    require(PMIx_Init(&self, nullptr, 0), "PMIx_Init");
    exchange();
    if (argc > 2) {
        if (strtoul(argv[2], nullptr, 10) == self.rank)
            act(argv[1], argc > 3 ? (int)strtol(argv[3], nullptr, 10) : 0);
        sleep(strcmp(argv[1], "leave") == 0 ? 1 : 600);
    }
    require(PMIx_Finalize(nullptr, 0), "PMIx_Finalize");
    return 0;
}
