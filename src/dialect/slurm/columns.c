#include "dialect/slurm/columns.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/alloc.h"

enum {
    NAMED_WIDTH = 20,
    MAX_WIDTH = 4096,
};

static bool find_letter(const struct field *fields, char letter, struct column *column,
                        struct error *error)
{
    for (column->field = fields; column->field->names; column->field++)
        if (letter && column->field->letter == letter)
            return true;
    return fail(error, "Invalid format specification: muster has no field %%%.1s", &letter);
}

static bool find_name(const struct field *fields, const char *name, struct column *column,
                      struct error *error)
{
    for (column->field = fields; column->field->names; column->field++)
        EACH_ITEM (each, column->field->names)
            if (same_ignoring_case(each.text, name))
                return true;
    return fail(error, "Invalid field requested: muster has no field \"%.64s\"", name);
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

bool columns_from_letters(struct columns *columns, const struct field *fields, const char *format,
                          struct error *error)
{
    while (*format) {
        struct column column = {0};

        if (*format == '%') {
            format = read_width(format + 1, &column);
            if (!find_letter(fields, *format++, &column, error))
                return false;
        }
        column.suffix = must(strndup(format, strcspn(format, "%")));
        format += strlen(column.suffix);
        APPEND(columns->all, columns->count, column);
    }
    return true;
}

bool columns_from_names(struct columns *columns, const struct field *fields, const char *format,
                        struct error *error)
{
    char *copy = copy_string(format);

    for (char *rest = copy, *width; (width = strsep(&rest, ","));) {
        struct column column = {.width = NAMED_WIDTH};

        if (!find_name(fields, strsep(&width, ":"), &column, error)) {
            free(copy);
            return false;
        }
        column.suffix = copy_string(width ? read_width(width, &column) : "");
        APPEND(columns->all, columns->count, column);
    }
    free(copy);
    return true;
}

bool columns_for_sacct(struct columns *columns, const struct field *fields, const char *format,
                       const char *separator, bool after_last, struct error *error)
{
    columns->marks_cuts = true;
    EACH_ITEM (item, format) {
        char *given = item.text;
        struct column column = {0};

        if (!find_name(fields, strsep(&given, "%"), &column, error))
            return false;

        long width =
            given ? MAX(MIN(strtol(given, NULL, 10), MAX_WIDTH), -MAX_WIDTH) : column.field->width;

        column.width = separator ? 0 : (int)labs(width);
        column.is_right = width > 0;

        column.suffix = copy_string(separator ? separator : " ");
        APPEND(columns->all, columns->count, column);
    }
    if (separator && !after_last && columns->count)
        *columns->all[columns->count - 1].suffix = '\0';
    return true;
}

bool columns_from_order(struct columns *columns, const struct field *fields, const char *order,
                        struct error *error)
{
    EACH_ITEM (key, order) {
        struct column column = {.is_descending = *key.text == '-'};

        if (!find_letter(fields, key.text[strspn(key.text, "+-")], &column, error))
            return false;
        APPEND(columns->all, columns->count, column);
    }
    return true;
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
