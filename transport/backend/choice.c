/* Picks the network back end for a job. */
#include "transport/backend/module.h"
#include "transport/backend/vote.h"
#include "transport/base/arithmetic.h"
#include "transport/boot/boot.h"

#include <glob.h>
#include <strings.h>
#include <unistd.h>

static FILE *rehearsal; /* set while the choice is only being explained */

static void explain(const char *subject, const char *reason)
{
    if (rehearsal)
        fprintf(rehearsal, "    %s: %s\n", subject, reason);
}

static bool is(const char *choice, const char *name)
{
    return strcasecmp(choice, name) == 0;
}

static struct ph_backend *open_module(const char *name, const struct ph_settings *settings,
                                      struct ph_error *error)
{
    struct ph_module module;
    if (!ph_module_load(name, &module, error))
        return nullptr;
    if (rehearsal && !module.rehearse) {
        ph_fail(error, "the module %s cannot tell without a job", name);
        return nullptr;
    }
    return (rehearsal ? module.rehearse : module.open)(settings, error);
}

bool ph_backend_check(const struct ph_settings *settings, struct ph_error *error)
{
    struct ph_module module;
    return ph_module_load(settings->backend, &module, error) &&
           (!module.check || module.check(settings, error));
}

/* Tells of devices without loading a library. */
static bool exists(const char *pattern)
{
    glob_t found;
    bool any = glob(pattern, GLOB_NOSORT | GLOB_BRACE, nullptr, &found) == 0;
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
    snprintf(fast.backend, sizeof fast.backend, "fi");
    return exists("{/sys/class/infiniband/*,/sys/class/cxi/*,/dev/kgni*}") &&
           ph_backend_check(&fast, &(struct ph_error){});
}

/* Collective. PE 0 decides; libfabric still falls back on its own TCP if another host differs. */
static const char *fabric_or_tcp(const struct ph_settings *settings)
{
    bool fabric = ph_job.rank == 0 && fabric_beats_tcp(settings);
    if (!rehearsal) {
        ph_boot_publish(PH_TOPIC_ADAPTER, ph_job.rank == 0 ? &fabric : nullptr, sizeof fabric);
        ph_boot_fetch(PH_TOPIC_ADAPTER, 0, &fabric, sizeof fabric);
    }
    return fabric ? "fi" : "tcp";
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
    return nullptr;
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
        has_rdma_device(&cause) ? open_module("verbs", settings, &cause) : nullptr, &cause);
    if (verbs)
        return verbs;
    struct ph_settings rest = *settings;
    rest.fabric_shuns_verbs = ph_module_is_installed("verbs");
    const char *name = fabric_or_tcp(&rest);
    struct ph_backend *other = open_module(name, &rest, error);
    if (other && *cause.text && !rehearsal)
        ph_warn(PH_ENGINE, "using %s, not verbs (PHOTON_BACKEND=%s hides this line): %s",
                other->description, name, cause.text);
    return other;
}

struct ph_backend *ph_backend_load(const struct ph_settings *settings, void (*at_unload)(void),
                                   struct ph_error *error)
{
    ph_module_at_unload(at_unload);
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
    return open_module(*settings->interface ? fabric_or_tcp(settings) : "tcp", settings, error);
}

const char *ph_backend_rehearse(const struct ph_settings *settings, int hosts, FILE *reasons,
                                struct ph_error *error)
{
    ph_job = (struct ph_job){.size = (int)ph_max(hosts, 2), .host_count = hosts};
    rehearsal = reasons;
    const struct ph_backend *choice = ph_backend_load(settings, nullptr, error);
    rehearsal = nullptr;
    ph_job = (struct ph_job){};
    return choice ? choice->description : nullptr;
}
