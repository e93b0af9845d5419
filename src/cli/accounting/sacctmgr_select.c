/* sacctmgr_select.c - the associations that a statement is about. */
#include "base/alloc.h"
#include "cli/accounting/sacctmgr.h"
#include "cli/slurm/slurm.h"

enum {
    FEW_ROWS = 20 /* whose settings are fetched one by one */
};

struct association_filter {
    const char *accounts, *users;
    struct association_rows rows;
};

static bool names_account(const char *list, const char *name)
{
    EACH_ITEM (item, list)
        if (same_ignoring_case(item.text, name))
            return true;
    return false;
}

static void add_rows(void *context, const struct muster_object *account, int depth)
{
    struct association_filter *filter = context;
    struct association_rows *rows = &filter->rows;
    size_t first = rows->names.count;

    if (filter->accounts && !names_account(filter->accounts, account->name))
        return;
    if (!filter->users || !*filter->users)
        APPEND(rows->all, rows->count, ((struct association_row){account, "", depth}));
    EACH_ITEM (member, text_in(account, "members"))
        if (!filter->users || list_has(filter->users, member.text))
            words_add(&rows->names, copy_string(member.text));
    if (rows->names.count > first)
        qsort(rows->names.all + first, rows->names.count - first, sizeof *rows->names.all, by_text);
    for (size_t i = first; i < rows->names.count; i++)
        APPEND(rows->all, rows->count,
               ((struct association_row){account, rows->names.all[i], depth + 1}));
}

struct association_rows select_associations(struct manager *manager, const char *accounts,
                                            const char *users)
{
    struct association_filter filter = {accounts, users};

    if (accounts && !strchr(accounts, ',') && object_named(&manager->accounts, accounts))
        add_rows(&filter, object_named(&manager->accounts, accounts), 0);
    else
        walk_accounts(&manager->accounts, add_rows, &filter);
    if (filter.rows.count > FEW_ROWS)
        all_objects(&manager->associations);
    return filter.rows;
}

void association_rows_free(struct association_rows *rows)
{
    free(rows->all);
    words_free(&rows->names);
}

const struct muster_object *settings_of(struct manager *manager, const struct association_row *row)
{
    char *name = format_string("%s:%s", row->account->name, row->user);
    const struct muster_object *settings =
        *row->user ? object_named(&manager->associations, name) : row->account;

    free(name);
    return settings;
}

const char *default_account_of(struct manager *manager, const char *user)
{
    const char *set = text_in(object_named(&manager->users, user), "default_account");

    if (list_has(text_in(object_named(&manager->accounts, set), "members"), user))
        return set;
    EACH_OBJECT (account, &manager->accounts)
        if (strstr(text_in(&account->object, "members"), user) &&
            list_has(text_in(&account->object, "members"), user))
            return account->name;
    return "";
}

static bool names_user(const char *list, const char *user)
{
    EACH_ITEM (entry, list)
        if (starts_with(entry.text, user) && strchr("@", entry.text[strlen(user)]))
            return true;
    return false;
}

const char *admin_level_of(struct manager *manager, const char *user)
{
    static struct objects servers;

    if (!servers.muster)
        servers = objects_new(manager->muster, MUSTER_SERVER);

    const struct kept_object *server = tree_first(all_objects(&servers));

    if (same(user, ROOT) || names_user(text_in(&server->object, "managers"), user))
        return "Administrator";
    return names_user(text_in(&server->object, "operators"), user) ? "Operator" : "None";
}

void take_cluster(struct manager *manager, struct assignments *list)
{
    const char *clusters = take(list, "Clusters", 2);

    if (clusters && !names_account(clusters, cluster_name(manager->muster)))
        fatal(EXIT_FAILURE, "This cluster is %s, and reaches no other; leave out Cluster=%.64s",
              cluster_name(manager->muster), clusters);
}
