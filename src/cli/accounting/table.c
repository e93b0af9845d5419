#include "cli/accounting/table.h"

#include <stdio.h>

#include "base/alloc.h"
#include "cli/slurm/slurm.h"

enum {
    MAX_WIDTH = 10000
};

bool begins_word(const char *word, const char *full, size_t least)
{
    return strlen(word) >= MIN(least, strlen(full)) && abbreviates(word, full);
}

struct text_table table_new(const struct options *options, const char *format, find_column_fn *find)
{
    struct text_table table = {.has_header = !given(options, "noheader"),
                               .is_parsable =
                                   given(options, "parsable") || given(options, "parsable2"),
                               .ends_with_bar = !given(options, "parsable2")};

    EACH_ITEM (item, format) {
        char *width = item.text;
        struct table_column column;

        if (!find(strsep(&width, "%"), &column))
            fatal(EXIT_FAILURE, "Unknown field '%.64s'; the manual page lists the fields",
                  item.text);

        long asked = width ? strtol(width, NULL, 10) : 0;

        if (asked)
            column.width = (int)MAX(MIN(asked, MAX_WIDTH), -MAX_WIDTH);
        APPEND(table.columns, table.count, column);
    }
    return table;
}

void table_free(struct text_table *table)
{
    free(table->columns);
}

static void print_cell(const struct text_table *table, size_t index, const char *text,
                       bool marks_cut)
{
    int width = table->columns[index].width;
    int room = abs(width);

    if (table->is_parsable)
        printf("%s%s", text, index + 1 < table->count || table->ends_with_bar ? "|" : "");
    else if (marks_cut && strlen(text) > (size_t)room)
        printf("%.*s+ ", room - 1, text);
    else
        printf("%*.*s ", width, room, text);
}

void table_print_header(const struct text_table *table)
{
    if (!table->has_header)
        return;
    for (size_t i = 0; i < table->count; i++)
        print_cell(table, i, table->columns[i].header, false);
    putchar('\n');
    for (size_t i = 0; i < table->count && !table->is_parsable; i++) {
        for (int dash = abs(table->columns[i].width); dash > 0; dash--)
            putchar('-');
        fputs(i + 1 < table->count ? " " : " \n", stdout);
    }
}

void table_print_row(const struct text_table *table, cell_fn *show, const void *row)
{
    struct text cell = {0};

    for (size_t i = 0; i < table->count; i++) {
        text_clear(&cell);
        show(&cell, table->columns[i].key, row);
        print_cell(table, i, cell.size ? make_printable(cell.data) : "", true);
    }
    putchar('\n');
    text_free(&cell);
}
