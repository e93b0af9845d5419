/* sshare.c - the tree of accounts, with each one's shares and what it has used of them. */
#include <inttypes.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/user.h"
#include "cli/accounting/objects.h"
#include "cli/accounting/table.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/limit_keys.h"

#define PLAIN "Account,User,RawShares,NormShares,RawUsage,EffectvUsage,FairShare"
#define LONG                                                                                       \
    "Account,User,RawShares,NormShares,RawUsage,NormUsage,EffectvUsage,FairShare,LevelFS,"         \
    "GrpTRESMins,TRESRunMins"

/* clang-format off */
static const struct option_row rows[] = {
    {"accounts", 'A', "NAME,...", WORKS, "only those accounts"},
    {"users", 'u', "USER,...", WORKS, "those users, and not you"},
    {"all", 'a', NULL, WORKS, "all users"},
    {"Users", 'U', NULL, WORKS, "only the lines of users"},
    {"long", 'l', NULL, WORKS, "more columns"},
    {"format", 'o', "FIELD[%WIDTH],...", WORKS, "the columns"},
    {"helpformat", 'e', NULL, WORKS, "list the fields"},
    {"partition", 'm', NULL, WORKS, "with a column of partitions, which is empty"},
    TABLE_ROWS,
    {"help", 0, NULL, WORKS, "print this", .heading = "Help options"},
    {"verbose", 'v', NULL, IGNORED, "there is no more to tell"},
    COMMON_ROWS,
};
/* clang-format on */

struct share_listing {
    const struct options *options;
    struct objects shares, accounts, associations;
    struct text_table table;
    const char *users; /* NULL for all */
    int top;           /* the depth of the first account that is shown */
};

struct share_row {
    struct share_listing *listing;
    const struct muster_object *standing;
    int indent;
};

static const struct muster_object *account_of(const struct share_row *row)
{
    return object_named(&row->listing->shares, text_in(row->standing, "account"));
}

static bool is_root(const struct share_row *row)
{
    return same(row->standing->name, ROOT);
}

static void add_fraction(struct text *to, const struct muster_object *standing, const char *name)
{
    if (muster_get(standing, name))
        text_printf(to, "%f", (double)number_of(standing, name, 0) / MILLION);
}

#define CELL(name)                                                                                 \
    static void name(struct text *to, __attribute__((unused)) const struct share_row *row,         \
                     __attribute__((unused)) const char *attribute)

CELL(plain)
{
    text_printf(to, "%s", text_in(row->standing, attribute));
}
CELL(account)
{
    text_printf(to, "%*s%s", row->indent, "", text_in(row->standing, "account"));
}
CELL(cluster)
{
    text_printf(to, "%s", cluster_name(row->listing->shares.muster));
}
CELL(raw_shares)
{
    text_printf(to, "%s", is_root(row) ? "" : text_of(row->standing, "shares", "parent"));
}

/* One that takes its parent's shares shows its parent's. */
CELL(part)
{
    if (is_root(row))
        text_printf(to, "%f", same(attribute, "usage_part") ? 1.0 : 0.0);
    else
        add_fraction(to, muster_get(row->standing, "shares") ? row->standing : account_of(row),
                     attribute);
}

CELL(fair_share)
{
    add_fraction(to, row->standing, attribute);
}

CELL(level)
{
    if (!is_root(row) && muster_get(row->standing, "shares") &&
        !muster_get(row->standing, attribute))
        text_printf(to, "inf");
    else if (!is_root(row))
        add_fraction(to, row->standing, attribute);
}

CELL(part_of_all)
{
    int64_t all = number_of(object_named(&row->listing->shares, ROOT), attribute, 0);

    if (!is_root(row))
        text_printf(to, "%f", (double)number_of(row->standing, attribute, 0) / (double)MAX(all, 1));
}

CELL(budgets)
{
    struct objects *objects =
        muster_get(row->standing, "user") ? &row->listing->associations : &row->listing->accounts;
    const struct kept_object *kept = tree_find(all_objects(objects), &row->standing->name);

    show_limit_key(to, find_limit_key("GrpTRESMins", OF_ASSOCIATION),
                   &(const struct muster_object *){kept ? &kept->object : NULL}, 1, false);
}

