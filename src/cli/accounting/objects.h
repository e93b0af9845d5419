/* objects.h - copies of the objects that the heads have, fetched when they are first asked for. */
#pragma once

#include "base/tree.h"
#include "dialect/values.h"

#define ROOT "root"

struct kept_object {
    const char *name;
    struct muster_object object;
    struct tree_link link;
};

struct objects {
    struct muster *muster;
    enum muster_kind kind;
    struct tree kept; /* by name */
    bool has_all;
};

struct objects objects_new(struct muster *muster, enum muster_kind kind);
void objects_free(struct objects *objects);

/* These two exit on a failure. The first returns NULL if there is none of that name. */
const struct muster_object *object_named(struct objects *objects, const char *name);
const struct tree *all_objects(struct objects *objects);

#define EACH_OBJECT(it, objects) TREE_EACH (const struct kept_object, it, all_objects(objects))

/* A muster_visit that adds to a struct objects. */
void keep_object(void *context, const struct muster_object *object);

/* An attribute of an object that may be NULL, or "". */
const char *text_in(const struct muster_object *object, const char *name);

/* Visits root and each account beneath it, a parent before its children. `accounts` have a
 * "parent", and those that have a "user" are left out. */
typedef void account_visit(void *context, const struct muster_object *account, int depth);
void walk_accounts(struct objects *accounts, account_visit *visit, void *context);
