#include "base/text.h"

#include <assert.h>
#include <endian.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

int bytes_compare(struct bytes a, struct bytes b)
{
    size_t common = MIN(a.size, b.size);
    int order = common ? memcmp(a.data, b.data, common) : 0;

    return order ? order : (a.size > b.size) - (a.size < b.size);
}

void put_u64(uint8_t *to, uint64_t value)
{
    value = htobe64(value);
    memcpy(to, &value, sizeof value);
}

uint64_t get_u64(const uint8_t *from)
{
    uint64_t value;

    memcpy(&value, from, sizeof value);
    return be64toh(value);
}

void *text_reserve(struct text *text, size_t size)
{
    if (!text->data || text->size + size >= text->capacity) {
        text->capacity = MAX(2 * text->capacity, text->size + size + 1);
        text->data = must(realloc(text->data, text->capacity));
        text->data[text->size] = '\0';
    }
    return text->data + text->size;
}

void text_grow(struct text *text, size_t size)
{
    assert(text->size + size < text->capacity);
    text->size += size;
    text->data[text->size] = '\0';
}

void text_add(struct text *text, const void *data, size_t size)
{
    if (size == 0)
        return;
    memcpy(text_reserve(text, size), data, size);
    text_grow(text, size);
}

void text_append(struct text *text, const char *string)
{
    text_add(text, string, strlen(string));
}

/* Not straight into the text, since an argument may point there. */
void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;
    char piece[256];

    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(piece, sizeof piece, format, arguments);
    va_end(arguments);
    if (length < sizeof piece) {
        text_add(text, piece, length);
        return;
    }
    va_start(arguments, format);
    char *long_piece = format_string_v(format, arguments);
    va_end(arguments);
    text_add(text, long_piece, length);
    free(long_piece);
}

void text_add_numbered(struct text *text, const char *before, uint64_t first, uint64_t count,
                       const char *after)
{
    size_t digits_at = strlen(before), after_size = strlen(after);

    /* One item is printed for each width of number, and its digits are then counted up in place. */
    for (uint64_t number = first, end = first + count; number < end;) {
        struct text printed = {0};

        text_printf(&printed, "%s%" PRIu64 "%s", before, number, after);

        char *item = printed.data;
        size_t size = printed.size;
        char *to = text_reserve(text, (end - number) * (size + 1));
        size_t added = 0;

        for (size_t carry = digits_at + 1; number < end && carry > digits_at; number++) {
            memcpy(to + added, item, size);
            added += size;
            for (carry = size - after_size; carry > digits_at && ++item[carry - 1] > '9'; carry--)
                item[carry - 1] = '0';
        }
        text_grow(text, added);
        text_free(&printed);
    }
}

void text_separate(struct text *text, const char *separator)
{
    if (text->size)
        text_append(text, separator);
}

void text_add_quoted(struct text *text, const char *word)
{
    text_add(text, "'", 1);
    for (; *word; word++) {
        if (*word == '\'')
            text_add(text, "'\\''", 4);
        else
            text_add(text, word, 1);
    }
    text_add(text, "'", 1);
}

void text_drop_front(struct text *text, size_t size)
{
    assert(size <= text->size);
    if (size == 0)
        return;
    text->size -= size;
    memmove(text->data, text->data + size, text->size + 1);
}

void text_clear(struct text *text)
{
    text_drop_front(text, text->size);
}

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

struct bytes text_bytes(const struct text *text)
{
    return (struct bytes){(const uint8_t *)text_string(text), text->size};
}

char *text_take(struct text *text)
{
    char *string = text->data ? text->data : copy_string("");

    *text = (struct text){0};
    return string;
}

char *trim(char *string)
{
    static const char blanks[] = " \t\r\n";

    string += strspn(string, blanks);
    for (size_t end = strlen(string); end > 0 && strchr(blanks, string[end - 1]); end--)
        string[end - 1] = '\0';
    return string;
}

char *unquote(char *string)
{
    char *close = *string == '"' || *string == '\'' ? strchr(string + 1, *string) : NULL;

    if (!close || close[1])
        return string;
    *close = '\0';
    return string + 1;
}

static bool is_control(char c)
{
    return (unsigned char)c < ' ' || c == '\x7f';
}

char *make_printable(char *string)
{
    for (char *c = string; *c; c++)
        if (is_control(*c))
            *c = '?';
    return string;
}

bool is_printable(const char *string)
{
    while (*string && !is_control(*string))
        string++;
    return !*string;
}

bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool same_ignoring_case(const char *a, const char *b)
{
    return strcasecmp(a, b) == 0;
}

int64_t number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);

    return found ? strtoll(found + strlen(label), NULL, 10) : 0;
}

bool are_words(struct bytes bytes)
{
    return bytes.size == 0 || bytes.data[bytes.size - 1] == '\0';
}

bool next_item(struct list_item *item)
{
    item->rest += strspn(item->rest, ", ");

    size_t length = strcspn(item->rest, ",");
    size_t kept = length < sizeof item->text ? length : sizeof item->text - 1;

    memcpy(item->text, item->rest, kept);
    item->text[kept] = '\0';
    item->rest += length;
    return *trim(item->text);
}

bool list_has(const char *list, const char *wanted)
{
    EACH_ITEM (item, list)
        if (same(item.text, wanted))
            return true;
    return false;
}

bool list_names(const char *list, const char *sign, const char *name)
{
    EACH_ITEM (item, list)
        if (starts_with(item.text, sign) && same_ignoring_case(item.text + strlen(sign), name))
            return true;
    return false;
}
