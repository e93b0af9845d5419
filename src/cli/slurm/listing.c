#include "cli/slurm/listing.h"

#include <stdio.h>
#include <time.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/job_tables.h"

enum {
    USUAL_ROW_BYTES = 500
};

struct listed_row {
    struct tree_link link;
    struct row_source *source; /* that the row came from, or NULL */
    size_t key_size;
    uint8_t key[]; /* and after it the line */
};

static int by_keys(const void *left, const void *right)
{
    const struct listed_row *a = left, *b = right;

    return bytes_compare((struct bytes){a->key, a->key_size}, (struct bytes){b->key, b->key_size});
}

struct listing listing_new(const struct columns *columns, const struct columns *order)
{
    return (struct listing){columns, order, TREE(struct listed_row, link, by_keys)};
}

static struct listed_row *entry_for(const struct listing *listing, const void *row)
{
    struct text both = {0};

    text_reserve(&both, USUAL_ROW_BYTES);
    columns_add_key(listing->order, row, &both);
    put_u64(text_reserve(&both, sizeof(uint64_t)), listing->added); /* which settles a tie */
    text_grow(&both, sizeof(uint64_t));

    size_t key_size = both.size;

    columns_add_line(listing->columns, row, &both);

    struct listed_row *entry = allocate(1, sizeof *entry + both.size + 1);

    entry->key_size = key_size;
    memcpy(entry->key, both.data, both.size);
    text_free(&both);
    return entry;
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

    free(a);
    free(b);
    return is_first;
}

void listing_print(struct listing *listing)
{
    for (struct listed_row *entry; (entry = tree_pop(&listing->entries)); free(entry)) {
        puts((const char *)entry->key + entry->key_size);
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

void read_columns(struct columns *columns, const struct options *options, const char *usual,
                  const char *of)
{
    if (given(options, "Format"))
        columns_from_names(columns, given(options, "Format"));
    else
        columns_from_letters(columns, given_or(options, "format", usual));
    for (size_t i = 0; i < columns->unknown.count; i++)
        complain("error: Invalid %s format specification: %s",
                 given(options, "Format") ? "job" : of, columns->unknown.all[i]);
}

void read_order(struct columns *order, const char *text)
{
    columns_from_order(order, text);
    for (size_t i = 0; i < order->unknown.count; i++)
        complain("error: Invalid sort specification: %s", order->unknown.all[i]);
    words_free(&order->unknown);
}

void print_header(const struct columns *columns, const struct options *options, const char *cluster)
{
    if (cluster && !given(options, "noheader"))
        printf("CLUSTER: %s\n", cluster);
    if (given(options, "noheader"))
        return;
    if (given(options, "long") || given(options, "iterate"))
        fputs(ctime_r(&(time_t){time(NULL)}, (char[32]){""}), stdout);
    columns_print(columns, NULL);
}

bool await_repetition(const struct options *options)
{
    int64_t seconds = count_given(options, "iterate");

    if (!seconds || puts("") < 0 || fflush(stdout) != 0)
        return false;
    sleep_ms(1000 * seconds);
    return true;
}

void begin_accounts(struct columns *columns, const struct options *options, const char *format)
{
    bool is_parsable = given(options, "parsable") || given(options, "parsable2");

    *columns = (struct columns){sacct_fields, display_of(options)};
    columns_for_sacct(columns, format, is_parsable ? given_or(options, "delimiter", "|") : NULL,
                      !given(options, "parsable2"));
    for (size_t i = 0; i < columns->unknown.count; i++)
        complain("error: Invalid field requested: \"%.64s\"; %s -e lists the fields",
                 columns->unknown.all[i], options->command);
    if (columns->unknown.count)
        exit(EXIT_FAILURE);
    if (given(options, "noheader"))
        return;
    columns_print(columns, NULL);
    for (size_t i = 0; i < columns->count && !is_parsable; i++) {
        for (int dash = 0; dash < columns->all[i].width; dash++)
            putchar('-');
        fputs(i + 1 < columns->count ? " " : " \n", stdout);
    }
}

int print_account_fields(void)
{
    for (size_t i = 0; sacct_fields[i].names; i++)
        printf("%-19s%c", sacct_fields[i].names,
               i % 4 == 3 || !sacct_fields[i + 1].names ? '\n' : ' ');
    return 0;
}
