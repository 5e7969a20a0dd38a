#include "runtime/globals.h"

#include "runtime/remap.h"
#include "runtime/window.h"

#include <sys/stat.h>

static struct image image;
static struct window window = {.key = PH_WINDOW_GLOBALS};
static struct window constants = {.key = PH_WINDOW_CONSTANTS};

static bool has_one_thread(void)
{
    struct stat tasks;
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3;
}

/* At load time, since no other thread may write to the variables while they move. */
[[gnu::constructor]] static void prepare_globals(void)
{
    image_read(&image);
    struct ph_settings settings;
    struct ph_error reported_by_init;
    ph_settings_read(&settings, &reported_by_init);
    if (settings.map_globals && has_one_thread())
        remap_globals(&image);
}

static bool inside(const void *address, size_t bytes, const char *start, const char *end)
{
    return ph_within((uintptr_t)address - (uintptr_t)start, bytes, end - start);
}

enum static_kind globals_classify(const void *address, size_t bytes)
{
    for (const struct image_part *part = image.parts + image.part_count; part-- > image.parts;) {
        if (!inside(address, bytes, part->start, part->end))
            continue;
        if (!part->writable)
            return STATIC_CONSTANT;
        return (const char *)address >= image.variables ? STATIC_VARIABLE : STATIC_RELOCATED;
    }
    return STATIC_NONE;
}

enum ph_window globals_window(const void *address, size_t bytes)
{
    if (inside(address, bytes, image.constants_start, image.constants_end))
        return constants.key;
    return globals_classify(address, bytes) != STATIC_NONE &&
                   inside(address, bytes, image.data_start, image.data_end)
               ? window.key
               : 0;
}

uint64_t globals_offset(const void *address)
{
    return (uintptr_t)address - (uintptr_t)image.data_start;
}

uint64_t globals_identity(void)
{
    return image.identity;
}

void globals_open(const char *call)
{
    window.base = image.data_start;
    window.size = image.data_end - image.data_start;
    window_open(call, &window, remap_segment());
    ph_window_set_constant_bytes(window.key, globals_offset(image.variables));
    constants.base = image.constants_start;
    constants.size = image.constants_end - image.constants_start;
    window_open_unmapped(&constants);
    ph_window_set_constant_bytes(constants.key, constants.size);
    photon_shmem_layout.data_start = (uintptr_t)image.variables;
    photon_shmem_layout.data_size = image.data_end - image.variables;
    for (int i = 0; i < ph_job.node_size; i++) {
        int rank = ph_job.node_ranks[i];
        char *base = rank == ph_job.rank ? window.base : window.mappings[i];
        if (base && (!runtime.programs || runtime.programs[rank] == image.identity))
            runtime.peers[rank].data = base + globals_offset(image.variables);
        runtime.mixed_paths |= !base;
    }
}

void globals_close(void)
{
    window_close(&window);
    window_close(&constants);
}
