#include "runtime/window.h"

#include "transport/memory/segment.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void map_neighbour(const char *call, struct window *window, int index, int segment)
{
    struct stat status;
    if (fstat(segment, &status) == 0)
        window->mappings[index] = ph_segment_map(
            segment, 0, status.st_size, window->key == PH_WINDOW_HEAP ? ph_huge_page_size() : 0);
    if (!window->mappings[index])
        ph_fatal(call, "cannot map the %s of PE %d: %s; raise ulimit -v",
                 window->key == PH_WINDOW_HEAP ? "heap" : "globals", ph_job.node_ranks[index],
                 strerror(errno));
    window->mapped_sizes[index] = status.st_size;
}

void window_open_unmapped(struct window *window)
{
    window->mappings = ph_alloc_zeroed(ph_job.node_size, sizeof *window->mappings);
    window->mapped_sizes = ph_alloc_zeroed(ph_job.node_size, sizeof *window->mapped_sizes);
    ph_window_open(window->key, window->base, window->size, window->mappings);
}

void window_open(const char *call, struct window *window, int segment)
{
    window_open_unmapped(window);
    int *segments = ph_alloc_zeroed(ph_job.node_size, sizeof *segments);
    ph_segment_share(segment, segments);
    for (int i = 0; i < ph_job.node_size; i++) {
        if (segments[i] < 0)
            continue;
        if (i == ph_job.node_rank)
            window->mappings[i] = window->base;
        else
            map_neighbour(call, window, i, segments[i]);
        close(segments[i]);
    }
    free(segments);
}

void window_close(struct window *window)
{
    ph_unregister(&ph_region_slots()[window->key]);
    for (int i = 0; i < ph_job.node_size; i++) {
        if (window->mapped_sizes[i])
            munmap(window->mappings[i], window->mapped_sizes[i]);
    }
    free(window->mappings);
    free(window->mapped_sizes);
}
