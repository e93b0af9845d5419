#include "cli/slurm/listing.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/words.h"
#include "cli/slurm/slurm.h"

struct listed_row {
    const struct columns *order;
    struct words keys;
    size_t number; /* which settles a tie */
    char *line;
    struct row_source *source; /* that the row came from, or NULL */
    struct tree_link link;
};

static int by_keys(const void *left, const void *right)
{
    const struct listed_row *a = left;
    const struct listed_row *b = right;

    for (size_t i = 0; i < a->order->count; i++) {
        int difference = strverscmp(a->keys.all[i], b->keys.all[i]);

        if (difference)
            return (difference > 0) == a->order->all[i].is_descending ? -1 : 1;
    }
    return COMPARE(a->number, b->number);
}

struct listing listing_new(const struct columns *columns, const struct columns *order)
{
    return (struct listing){columns, order, TREE(struct listed_row, link, by_keys)};
}

static struct listed_row *entry_for(const struct listing *listing, const void *row)
{
    struct listed_row *entry = NEW(struct listed_row);

    *entry = (struct listed_row){listing->order, .number = listing->added,
                                 columns_line(listing->columns, row)};
    for (size_t i = 0; i < listing->order->count; i++)
        words_add(&entry->keys, cell_of(listing->order->all[i].field, row));
    return entry;
}

static void entry_free(struct listed_row *entry)
{
    words_free(&entry->keys);
    free(entry->line);
    free(entry);
}

static void insert(struct listing *listing, const void *row, struct row_source *source)
{
    struct listed_row *entry = entry_for(listing, row);

    entry->source = source;
    tree_insert(&listing->entries, entry);
    listing->added++;
}

void listing_add(struct listing *listing, const void *row)
{
    insert(listing, row, NULL);
}

void listing_add_source(struct listing *listing, struct row_source *source)
{
    insert(listing, source->row, source);
}

bool listing_puts_first(const struct listing *listing, const void *row, const void *other)
{
    struct listed_row *a = entry_for(listing, row);
    struct listed_row *b = entry_for(listing, other);
    bool is_first = by_keys(a, b) < 0;

    entry_free(a);
    entry_free(b);
    return is_first;
}

void listing_print(struct listing *listing)
{
    for (struct listed_row *entry; (entry = tree_pop(&listing->entries)); entry_free(entry)) {
        puts(entry->line);
        if (entry->source && entry->source->advance(entry->source))
            listing_add_source(listing, entry->source);
    }
}

void columns_print(const struct columns *columns, const void *row)
{
    char *line = columns_line(columns, row);

    puts(line);
    free(line);
}

void read_columns(struct columns *columns, const struct field *fields,
                  const struct options *options, const char *usual)
{
    struct error error;
    bool valid =
        given(options, "Format")
            ? columns_from_names(columns, fields, given(options, "Format"), &error)
            : columns_from_letters(columns, fields, given_or(options, "format", usual), &error);

    require_valid(valid, EXIT_FAILURE, NULL, &error);
}

void read_order(struct columns *order, const struct field *fields, const char *text)
{
    struct error error;

    require_valid(columns_from_order(order, fields, text, &error), EXIT_FAILURE, NULL, &error);
}
