/* Strings and command lines for the tools. Running out of memory ends the program. */
#ifndef TOOLS_COMMON_WORDS_H
#define TOOLS_COMMON_WORDS_H

#include <stddef.h>
#include <stdio.h>

/* A list that owns copies of its strings. Once it has any, `items` ends with NULL, like argv. */
struct words {
    char **items;
    size_t count;
};

void words_add(struct words *list, const char *word);
[[gnu::format(printf, 2, 3)]] void words_addf(struct words *list, const char *pattern, ...);
/* `more` ends with NULL, or is NULL. */
void words_extend(struct words *list, char *const *more);
/* Adds the non-empty pieces of `text`. */
void words_split(struct words *list, const char *text, const char *separators);
void words_free(struct words *list);

/* Writes the words with blanks between them, quoted so that a shell reads the same words back. */
void words_print(FILE *file, const struct words *list);
void print_quoted(FILE *file, const char *word);

/* Whether `word` is one of the blank-separated `choices`. */
bool is_one_of(const char *word, const char *choices);
bool starts_with(const char *text, const char *prefix);

[[gnu::format(printf, 1, 2), gnu::returns_nonnull]] char *format(const char *pattern, ...);
/* Passes on the result of an allocation that succeeded. */
[[gnu::returns_nonnull]] void *allocated(void *memory);

#endif
