#include "transport/api/forwarder/secret.h"

#include "transport/base/settings.h"
#include "transport/base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DIGITS = 32 };

static bool find_path(char path[PATH_MAX], struct ph_error *error)
{
    struct ph_settings settings;
    if (!ph_settings_read(&settings, error))
        return false;
    const char *given = settings.forwarder_secret;
    const char *home = getenv("HOME");
    const struct passwd *user = *given || (home && *home) ? nullptr : getpwuid(geteuid());
    home = user ? user->pw_dir : home;
    if (*given)
        snprintf(path, PATH_MAX, "%s", given);
    else if (home && *home)
        snprintf(path, PATH_MAX, "%s/.photon-forwarder-secret", home);
    else
        return ph_fail(error, "there is no home directory for the secret; set HOME");
    return true;
}

/* The name appears whole, and of two forwarders that start at once only one makes it. */
static bool make(const char *path, struct ph_error *error)
{
    char draft[PATH_MAX + 8];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    bool made = file >= 0 &&
                dprintf(file, "%016llx%016llx\n", (unsigned long long)ph_random(),
                        (unsigned long long)ph_random()) > DIGITS &&
                fsync(file) == 0 && (link(draft, path) == 0 || errno == EEXIST);
    if (!made)
        ph_fail(error, "cannot make the secret %s: %s; set PHOTON_FORWARDER_SECRET to another path",
                path, strerror(errno));
    if (file >= 0) {
        close(file);
        unlink(draft);
    }
    return made;
}

static bool parse(FILE *in, const char *path, struct secret *secret, struct ph_error *error)
{
    struct stat status;
    if (fstat(fileno(in), &status) || status.st_uid != geteuid() || status.st_mode & 077)
        return ph_fail(error,
                       "the secret %s is open to other users; delete it and start the forwarder "
                       "again, or make it yours alone with chmod 600",
                       path);
    char digits[DIGITS + 2];
    if (fscanf(in, " %33[0-9a-fA-F]", digits) != 1 || strlen(digits) != DIGITS)
        return ph_fail(error,
                       "the secret %s is not %d hexadecimal digits; delete it and start the "
                       "forwarder again",
                       path, DIGITS);
    secret->key[1] = strtoull(digits + DIGITS / 2, nullptr, 16);
    digits[DIGITS / 2] = '\0';
    secret->key[0] = strtoull(digits, nullptr, 16);
    return true;
}

bool secret_read(struct secret *secret, bool make_if_absent, struct ph_error *error)
{
    char path[PATH_MAX];
    if (!find_path(path, error) || (make_if_absent && access(path, F_OK) && !make(path, error)))
        return false;
    FILE *in = fopen(path, "re");
    if (!in)
        return ph_fail(error,
                       "cannot read the secret %s: %s; start photon-forwarder first, or copy that "
                       "file from its host",
                       path, strerror(errno));
    bool parsed = parse(in, path, secret, error);
    fclose(in);
    return parsed;
}

static uint64_t rotated(uint64_t word, int bits)
{
    return word << bits | word >> (64 - bits);
}

static void stir(uint64_t v[4], int rounds)
{
    while (rounds--) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = rotated(v[1], 13) ^ v[0];
        v[3] = rotated(v[3], 16) ^ v[2];
        v[0] = rotated(v[0], 32) + v[3];
        v[2] += v[1];
        v[1] = rotated(v[1], 17) ^ v[2];
        v[3] = rotated(v[3], 21) ^ v[0];
        v[2] = rotated(v[2], 32);
    }
}

uint64_t secret_sign(const struct secret *secret, const uint64_t *words, size_t count)
{
    const uint64_t *key = secret->key;
    uint64_t v[] = {key[0] ^ 0x736f6d6570736575, key[1] ^ 0x646f72616e646f6d,
                    key[0] ^ 0x6c7967656e657261, key[1] ^ 0x7465646279746573};
    for (size_t i = 0; i <= count; i++) {
        uint64_t word = i < count ? words[i] : (uint64_t)(8 * count) << 56;
        v[3] ^= word;
        stir(v, 2);
        v[0] ^= word;
    }
    v[2] ^= 0xff;
    stir(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}
