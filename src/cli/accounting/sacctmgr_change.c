/* sacctmgr_change.c - add, modify and delete, as steps of a plan. */
#include "base/alloc.h"
#include "cli/accounting/sacctmgr.h"
#include "cli/slurm/slurm.h"

static void copy_setting(struct setting_list *to, const char *attribute, const char *value)
{
    if (value)
        add_setting(to, attribute, MUSTER_SET, value);
}

static void change_list(struct manager *manager, enum muster_kind kind, const char *name,
                        const char *attribute, enum muster_operation operation, const char *items)
{
    add_setting(plan(manager, MUSTER_CHANGE, kind, name), attribute, operation, items);
}

static void say(struct manager *manager, const char *heading, const char *name, const char *user)
{
    if (!strstr(text_string(&manager->summary), heading))
        text_printf(&manager->summary, " %s\n", heading);
    text_printf(&manager->summary, "  %s%s%s\n", name, *user ? " " : "", user);
}

static const char *require_names(struct assignments *list, const char *keys, bool in_lower_case)
{
    const char *names = (in_lower_case ? take_lowered : take)(list, keys, 1);

    if (!names || !*names)
        fatal(EXIT_FAILURE, "Need a name; --help shows where");
    return names;
}

static void require_changes(const struct manager *manager, const char *complaint)
{
    if (manager->step_count == 0)
        die(EXIT_FAILURE, "%s", complaint);
}

void plan_account(struct manager *manager, const char *name, struct assignments *given)
{
    const struct muster_object *now = object_named(&manager->accounts, name);
    struct setting_list *settings =
        plan(manager, now ? MUSTER_CHANGE : MUSTER_CREATE, MUSTER_ACCOUNT, name);
    const char *parent = take_lowered(given, "ParentName", 4);

    if (!now) {
        copy_setting(settings, "description", name);
        copy_setting(settings, "organization", parent && !same(parent, ROOT) ? parent : name);
    }
    copy_setting(settings, "parent", parent);
    copy_setting(settings, "description", take(given, "Description", 3));
    copy_setting(settings, "organization", take(given, "Organization", 1));
    read_limits(manager, settings, given, OF_ASSOCIATION, now);
}

void plan_qos(struct manager *manager, const char *name, struct assignments *given)
{
    const struct muster_object *now = object_named(&manager->qos, name);

    read_limits(manager, plan(manager, now ? MUSTER_CHANGE : MUSTER_CREATE, MUSTER_QOS, name),
                given, OF_QOS, now);
}

static bool is_plain(const struct setting_list *settings)
{
    for (size_t i = 0; i < settings->count; i++)
        if (settings->all[i].operation != MUSTER_UNSET &&
            !(same(settings->all[i].name, "shares") && same(settings->all[i].value, "1")))
            return false;
    return true;
}

/* Most users have nothing of their own, and so no association to store it in. */
static bool plan_association(struct manager *manager, const char *account, const char *user,
                             struct assignments *given)
{
    char *name = format_string("%s:%s", account, user);
    const struct muster_object *now = object_named(&manager->associations, name);
    struct setting_list settings = {0};
    bool has_limits = read_limits(manager, &settings, given, OF_ASSOCIATION, now) > 0;

    if (now ? has_limits : !is_plain(&settings))
        *plan(manager, now ? MUSTER_CHANGE : MUSTER_CREATE, MUSTER_ASSOCIATION, name) = settings;
    else
        setting_list_free(&settings);
    free(name);
    return has_limits;
}

/* The limits come first, lest the user be without them for a moment. */
void plan_member(struct manager *manager, const char *account, const char *user,
                 struct assignments *given)
{
    plan_association(manager, account, user, given);
    change_list(manager, MUSTER_ACCOUNT, account, "members", MUSTER_ADD, user);
}

static void plan_admin_level(struct manager *manager, const char *user, const char *level)
{
    const char *list =
        begins_word(level, "Operator", 1)                                              ? "operators"
        : begins_word(level, "Administrator", 1) || begins_word(level, "SuperUser", 1) ? "managers"
                                                                                       : "";
    char *entries = format_string("%s,%s@*", user, user);

    if (!*list && !begins_word(level, "None", 1))
        fatal(EXIT_FAILURE, "AdminLevel is None, Operator or Admin, and not %.64s", level);
    if (!same(user, ROOT) && (*list || !same(admin_level_of(manager, user), "None"))) {
        struct setting_list *settings = plan(manager, MUSTER_CHANGE, MUSTER_SERVER, "");

        add_setting(settings, "operators", MUSTER_SUBTRACT, entries);
        add_setting(settings, "managers", MUSTER_SUBTRACT, entries);
        if (*list)
            add_setting(settings, list, MUSTER_ADD, user);
    }
    free(entries);
}

void plan_user(struct manager *manager, const char *user, const char *default_account,
               struct assignments *given)
{
    const char *level = take(given, "AdminLevel", 2);

