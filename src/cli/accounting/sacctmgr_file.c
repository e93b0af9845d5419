/* sacctmgr_file.c - dump and load: the whole tree as lines like User - 'alice':Fairshare=2. */
#include "base/alloc.h"
#include "base/file.h"
#include "cli/accounting/sacctmgr.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/dump_line.h"

enum {
    MAX_FILE_BYTES = 16 << 20
};

struct dump {
    struct manager *manager;
    struct text text;
};

static void add_quoted(struct text *to, const char *key, const char *value)
{
    const char *quote = strchr(value, '\'') ? "\"" : "'";

    if (*value)
        text_printf(to, ":%s=%s%s%s", key, quote, value, quote);
}

static void add_limits(struct text *to, const struct muster_object *settings, unsigned owner)
{
    struct text value = {0};

    for (const struct limit_key *key = limit_keys; key->names; key++) {
        char *name = must(strndup(key->names, strcspn(key->names, ",")));

        text_clear(&value);
        if (key->owners & owner && !key->tres && key->form != KEY_IGNORED)
            show_limit_key(&value, key, &settings, 1, true);
        if (key->form == KEY_TEXT || key->form == KEY_QOS_LIST)
            add_quoted(to, name, text_string(&value));
        else if (value.size)
            text_printf(to, ":%s=%s", name, value.data);
        free(name);
    }
    text_printf(to, "\n");
    text_free(&value);
}

static void dump_user(struct dump *dump, const struct association_row *row)
{
    const char *level = admin_level_of(dump->manager, row->user);

    text_printf(&dump->text, "User - '%s'", row->user);
    add_quoted(&dump->text, "DefaultAccount", default_account_of(dump->manager, row->user));
    add_quoted(&dump->text, "AdminLevel", same(level, "None") ? "" : level);
    add_quoted(&dump->text, "Coordinator",
               list_has(text_in(row->account, "coordinators"), row->user) ? row->account->name
                                                                          : "");
    add_limits(&dump->text, settings_of(dump->manager, row), OF_ASSOCIATION);
}

static void dump_children(void *context, const struct muster_object *parent, int depth)
{
    struct dump *dump = context;
    struct association_rows rows = select_associations(dump->manager, parent->name, NULL);
    size_t start = dump->text.size;

    (void)depth;
    text_printf(&dump->text, "Parent - '%s'\n", parent->name);

    size_t first = dump->text.size;

    for (size_t i = 1; i < rows.count; i++)
        dump_user(dump, &rows.all[i]);
    EACH_OBJECT (account, &dump->manager->accounts) {
        if (!same(text_in(&account->object, "parent"), parent->name))
            continue;
        text_printf(&dump->text, "Account - '%s'", account->name);
        add_quoted(&dump->text, "Description", text_in(&account->object, "description"));
        add_quoted(&dump->text, "Organization", text_in(&account->object, "organization"));
        add_limits(&dump->text, &account->object, OF_ASSOCIATION);
    }
    if (dump->text.size == first)
        dump->text.data[dump->text.size = start] = '\0';
    if (*text_in(parent, "groups") || *text_in(parent, "budget_period"))
        complain("warning: the groups and the budget_period of %s are left out; qmgr -c 'p s' "
                 "prints all",
                 parent->name);
    association_rows_free(&rows);
}

void print_dump(struct manager *manager, struct statement *statement)
{
    const char *cluster = cluster_name(manager->muster),
               *name = take(&statement->conditions, "Names", 1);
    const char *given_path = take(&statement->conditions, "File", 1);
    char *path = given_path ? copy_string(given_path) : format_string("./%s.cfg", cluster);
    struct dump dump = {manager};
    struct error error;

    if (name && !same_ignoring_case(name, cluster))
        fatal(EXIT_FAILURE, "This cluster is %s, and reaches no other", cluster);
    require_all_used(&statement->conditions);
    all_objects(&manager->associations);
    all_objects(&manager->users);
    text_printf(
        &dump.text,
        "# The accounts of %s, for sacctmgr load. It needs the QOS to exist.\nCluster - '%s'",
        cluster, cluster);
    add_limits(&dump.text, object_named(&manager->accounts, ROOT), OF_ASSOCIATION);
    walk_accounts(&manager->accounts, dump_children, &dump);
    if (same(path, "/dev/stdout"))
        fputs(dump.text.data, stdout);
    else
        require_valid(write_file(path, 0644, text_bytes(&dump.text), &error), NULL, &error);
    text_free(&dump.text);
    free(path);
}

