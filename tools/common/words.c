#include "tools/common/words.h"

#include <err.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void *allocated(void *memory)
{
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

static char *format_list(const char *pattern, va_list arguments)
{
    char *text;
    return allocated(vasprintf(&text, pattern, arguments) < 0 ? nullptr : text);
}

char *format(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *text = format_list(pattern, arguments);
    va_end(arguments);
    return text;
}

void words_addf(struct words *list, const char *pattern, ...)
{
    list->items = allocated(reallocarray(list->items, list->count + 2, sizeof *list->items));
    va_list arguments;
    va_start(arguments, pattern);
    list->items[list->count++] = format_list(pattern, arguments);
    va_end(arguments);
    list->items[list->count] = nullptr;
}

void words_add(struct words *list, const char *word)
{
    words_addf(list, "%s", word);
}

void words_extend(struct words *list, char *const *more)
{
    for (; more && *more; more++)
        words_add(list, *more);
}

void words_split(struct words *list, const char *text, const char *separators)
{
    while (*(text += strspn(text, separators))) {
        int length = (int)strcspn(text, separators);
        words_addf(list, "%.*s", length, text);
        text += length;
    }
}

void words_free(struct words *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct words){};
}

void print_quoted(FILE *file, const char *word)
{
    if (*word && !strpbrk(word, " \t\n\r!\"#$&'()*;<>?[\\]^`{|}~")) {
        fputs(word, file);
        return;
    }
    fputc('\'', file);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", file);
        else
            fputc(*word, file);
    }
    fputc('\'', file);
}

void words_print(FILE *file, const struct words *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (i > 0)
            fputc(' ', file);
        print_quoted(file, list->items[i]);
    }
}

bool is_one_of(const char *word, const char *choices)
{
    while (*(choices += strspn(choices, " "))) {
        size_t length = strcspn(choices, " ");
        if (strncmp(word, choices, length) == 0 && word[length] == '\0')
            return true;
        choices += length;
    }
    return false;
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}
