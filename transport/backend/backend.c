#include "transport/backend/backend.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void (*unload_hook)(void);

void ph_backend_unloading(void)
{
    if (unload_hook)
        unload_hook();
}

void ph_gather(void *to, const struct iovec *parts, int count)
{
    for (int i = 0; i < count; i++) {
        if (parts[i].iov_len)
            to = mempcpy(to, parts[i].iov_base, parts[i].iov_len);
    }
}

/* Modules sit beside this library, wherever it has been installed or moved. */
static void module_path(const char *name, char path[PATH_MAX])
{
    Dl_info library;
    dladdr(&unload_hook, &library);
    const char *slash = strrchr(library.dli_fname, '/');
    snprintf(path, PATH_MAX, "%.*sphoton-shmem/%s.so",
             slash ? (int)(slash + 1 - library.dli_fname) : 0, library.dli_fname, name);
}

static void *load_module(const struct ph_settings *settings, struct ph_error *error)
{
    const char *choice = settings->backend;
    char path[PATH_MAX];
    if (strchr(choice, '/')) {
        snprintf(path, sizeof path, "%s", choice);
    } else if (strcasecmp(choice, "auto") == 0 || strcasecmp(choice, "fi") == 0) {
        module_path("fabric", path);
    } else if (strcasecmp(choice, "verbs") == 0) {
        module_path("verbs", path);
    } else {
        ph_fail(error, "PHOTON_BACKEND is '%s'; set it to auto, fi or verbs", choice);
        return NULL;
    }

    /* Otherwise libfabric's PSM libraries catch the program's fatal signals as they load. */
    setenv("IPATH_NO_BACKTRACE", "1", 0);
    setenv("HFI_NO_BACKTRACE", "1", 0);
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!module || !dlsym(module, "ph_module_open")) {
        ph_fail(error,
                "this job needs a network, but the back end for PHOTON_BACKEND=%s does not "
                "load: %s; install its library and build Photon SHMEM again",
                choice, dlerror());
        return NULL;
    }
    return module;
}

bool ph_backend_check(const struct ph_settings *settings, struct ph_error *error)
{
    void *module = load_module(settings, error);
    ph_module_check_function *check = module ? dlsym(module, "ph_module_check") : NULL;
    return module && (!check || check(settings, error));
}

struct ph_backend *ph_backend_load(const struct ph_settings *settings, void (*at_unload)(void),
                                   struct ph_error *error)
{
    void *module = load_module(settings, error);
    if (!module)
        return NULL;
    ph_module_open_function *open_module = dlsym(module, "ph_module_open");
    unload_hook = at_unload;
    return open_module(settings, error);
}
