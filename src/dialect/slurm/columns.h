/* columns.h - the listings of squeue, sinfo and sacct: fields, widths, headers and order. */
#pragma once

#include "base/error.h"
#include "base/words.h"

/* `detail` is the field's own. */
typedef void field_fn(struct text *to, const void *row, const char *detail);

/* A table of them ends with a zeroed one. */
struct field {
    char letter;       /* in "%.10i" */
    const char *names; /* in "JobID:.10" and "JobID%10", joined by commas */
    const char *header;
    field_fn *show;
    const char *detail;
    long width; /* of sacct's, which are on the left if it is negative */
};

struct column {
    const struct field *field; /* NULL for text alone */
    int width;                 /* 0 is as wide as it takes */
    bool is_right, is_descending;
    char *suffix;
};

/* Starts out zeroed. The parsers fail on a field that the table lacks. */
struct columns {
    struct column *all;
    size_t count;
    bool marks_cuts; /* with a '+' */
};

bool columns_from_letters(struct columns *columns, const struct field *fields, const char *format,
                          struct error *error);
bool columns_from_names(struct columns *columns, const struct field *fields, const char *format,
                        struct error *error);

/* sacct's "JobID,State%20". With a `separator`, widths do not count. */
bool columns_for_sacct(struct columns *columns, const struct field *fields, const char *format,
                       const char *separator, bool after_last, struct error *error);

/* "P,-t": a sort order. */
bool columns_from_order(struct columns *columns, const struct field *fields, const char *order,
                        struct error *error);

void columns_free(struct columns *columns);

/* With no `row`, the header. The caller frees it. */
char *columns_line(const struct columns *columns, const void *row);

/* One field of the row, or with no `row` its header. The caller frees it. */
char *cell_of(const struct field *field, const void *row);
