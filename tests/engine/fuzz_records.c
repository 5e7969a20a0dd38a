/* The record parser as a libFuzzer target. */
#include "tests/engine/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    if (!target_window)
        target_open();
    struct ph_error error;
    target_apply(data, ph_min(bytes, TARGET_MAX_MESSAGE), &error);
    return 0;
}
