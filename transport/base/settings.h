/* The environment variables, from the one table in settings.def. */
#ifndef PH_BASE_SETTINGS_H
#define PH_BASE_SETTINGS_H

#include "transport/base/error.h"

#include <stdio.h>

typedef bool ph_setting_presence;
typedef bool ph_setting_switch;
typedef size_t ph_setting_size;
typedef int ph_setting_count;
typedef char ph_setting_text[256];

struct ph_settings {
#define SETTING(field, kind, names, fallback, help) ph_setting_##kind field;
#include "transport/base/settings.def"
#undef SETTING
    /* No variable sets these: the source address that a program wants from libfabric. */
    ph_setting_text fabric_node, fabric_service;
    bool fabric_shuns_verbs; /* nor this: what has stopped our verbs would stop libfabric's */
    bool fabric_shuns_tcp;   /* nor this: only what is faster than our own TCP counts */
};

/* Fails on a value that makes no sense; every other setting is still filled in. */
bool ph_settings_read(struct ph_settings *, struct ph_error *);

/* For an API's own variables, by the same rules. The value stays as it is if the name is not set.
 */
bool ph_setting_read_count(const char *name, ph_setting_count *, struct ph_error *);
bool ph_setting_read_switch(const char *name, ph_setting_switch *, struct ph_error *);
bool ph_setting_read_text(const char *name, ph_setting_text, struct ph_error *);

/* For a command line's sizes, by the same rules. */
bool ph_size_from_text(const char *, size_t *);

void ph_settings_describe(FILE *);

/* Warns of each variable that looks like a misspelt setting. Other software has PHOTON_ variables
 * too, so those that resemble no setting are named only if `thorough`. */
void ph_settings_warn_unknown(const char *call, bool thorough);

#endif
