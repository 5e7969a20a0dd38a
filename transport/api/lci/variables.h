#ifndef PH_API_LCI_VARIABLES_H
#define PH_API_LCI_VARIABLES_H

#include "transport/base/settings.h"

/* Sets the variables of lci.h that need no job, and the engine's settings, from the environment. */
bool lci_variables_read(struct ph_settings *, struct ph_error *);

#endif
