/* oshrun's command line. */
#ifndef TOOLS_OSHRUN_OPTIONS_H
#define TOOLS_OSHRUN_OPTIONS_H

#include "tools/common/words.h"
#include "tools/oshrun/binding.h"
#include "tools/oshrun/hosts.h"

enum { STATUS_TIMEOUT = 124 };
#define TIMEOUT_MESSAGE "ended the job at its timeout of %g s"

/* One of the parts between colons. */
struct program {
    int pes; /* 0 until something decides it */
    struct words command;
    struct words settings; /* NAME=VALUE; a later one wins */
    const char *directory; /* NULL: oshrun's own */
};

struct options {
    struct program *programs;
    int program_count;
    struct hosts hosts;
    int pes_per_host; /* 0: not given */
    struct placement placement;
    struct words exported;       /* names given to -x without a value */
    struct words launcher_flags; /* meaningful to prterun and mpirun only */
    double timeout;              /* seconds; 0: none */
    bool oversubscribe;
    bool tag_output;
    bool verbose;
};

/* Ends the program after --help, --version or a mistake. */
void options_parse(struct options *options, int argc, char **argv);

/* 0 if neither -n nor the hosts gave a number. */
int options_total_pes(const struct options *options);

#endif
