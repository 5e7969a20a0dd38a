#include "transport/api/lci/variables.h"

#include "transport/api/lci/long.h"

#include <limits.h>

int LCI_RANK, LCI_NUM_PROCESSES;
LCI_device_t LCI_UR_DEVICE;
LCI_endpoint_t LCI_UR_ENDPOINT;
LCI_comp_t LCI_UR_CQ;

int LCI_MAX_TAG = UINT16_MAX;
int LCI_MAX_SYNC_LENGTH = INT_MAX;
int LCI_DEFAULT_TABLE_LENGTH = 1 << 16;
int LCI_MAX_TABLE_LENGTH = INT32_MAX;
int LCI_SEND_SLOW_DOWN_USEC, LCI_RECV_SLOW_DOWN_USEC;

int LCI_MEDIUM_SIZE, LCI_IOVEC_SIZE, LCI_DEFAULT_QUEUE_LENGTH, LCI_MAX_QUEUE_LENGTH;
bool LCI_IBV_ENABLE_EVENT_POLLING_THREAD;

/* X(name, default, least, most) */
#define COUNTS(X)                                    \
    X(LCI_MAX_ENDPOINTS, 1024, 1, UINT16_MAX + 1)    \
    X(LCI_PACKET_SIZE, 12288, 128, 1 << 24)          \
    X(LCI_SERVER_NUM_PKTS, 8192, 1, INT_MAX / 2)     \
    X(LCI_TOUCH_LBUFFER, 0, 0, INT_MAX)              \
    X(LCI_SERVER_MAX_SENDS, 64, 0, INT_MAX)          \
    X(LCI_SERVER_MAX_RECVS, 1024, 0, INT_MAX)        \
    X(LCI_SERVER_MAX_CQES, 65536, 0, INT_MAX)        \
    X(LCI_PACKET_RETURN_THRESHOLD, 1024, 0, INT_MAX) \
    X(LCI_USE_DREG, 1, 0, INT_MAX)                   \
    X(LCI_IBV_USE_ODP, 0, 0, INT_MAX)                \
    X(LCI_IBV_USE_PREFETCH, 0, 0, INT_MAX)           \
    X(LCI_SINGLE_THREAD_PROGRESS, 1, 0, INT_MAX)

#define DEFINE(name, ...) int name;
COUNTS(DEFINE)

static const struct count {
    const char *name;
    int *variable;
    int fallback, least, most;
} counts[] = {
#define ROW(name, ...) {#name, &name, __VA_ARGS__},
    COUNTS(ROW)};

static bool read_count(const struct count *count, struct ph_error *error)
{
    int *value = count->variable;
    *value = count->fallback;
    if (!ph_setting_read_count(count->name, value, error))
        return false;
    return (*value >= count->least && *value <= count->most) ||
           ph_fail(error, "%s is %d; set it to a number from %d to %d", count->name, *value,
                   count->least, count->most);
}

bool lci_variables_read(struct ph_settings *settings, struct ph_error *error)
{
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        if (!read_count(&counts[i], error))
            return false;
    }
    if (LCI_PACKET_SIZE % PH_CACHE_LINE)
        return ph_fail(error, "LCI_PACKET_SIZE is %d; set it to a multiple of %d", LCI_PACKET_SIZE,
                       PH_CACHE_LINE);
    /* The sizes are those of the original library, which programs have been tuned to. */
    LCI_MEDIUM_SIZE = LCI_PACKET_SIZE - 36;
    LCI_IOVEC_SIZE = (LCI_PACKET_SIZE - 96) / (int)sizeof(struct lci_part);
    LCI_DEFAULT_QUEUE_LENGTH = 2 * LCI_SERVER_NUM_PKTS;
    if (!ph_setting_read_count("LCI_DEFAULT_QUEUE_LENGTH", &LCI_DEFAULT_QUEUE_LENGTH, error))
        return false;
    LCI_MAX_QUEUE_LENGTH = LCI_DEFAULT_QUEUE_LENGTH;
    return ph_setting_read_switch("LCI_IBV_ENABLE_EVENT_POLLING_THREAD",
                                  &LCI_IBV_ENABLE_EVENT_POLLING_THREAD, error) &&
           ph_settings_read(settings, error) &&
           (*settings->provider ||
            ph_setting_read_text("LCI_OFI_PROVIDER_HINT", settings->provider, error));
}
