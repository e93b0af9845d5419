/* text.h - runs of bytes: borrowed (struct bytes) and growing (struct text). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define DIGITS "0123456789"

struct bytes {
    const uint8_t *data;
    size_t size;
};

/* For bytes that are a series of strings, each ended by a NUL. */
#define EACH_WORD(word, words)                                                                     \
    for (const char *word = (const char *)(words).data;                                            \
         (words).size && word < (const char *)(words).data + (words).size;                         \
         word += strlen(word) + 1)

bool are_words(struct bytes bytes);

/* For a list whose items are joined by commas. Each item is a copy, without the blanks around it;
 * empty ones are left out. */
#define EACH_ITEM(item, list) for (struct list_item item = {.rest = list}; next_item(&item);)

struct list_item {
    const char *rest;
    char text[512]; /* cut short if need be */
};

bool next_item(struct list_item *item);
bool list_has(const char *list, const char *wanted);

/* Whether the list has that name after `sign`, in any letter case. */
bool list_names(const char *list, const char *sign, const char *name);

/* Orders as memcmp() does, a prefix first. */
int bytes_compare(struct bytes a, struct bytes b);

/* Big-endian, so that numbers sort as their bytes do. */
void put_u64(uint8_t *to, uint64_t value);
uint64_t get_u64(const uint8_t *from);

/* Starts out zeroed. May hold any bytes, and is always followed by a NUL. */
struct text {
    char *data;
    size_t size;
    size_t capacity;
};

void text_add(struct text *text, const void *data, size_t size);
void text_append(struct text *text, const char *string);
__attribute__((format(printf, 2, 3))) void text_printf(struct text *text, const char *format, ...);

/* Adds `count` items, each `before`, a number and `after`. The numbers rise from `first`. It is
 * quick enough for a million. */
void text_add_numbered(struct text *text, const char *before, uint64_t first, uint64_t count,
                       const char *after);

/* Adds `separator`, unless the text is empty. */
void text_separate(struct text *text, const char *separator);

/* Adds `word` in single quotes, so that a shell reads it back unchanged. */
void text_add_quoted(struct text *text, const char *word);

/* Returns space for `size` more bytes. The caller fills some, and counts them with text_grow(). */
void *text_reserve(struct text *text, size_t size);
void text_grow(struct text *text, size_t size);

void text_drop_front(struct text *text, size_t size);
void text_clear(struct text *text);
void text_free(struct text *text);

/* These last until the text next changes. */
const char *text_string(const struct text *text);
struct bytes text_bytes(const struct text *text);

/* Hands the string to the caller, and leaves the text empty. */
char *text_take(struct text *text);

/* These work in place, and return where the result starts. */
char *trim(char *string);
char *unquote(char *string);        /* if quotes enclose all of it */
char *make_printable(char *string); /* control characters become '?' */

/* The number that follows the first `label` in the text, or 0. */
int64_t number_after(const char *text, const char *label);

bool is_printable(const char *string);
bool starts_with(const char *string, const char *prefix);
bool same(const char *a, const char *b);

/* Of ASCII letters only, since no program of ours leaves the C locale. */
bool same_ignoring_case(const char *a, const char *b);
