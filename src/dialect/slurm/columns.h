/* columns.h - the listings of squeue, sinfo and sacct: fields, widths, headers and order. */
#pragma once

#include "base/words.h"
#include "dialect/slurm/field.h"

struct column {
    const struct field *field; /* NULL for text alone */
    int width;                 /* 0 is as wide as it takes */
    bool is_right, is_descending;
    char *suffix;
};

/* Starts out zeroed but for its first two. */
struct columns {
    const struct field *fields; /* to choose from */
    struct display display;
    struct column *all;
    size_t count;
    bool marks_cuts;      /* with a '+' */
    struct words unknown; /* what the format has named that is no field, and is left out */
};

/* "%.10i %j", "%all", and "JobID:.10,Name". */
void columns_from_letters(struct columns *columns, const char *format);
void columns_from_names(struct columns *columns, const char *format);

/* sacct's "JobID,State%20", whose names may be cut short. With a `separator`, widths do not count.
 */
void columns_for_sacct(struct columns *columns, const char *format, const char *separator,
                       bool after_last);

/* "P,-t": a sort order. */
void columns_from_order(struct columns *columns, const char *order);

void columns_free(struct columns *columns);

/* Whether one of them has one of those letters. */
bool columns_have(const struct columns *columns, const char *letters);

/* With no `row`, the header. The caller frees it. */
char *columns_line(const struct columns *columns, const void *row);
void columns_add_line(const struct columns *columns, const void *row, struct text *line);

/* Adds bytes that sort as the row does in that order. */
void columns_add_key(const struct columns *order, const void *row, struct text *key);
