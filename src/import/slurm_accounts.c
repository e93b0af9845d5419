/* slurm_accounts.c - what `sacctmgr dump` and `sacctmgr -P show qos` print. */

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "dialect/slurm/dump_line.h"
#include "dialect/slurm/limit_keys.h"
#include "import/slurm.h"

enum {
    MAX_COLUMNS = 100,
    MEMBERS_BYTES = 2000 /* in one setting */
};

/* Most users are in one account, and then need no default. */
struct dumped_user {
    const char *name;
    struct tree_link link;
    struct old_setting *default_account;
    size_t accounts;
};

struct accounts_reader {
    struct slurm_import *import;
    const char *path;
    size_t line;
    char *parent;
    struct text members; /* of the parent, that have yet to be set */
    struct tree users;
    struct words columns; /* of the table of QOS, once its header has come */
};

static struct old_setting *note(const struct accounts_reader *reader, const char *key,
                                const char *value)
{
    return add_old_setting(reader->import->site, reader->path, reader->line, key, value);
}

static bool is_a_limit(const struct limit_key *key)
{
    return starts_with(key->names, "Grp") || starts_with(key->names, "Max") ||
           starts_with(key->names, "MinTRES") || starts_with(key->names, "MinCPUs");
}

static void import_limit(struct slurm_import *import, struct old_setting *source,
                         struct object_name object)
{
    const struct limit_key *key =
        find_limit_key(source->key, object.kind == MUSTER_QOS ? OF_QOS : OF_ASSOCIATION);
    struct setting_list list = {0};
    struct error error;

    if (!key)
        return;
    if (is_a_limit(key) && !import->enforces_limits) {
        mark_needless(source, "Slurm enforces limits only with AccountingStorageEnforce=limits");
    } else if (starts_with(key->names, "Preempt") && !import->preempts_by_qos) {
        mark_needless(source, "Slurm reads it only with PreemptType=preempt/qos");
    } else if (!read_limit_key(&list, key, 0, source->value, NULL, &error)) {
        mark_not_carried(source, "%s", error.text);
    } else {
        mark_needless(source, "it says what is so by default");
    }
    for (const struct muster_setting *setting = list.all;
         setting && setting < list.all + list.count; setting++)
        if (setting->operation != MUSTER_UNSET && setting->operation != MUSTER_SUBTRACT &&
            !(list_has("shares,usage_factor", setting->name) && strtod(setting->value, NULL) == 1))
            carry_setting(import->site, source, object, *setting);
    for (size_t i = 0; i < list.warnings.count; i++)
        mark_not_carried(source, "%s", list.warnings.all[i]);
    setting_list_free(&list);
}

static void create_qos(const struct accounts_reader *reader, struct object_name qos)
{
    const char *mode = reader->import->preempt_mode;

    create_object_for(reader->import->site, note(reader, "QOS", qos.name), qos);
    if (reader->import->preempts_by_qos && !same(mode, "off"))
        carry(reader->import->site, NULL, qos, "preempt_mode", mode);
}

static void set_members(struct accounts_reader *reader)
{
    if (reader->members.size)
        carry_setting(reader->import->site, NULL,
                      (struct object_name){MUSTER_ACCOUNT, reader->parent},
                      (struct muster_setting){"members", reader->members.data, MUSTER_ADD});
    text_clear(&reader->members);
}

static struct dumped_user *add_member(struct accounts_reader *reader, const char *name)
{
    struct dumped_user *user = tree_find(&reader->users, &name);
    struct old_setting *source = note(reader, "User", name);

    if (!user) {
        user = NEW(struct dumped_user);
        user->name = source->value;
        tree_insert(&reader->users, user);
    }
    user->accounts++;
    if (!is_printable(name) || strchr("-/", *name) || strpbrk(name, " |:;<>()\"',")) {
        mark_not_carried(source, "that cannot be a user's name here");
        return user;
    }
    mark_carried(source);
    text_printf(&reader->members, "%s%s", reader->members.size ? "," : "", name);
    if (reader->members.size > MEMBERS_BYTES)
        set_members(reader);
    return user;
}

/* Returns false if it is no key of a user's, but one of an association's. */
static bool import_user_key(struct old_site *site, struct dumped_user *user,
                            struct old_setting *source)
{
    if (same_ignoring_case(source->key, "DefaultAccount")) {
        user->default_account = source;
        mark_carried(source);
    } else if (same_ignoring_case(source->key, "AdminLevel")) {
        if (!conf_is(source, "None") && !same(user->name, "root") && user->accounts == 1)
            carry_setting(
                site, source, THE_SERVER,
                (struct muster_setting){conf_is(source, "Operator") ? "operators" : "managers",
                                        user->name, MUSTER_ADD});
        mark_carried(source);
    } else if (same_ignoring_case(source->key, "Coordinator")) {
        EACH_ITEM (account, user->accounts == 1 ? source->value : "")
            carry_setting(site, source, (struct object_name){MUSTER_ACCOUNT, account.text},
                          (struct muster_setting){"coordinators", user->name, MUSTER_ADD});
        mark_carried(source);
    } else if (list_names("WCKeys,DefaultWCKey", "", source->key)) {
        mark_not_carried(source,
                         "a wckey is any text that a job gives; a submit filter can check it");
    }
    return source->fate != UNJUDGED;
}

