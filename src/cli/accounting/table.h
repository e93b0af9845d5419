/* table.h - the tables of sacctmgr, sshare and sreport. */
#pragma once

#include "dialect/slurm/options.h"
#include <stdio.h>
#include <sys/param.h>

struct table_column {
    const char *header;
    int width;       /* negative is on the left */
    const void *key; /* for whoever fills it in */
};

struct text_table {
    struct table_column *columns;
    size_t count;
    bool has_header, is_parsable, ends_with_bar;
};

/* clang-format off */
#define TABLE_ROWS \
    {"noheader", 'n', NULL, WORKS, "leave out the header"}, \
    {"parsable", 'p', NULL, WORKS, "end each column with a |"}, \
    {"parsable2", 'P', NULL, WORKS, "the same, but for the last"}
/* clang-format on */

/* Sets the column for a name, which may be cut short, or returns false. */
typedef bool find_column_fn(const char *name, struct table_column *column);

/* `format` is "Name,Other%-20". It exits on a name that is unknown. */
struct text_table table_new(const struct options *options, const char *format,
                            find_column_fn *find);
void table_free(struct text_table *table);

void table_print_header(const struct text_table *table);

typedef void cell_fn(struct text *to, const void *key, const void *row);
void table_print_row(const struct text_table *table, cell_fn *show, const void *row);

/* Whether `word` is the beginning of `full`, with at least so many letters. */
bool begins_word(const char *word, const char *full, size_t least);
