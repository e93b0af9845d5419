/* catalog.h - the kinds of object that managers make, from resources to nodes.
 * Loading, changing and listing them are loops over these rows. */
#pragma once

#include "model/attributes/attribute.h"

struct catalog {
    const struct table *table;
    const ProtobufCMessageDescriptor *type; /* of its records, whose first field is the name */
    enum shelf shelf;
    Status unknown;
    size_t tree_offset;   /* in the state */
    size_t size;          /* of an object, which begins as a struct named */
    size_t limits_offset; /* in an object, if its record has a policy */

    /* Any of these may be NULL. `object` has a new record, or is new itself, when it is refreshed.
     */
    void (*added)(struct state *state, void *object);
    void (*refresh)(struct state *state, void *object);
    void (*removing)(struct state *state, void *object);
    void (*free)(struct state *state, void *object); /* what it has besides its record */

    const char *built_in; /* the name of one that always exists, or NULL */
    int64_t since;        /* the first format that has the kind; 0 is 1 */
};

/* Each may refer to those before it. Ended by a row that has no table. */
extern const struct catalog catalogs[];

const struct catalog *catalog_of(Kind kind); /* NULL for other kinds */
struct tree *catalog_tree(const struct state *state, const struct catalog *catalog);

/* An owned record with the default settings. */
void *catalog_new_record(const struct state *state, const struct catalog *catalog,
                         const char *name);

/* Takes over the record, and does not save it. Returns the object. */
void *catalog_add(struct state *state, const struct catalog *catalog, void *record);

/* The index of the limits in the object's record, or NULL if that has no policy. */
struct limit_index *catalog_limits(const struct catalog *catalog, void *object);

/* Call one when an object's record has been changed or replaced. The second only brings the object
 * up to date, and leaves the saving for later. */
void catalog_save(struct state *state, Kind kind, void *object);
void catalog_refresh(struct state *state, const struct catalog *catalog, void *object);
void catalog_delete(struct state *state, Kind kind, void *object);

/* For state_free(). */
void catalog_free_objects(struct state *state, const struct catalog *catalog);