static void import_assignments(struct accounts_reader *reader, const struct dump_line *line,
                               struct object_name object, struct dumped_user *user)
{
    struct old_site *site = reader->import->site;
    bool is_for_one_partition = false;

    for (size_t i = 0; i < line->assignments.count; i++)
        is_for_one_partition |=
            strncasecmp(line->assignments.all[i], "Partition=", strlen("Partition=")) == 0;
    for (size_t i = 0; i < line->assignments.count; i++) {
        char *value = line->assignments.all[i];
        const char *key = trim(strsep(&value, "="));
        struct old_setting *source = note(reader, key, value ? unquote(trim(value)) : "");

        if (user && import_user_key(site, user, source))
            continue;
        if (is_for_one_partition)
            mark_not_carried(source, "the user is in the account for all partitions; give the "
                                     "partition acl_accounts and a QOS");
        else if (object.kind == MUSTER_ACCOUNT && list_names("Description,Organization", "", key) &&
                 *source->value)
            carry(site, source, object,
                  same_ignoring_case(key, "Description") ? "description" : "organization",
                  source->value);
        else if (list_names("Classification,Comment", "", key))
            mark_needless(source, "it is only a label");
        else
            import_limit(reader->import, source, object);
    }
}

static void import_dump_line(struct accounts_reader *reader, const struct dump_line *line)
{
    struct object_name object = {MUSTER_ACCOUNT, line->name};
    char *association = format_string("%s:%s", reader->parent, line->name);
    struct dumped_user *user = NULL;

    if (same_ignoring_case(line->kind, "Parent")) {
        set_members(reader);
        replace_string(&reader->parent, line->name);
    } else if (same_ignoring_case(line->kind, "Cluster")) {
        object.name = "root";
    } else if (same_ignoring_case(line->kind, "Account")) {
        struct old_setting *source = note(reader, "Account", line->name);

        create_object_for(reader->import->site, source, object);
        if (!same(reader->parent, "root"))
            carry(reader->import->site, source, object, "parent", reader->parent);
    } else if (same_ignoring_case(line->kind, "QOS")) {
        object.kind = MUSTER_QOS;
        create_qos(reader, object);
    } else if (*line->kind) {
        object = (struct object_name){MUSTER_ASSOCIATION, association};
        user = add_member(reader, line->name);
    }
    import_assignments(reader, line, object, user);
    free(association);
}

static bool import_qos_row(struct accounts_reader *reader, char *row, struct error *error)
{
    bool is_header = strncasecmp(row, "Name|", strlen("Name|")) == 0;
    struct object_name qos = {MUSTER_QOS, trim(strsep(&row, "|"))};

    if (is_header)
        words_free(&reader->columns);
    else if (!reader->columns.count)
        return fail(
            error,
            "the table has no header that begins with Name; make it with sacctmgr -P show qos");
    else
        create_qos(reader, qos);
    for (size_t i = 0; row && i < MAX_COLUMNS; i++) {
        const char *cell = trim(strsep(&row, "|"));

        if (is_header)
            words_add(&reader->columns, copy_string(cell));
        else if (*cell && i >= reader->columns.count)
            return fail(error, "the row has more columns than the header");
        else if (*cell)
            import_limit(reader->import, note(reader, reader->columns.all[i], cell), qos);
    }
    return true;
}

static bool import_text(struct accounts_reader *reader, char *text, struct error *error)
{
    struct dump_line line = {0};
    bool is_row = *text != '#' && text[strcspn(text, "|'\"=")] == '|';
    bool ok = is_row ? import_qos_row(reader, text, error) : read_dump_line(text, &line, error);

    if (ok && !is_row)
        import_dump_line(reader, &line);
    words_free(&line.assignments);
    return ok && has_room_for_settings(reader->import->site, error);
}

bool import_accounts(struct slurm_import *import, const char *path, struct error *error)
{
    struct accounts_reader reader = {import, path, .parent = copy_string("root"),
                                     .users = TREE(struct dumped_user, link, by_text)};
    struct text content = {0};
    size_t settings_before = import->site->setting_count;
    bool ok = read_site_file(import->site, path, &content, error);

    for (char *rest = content.data; ok && rest;) {
        reader.line++;
        ok = import_text(&reader, trim(strsep(&rest, "\n")), error) ||
             fail(error, "%s, line %zu: %s", path, reader.line, error->text);
    }
    set_members(&reader);
    for (struct dumped_user *user; (user = tree_pop(&reader.users)); free(user))
        if (user->accounts > 1 && user->default_account)
            carry(import->site, user->default_account,
                  (struct object_name){MUSTER_USER, user->name}, "default_account",
                  user->default_account->value);
    free(reader.parent);
    text_free(&reader.members);
    words_free(&reader.columns);
    text_free(&content);
    return ok && (import->site->setting_count > settings_before ||
                  fail(error, "%s has no accounts or QOS; see whether sacctmgr has failed", path));
}
