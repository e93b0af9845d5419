/* sacctmgr_show.c - the tables of accounts, associations, users and QOS. */
#include "base/alloc.h"
#include "cli/accounting/sacctmgr.h"
#include "cli/slurm/slurm.h"

#define USUAL_LIMITS "MaxJ,MaxN,MaxCPUs,MaxS,MaxW,MaxCPUMins,QOS,DefaultQOS"

enum {
    MAX_LEVELS = 40
};

struct shown_row {
    struct manager *manager;
    struct association_row association; /* its account is NULL for a user alone, a QOS or a TRES */
    const struct muster_object *object; /* one of the last two */
    bool as_tree, is_bare;              /* the second leaves out what it has from above */
};

enum naming {
    CLUSTER_NAME,
    ACCOUNT_NAME,
    USER_NAME,
    OWN_NAME,
    PARENT_NAME,
    DESCRIPTION,
    ORGANIZATION,
    DEFAULT_ACCOUNT,
    ADMIN_LEVEL,
    COORDINATORS,
    TRES_TYPE,
    BLANK,
};

/* Those that are no limits. They share the type of those that are, so that a column has one key. */
static const struct named_field {
    struct limit_key key;
    enum naming naming;
} named_fields[] = {
    {{"Clusters", 2, "Cluster", 10}, CLUSTER_NAME},
    {{"Accounts,Acct", 2, "Account", 10}, ACCOUNT_NAME},
    {{"Users", 1, "User", 10}, USER_NAME},
    {{"Name", 1, "Name", 10}, OWN_NAME},
    {{"ParentName", 7, "ParentName", 10}, PARENT_NAME},
    {{"Description", 3, "Descr", 20}, DESCRIPTION},
    {{"Organization", 1, "Org", 20}, ORGANIZATION},
    {{"DefaultAccount", 8, "Def Acct", 10}, DEFAULT_ACCOUNT},
    {{"AdminLevel", 2, "Admin", 9}, ADMIN_LEVEL},
    {{"Coordinators", 3, "Coord Accounts", 20}, COORDINATORS},
    {{"Type", 2, "Type", 8}, TRES_TYPE},
    {{"Partitions", 4, "Partition", 10}, BLANK},
    {{"DefaultWCKey", 8, "Def WCKey", 10}, BLANK},
    {{"ID", 2, "ID", 6}, BLANK},
    {{"ControlHost", 8, "ControlHost", 15}, BLANK},
    {{"ControlPort", 8, "ControlPort", 12}, BLANK},
    {{"RPC", 1, "RPC", 5}, BLANK},
};

static bool find_column(const char *name, struct table_column *column, unsigned owner)
{
    const struct limit_key *key = NULL;

    ARRAY_EACH (field, named_fields)
        EACH_ITEM (each, field->key.names)
            if (!key && begins_word(name, each.text, field->key.least))
                key = &field->key;
    key = key ? key : find_limit_key(name, owner);
    if (key)
        *column = (struct table_column){key->header, key->width, key};
    return key;
}

static bool find_of_association(const char *name, struct table_column *column)
{
    return find_column(name, column, OF_ASSOCIATION);
}

static bool find_of_qos(const char *name, struct table_column *column)
{
    return find_column(name, column, OF_QOS);
}

static void add_coordinated(struct text *to, const struct shown_row *row)
{
    const char *user = row->association.user;

    if (!*user)
        text_printf(to, "%s", text_in(row->association.account, "coordinators"));
    EACH_OBJECT (account, &row->manager->accounts)
        if (*user && list_has(text_in(&account->object, "coordinators"), user))
            text_printf(to, "%s%s", to->size ? "," : "", account->name);
}

