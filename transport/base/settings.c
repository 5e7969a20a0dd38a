#include "transport/base/settings.h"

#include "transport/base/arithmetic.h"

#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* A parser returns NULL, or what it expected instead. */
typedef const char *parser(const char *text, void *value);

static const char *parse_presence(const char *, void *value)
{
    *(bool *)value = true;
    return nullptr;
}

static const char *parse_switch(const char *text, void *value)
{
    static const char *const words[] = {"off", "on", "0", "1", "no", "yes", "false", "true"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *(bool *)value = i % 2;
            return nullptr;
        }
    }
    return "on or off";
}

static const char *parse_count(const char *text, void *value)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 0 || count > INT_MAX)
        return "a whole number, 0 or more";
    *(int *)value = (int)count;
    return nullptr;
}

static const char *parse_size(const char *text, void *value)
{
    static const char expected[] = "a number of bytes, 0 or more, with an optional K, M, G or T";
    static const char units[] = "kmgt";
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char *end;
    long double bytes = strtold_l(text, &end, plain);
    freelocale(plain);
    if (end == text)
        return expected;
    end += strspn(end, " ");
    if (*end) {
        const char *unit = strchr(units, *end | ' '); /* The locale's tolower may differ. */
        if (!unit)
            return expected;
        bytes *= (long double)((uint64_t)1 << 10 * (unit - units + 1));
    }
    if (!(bytes >= 0 && bytes <= (long double)PTRDIFF_MAX))
        return expected;
    size_t whole = (size_t)bytes;
    *(size_t *)value = whole + ((long double)whole < bytes);
    return nullptr;
}

static const char *parse_text(const char *text, void *value)
{
    snprintf(value, sizeof(ph_setting_text), "%s", text);
    return nullptr;
}

static const struct setting {
    const char *names, *fallback, *help;
    parser *parse;
    size_t offset;
} table[] = {
#define SETTING(field, kind, names, fallback, help) \
    {names, fallback, help, parse_##kind, offsetof(struct ph_settings, field)},
#include "transport/base/settings.def"
#undef SETTING
};

enum { NAME_SIZE = 64 };

/* A setting as the user gave it, without the blanks and line ends around its value. */
struct given {
    char name[NAME_SIZE];
    ph_setting_text text;
};

/* Leaves the main name in given->name if none is set. */
static bool find(const struct setting *setting, struct given *given)
{
    int length;
    for (const char *names = setting->names; sscanf(names, "%63s%n", given->name, &length) == 1;
         names += length) {
        const char *text = getenv(given->name);
        if (!text)
            continue;
        while (isspace((unsigned char)*text))
            text++;
        size_t end = strlen(text);
        while (end && isspace((unsigned char)text[end - 1]))
            end--;
        snprintf(given->text, sizeof given->text, "%.*s", (int)end, text);
        if (end || setting->parse == parse_presence)
            return true;
    }
    sscanf(setting->names, "%63s", given->name);
    return false;
}

static bool read_one(const struct setting *setting, void *value, struct ph_error *error)
{
    struct given given;
    const char *expected = find(setting, &given) ? setting->parse(given.text, value) : nullptr;
    return !expected ||
           ph_fail(error, "%s is '%s'; set it to %s", given.name, given.text, expected);
}

bool ph_setting_read_count(const char *name, ph_setting_count *value, struct ph_error *error)
{
    return read_one(&(struct setting){.names = name, .parse = parse_count}, value, error);
}

bool ph_setting_read_switch(const char *name, ph_setting_switch *value, struct ph_error *error)
{
    return read_one(&(struct setting){.names = name, .parse = parse_switch}, value, error);
}

bool ph_setting_read_text(const char *name, ph_setting_text value, struct ph_error *error)
{
    return read_one(&(struct setting){.names = name, .parse = parse_text}, value, error);
}

bool ph_size_from_text(const char *text, size_t *bytes)
{
    return !parse_size(text, bytes);
}

bool ph_settings_read(struct ph_settings *settings, struct ph_error *error)
{
    bool valid = true;
    memset(settings, 0, sizeof *settings);
    for (const struct setting *row = table; row < table + sizeof table / sizeof *table; row++) {
        void *value = (char *)settings + row->offset;
        if (row->fallback)
            row->parse(row->fallback, value);
        valid &= read_one(row, value, error);
    }
    return valid;
}

void ph_settings_describe(FILE *out)
{
    for (const struct setting *row = table; row < table + sizeof table / sizeof *table; row++) {
        struct given given;
        if (find(row, &given))
            fprintf(out, "%s=%s\n", given.name, given.text);
        else if (row->fallback)
            fprintf(out, "%s=%s (default)\n", given.name, row->fallback);
        else
            fprintf(out, "%s is not set\n", given.name);
        fprintf(out, "    %s\n", row->help);
    }
}

static bool same_letter(char a, char b)
{
    return (a | ' ') == (b | ' ');
}

/* Letters to add, drop, change or swap with a neighbour, whatever their case. */
static size_t edits_between(const char *a, const char *b)
{
    size_t a_length = strlen(a);
    size_t b_length = strlen(b);
    unsigned char edits[NAME_SIZE][NAME_SIZE];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t fewest = i + j;
            if (i && j)
                fewest = ph_min(ph_min(edits[i - 1][j], edits[i][j - 1]) + 1,
                                edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                fewest = ph_min(fewest, edits[i - 2][j - 2] + 1);
            edits[i][j] = (unsigned char)fewest;
        }
    }
    return edits[a_length][b_length];
}

/* A name with the right prefix is meant for us, so a third of the rest may be wrong, up to four
 * edits: past that it is more likely another library's. */
static size_t edits_forgiven(const char *typed, const char *known)
{
    size_t prefix = strcspn(known, "_") + 1;
    return strncasecmp(typed, known, prefix) == 0 ? ph_min(ph_max(strlen(known + prefix) / 3, 1), 4)
                                                  : 1;
}

/* Leaves `nearest` empty if no setting is near. */
static void find_nearest(const char *typed, char nearest[NAME_SIZE])
{
    size_t fewest = SIZE_MAX;
    *nearest = '\0';
    for (const struct setting *row = table; row < table + sizeof table / sizeof *table; row++) {
        char known[NAME_SIZE];
        int length;
        for (const char *names = row->names; sscanf(names, "%63s%n", known, &length) == 1;
             names += length) {
            size_t edits = same_letter(*typed, *known) ? edits_between(typed, known) : SIZE_MAX;
            if (edits < fewest && edits <= edits_forgiven(typed, known)) {
                fewest = edits;
                snprintf(nearest, NAME_SIZE, "%s", known);
            }
        }
    }
}

void ph_settings_warn_unknown(const char *call, bool thorough)
{
    for (char **entry = environ; entry && *entry; entry++) {
        char name[NAME_SIZE];
        char nearest[NAME_SIZE];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "="), *entry);
        find_nearest(name, nearest);
        /* oshrun sets the one for its PEs. */
        if (strcmp(name, nearest) == 0 || strcmp(name, "PHOTON_LAUNCHER") == 0)
            continue;
        if (*nearest)
            ph_warn(call, "%s is not a setting and has no effect; did you mean %s?", name, nearest);
        else if (thorough && strncmp(name, "PHOTON_", 7) == 0)
            ph_warn(call, "%s is not a setting and has no effect", name);
    }
}
