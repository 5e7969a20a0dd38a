#include "transport/diagnose/stack.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

enum { PLACES_PER_RUN = 64, OPTIONS = 3 };

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *argument)
{
    struct ph_stack *stack = argument;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
    if (interrupted || (stack->depth && address))
        stack->frames[stack->depth++] = address - !interrupted;
    return stack->depth < PH_MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Not backtrace(), whose first call loads a library. */
void ph_stack_capture(struct ph_stack *stack)
{
    stack->depth = 0;
    _Unwind_Backtrace(add_frame, stack);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *ph_place_file(const struct ph_place *place)
{
    return basename(place->file);
}

static enum ph_owner owner_of(const char *library)
{
    if (starts_with(library, "libshmem.so") || starts_with(library, "libphoton.so") ||
        starts_with(library, "liblci.so"))
        return PH_THIS_LIBRARY;
    return starts_with(library, "libc.so") || starts_with(library, "linux-vdso") ? PH_C_LIBRARY
                                                                                 : PH_OTHER_LIBRARY;
}

void ph_place_of(uintptr_t address, struct ph_place *place)
{
    *place = (struct ph_place){.offset = address, .owner = PH_OTHER_LIBRARY};
    Dl_info info;
    struct link_map *object;
    if (!dladdr1((void *)address, &info, (void **)&object, RTLD_DL_LINKMAP))
        return;
    place->offset -= object->l_addr;
    if (info.dli_sname)
        snprintf(place->function, sizeof place->function, "%s", info.dli_sname);
    if (*object->l_name || readlink("/proc/self/exe", place->file, sizeof place->file - 1) < 0)
        snprintf(place->file, sizeof place->file, "%s", info.dli_fname);
    place->owner = *object->l_name ? owner_of(ph_place_file(place)) : PH_PROGRAM;
}

/* Keeps as much of a long line as fits. */
static bool read_line(int input, char *line, size_t room)
{
    size_t length = 0;
    char next = '\0';
    while (read(input, &next, 1) == 1 && next != '\n') {
        if (length + 1 < room)
            line[length++] = next;
    }
    line[length] = '\0';
    return next == '\n';
}

/* Takes a function and its "FILE:LINE". Inlined functions come before those that hold them. */
static void take_source(struct ph_place *place, const char *function, char *source)
{
    if (*place->line)
        return;
    if (strstr(source, "/include/photon-shmem/") && place->owner != PH_THIS_LIBRARY) {
        snprintf(place->inlined_call, sizeof place->inlined_call, "%.63s", function);
        return;
    }
    char *remark = strstr(source, " (discriminator");
    if (remark)
        *remark = '\0';
    bool has_line = !strchr(basename(source), '?');
    if (has_line)
        snprintf(place->line, sizeof place->line, "%.127s", basename(source));
    /* In a stripped library it would name the nearest exported function. */
    if (*function != '?' && (has_line || place->owner == PH_PROGRAM))
        snprintf(place->function, sizeof place->function, "%s", function);
}

static void read_answers(int input, struct ph_place *const *places, int count)
{
    char function[sizeof places[0]->function];
    char source[1024];
    for (int current = -1; read_line(input, function, sizeof function);) {
        if (starts_with(function, "0x"))
            current++;
        else if (read_line(input, source, sizeof source) && current >= 0 && current < count)
            take_source(places[current], function, source);
    }
}

static pid_t start_addr2line(char *const *arguments, int output)
{
    /* NOLINTBEGIN(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions):
     * posix_spawn needs the heap to redirect, and fork would copy the program's globals. */
    pid_t child = vfork();
    if (child == 0) {
        dup2(output, STDOUT_FILENO);
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        execvpe(arguments[0], arguments, (char *[]){nullptr});
        _exit(127);
    }
    /* NOLINTEND(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions) */
    return child;
}

static void resolve_in_one_file(struct ph_place *const *places, int count)
{
    char offsets[PLACES_PER_RUN][20];
    char *arguments[OPTIONS + PLACES_PER_RUN + 1] = {"addr2line", "-aifCe", places[0]->file};
    for (int i = 0; i < count; i++) {
        snprintf(offsets[i], sizeof offsets[i], "%" PRIxPTR, places[i]->offset);
        arguments[OPTIONS + i] = offsets[i];
    }
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    pid_t child = start_addr2line(arguments, ends[1]);
    close(ends[1]);
    read_answers(ends[0], places, count);
    close(ends[0]);
    if (child > 0)
        waitpid(child, nullptr, 0);
}

static void resolve_some(struct ph_place *const *places, int count)
{
    bool done[PLACES_PER_RUN] = {false};
    for (int first = 0; first < count; first++) {
        if (done[first] || places[first]->owner == PH_C_LIBRARY || !*places[first]->file)
            continue;
        struct ph_place *batch[PLACES_PER_RUN] = {places[first]};
        int size = 1;
        for (int i = first + 1; i < count; i++) {
            if (strcmp(places[i]->file, places[first]->file) == 0) {
                batch[size++] = places[i];
                done[i] = true;
            }
        }
        resolve_in_one_file(batch, size);
    }
}

void ph_places_resolve(struct ph_place *const *places, size_t count)
{
    for (size_t done = 0; done < count; done += PLACES_PER_RUN)
        resolve_some(places + done,
                     count - done < PLACES_PER_RUN ? (int)(count - done) : PLACES_PER_RUN);
}
