#include "dialect/slurm/columns.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/alloc.h"

enum {
    NAMED_WIDTH = 20,
    MAX_WIDTH = 4096,
};

static const struct field *find_letter(const struct columns *columns, char letter)
{
    for (const struct field *field = columns->fields; field->names; field++)
        if (letter && field->letter == letter)
            return field;
    return NULL;
}

/* Compares at most `length` characters. */
static const struct field *find_name(const struct columns *columns, const char *name, size_t length)
{
    for (const struct field *field = columns->fields; field->names; field++)
        EACH_ITEM (each, field->names)
            if (*name && strncasecmp(each.text, name, length) == 0)
                return field;
    return NULL;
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

static void add_every_letter(struct columns *columns)
{
    for (const char *range = "azAZ"; *range; range += 2)
        for (char letter = range[0]; letter <= range[1]; letter++)
            if (find_letter(columns, letter))
                APPEND(columns->all, columns->count,
                       ((struct column){find_letter(columns, letter), .suffix = copy_string("|")}));
    *columns->all[columns->count - 1].suffix = '\0';
}

/* As in Slurm, what begins with '%' and is no field is printed as it stands. */
void columns_from_letters(struct columns *columns, const char *format)
{
    if (same_ignoring_case(format, "%all")) {
        add_every_letter(columns);
        return;
    }
    while (*format) {
        const char *text = format, *end = strchrnul(format + 1, '%');
        struct column column = {0};

        if (*format == '%' && format + 1 < end) {
            const char *letter = read_width(format + 1, &column);

            column.field = find_letter(columns, *letter);
            if (column.field)
                text = letter + 1;
            else
                words_printf(&columns->unknown, "%.1s", letter);
        }
        column.width = column.field ? column.width : 0;
        column.suffix = must(strndup(text, (size_t)(end - text)));
        APPEND(columns->all, columns->count, column);
        format = end;
    }
}

void columns_from_names(struct columns *columns, const char *format)
{
    char *copy = copy_string(format);

    for (char *rest = copy, *width; (width = strsep(&rest, ","));) {
        const char *name = strsep(&width, ":");
        struct column column = {find_name(columns, name, strlen(name) + 1), NAMED_WIDTH};

        if (column.field) {
            column.suffix = copy_string(width ? read_width(width, &column) : "");
            APPEND(columns->all, columns->count, column);
        } else if (same_ignoring_case(name, "all")) {
            add_every_letter(columns);
        } else if (*name) {
            words_add(&columns->unknown, copy_string(name));
        }
    }
    free(copy);
}

static void add_for_sacct(struct columns *columns, const struct field *field, const char *given,
                          const char *separator)
{
    long width = given ? MAX(MIN(strtol(given, NULL, 10), MAX_WIDTH), -MAX_WIDTH) : field->width;

    APPEND(columns->all, columns->count,
           ((struct column){field, separator ? 0 : (int)labs(width), width > 0,
                            .suffix = copy_string(separator ? separator : " ")}));
}

void columns_for_sacct(struct columns *columns, const char *format, const char *separator,
                       bool after_last)
{
    columns->marks_cuts = true;
    EACH_ITEM (item, format) {
        char *width = item.text;
        const char *name = strsep(&width, "%");
        const struct field *field = find_name(columns, name, strlen(name) + 1);

        field = field ? field : find_name(columns, name, strlen(name));
        if (same_ignoring_case(name, "all"))
            for (field = columns->fields; field->names; field++)
                add_for_sacct(columns, field, width, separator);
        else if (field)
            add_for_sacct(columns, field, width, separator);
        else
            words_add(&columns->unknown, copy_string(name));
    }
    if (separator && !after_last && columns->count)
        *columns->all[columns->count - 1].suffix = '\0';
}

void columns_from_order(struct columns *columns, const char *order)
{
    bool is_descending = false;

    for (; *order; order++) {
        struct column column = {find_letter(columns, *order), .is_descending = is_descending};

        if (column.field)
            APPEND(columns->all, columns->count, column);
        else if (!strchr("+-#,% ", *order))
            words_printf(&columns->unknown, "%c", *order);
        is_descending = *order == '-' || (is_descending && !isalpha(*order));
    }
}

void columns_free(struct columns *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        free(columns->all[i].suffix);
    free(columns->all);
    words_free(&columns->unknown);
}

bool columns_have(const struct columns *columns, const char *letters)
{
    for (size_t i = 0; i < columns->count; i++) {
        const struct field *field = columns->all[i].field;

        if (field && field->letter && strchr(letters, field->letter))
            return true;
    }
    return false;
}

static void add_blanks(struct text *line, size_t count)
{
    memset(text_reserve(line, count), ' ', count);
    text_grow(line, count);
}

static void add_cell(struct text *line, const struct column *column, const char *cell, bool may_cut,
                     bool marks_cut)
{
    size_t width = (size_t)column->width, length = strlen(cell);
    size_t blanks = width > length ? width - length : 0;
    bool is_cut = may_cut && width && length > width;

    add_blanks(line, column->is_right ? blanks : 0);
    text_add(line, cell, is_cut ? width : length);
    if (is_cut && marks_cut)
        line->data[line->size - 1] = '+';
    add_blanks(line, column->is_right ? 0 : blanks);
    text_append(line, column->suffix);
}

void columns_add_line(const struct columns *columns, const void *row, struct text *line)
{
    struct text cell = {0};

    for (size_t i = 0; i < columns->count; i++) {
        const struct column *column = &columns->all[i];
        const struct field *field = column->field;
        const char *header = !field ? "" : field->header ? field->header : field->names;

        if (field && row)
            add_cell(line, column, fill_cell(&cell, field, row, &columns->display),
                     !field->header || !same(header, "JOBID"), columns->marks_cuts);
        else
            add_cell(line, column, header, true, false);
    }
    text_free(&cell);
}

char *columns_line(const struct columns *columns, const void *row)
{
    struct text line = {0};

    columns_add_line(columns, row, &line);
    return text_take(&line);
}

/* A run of digits sorts by its length first, and so as a number, unless it begins with 0. */
static void add_sortable(struct text *key, const char *cell)
{
    while (*cell) {
        size_t others = 0, digits = 0;

        while (cell[others] && !isdigit(cell[others]))
            others++;
        while (isdigit(cell[others + digits]))
            digits++;
        text_add(key, cell, others);
        if (digits)
            text_add(
                key,
                (uint8_t[]){'0', cell[others] == '0' ? 1 : (uint8_t)MIN(digits + 1, UINT8_MAX)}, 2);
        text_add(key, cell + others, digits);
        cell += others + digits;
    }
    text_add(key, "", 1);
}

void columns_add_key(const struct columns *order, const void *row, struct text *key)
{
    struct text cell = {0};

    for (size_t i = 0; i < order->count; i++) {
        size_t start = key->size;

        add_sortable(key,
                     fill_cell(&cell, order->all[i].field, row, &(struct display){.is_raw = true}));
        for (size_t at = start; order->all[i].is_descending && at < key->size; at++)
            key->data[at] = (char)~key->data[at];
    }
    text_free(&cell);
}
