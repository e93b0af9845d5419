#include "base/words.h"

#include "base/alloc.h"

void words_add(struct words *words, char *word)
{
    size_t with_null = words->count + 1;

    if (!words->all)
        words->all = NEW(char *);
    APPEND(words->all, with_null, NULL);
    words->all[words->count++] = word;
}

void words_printf(struct words *words, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    words_add(words, format_string_v(format, arguments));
    va_end(arguments);
}

void words_free(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->all[i]);
    free(words->all);
    *words = (struct words){0};
}

char *find_unquoted(char *text, const char *set)
{
    for (char *c = text; c; c++) {
        if (!*c || strchr(set, *c))
            return c;
        if ((*c == '"' || *c == '\'') && (c == text || strchr(" \t=,", c[-1])) &&
            !(c = strchr(c + 1, *c)))
            break;
    }
    return NULL;
}

char *cut_unquoted(char **text, const char *separators)
{
    char *piece = *text;
    char *end = find_unquoted(piece, separators);

    *text = end && *end ? end + 1 : NULL;
    if (end)
        *end = '\0';
    return piece;
}

bool split_shell_words(const char *line, struct words *words, struct error *error)
{
    for (const char *c = line; *(c += strspn(c, " \t")) && *c != '#';) {
        struct text word = {0};
        char quote = 0;

        for (; *c && (quote || !strchr(" \t", *c)); c++) {
            if (*c == quote) {
                quote = 0;
            } else if (!quote && (*c == '"' || *c == '\'')) {
                quote = *c;
            } else {
                c += *c == '\\' && !quote && c[1];
                text_add(&word, c, 1);
            }
        }
        words_add(words, text_take(&word));
        if (quote)
            return fail(error, "a %c is not closed", quote);
    }
    return true;
}

char *cut_line(char **text, size_t *count)
{
    char *line = strsep(text, "\n");
    char *end = line + strlen(line);

    for (++*count; *text && end > line && end[-1] == '\\'; ++*count) {
        const char *next = strsep(text, "\n");
        size_t length = strlen(next);

        end = (char *)memmove(end - 1, next, length + 1) + length;
    }
    return line;
}

void text_to_unix(struct text *text)
{
    size_t kept = 0;

    if (!text->data)
        return;
    if (starts_with(text->data, "\xef\xbb\xbf"))
        text_drop_front(text, 3);
    if (!strchr(text->data, '\n'))
        for (char *c = text->data; (c = strchr(c, '\r'));)
            *c = '\n';
    for (size_t i = 0; i < text->size; i++)
        if (text->data[i] != '\r' || (i + 1 < text->size && text->data[i + 1] != '\n'))
            text->data[kept++] = text->data[i];
    text->data[text->size = kept] = '\0';
}

void split_shebang(struct bytes script, struct words *words)
{
    if (script.size == 0)
        return;

    const uint8_t *newline = memchr(script.data, '\n', script.size);
    char *line = must(strndup((const char *)script.data,
                              newline ? (size_t)(newline - script.data) : script.size));
    char *rest = starts_with(line, "#!") ? trim(line + 2) : NULL;

    if (rest)
        words_add(words, copy_string(strsep(&rest, " \t")));
    if (rest)
        words_add(words, copy_string(trim(rest)));
    free(line);
}

struct text join_with_nuls(char *const *words)
{
    struct text joined = {0};

    for (; words && *words; words++)
        text_add(&joined, *words, strlen(*words) + 1);
    return joined;
}
