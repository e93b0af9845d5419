#include "dialect/slurm/field.h"

#include <stdlib.h>

char *fill_cell(struct text *cell, const struct field *field, const void *row,
                const struct display *display)
{
    text_clear(cell);
    if (field->show)
        field->show(cell, row, display);
    if (cell->size == 0 && field->otherwise)
        text_append(cell, field->otherwise);
    text_reserve(cell, 0);
    return make_printable(cell->data);
}

char *cell_of(const struct field *field, const void *row, const struct display *display)
{
    struct text cell = {0};

    return fill_cell(&cell, field, row, display);
}

void add_record(struct text *to, const struct field *fields, const void *row,
                const struct display *display, const char *line_break)
{
    for (const struct field *field = fields; field->names; field++) {
        char *value = cell_of(field, row, display);

        for (const char *label = field->names; *label && (*value || field->otherwise); label++) {
            if (*label == '\n')
                text_printf(to, "%s", line_break);
            else
                text_add(to, label, 1);
        }
        text_printf(to, "%s", value);
        free(value);
    }
}
