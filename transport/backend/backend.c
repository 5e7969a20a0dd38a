#include "transport/backend/backend.h"

#include "transport/backend/socket/tcp.h"
#include "transport/backend/vote.h"
#include "transport/base/arithmetic.h"
#include "transport/boot/boot.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static void (*unload_hook)(void);
static FILE *rehearsal; /* set while the choice is only being explained */

static void explain(const char *subject, const char *reason)
{
    if (rehearsal)
        fprintf(rehearsal, "    %s: %s\n", subject, reason);
}

void ph_backend_unloading(void)
{
    if (unload_hook)
        unload_hook();
}

void ph_gather(void *to, const struct iovec *parts, int count)
{
    for (int i = 0; i < count; i++) {
        const char *from = parts[i].iov_base;
        size_t bytes = parts[i].iov_len;
        if (bytes > PH_CACHE_LINE || bytes % 8) {
            to = mempcpy(to, from, bytes);
            continue;
        }
        /* Headers: a call would cost more, and its wide loads would stall on their fresh stores. */
        for (const char *end = from + bytes; from != end; from += 8) {
            to = (char *)memcpy(to, from, 8) + 8;
            atomic_signal_fence(memory_order_seq_cst); /* or the compiler makes it a call again */
        }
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

static bool is(const char *choice, const char *name)
{
    return strcasecmp(choice, name) == 0;
}

static void *load_module(const char *choice, struct ph_error *error)
{
    char path[PATH_MAX];
    if (strchr(choice, '/')) {
        snprintf(path, sizeof path, "%s", choice);
    } else if (is(choice, "auto") || is(choice, "fi")) {
        module_path("fabric", path);
    } else if (is(choice, "verbs")) {
        module_path("verbs", path);
    } else {
        ph_fail(error, "PHOTON_BACKEND is '%s'; set it to auto, tcp, fi or verbs", choice);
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
    if (is(settings->backend, "tcp"))
        return ph_tcp_check(settings, error);
    void *module = load_module(settings->backend, error);
    ph_module_check_function *check = module ? dlsym(module, "ph_module_check") : NULL;
    return module && (!check || check(settings, error));
}

static struct ph_backend *open_module(const char *choice, const struct ph_settings *settings,
                                      struct ph_error *error)
{
    if (is(choice, "tcp"))
        return (rehearsal ? ph_tcp_rehearse : ph_tcp_open)(settings, error);
    void *module = load_module(choice, error);
    const char *entry = rehearsal ? "ph_module_rehearse" : "ph_module_open";
    ph_module_open_function *open_backend = module ? dlsym(module, entry) : NULL;
    if (module && !open_backend)
        ph_fail(error, "the module %s cannot tell without a job", choice);
    return open_backend ? open_backend(settings, error) : NULL;
}

/* Tells of devices without loading a library. */
static bool exists(const char *pattern)
{
    glob_t found;
    bool any = glob(pattern, GLOB_NOSORT | GLOB_BRACE, NULL, &found) == 0;
    globfree(&found);
    return any;
}

static bool has_rdma_device(struct ph_error *error)
{
    return exists("/sys/class/infiniband/*") ||
           ph_fail(error, "this host has no RDMA device; if it has an adapter, load its driver");
}

static bool fabric_beats_tcp(const struct ph_settings *settings)
{
    struct ph_settings fast = *settings;
    fast.fabric_shuns_tcp = true;
    return exists("{/sys/class/infiniband/*,/sys/class/cxi/*,/dev/kgni*}") &&
           ph_backend_check(&fast, &(struct ph_error){0});
}

/* Collective. PE 0 decides; libfabric still falls back on its own TCP if another host differs. */
static struct ph_backend *fabric_or_tcp(const struct ph_settings *settings, struct ph_error *error)
{
    bool fabric = ph_job.rank == 0 && fabric_beats_tcp(settings);
    if (!rehearsal) {
        ph_boot_publish(PH_TOPIC_ADAPTER, ph_job.rank == 0 ? &fabric : NULL, sizeof fabric);
        ph_boot_fetch(PH_TOPIC_ADAPTER, 0, &fabric, sizeof fabric);
    }
    return open_module(fabric ? "fi" : "tcp", settings, error);
}

/* Collective. The objection that counts is left in the error of the one PE that should report it.
 * Returns NULL on every PE or on none. */
static struct ph_backend *agree_on_verbs(struct ph_backend *verbs, struct ph_error *error)
{
    if (rehearsal && *error->text)
        explain(verbs ? "but" : "not verbs", error->text);
    if (rehearsal)
        return verbs;
    enum ph_objection own = !verbs ? PH_REFUSAL : *error->text ? PH_CAVEAT : PH_NO_OBJECTION;
    struct ph_ballot verdict = ph_vote(own, verbs ? verbs->network : 0);
    if (verdict.rank != ph_job.rank)
        *error->text = '\0';
    else if (verbs && verdict.objection == PH_OTHER_NETWORK)
        ph_fail(error,
                "%s is on another kind of network than PE 0; set PHOTON_IB_DEVICES and "
                "PHOTON_IB_CM to what all hosts have",
                verbs->description);
    if (verdict.objection <= PH_CAVEAT && *error->text)
        ph_warn(PH_ENGINE, "%s", error->text);
    if (verdict.objection <= PH_CAVEAT)
        return verbs;
    if (verbs)
        verbs->ops->close(verbs);
    return NULL;
}

static struct ph_backend *insist_on_verbs(const struct ph_settings *settings,
                                          struct ph_error *error)
{
    struct ph_error cause = {""};
    struct ph_backend *verbs = agree_on_verbs(open_module("verbs", settings, &cause), &cause);
    if (!verbs && !*cause.text)
        sleep(2); /* The PE that knows why ends the job. */
    if (!verbs)
        ph_fail(error, "PHOTON_BACKEND=verbs cannot start: %s",
                *cause.text ? cause.text : "another PE has no usable RDMA port");
    return verbs;
}

static struct ph_backend *prefer_verbs(const struct ph_settings *settings, struct ph_error *error)
{
    struct ph_error cause = {""};
    struct ph_backend *verbs = agree_on_verbs(
        has_rdma_device(&cause) ? open_module("verbs", settings, &cause) : NULL, &cause);
    if (verbs)
        return verbs;
    char path[PATH_MAX];
    module_path("verbs", path);
    struct ph_settings rest = *settings;
    rest.fabric_shuns_verbs = access(path, F_OK) == 0;
    struct ph_backend *other = fabric_or_tcp(&rest, error);
    if (other && *cause.text && !rehearsal)
        ph_warn(PH_ENGINE, "using %s, not verbs (PHOTON_BACKEND=%s hides this line): %s",
                other->description, other->keeps_order ? "tcp" : "fi", cause.text);
    return other;
}

struct ph_backend *ph_backend_load(const struct ph_settings *settings, void (*at_unload)(void),
                                   struct ph_error *error)
{
    unload_hook = at_unload;
    if (!is(settings->backend, "auto")) {
        explain("PHOTON_BACKEND", "names the back end");
        return is(settings->backend, "verbs") ? insist_on_verbs(settings, error)
                                              : open_module(settings->backend, settings, error);
    }
    if (*settings->provider) {
        explain("PHOTON_FI_PROVIDER", "names a provider, which means libfabric");
        return open_module("fi", settings, error);
    }
    if (ph_job.host_count > 1) {
        explain("auto", "verbs if every host has a usable port, or else libfabric if it has an "
                        "adapter, or else tcp");
        return prefer_verbs(settings, error);
    }
    explain("auto", "a job on one host keeps off the network, unless it names a device");
    return *settings->interface ? fabric_or_tcp(settings, error)
                                : open_module("tcp", settings, error);
}

const char *ph_backend_rehearse(const struct ph_settings *settings, int hosts, FILE *reasons,
                                struct ph_error *error)
{
    ph_job = (struct ph_job){.size = (int)ph_max(hosts, 2), .host_count = hosts};
    rehearsal = reasons;
    const struct ph_backend *choice = ph_backend_load(settings, NULL, error);
    rehearsal = NULL;
    ph_job = (struct ph_job){0};
    return choice ? choice->description : NULL;
}

static void list_module(const char *choice, const char *file, FILE *out)
{
    char path[PATH_MAX];
    module_path(file, path);
    struct ph_error error;
    fprintf(out, "  %s\n", choice);
    void *module = load_module(choice, &error);
    ph_module_list_function *list = module ? dlsym(module, "ph_module_list") : NULL;
    if (list)
        list(out);
    else if (access(path, F_OK) != 0)
        fprintf(out, "    not installed: there is no %s\n", path);
    else if (!dlopen(path, RTLD_NOW | RTLD_LOCAL))
        fprintf(out, "    does not load: %s\n", dlerror());
}

void ph_backend_list(FILE *out)
{
    fputs("  shared memory\n    built in\n", out);
    list_module("verbs", "verbs", out);
    list_module("fi", "fabric", out);
    fputs("  tcp\n", out);
    ph_tcp_list(out);
}
