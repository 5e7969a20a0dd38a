/* The command line. */
#ifndef PHOTON_FORWARDER_OPTIONS_H
#define PHOTON_FORWARDER_OPTIONS_H

#include <photon_xsp.h>

struct options {
    char host[256], port[32];
    int clients;
    struct photon_xsp_options service;
};

/* Exits after --help, --version or a mistake. */
void options_parse(int argc, char **argv, struct options *);

#endif
