#include "tools/oshrun/hosts.h"

#include "tools/common/words.h"

#include <ctype.h>
#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_HOSTFILE_BYTES = 64 << 20, MAX_HOSTS = 1 << 16 };

int parse_count(const char *text, const char *where)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (end[strspn(end, " \t\r\n")] != '\0' || count < 1 || count > MAX_PES)
        errx(STATUS_USAGE, "%s: '%s' is not a whole number from 1 to %d", where, text, MAX_PES);
    return (int)count;
}

/* Names go on to ssh and into other launchers' files, where they must not look like syntax. */
static bool is_host_name(const char *name)
{
    for (const char *c = name; *c; c++) {
        if (!isalnum((unsigned char)*c) && (c == name || !strchr("-._@", *c)))
            return false;
    }
    return *name != '\0';
}

static void add_host(struct hosts *hosts, const char *name, int slots, const char *where)
{
    if (!is_host_name(name))
        errx(STATUS_USAGE, "%s: '%s' is not a host name or IPv4 address", where, name);
    if (slots > MAX_PES - hosts->slots || hosts->count == MAX_HOSTS)
        errx(STATUS_USAGE, "%s: more than %d slots or %d hosts", where, MAX_PES, MAX_HOSTS);
    hosts->slots += slots;
    /* Backwards, since schedulers write a host's name once for each of its cores. */
    for (int i = hosts->count - 1; i >= 0; i--) {
        if (strcasecmp(hosts->items[i].name, name) == 0) {
            hosts->items[i].slots += slots;
            return;
        }
    }
    hosts->items = allocated(reallocarray(hosts->items, hosts->count + 1, sizeof *hosts->items));
    hosts->items[hosts->count++] = (struct host){format("%s", name), slots};
}

/* NAME, NAME:N, NAME N, or NAME followed by slots=N and max_slots=N. */
static void add_entry(struct hosts *hosts, const char *entry, const char *where)
{
    struct words fields = {};
    words_split(&fields, entry, " \t\r\n=:");
    int slots = 0;
    int max_slots = 0;
    for (size_t i = 1; i < fields.count; i++) {
        char *key = fields.items[i];
        for (char *c = key; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        const char *value = i + 1 < fields.count ? fields.items[i + 1] : "";
        if (is_one_of(key, "slots cpu count")) {
            slots = parse_count(value, where);
            i++;
        } else if (is_one_of(key, "max_slots max-slots")) {
            max_slots = parse_count(value, where);
            i++;
        } else if (i == 1 && !isalpha((unsigned char)*key)) {
            slots = parse_count(key, where);
        } else {
            errx(STATUS_USAGE, "%s: cannot read '%s' in '%s'; write HOST, HOST:N or HOST slots=N",
                 where, key, entry);
        }
    }
    if (slots == 0)
        slots = max_slots > 0 ? max_slots : 1;
    if (fields.count > 0)
        add_host(hosts, fields.items[0], slots, where);
    words_free(&fields);
}

void hosts_add_list(struct hosts *hosts, const char *list)
{
    struct words entries = {};
    words_split(&entries, list, ",\n");
    for (size_t i = 0; i < entries.count; i++)
        add_entry(hosts, entries.items[i], "--host");
    words_free(&entries);
    if (hosts->count == 0)
        errx(STATUS_USAGE, "--host names no host");
}

static char *read_text(const char *path)
{
    FILE *file = fopen(path, "re");
    char *text = allocated(calloc(MAX_HOSTFILE_BYTES + 1, 1));
    size_t size = file ? fread(text, 1, MAX_HOSTFILE_BYTES, file) : 0;
    if (!file || ferror(file))
        err(STATUS_USAGE, "cannot read the hostfile %s", path);
    fclose(file);
    if (strlen(text) != size)
        errx(STATUS_USAGE, "%s is UTF-16 or binary; save it as UTF-8 or ASCII", path);
    if (size == MAX_HOSTFILE_BYTES)
        errx(STATUS_USAGE, "%s is too large: the limit is %d MiB", path, MAX_HOSTFILE_BYTES >> 20);
    return text;
}

void hosts_add_file(struct hosts *hosts, const char *path)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    char *text = read_text(path);
    const char *line = text + (starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0);
    for (int number = 1; *line; number++) {
        char *entry = allocated(strndup(line, strcspn(line, "#\r\n")));
        char *where = format("%s, line %d", path, number);
        add_entry(hosts, entry, where);
        free(where);
        free(entry);
        line += strcspn(line, "\r\n");
        line += *line == '\r';
        line += *line == '\n';
    }
    free(text);
    if (hosts->count == 0)
        errx(STATUS_USAGE, "the hostfile %s names no host", path);
}

void hosts_set_slots(struct hosts *hosts, int slots_each)
{
    if (hosts->count > MAX_PES / slots_each)
        errx(STATUS_USAGE, "%d PEs on each of %d hosts is more than %d", slots_each, hosts->count,
             MAX_PES);
    for (int i = 0; i < hosts->count; i++)
        hosts->items[i].slots = slots_each;
    hosts->slots = hosts->count * slots_each;
}

void hosts_make_room(struct hosts *hosts, int pes)
{
    for (int i = 0; hosts->count > 0 && hosts->slots < pes; i = (i + 1) % hosts->count) {
        hosts->items[i].slots++;
        hosts->slots++;
    }
}

bool hosts_all_local(const struct hosts *hosts)
{
    char full[HOST_NAME_MAX + 1] = "";
    gethostname(full, sizeof full - 1);
    size_t short_length = strcspn(full, ".");
    for (int i = 0; i < hosts->count; i++) {
        const char *name = hosts->items[i].name;
        bool is_short = strlen(name) == short_length && strncasecmp(name, full, short_length) == 0;
        if (!is_short && strcasecmp(name, full) != 0 && strcasecmp(name, "localhost") != 0 &&
            strcmp(name, "127.0.0.1") != 0)
            return false;
    }
    return true;
}
