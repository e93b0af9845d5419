/* listing.h - the lines of squeue and sinfo, in the order that was asked for. */
#pragma once

#include "base/tree.h"
#include "dialect/slurm/columns.h"
#include "dialect/slurm/options.h"

/* Rows that are made one after another, when it is their turn, since there may be millions. */
struct row_source {
    const void *row; /* the next */
    bool (*advance)(
        struct row_source *source); /* frees the source, and returns false, after the last */
};

/* Lines that are kept, to be printed in order. */
struct listing {
    const struct columns *columns, *order;
    struct tree entries;
    size_t added;
};

struct listing listing_new(const struct columns *columns, const struct columns *order);
void listing_add(struct listing *listing, const void *row);
void listing_add_source(struct listing *listing,
                        struct row_source *source); /* whose rows are in order */
bool listing_puts_first(const struct listing *listing, const void *row, const void *other);
void listing_print(struct listing *listing); /* and frees it */

/* Prints one line at once: with no `row`, the header. */
void columns_print(const struct columns *columns, const void *row);

/* From -O, or else -o, or else `usual`. `of` is "job" or "node". As in Slurm, both complain of an
 * unknown field and go on without it. */
void read_columns(struct columns *columns, const struct options *options, const char *usual,
                  const char *of);
void read_order(struct columns *order, const char *text);

/* Unless there is to be none. `cluster` may be NULL. */
void print_header(const struct columns *columns, const struct options *options,
                  const char *cluster);

/* With --iterate, waits until the next listing is due. Returns whether there is one. */
bool await_repetition(const struct options *options);

/* For sacct and sstat: reads the format and prints the header; and lists the fields. */
void begin_accounts(struct columns *columns, const struct options *options, const char *format);
int print_account_fields(void);