static const char *name_in(const struct shown_row *row, enum naming naming)
{
    const struct muster_object *account = row->association.account;
    const char *user = row->association.user;

    switch (naming) {
    case CLUSTER_NAME:
        return cluster_name(row->manager->muster);
    case ACCOUNT_NAME:
        return account ? account->name : "";
    case USER_NAME:
        return user;
    case OWN_NAME:
        return row->object ? row->object->name : *user ? user : account ? account->name : "";
    case PARENT_NAME:
        return *user ? "" : text_in(account, "parent");
    case DESCRIPTION:
        return text_in(row->object ? row->object : account, "description");
    case ORGANIZATION:
        return text_in(account, "organization");
    case DEFAULT_ACCOUNT:
        return *user ? default_account_of(row->manager, user) : "";
    case ADMIN_LEVEL:
        return *user ? admin_level_of(row->manager, user) : "";
    case TRES_TYPE:
        return text_in(row->object, "type");
    default:
        return "";
    }
}

static void show_cell(struct text *to, const void *column, const void *context)
{
    const struct shown_row *row = context;
    const struct limit_key *key = column;
    const struct muster_object *account = row->association.account;

    if (!key->owners) {
        enum naming naming = ((const struct named_field *)column)->naming;

        text_printf(to, "%*s%s",
                    row->as_tree && naming == ACCOUNT_NAME ? row->association.depth : 0, "",
                    name_in(row, naming));
        if (naming == COORDINATORS)
            add_coordinated(to, row);
        return;
    }

    const struct muster_object *levels[MAX_LEVELS] = {
        account ? settings_of(row->manager, &row->association) : row->object};
    size_t count = 1;

    for (; account && !row->is_bare && count < MAX_LEVELS;
         account = object_named(&row->manager->accounts, text_in(account, "parent")))
        levels[count++] = account;
    if (row->association.account || row->object)
        show_limit_key(to, key, levels, count, false);
}

static int by_user(const void *left, const void *right)
{
    const struct association_row *a = left;
    const struct association_row *b = right;

    return same(a->user, b->user) ? strcmp(a->account->name, b->account->name)
                                  : strcmp(a->user, b->user);
}

static int by_account(const void *left, const void *right)
{
    const struct association_row *a = left;
    const struct association_row *b = right;

    return a->account == b->account ? strcmp(a->user, b->user)
                                    : strcmp(a->account->name, b->account->name);
}

static void print_associations(const struct text_table *table, struct shown_row row,
                               struct statement *statement, bool with_associations)
{
    enum entity entity = statement->entity;
    struct assignments *conditions = &statement->conditions;
    const char *accounts =
        entity == ENTITY_CLUSTER
            ? ROOT
            : take(conditions, entity == ENTITY_ACCOUNT ? "Names,Accounts" : "Accounts", 1);
    const char *users = take(conditions, entity == ENTITY_USER ? "Names,Users" : "Users", 1);
    bool is_of_accounts =
        entity == ENTITY_CLUSTER || (entity == ENTITY_ACCOUNT && !with_associations);
    struct association_rows rows =
        select_associations(row.manager, accounts, is_of_accounts && !users ? "" : users);
    int top = INT32_MAX;

    require_all_used(conditions);
    if (rows.count && entity != ENTITY_ASSOCIATION && !row.as_tree)
        qsort(rows.all, rows.count, sizeof *rows.all, entity == ENTITY_USER ? by_user : by_account);
    if (entity == ENTITY_USER && !users)
        all_objects(&row.manager->users);
    table_print_header(table);
    for (size_t i = 0; i < rows.count; i++) {
        row.association = rows.all[i];
        top = MIN(top, row.association.depth);
        row.association.depth -= top;
        if (entity == ENTITY_USER &&
            (!*row.association.user ||
             (!with_associations && i > 0 && same(rows.all[i - 1].user, row.association.user))))
            continue;
        table_print_row(table, show_cell, &row);
    }
    association_rows_free(&rows);
}

/* As Slurm has them, normal comes first. */
static void print_qos(const struct text_table *table, struct shown_row row,
                      struct assignments *conditions)
{
    const char *names = take_lowered(conditions, "Names,QOS", 1);

    require_all_used(conditions);
    table_print_header(table);
    for (int round = 0; round < 2; round++) {
        EACH_OBJECT (qos, &row.manager->qos) {
            row.object = &qos->object;
            if (same(qos->name, "normal") == !round && (!names || list_has(names, qos->name)))
                table_print_row(table, show_cell, &row);
        }
    }
}

