/* limit_keys.h - what sacctmgr sets and shows of an association or a QOS, as attributes. */
#pragma once

#include "base/error.h"
#include "base/words.h"
#include "muster.h"

enum key_form {
    KEY_TEXT,        /* the attribute as it is */
    KEY_LINE,        /* one party's line of a limit on jobs */
    KEY_TRES_LINES,  /* the same for resources */
    KEY_TRES_BOUNDS, /* resources_max or resources_min */
    KEY_WALL,
    KEY_BUDGETS,
    KEY_SHARES,
    KEY_QOS_LIST,
    KEY_FLAGS,
    KEY_FACTOR,
    KEY_PREEMPT_MODE,
    KEY_IGNORED, /* muster has no such thing */
};

enum {
    OF_ASSOCIATION = 1,
    OF_QOS = 2,
    OF_BOTH = 3
};

struct limit_key {
    const char *names; /* joined by commas; a dump has the first */
    size_t least;      /* letters that will do */
    const char *header;
    int width;
    unsigned owners;
    enum key_form form;
    const char *attribute; /* for KEY_IGNORED, what it shows */
    const char *party;
    const char *tres; /* the only one that it is about, or NULL */
};

extern const struct limit_key limit_keys[]; /* ended by a zeroed one */

/* NULL if there is none. */
const struct limit_key *find_limit_key(const char *word, unsigned owners);

/* Whether an association that does not set it has its parent's. */
bool key_is_inherited(const struct limit_key *key);

/* Starts out zeroed. */
struct setting_list {
    struct muster_setting *all;
    size_t count;
    struct words strings, warnings;
};

/* An empty value unsets it. */
void add_setting(struct setting_list *to, const char *name, enum muster_operation operation,
                 const char *value);
void setting_list_free(struct setting_list *list);

/* Adds what KEY=VALUE comes to; `sign` is '+' or '-' for KEY+=VALUE, and else 0. `now` is the
 * object as it is, or NULL. */
bool read_limit_key(struct setting_list *to, const struct limit_key *key, char sign,
                    const char *value, const struct muster_object *now, struct error *error);

/* limit_values.c: adds its value for the first of the objects. The others are those above it, and
 * any may be NULL. `in_full` is for a dump, which has minutes and megabytes. */
void show_limit_key(struct text *to, const struct limit_key *key,
                    const struct muster_object *const *objects, size_t count, bool in_full);

/* The flags of a QOS that are attributes. */
extern const char *const qos_flags[3][2];

/* Slurm's name for a resource, and the reverse. The caller frees both. */
char *tres_name(const char *resource);
char *resource_of_tres(const char *tres);
