/* sacctmgr.h - the parts of sacctmgr. */
#pragma once

#include "cli/accounting/objects.h"
#include "cli/accounting/table.h"
#include "dialect/slurm/limit_keys.h"

enum entity {
    ENTITY_ACCOUNT,
    ENTITY_ASSOCIATION,
    ENTITY_USER,
    ENTITY_QOS,
    ENTITY_COORDINATOR,
    ENTITY_CLUSTER,
    ENTITY_TRES,
};

/* KEY=VALUE. `sign` is '+' or '-' for KEY+=VALUE, and else 0. */
struct assignment {
    char *key;
    const char *value;
    char sign;
    bool is_used;
};

struct assignments {
    struct assignment *all;
    size_t count;
};

/* One command line. For `add`, all its words are settings. */
struct statement {
    enum entity entity;
    struct assignments conditions, settings;
};

/* A word with no '=' is a list of names, unless it is a switch such as WithAssoc. */
void assignments_add(struct assignments *list, const char *word);
void assignments_free(struct assignments *list);

/* The values of that key in lower case or as they are, joined by commas, or NULL. They last until
 * the program ends. `keys` are those that will do, each cut short to at least `least` letters. */
const char *take(struct assignments *list, const char *keys, size_t least);
const char *take_lowered(struct assignments *list, const char *keys, size_t least);

/* Exits if one has not been taken. */
void require_all_used(const struct assignments *list);

struct manager {
    struct muster *muster;
    const struct options *options;
    struct objects accounts, associations, users, qos;

    /* What it is about to do. */
    struct muster_step *steps;
    struct setting_list *settings; /* for each of them */
    size_t step_count;
    struct text summary;
    struct words warnings;
};

/* sacctmgr_plan.c */

/* Adds a step, and returns its settings, which last until the next is added. */
struct setting_list *plan(struct manager *manager, enum muster_action action, enum muster_kind kind,
                          const char *name);

/* Adds those of the assignments that are limits and the like. Returns how many settings those are.
 */
size_t read_limits(struct manager *manager, struct setting_list *to, struct assignments *given,
                   unsigned owner, const struct muster_object *now);

/* Says what is planned, asks unless told not to, and does it. Returns the exit status. */
int commit(struct manager *manager);
void plan_free(struct manager *manager);

/* sacctmgr_select.c */

struct association_row {
    const struct muster_object *account;
    const char *user; /* "" for the account itself */
    int depth;
};

struct association_rows {
    struct association_row *all;
    size_t count;
    struct words names; /* that they point at */
};

/* In the order of the tree. Either list may be NULL for all, and with users, accounts' own rows are
 * left out. */
struct association_rows select_associations(struct manager *manager, const char *accounts,
                                            const char *users);
void association_rows_free(struct association_rows *rows);

/* Its settings, which for a user may be NULL. */
const struct muster_object *settings_of(struct manager *manager, const struct association_row *row);

/* "" if the user is in none. */
const char *default_account_of(struct manager *manager, const char *user);
const char *admin_level_of(struct manager *manager, const char *user);

/* Exits unless the statement is for this cluster. */
void take_cluster(struct manager *manager, struct assignments *list);

/* These plan, or for the last two print. */
void plan_add(struct manager *manager, struct statement *statement);
void plan_modify(struct manager *manager, struct statement *statement);
void plan_delete(struct manager *manager, struct statement *statement);
void plan_load(struct manager *manager, struct statement *statement);
void print_dump(struct manager *manager, struct statement *statement);
void print_entities(struct manager *manager, struct statement *statement);

/* For `load`: these take what exists already as it comes. */
void plan_account(struct manager *manager, const char *name, struct assignments *given);
void plan_member(struct manager *manager, const char *account, const char *user,
                 struct assignments *given);
void plan_user(struct manager *manager, const char *user, const char *default_account,
               struct assignments *given);
void plan_qos(struct manager *manager, const char *name, struct assignments *given);
