#include "dialect/slurm/pattern.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"

enum {
    MAX_WIDTH = 9
};

static void add_literal(struct text *path, const char *text, size_t length, bool is_pattern)
{
    for (size_t i = 0; i < length; i++)
        text_printf(path, "%s%c", is_pattern && text[i] == '%' ? "%" : "", text[i]);
}

static void add_value(struct text *path, const struct placeholder *value, int width,
                      bool is_pattern)
{
    if (value->kind == AS_PATTERN) {
        text_printf(path, "%%%.0d%s", width, value->text);
        return;
    }
    for (int i = (int)strlen(value->text); value->kind == AS_NUMBER && i < width; i++)
        text_printf(path, "0");
    add_literal(path, value->text, strlen(value->text), is_pattern);
}

char *fill_pattern(const char *directory, const char *pattern,
                   const struct placeholder *placeholders, bool is_pattern)
{
    struct text path = {0};

    if (*pattern != '/') {
        add_literal(&path, directory, strlen(directory), is_pattern);
        text_printf(&path, "%s", same(directory, "/") ? "" : "/");
    }
    for (const char *c = pattern; *c; c++) {
        const char *letter = c + 1 + strspn(c + 1, DIGITS);
        const struct placeholder *value = placeholders;

        while (value->letter && (*c != '%' || value->letter != *letter))
            value++;
        if (value->letter)
            add_value(&path, value,
                      (int)MIN(strtoul(c + 1, NULL, 10) * (letter > c + 1), MAX_WIDTH), is_pattern);
        else
            add_literal(&path, c, 1, is_pattern);
        c = value->letter ? letter : c + starts_with(c, "%%");
    }
    return text_take(&path);
}
