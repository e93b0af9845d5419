/* json_listing.h - what --json prints, in the shape of Slurm's OpenAPI 0.0.38. */
#pragma once

#include "dialect/slurm/field.h"

/* Each row is printed as it comes. The name of each of its `members` is a path such as "time.end",
 * after a mark unless it is a text: '#' for a number, '?' for a boolean, '*' for a list of texts
 * and
 * '=' for a list of TRES. */
struct json_listing {
    const struct field *members;
    size_t count;
};

/* `name` is that of the list of rows. */
struct json_listing json_listing_begin(const struct field *members, const char *name);
void json_listing_add(struct json_listing *listing, const void *row);
void json_listing_end(void);