struct loading {
    struct manager *manager;
    char *parent;
    struct words
        coordinations;     /* each an account and then a user, since the account may come later */
    struct words defaults; /* the same */
};

static void note_pairs(struct words *pairs, const char *accounts, const char *user)
{
    EACH_ITEM (account, accounts ? accounts : "") {
        words_add(pairs, copy_string(account.text));
        words_add(pairs, copy_string(user));
    }
}

static void load_user(struct loading *loading, const char *name, struct assignments *given)
{
    const struct muster_object *account =
        object_named(&loading->manager->accounts, loading->parent);

    bool is_for_all = !take(given, "Partition", 4);

    if (!is_for_all) {
        complain(
            "warning: %s's limits in one partition of %s are ignored; give the partition a QOS",
            name, loading->parent);
        for (size_t i = 0; i < given->count; i++)
            given->all[i].is_used = true;
    }
    plan_member(loading->manager, account ? account->name : loading->parent, name,
                is_for_all ? given : &(struct assignments){0});
    plan_user(loading->manager, name, NULL, given);
    note_pairs(&loading->defaults, take_lowered(given, "DefaultAccount", 8), name);
    note_pairs(&loading->coordinations, take_lowered(given, "Coordinator", 2), name);
}

static bool load_line(struct loading *loading, char *text, struct error *error)
{
    struct assignments given = {0};
    struct dump_line line;

    if (!read_dump_line(text, &line, error))
        return false;

    const char *kind = line.kind, *name = line.name;

    for (size_t i = 0; i < line.assignments.count; i++)
        assignments_add(&given, line.assignments.all[i]);
    words_free(&line.assignments);
    if (same_ignoring_case(kind, "User")) {
        load_user(loading, name, &given);
    } else if (same_ignoring_case(kind, "Account")) {
        char *parent = format_string("Parent=%s", loading->parent);

        assignments_add(&given, parent);
        plan_account(loading->manager, name, &given);
        free(parent);
    } else if (same_ignoring_case(kind, "Parent")) {
        replace_string(&loading->parent, name);
    } else if (same_ignoring_case(kind, "Cluster")) {
        take(&given, "Classification", 3);
        plan_account(loading->manager, ROOT, &given);
    } else if (same_ignoring_case(kind, "QOS")) {
        plan_qos(loading->manager, name, &given);
    }
    for (size_t i = 0; i < given.count && !*error->text; i++)
        if (!given.all[i].is_used)
            error_set(error, "Unknown option: %.64s; take it out", given.all[i].key);
    assignments_free(&given);
    return !*error->text;
}

static void plan_pairs(struct manager *manager, struct words *pairs, bool are_defaults)
{
    for (size_t i = 0; i < pairs->count; i += 2) {
        if (are_defaults)
            plan_user(manager, pairs->all[i + 1], pairs->all[i], &(struct assignments){0});
        else
            add_setting(plan(manager, MUSTER_CHANGE, MUSTER_ACCOUNT, pairs->all[i]), "coordinators",
                        MUSTER_ADD, pairs->all[i + 1]);
    }
    words_free(pairs);
}

void plan_load(struct manager *manager, struct statement *statement)
{
    const char *path = take(&statement->conditions, "Names,File", 1);
    struct loading loading = {manager, copy_string(ROOT)};
    struct text file = {0};
    struct error error = {""};
    size_t number = 0;

    if (!path)
        fatal(EXIT_FAILURE, "No filename given; name the file to load");
    if (take(&statement->conditions, "Clean", 5))
        fatal(EXIT_FAILURE, "Clean is not supported, since it would forget what accounts have "
                            "spent; delete those that the file lacks");
    require_valid(read_file(path, MAX_FILE_BYTES, &file, &error), NULL, &error);
    text_to_unix(&file);
    all_objects(&manager->accounts);
    all_objects(&manager->associations);
    for (char *rest = file.data, *line; rest && (line = strsep(&rest, "\n"));) {
        number++;
        if (!load_line(&loading, line, &error))
            fatal(EXIT_FAILURE, "%s, line %zu: %s", path, number, error.text);
    }
    plan_pairs(manager, &loading.defaults, true);
    plan_pairs(manager, &loading.coordinations, false);
    text_printf(&manager->summary, " Loading %s\n", path);
    free(loading.parent);
    text_free(&file);
}