static void print_tres(const struct text_table *table, struct shown_row row)
{
    static const char *const types[][2] = {
        {"cpu", ""}, {"mem", ""}, {"node", ""}, {"billing", ""}, {"gres", "gpu"}};

    table_print_header(table);
    ARRAY_EACH (type, types) {
        row.object = &(struct muster_object){
            .name = (*type)[1], &(struct muster_value){"type", .text = (*type)[0]}, 1};
        table_print_row(table, show_cell, &row);
    }
}

static char *usual_format(enum entity entity, bool with_associations, bool with_coordinators)
{
    static const char *const formats[][2] = {
        [ENTITY_ACCOUNT] = {"Acc,Des,O", "Cl,ParentN,U,Share,Priority,GrpJ,GrpN,GrpCPUs,GrpMEM,"
                                         "GrpS,GrpWall,GrpCPUMins," USUAL_LIMITS},
        [ENTITY_ASSOCIATION] =
            {"Cluster,Account,User,Part,Share,Priority,GrpJ,GrpTRES,GrpS,GrpWall,GrpTRESMins,MaxJ,"
             "MaxTRES,MaxTRESPerN,MaxS,MaxW,MaxTRESMins,QOS,DefaultQOS,GrpTRESRunMins",
             ""},
        [ENTITY_USER] = {"U,DefaultA,Ad", "Cl,Acc,Part,Share,Priority," USUAL_LIMITS},
        [ENTITY_QOS] =
            {"Name,Prio,GraceT,Preempt,PreemptE,PreemptM,Flags,UsageThres,UsageFactor,GrpTRES,"
             "GrpTRESMins,GrpTRESRunMins,GrpJ,GrpS,GrpW,MaxTRES,MaxTRESPerN,MaxTRESMins,MaxW,"
             "MaxTRESPU,MaxJobsPU,MaxSubmitPU,MaxTRESPA,MaxJobsPA,MaxSubmitPA,MinTRES",
             ""},
        [ENTITY_COORDINATOR] = {"Acc,Coord", ""},
        [ENTITY_CLUSTER] = {"Cl,ControlHost,ControlPort,RPC,Fa,GrpJ,GrpTRES,GrpS,MaxJ,MaxTRES,MaxS,"
                            "MaxW,QOS,DefaultQOS",
                            ""},
        [ENTITY_TRES] = {"Type,Name%15,ID", ""},
    };

    return format_string("%s,%s,%s", formats[entity][0],
                         with_associations ? formats[entity][1] : "",
                         with_coordinators ? "Coord" : "");
}

void print_entities(struct manager *manager, struct statement *statement)
{
    struct assignments *conditions = &statement->conditions;
    bool with_associations =
        take(conditions, "WithAssoc", 5) || given(manager->options, "associations");
    char *usual =
        usual_format(statement->entity, with_associations, take(conditions, "WithCoordinator", 5));
    const char *format = take(conditions, "Format", 1);
    struct text_table table =
        table_new(manager->options, format ? format : usual,
                  statement->entity == ENTITY_QOS ? find_of_qos : find_of_association);
    struct shown_row row = {manager,
                            {.user = ""},
                            .as_tree = take(conditions, "Tree", 4),
                            take(conditions, "WOPLimits", 4)};

    take(conditions, "WithDeleted", 5); /* nothing that is deleted is kept */
    for (struct table_column *column = table.columns;
         column && column < table.columns + table.count; column++)
        if (row.as_tree && same(column->header, "Account") && column->width == 10)
            column->width = -20;
    if (statement->entity == ENTITY_COORDINATOR)
        statement->entity = ENTITY_ACCOUNT;
    if (statement->entity == ENTITY_QOS)
        print_qos(&table, row, conditions);
    else if (statement->entity == ENTITY_TRES)
        print_tres(&table, row);
    else
        print_associations(&table, row, statement, with_associations);
    table_free(&table);
    free(usual);
}