    if (default_account)
        copy_setting(plan(manager, MUSTER_CREATE, MUSTER_USER, user), "default_account",
                     default_account);
    if (level)
        plan_admin_level(manager, user, level);
    if (take(given, "DefaultWCKey,WCKeys", 8))
        complain("warning: a user's WCKeys are ignored; any job may have any");
}

static const struct muster_object *require_account(struct manager *manager, const char *name)
{
    const struct muster_object *account = object_named(&manager->accounts, name);

    if (!account)
        fatal(EXIT_FAILURE, "This account '%.64s' doesn't exist; add it first", name);
    return account;
}

/* A new user's first account is the default. */
static void add_user(struct manager *manager, const char *user, struct assignments *given)
{
    const char *chosen = take_lowered(given, "DefaultAccount", 8),
               *accounts = take_lowered(given, "Accounts,Acct", 2);
    bool has_default =
        chosen || object_named(&manager->users, user) || *default_account_of(manager, user);

    if (!accounts && !chosen)
        fatal(EXIT_FAILURE, "Need name of account to add user to, as in Account=physics");
    EACH_ITEM (name, accounts ? accounts : chosen) {
        const struct muster_object *account = require_account(manager, name.text);

        chosen = has_default || chosen ? chosen : account->name;
        if (list_has(text_in(account, "members"), user))
            continue;
        plan_member(manager, account->name, user, given);
        say(manager, "Adding User(s)", account->name, user);
    }
    plan_user(manager, user, chosen, given);
}

static void change_coordinators(struct manager *manager, struct assignments *given,
                                enum muster_operation operation)
{
    const char *users = require_names(given, "Names,Users", false),
               *accounts = take(given, "Accounts", 1);

    if (!accounts && operation == MUSTER_ADD)
        fatal(EXIT_FAILURE, "Need the accounts to coordinate, as in Account=physics");
    EACH_ITEM (name, accounts ? accounts : "")
        change_list(manager, MUSTER_ACCOUNT, require_account(manager, name.text)->name,
                    "coordinators", operation, users);
    if (!accounts)
        EACH_OBJECT (account, &manager->accounts)
            if (*text_in(&account->object, "coordinators"))
                change_list(manager, MUSTER_ACCOUNT, account->name, "coordinators", operation,
                            users);
    say(manager, operation == MUSTER_ADD ? "Adding Coordinator User(s)" : "Removing Coordinators",
        users, "");
}

void plan_add(struct manager *manager, struct statement *statement)
{
    struct assignments *given = &statement->settings;
    enum entity entity = statement->entity;

    if (entity == ENTITY_COORDINATOR) {
        change_coordinators(manager, given, MUSTER_ADD);
        return;
    }
    if (entity == ENTITY_ASSOCIATION || entity == ENTITY_TRES)
        fatal(EXIT_FAILURE, "add a user or an account; qmgr creates resources");
    EACH_ITEM (name, require_names(given,
                                   entity == ENTITY_USER      ? "Names,Users"
                                   : entity == ENTITY_ACCOUNT ? "Names,Accounts"
                                                              : "Names",
                                   entity != ENTITY_USER)) {
        if (entity == ENTITY_USER) {
            add_user(manager, name.text, given);
        } else if (entity == ENTITY_CLUSTER) {
            complain("warning: this cluster is %s, and needs no adding",
                     cluster_name(manager->muster));
            plan_account(manager, ROOT, given);
        } else if (!object_named(entity == ENTITY_QOS ? &manager->qos : &manager->accounts,
                                 name.text)) {
            (entity == ENTITY_QOS ? plan_qos : plan_account)(manager, name.text, given);
            say(manager, entity == ENTITY_QOS ? "Adding QOS(s)" : "Adding Account(s)", name.text,
                "");
        }
    }
    require_changes(manager, "Nothing new added.");
}

static void modify_users(struct manager *manager, struct statement *statement)
{
    const char *users = take(&statement->conditions, "Names,Users", 1),
               *accounts = take(&statement->conditions, "Accounts", 2);
    const char *chosen = take_lowered(&statement->settings, "DefaultAccount", 8);
    struct association_rows rows = select_associations(manager, accounts, users);

    if (!users && !accounts)
        fatal(EXIT_FAILURE, "Need the users or their accounts, as in: where Name=alice");
    for (const struct association_row *row = rows.all; row && row < rows.all + rows.count; row++)
        if (*row->user &&
            plan_association(manager, row->account->name, row->user, &statement->settings))
            say(manager, "Modified user associations...", row->account->name, row->user);
    EACH_ITEM (user, users ? users : "") {
        const struct muster_object *account = chosen ? require_account(manager, chosen) : NULL;
        size_t before = manager->step_count;

        if (account && !list_has(text_in(account, "members"), user.text) &&
            !*text_in(account, "groups"))
            fatal(EXIT_FAILURE,
                  "Can't modify because %s isn't associated with account %s; add the user to it "
                  "first",
                  user.text, chosen);
        plan_user(manager, user.text, chosen, &statement->settings);
        if (manager->step_count > before)
            say(manager, "Modified users...", user.text, "");
    }
    association_rows_free(&rows);
}

