/* oshrun: runs a job on this machine itself, and hands any other over to a cluster's launcher. */
#include "tools/oshrun/guard.h"
#include "tools/oshrun/handover.h"
#include "tools/oshrun/job.h"
#include "tools/oshrun/options.h"
#include "tools/oshrun/profile.h"

#include <unistd.h>

int main(int argc, char **argv)
{
    static struct options options;
    options_parse(&options, argc, argv);
    const char *scratch = guard_start();
    int status =
        handover_needed(&options) ? handover_run(&options, scratch) : job_run(&options, scratch);
    profile_confirm();
    /* _exit, because PMIx's threads still run and must not see its libraries torn down. */
    _exit(status);
}
