/* account_tables.c - the attributes of accounts, associations, users, QOS and submit filters. */
#include <string.h>

#include "base/alloc.h"
#include "model/accounts/qos.h"
#include "model/policy/choices.h"
#include "model/policy/tables.h"

#define ACCOUNT(name) .offset = offsetof(AccountRecord, name)
#define QOS(name) .offset = offsetof(QosRecord, name)
#define RESETS(type)                                                                               \
    .variant = offsetof(type, resets_usage), .set = set_raw_usage, .show = show_nothing

enum {
    MAX_DESCRIPTION_BYTES = 1024
};

SET(set_raw_usage)
{
    if (!same(edit->text, "0"))
        return refuse(STATUS__BAD_VALUE, "%s can only be set to 0", row->name);
    *(protobuf_c_boolean *)((char *)edit->record + row->variant) = true;
    return done();
}

SHOW(show_nothing)
{
    (void)object, (void)row, (void)subject;
}

/* A coordinator's name is given to a mailer, which would take some things for options or files. */
SET(set_names)
{
    EACH_ITEM (name, edit->text)
        if (strlen(name.text) > MAX_USER_LENGTH || strchr("-/", *name.text) ||
            strpbrk(name.text, " |:;<>()\""))
            return refuse(STATUS__BAD_VALUE, "%s: \"%.64s\" is no name; put commas between names",
                          row->name, name.text);
    return set_field(row, edit);
}

SET(set_usage_factor)
{
    struct error error;
    int64_t millionths;

    if (!parse_decimal(edit->text, &millionths, &error))
        return refuse(STATUS__BAD_VALUE, "%s: %s", row->name, error.text);
    if (millionths > 1000 * MILLION)
        return refuse(STATUS__BAD_VALUE, "%s is at most 1000", row->name);
    return set_field(row, edit);
}

/* clang-format off */
static const struct attribute account_rows[] = {
    {"parent", TYPE__TEXT, BY_OPERATOR, "The account above it. Only root has none.", ACCOUNT(parent), ROOT_ACCOUNT},
    {"description", TYPE__TEXT, BY_OPERATOR, "For people.", ACCOUNT(description), .max = MAX_DESCRIPTION_BYTES},
    {"organization", TYPE__TEXT, BY_OPERATOR, "The same.", ACCOUNT(organization), .max = MAX_DESCRIPTION_BYTES},
    {"members", TYPE__LIST, BY_OPERATOR, "The users who are in it.", ACCOUNT(members), .set = set_names},
    {"groups", TYPE__LIST, BY_OPERATOR, "Unix groups whose members are in it too, be the group their first or not.", ACCOUNT(groups)},
    {"coordinators", TYPE__LIST, BY_OPERATOR, "Users who manage its members and all beneath it, and get its budget's mail.",
     ACCOUNT(coordinators), .set = set_names},

    /* From here on, a user's association has them too. */
    {"shares", TYPE__INTEGER, BY_OPERATOR, "Its claim on what its parent gets, as against its siblings'.",
     ACCOUNT(shares), "1", 0, INT32_MAX},
    {"shares_from_parent", TYPE__BOOLEAN, BY_OPERATOR, "Whether it stands as its parent does, as with Slurm's Fairshare=parent.",
     ACCOUNT(shares_from_parent), .optional = true},
    {"qos", TYPE__LIST, BY_OPERATOR, "The QOS that it may use. Names after + or - only change what its parent may.", ACCOUNT(qos)},
    {"default_qos", TYPE__TEXT, BY_OPERATOR, "That of a job which names none. Unset, it is its parent's.", ACCOUNT(default_qos)},
    {"raw_usage", TYPE__INTEGER, BY_MANAGER, "Set it to 0 to forget what it and all beneath it have used and spent.",
     RESETS(AccountRecord)},
};

enum { OF_ACCOUNTS_ONLY = 6 };

static const struct attribute user_rows[] = {
    {"default_account", TYPE__TEXT, BY_OPERATOR,
     "That of a job which names none; the user may set it too. Unset, it is the first by name that the user is in.",
     offsetof(UserRecord, default_account)},
};

static const struct attribute qos_rows[] = {
    {"description", TYPE__TEXT, BY_MANAGER, "For people.", QOS(description), .max = MAX_DESCRIPTION_BYTES},
    {"priority", TYPE__INTEGER, BY_MANAGER, "Its part in job_order multifactor, as against the highest QOS's. No other order reads it.",
     QOS(priority), "0", 0, UINT32_MAX},
    {"usage_factor", TYPE__TEXT, BY_MANAGER, "What its jobs' charges and usage are multiplied by.",
     QOS(usage_factor), "1", .set = set_usage_factor},
    {"preempts", TYPE__LIST, BY_MANAGER, "The QOS whose jobs its own may preempt.", QOS(preempts)},
    {"preempt_mode", TYPE__TEXT, BY_MANAGER,
     "suspend, requeue or cancel: what happens to its jobs then. Unset, requeue; one that is not rerunnable is cancelled.",
     QOS(preempt_mode), .choices = qos_preempt_mode_words},
    {"deny_on_limit", TYPE__BOOLEAN, BY_MANAGER, "Whether a job that a limit would keep waiting for good is refused.",
     QOS(denies_on_limit), .optional = true},
    {"overrides_queue_qos", TYPE__BOOLEAN, BY_MANAGER, "Whether its limits for one job or one user come before those of a queue's qos.",
     QOS(overrides_queue_qos), .optional = true},
    {"overrides_queue_walltime", TYPE__BOOLEAN, BY_MANAGER, "Whether its jobs may pass their queue's resources_max.walltime.",
     QOS(overrides_queue_walltime), .optional = true},
    {"raw_usage", TYPE__INTEGER, BY_MANAGER, "Set it to 0 to forget what it has spent.", RESETS(QosRecord)},
};

static const struct attribute filter_rows[] = {
    {"source", TYPE__TEXT, BY_MANAGER, "Its Lua, with %0A for a line's end and so on; muster filter writes that. Every user can read it.",
     offsetof(FilterRecord, source)},
    {"enabled", TYPE__BOOLEAN, BY_MANAGER, "Whether it runs.", offsetof(FilterRecord, enabled), "true"},
};
/* clang-format on */

const struct table account_table = {
    KIND__ACCOUNT, "account", account_rows, COUNT(account_rows), offsetof(AccountRecord, policy),
    &policy_table};

const struct table association_table = {KIND__ASSOCIATION,
                                        "association",
                                        account_rows + OF_ACCOUNTS_ONLY,
                                        COUNT(account_rows) - OF_ACCOUNTS_ONLY,
                                        offsetof(AccountRecord, policy),
                                        &policy_table};

const struct table user_table = {KIND__USER, "user", user_rows, COUNT(user_rows)};

const struct table qos_table = {
    KIND__QOS, "qos", qos_rows, COUNT(qos_rows), offsetof(QosRecord, policy), &policy_table};

const struct table filter_table = {KIND__FILTER, "filter", filter_rows, COUNT(filter_rows)};
