/* Reads a photon_config_t. Nothing refers to the caller's struct or strings afterwards. */
#ifndef PH_PHOTON_CONFIG_H
#define PH_PHOTON_CONFIG_H

#include "transport/base/settings.h"

#include <photon.h>

/* Checks the fields whose bad values no default can stand in for. */
bool config_check(const struct photon_config_t *, photon_addr *group_prefix, struct ph_error *);

/* The environment's settings, and where they are silent the network that the program asks for. */
bool config_settings(const struct photon_config_t *, struct ph_settings *, struct ph_error *);

/* Sets the limits and the order in `api`. */
void config_apply(const struct photon_config_t *);

/* The first interface named in any eth_dev field that exists here, or NULL. */
const char *config_interface(const struct photon_config_t *);

#endif
