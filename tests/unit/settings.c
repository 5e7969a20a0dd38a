#include "transport/base/settings.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static struct ph_settings settings;
static struct ph_error error;

static bool read_with(const char *name, const char *value)
{
    setenv(name, value, 1);
    return ph_settings_read(&settings, &error);
}

Test(settings, sizes_are_read_as_the_specification_says)
{
    static const struct {
        const char *text;
        size_t bytes;
    } sizes[] = {
        {"20m", 20971520}, {"3.1M", 3250586}, {".5m", 524288},         {"20kk", 20480},
        {"0", 0},          {"1e3", 1000},     {" 2 GB\r", 2147483648}, {"1T", 1099511627776}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        cr_assert(read_with("SHMEM_SYMMETRIC_SIZE", sizes[i].text), "%s", error.text);
        cr_assert_eq(settings.heap_floor, sizes[i].bytes, "%s", sizes[i].text);
    }
}

Test(settings, a_bad_size_is_refused_by_name)
{
    static const char *const texts[] = {"-1", "nan", "inf", "1e30T", "lots", "5x", "1,5G"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        cr_assert_not(read_with("SMA_SYMMETRIC_SIZE", texts[i]), "%s", texts[i]);
        cr_assert(strstr(error.text, "SMA_SYMMETRIC_SIZE") && strstr(error.text, texts[i]));
    }
}

Test(settings, the_standard_name_wins_over_the_deprecated_one)
{
    setenv("SMA_SYMMETRIC_SIZE", "1k", 1);
    cr_assert(read_with("SHMEM_SYMMETRIC_SIZE", "2k"));
    cr_assert_eq(settings.heap_floor, 2048);
}

Test(settings, switches_ignore_case_and_line_ends)
{
    cr_assert(read_with("PHOTON_SHM", "Off\r\n") && !settings.shared_memory);
    cr_assert(read_with("PHOTON_SHM", "") && settings.shared_memory);
    cr_assert_not(read_with("PHOTON_SHM", "maybe"));
}

Test(settings, any_value_turns_a_standard_flag_on)
{
    cr_assert(read_with("SHMEM_DEBUG", "0") && settings.debug);
}