CELL(tres_minutes)
{
    static const char *const units[][2] = {
        {"cpu", "core"}, {"billing", "billing"}, {"gres/gpu", "gpu"}};

    ARRAY_EACH (unit, units) {
        char *name = format_string("%s.budget_%s_hours", attribute, (*unit)[1]);

        text_printf(to, "%s%s=%" PRId64, to->size ? "," : "", (*unit)[0],
                    number_of(row->standing, name, 0) / 60);
        free(name);
    }
}

static const struct share_field {
    const char *name;
    int width;
    void (*show)(struct text *to, const struct share_row *row, const char *attribute);
    const char *attribute;
} fields[] = {
    {"Account", -20, account},
    {"Cluster", 10, cluster},
    {"EffectvUsage", 13, part, "usage_part"},
    {"FairShare", 10, fair_share, "fair_share"},
    {"GrpTRESMins", 30, budgets},
    {"GrpTRESRaw", 30, tres_minutes, "spent"},
    {"ID", 6, plain, ""},
    {"LevelFS", 10, level, "level"},
    {"NormShares", 11, part, "shares_part"},
    {"NormUsage", 11, part_of_all, "usage_core_seconds"},
    {"Partition", 12, plain, ""},
    {"RawShares", 10, raw_shares},
    {"RawUsage", 11, plain, "usage_core_seconds"},
    {"TRESRunMins", 30, tres_minutes, "committed"},
    {"User", 10, plain, "user"},
};

static bool find_column(const char *name, struct table_column *column)
{
    ARRAY_EACH (field, fields) {
        *column = (struct table_column){field->name, field->width, field};
        if (abbreviates(name, field->name))
            return true;
    }
    return false;
}

static void show_cell(struct text *to, const void *key, const void *row)
{
    const struct share_field *field = key;

    field->show(to, row, field->attribute);
}

/* Its users are the objects whose names begin with its own and a colon. */
static void print_account(void *context, const struct muster_object *standing, int depth)
{
    struct share_listing *listing = context;
    bool has_accounts = !given(listing->options, "Users");

    if (!passes(listing->options, "accounts", standing->name))
        return;

    char *prefix = format_string("%s:", standing->name);

    listing->top = MIN(listing->top, depth);
    if (has_accounts)
        table_print_row(&listing->table, show_cell,
                        &(struct share_row){listing, standing, depth - listing->top});
    for (const struct kept_object *user = tree_after(&listing->shares.kept, &prefix);
         user && starts_with(user->name, prefix); user = tree_after(&listing->shares.kept, user))
        if (!listing->users || list_has(listing->users, user->name + strlen(prefix)))
            table_print_row(&listing->table, show_cell,
                            &(struct share_row){listing, &user->object,
                                                has_accounts ? depth - listing->top + 1 : 0});
    free(prefix);
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options;
    char **operands = read_options(&sshare, &options, argc, argv);
    struct user_name me = user_name(geteuid());

    if (*operands)
        fatal(EXIT_FAILURE, "Unrecognized option: %.64s", *operands);
    if (given(&options, "helpformat")) {
        ARRAY_EACH (field, fields)
            puts(field->name);
        return 0;
    }
    named_cluster(muster, &options);

    const char *usual = given(&options, "long") ? LONG : PLAIN;
    char *format = given(&options, "partition")
                       ? format_string("Account,User,Partition%s", usual + strlen("Account,User"))
                       : copy_string(usual);
    struct share_listing listing = {
        &options,
        objects_new(muster, MUSTER_FAIR_SHARE),
        objects_new(muster, MUSTER_ACCOUNT),
        objects_new(muster, MUSTER_ASSOCIATION),
        table_new(&options, given_or(&options, "format", format), find_column),
        given(&options, "all") ? NULL : given_or(&options, "users", me.text),
        INT32_MAX};

    all_objects(&listing.shares);
    table_print_header(&listing.table);
    walk_accounts(&listing.shares, print_account, &listing);
    objects_free(&listing.shares);
    objects_free(&listing.accounts);
    objects_free(&listing.associations);
    table_free(&listing.table);
    free(format);
    return 0;
}

const struct command sshare = {
    "sshare",
    "usage: sshare [OPTION...]\n"
    "Lists the accounts, and you in them, with their shares and their use of late.\n"
    "example: sshare -a -A physics -l\n",
    run,
    &(struct option_table){rows, COUNT(rows)},
};