void plan_modify(struct manager *manager, struct statement *statement)
{
    enum entity entity = statement->entity;
    struct objects *objects = entity == ENTITY_QOS ? &manager->qos : &manager->accounts;

    if (statement->settings.count == 0)
        fatal(EXIT_FAILURE, "You didn't give me anything to set; write it after the word set");
    if (entity == ENTITY_USER) {
        modify_users(manager, statement);
    } else if (entity == ENTITY_CLUSTER) {
        take(&statement->conditions, "Names", 1);
        plan_account(manager, ROOT, &statement->settings);
    } else if (entity == ENTITY_QOS || entity == ENTITY_ACCOUNT) {
        EACH_ITEM (name, require_names(&statement->conditions, "Names,Accounts,QOS", true)) {
            if (!object_named(objects, name.text))
                continue;
            (entity == ENTITY_QOS ? plan_qos : plan_account)(manager, name.text,
                                                             &statement->settings);
            say(manager,
                entity == ENTITY_QOS ? "Modified qos..." : "Modified account associations...",
                name.text, "");
        }
    }
    if (!manager->summary.size && !manager->warnings.count)
        require_changes(manager, "Nothing modified");
}

static void delete_users(struct manager *manager, struct assignments *conditions)
{
    const char *users = take(conditions, "Names,Users", 1),
               *accounts = take(conditions, "Accounts", 2);
    struct association_rows rows = select_associations(manager, accounts, users);

    if (!users && !accounts)
        fatal(EXIT_FAILURE, "Need the users or their accounts, as in: where Name=alice");
    for (const struct association_row *row = rows.all; row && row < rows.all + rows.count; row++) {
        if (!*row->user)
            continue;
        change_list(manager, MUSTER_ACCOUNT, row->account->name, "members", MUSTER_SUBTRACT,
                    row->user);
        if (settings_of(manager, row))
            plan(manager, MUSTER_DELETE, MUSTER_ASSOCIATION, settings_of(manager, row)->name);
        say(manager, "Deleting user associations...", row->account->name, row->user);
    }
    EACH_ITEM (user, accounts ? "" : users) {
        if (object_named(&manager->users, user.text))
            plan(manager, MUSTER_DELETE, MUSTER_USER, user.text);
        EACH_OBJECT (account, &manager->accounts)
            if (list_has(text_in(&account->object, "coordinators"), user.text))
                change_list(manager, MUSTER_ACCOUNT, account->name, "coordinators", MUSTER_SUBTRACT,
                            user.text);
    }
    association_rows_free(&rows);
}

/* What lies beneath an account goes with it. */
static void delete_account(struct manager *manager, const struct muster_object *account)
{
    for (size_t i = 0; i < manager->step_count; i++)
        if (same(manager->steps[i].name, account->name))
            return;
    if (!same(account->name, ROOT))
        EACH_OBJECT (other, &manager->accounts)
            if (same(text_in(&other->object, "parent"), account->name))
                delete_account(manager, &other->object);
    plan(manager, MUSTER_DELETE, MUSTER_ACCOUNT, account->name);
    say(manager, "Deleting accounts...", account->name, "");
}

static void strike_qos(struct manager *manager, struct objects *objects, const char *attribute,
                       const char *qos)
{
    char *spellings = format_string("%s,+%s,-%s", qos, qos, qos);

    EACH_OBJECT (kept, objects) {
        EACH_ITEM (spelling, spellings)
            if (list_has(text_in(&kept->object, attribute), spelling.text))
                change_list(manager, objects->kind, kept->name, attribute, MUSTER_SUBTRACT,
                            spelling.text);
        if (same(text_in(&kept->object, "default_qos"), qos))
            fatal(EXIT_FAILURE, "QOS %s is the DefaultQOS of %s; change that first", qos,
                  kept->name);
    }
    free(spellings);
}

void plan_delete(struct manager *manager, struct statement *statement)
{
    struct assignments *conditions = &statement->conditions;
    enum entity entity = statement->entity;

    if (entity == ENTITY_COORDINATOR)
        change_coordinators(manager, conditions, MUSTER_SUBTRACT);
    else if (entity == ENTITY_USER)
        delete_users(manager, conditions);
    EACH_ITEM (name, entity == ENTITY_ACCOUNT || entity == ENTITY_QOS
                         ? require_names(conditions, "Names,Accounts,QOS", true)
                         : "") {
        const struct muster_object *object =
            object_named(entity == ENTITY_QOS ? &manager->qos : &manager->accounts, name.text);

        if (object && entity == ENTITY_ACCOUNT) {
            delete_account(manager, object);
        } else if (object) {
            strike_qos(manager, &manager->accounts, "qos", object->name);
            strike_qos(manager, &manager->associations, "qos", object->name);
            strike_qos(manager, &manager->qos, "preempts", object->name);
            plan(manager, MUSTER_DELETE, MUSTER_QOS, object->name);
            say(manager, "Deleting QOS(s)...", object->name, "");
        }
    }
    require_changes(manager, "Nothing deleted");
}
