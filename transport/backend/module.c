#include "transport/backend/module.h"

#include "transport/backend/socket/tcp.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static void (*unload_hook)(void);

void ph_module_at_unload(void (*hook)(void))
{
    unload_hook = hook;
}

void ph_backend_unloading(void)
{
    if (unload_hook)
        unload_hook();
}

/* Modules sit beside this library, wherever it has been installed or moved. */
static void find_path(const char *file, char path[PATH_MAX])
{
    Dl_info library;
    dladdr(&unload_hook, &library);
    const char *slash = strrchr(library.dli_fname, '/');
    snprintf(path, PATH_MAX, "%.*sphoton-shmem/%s.so",
             slash ? (int)(slash + 1 - library.dli_fname) : 0, library.dli_fname, file);
}

bool ph_module_is_installed(const char *file)
{
    char path[PATH_MAX];
    find_path(file, path);
    return access(path, F_OK) == 0;
}

/* On failure, dlerror says why. */
static bool load_file(const char *path, struct ph_module *module)
{
    /* Otherwise libfabric's PSM libraries catch the program's fatal signals as they load. */
    setenv("IPATH_NO_BACKTRACE", "1", 0);
    setenv("HFI_NO_BACKTRACE", "1", 0);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library || !(module->open = dlsym(library, "ph_module_open")))
        return false;
    module->rehearse = dlsym(library, "ph_module_rehearse");
    module->check = dlsym(library, "ph_module_check");
    module->list = dlsym(library, "ph_module_list");
    return true;
}

bool ph_module_load(const char *name, struct ph_module *module, struct ph_error *error)
{
    if (strcasecmp(name, "tcp") == 0) {
        *module = (struct ph_module){ph_tcp_open, ph_tcp_rehearse, ph_tcp_check, ph_tcp_list};
        return true;
    }
    char path[PATH_MAX];
    if (strchr(name, '/'))
        snprintf(path, sizeof path, "%s", name);
    else if (strcasecmp(name, "fi") == 0)
        find_path("fabric", path);
    else if (strcasecmp(name, "verbs") == 0)
        find_path("verbs", path);
    else
        return ph_fail(error, "PHOTON_BACKEND is '%s'; set it to auto, tcp, fi or verbs", name);
    return load_file(path, module) ||
           ph_fail(error,
                   "this job needs a network, but the back end for PHOTON_BACKEND=%s does not "
                   "load: %s; install its library and build Photon SHMEM again",
                   name, dlerror());
}

static void list_module(const char *name, const char *file, FILE *out)
{
    char path[PATH_MAX];
    find_path(file, path);
    struct ph_module module;
    fprintf(out, "  %s\n", name);
    if (!ph_module_is_installed(file))
        fprintf(out, "    not installed: there is no %s\n", path);
    else if (!load_file(path, &module))
        fprintf(out, "    does not load: %s\n", dlerror());
    else if (module.list)
        module.list(out);
}

void ph_backend_list(FILE *out)
{
    fputs("  shared memory\n    built in\n", out);
    list_module("verbs", "verbs", out);
    list_module("fi", "fabric", out);
    fputs("  tcp\n", out);
    ph_tcp_list(out);
}
