#include "transport/base/settings.h"

#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A parser returns NULL, or what it expected instead. */
typedef const char *parser(const char *text, void *value);

static const char *parse_presence(const char *text, void *value)
{
    (void)text;
    *(bool *)value = true;
    return NULL;
}

static const char *parse_switch(const char *text, void *value)
{
    static const char *const words[] = {"off", "on", "0", "1", "no", "yes", "false", "true"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *(bool *)value = i % 2;
            return NULL;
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
    return NULL;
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
    return NULL;
}

static const char *parse_text(const char *text, void *value)
{
    snprintf(value, sizeof(ph_setting_text), "%s", text);
    return NULL;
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

/* A setting as the user gave it, without the blanks and line ends around its value. */
struct given {
    char name[64];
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
    const char *expected = find(setting, &given) ? setting->parse(given.text, value) : NULL;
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
