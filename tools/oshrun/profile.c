#include "tools/oshrun/profile.h"

#include "tools/oshrun/options.h"
#include "transport/base/settings.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *path;
static struct stat before;

void profile_request(const char *file)
{
    /* This also protects the program in `oshrun --profile ./app input`. */
    const char *suffix = strrchr(file, '.');
    if (!suffix || (strcasecmp(suffix, ".html") != 0 && strcasecmp(suffix, ".json") != 0))
        errx(STATUS_USAGE, "--profile: '%s' does not end in .html or .json", file);
    char *here = *file == '/' ? nullptr : get_current_dir_name();
    path = here ? format("%s/%s", here, file) : format("%s", file);
    free(here);
    if (strlen(path) >= sizeof(ph_setting_text))
        errx(STATUS_USAGE, "--profile: the full path may have at most %zu bytes: %s",
             sizeof(ph_setting_text) - 1, path);
    bool existed = lstat(path, &before) == 0;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666);
    if (descriptor < 0)
        err(STATUS_USAGE, "--profile: cannot write %s", path);
    if (existed)
        fstat(descriptor, &before);
    else
        unlink(path);
    close(descriptor);
    setenv("PHOTON_PROFILE", path, 1);
}

void profile_confirm(void)
{
    struct stat after;
    if (path && (stat(path, &after) != 0 ||
                 (S_ISREG(after.st_mode) && after.st_mtim.tv_sec == before.st_mtim.tv_sec &&
                  after.st_mtim.tv_nsec == before.st_mtim.tv_nsec)))
        warnx("no profile in %s; PE 0 writes it, on its own host, when the job ends normally",
              path);
}
