/* field.h - one fact about a job, a node or a partition, as a listing or a record has it. */
#pragma once

#include "dialect/slurm/display.h"

/* Adds nothing if the row has no such thing. */
typedef void field_fn(struct text *to, const void *row, const struct display *display);

/* A table of them ends with a zeroed one. */
struct field {
    const char *names;     /* as in "JobID:.10" and "JobID%10", joined by commas */
    field_fn *show;        /* NULL for what muster has not */
    const char *otherwise; /* for a row that has no such thing; NULL is "" */
    const char *header;    /* NULL is its name */
    char letter;           /* as in "%.10i" */
    int width;             /* of sacct's, which are on the left if it is negative */
};

/* Defines a field_fn whose body has `to`, `display`, and its row as `name`. */
#define DEFINE_FIELD(linkage, function, type, name)                                                \
    static void function##_of(struct text *to, const type *name, const struct display *display);   \
    linkage void function(struct text *to, const void *row, const struct display *display)         \
    {                                                                                              \
        function##_of(to, row, display);                                                           \
    }                                                                                              \
    static void function##_of(struct text *to, __attribute__((unused)) const type *name,           \
                              __attribute__((unused)) const struct display *display)

/* The field of that row, made printable. The caller frees it. */
char *cell_of(const struct field *field, const void *row, const struct display *display);

/* The same in place of what `cell` has. */
char *fill_cell(struct text *cell, const struct field *field, const void *row,
                const struct display *display);

/* Adds a record such as `scontrol show` prints. Each field's name is the text before its value, and
 * a '\n' in it becomes `line_break`. One with neither a value nor an `otherwise` is left out. */
void add_record(struct text *to, const struct field *fields, const void *row,
                const struct display *display, const char *line_break);
