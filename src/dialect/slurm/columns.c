#include "dialect/slurm/columns.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "cli/slurm/slurm.h"

enum {
    NAMED_WIDTH = 20,
    MAX_WIDTH = 4096,
};

static const struct field *by_letter(const struct field *field, char letter)
{
    for (; field->names; field++)
        if (letter && field->letter == letter)
            return field;
    fatal(EXIT_FAILURE, "Invalid format specification: muster has no field %%%.1s", &letter);
}

static const struct field *by_name(const struct field *field, const char *name)
{
    for (; field->names; field++)
        EACH_ITEM (each, field->names)
            if (same_ignoring_case(each.text, name))
                return field;
    fatal(EXIT_FAILURE, "Invalid field requested: muster has no field \"%.64s\"", name);
}

/* Reads "[.][WIDTH]", and returns what follows. */
static const char *read_width(const char *text, struct column *column)
{
    column->is_right = *text == '.';
    text += column->is_right;

    size_t digits = strspn(text, DIGITS);

    column->width = digits ? (int)MIN(strtoul(text, NULL, 10), MAX_WIDTH) : 0;
    return text + digits;
}

void columns_from_letters(struct columns *columns, const struct field *fields, const char *format)
{
    while (*format) {
        struct column column = {0};

        if (*format == '%') {
            format = read_width(format + 1, &column);
            column.field = by_letter(fields, *format++);
        }
        column.suffix = must(strndup(format, strcspn(format, "%")));
        format += strlen(column.suffix);
        APPEND(columns->all, columns->count, column);
    }
}

void columns_from_names(struct columns *columns, const struct field *fields, const char *format)
{
    char *copy = copy_string(format);

    for (char *rest = copy, *width; (width = strsep(&rest, ","));) {
        struct column column = {by_name(fields, strsep(&width, ":")), NAMED_WIDTH};

        column.suffix = copy_string(width ? read_width(width, &column) : "");
        APPEND(columns->all, columns->count, column);
    }
    free(copy);
}

void columns_for_sacct(struct columns *columns, const struct field *fields, const char *format,
                       const char *separator, bool after_last)
{
    columns->marks_cuts = true;
    EACH_ITEM (item, format) {
        char *given = item.text;
        const struct field *field = by_name(fields, strsep(&given, "%"));
        long width =
            given ? MAX(MIN(strtol(given, NULL, 10), MAX_WIDTH), -MAX_WIDTH) : field->width;
        struct column column = {field, separator ? 0 : (int)labs(width), width > 0};

        column.suffix = copy_string(separator ? separator : " ");
        APPEND(columns->all, columns->count, column);
    }
    if (separator && !after_last && columns->count)
        *columns->all[columns->count - 1].suffix = '\0';
}

void columns_from_order(struct columns *columns, const struct field *fields, const char *order)
{
    EACH_ITEM (key, order) {
        struct column column = {by_letter(fields, key.text[strspn(key.text, "+-")])};

        column.is_descending = *key.text == '-';
        APPEND(columns->all, columns->count, column);
    }
}

void columns_free(struct columns *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        free(columns->all[i].suffix);
    free(columns->all);
}

char *cell_of(const struct field *field, const void *row)
{
    struct text cell = {0};

    text_printf(&cell, "%s", field && !row ? field->header : "");
    if (field && row)
        field->show(&cell, row, field->detail);
    return make_printable(text_take(&cell));
}

char *columns_line(const struct columns *columns, const void *row)
{
    struct text line = {0};

    for (size_t i = 0; i < columns->count; i++) {
        const struct column *column = &columns->all[i];
        char *cell = cell_of(column->field, row);
        size_t width = (size_t)column->width;
        bool is_id = row && column->field && same(column->field->header, "JOBID");

        if (width && strlen(cell) > width && !is_id) {
            cell[width] = '\0';
            if (columns->marks_cuts && row)
                cell[width - 1] = '+';
        }
        text_printf(&line, "%*s%s", column->is_right ? column->width : -column->width, cell,
                    column->suffix);
        free(cell);
    }
    return text_take(&line);
}

void columns_print(const struct columns *columns, const void *row)
{
    char *line = columns_line(columns, row);

    puts(line);
    free(line);
}
