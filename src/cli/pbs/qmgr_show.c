#include "cli/pbs/qmgr_show.h"

#include <stdio.h>

#include "base/alloc.h"
#include "dialect/pbs/show.h"

static const struct {
    const char *word, *title, *heading;
} kinds[] = {
    [MUSTER_SERVER] = {"server", "Server", "Set server attributes."},
    [MUSTER_QUEUE] = {"queue", "Queue", "Create queues and set their attributes."},
    [MUSTER_NODE] = {"node", "Node", "Create nodes and set their properties."},
    [MUSTER_RESOURCE] = {"resource", "Resource", "Create resources and set their properties."},
    [MUSTER_LIMITSET] = {"limitset", "Limitset", "Create limit sets and set their limits."},
    [MUSTER_ACCOUNT] = {"account", "Account", "Create accounts and set their attributes."},
    [MUSTER_ASSOCIATION] = {"association", "Association",
                            "Set what single users have in their accounts."},
    [MUSTER_USER] = {"user", "User", "Set users' defaults."},
    [MUSTER_QOS] = {"qos", "QOS", "Create QOS and set their attributes."},
    [MUSTER_FILTER] = {"filter", "Filter", "Create submit filters."},
    [MUSTER_RESERVATION] = {"reservation", "Reservation", "Create reservations."},
    [MUSTER_MAINTENANCE] = {"maintenance", "Maintenance", "Create maintenances."},
};

struct showing {
    const struct directive *directive;
    bool policy_only; /* nodes are left out but for what a site's policy says of them */
    bool has_heading;
    bool is_created; /* by an earlier pass */
};

/* "resources_available" stands for all that begin with it and a dot. */
static bool is_wanted(const struct directive *directive, const char *name)
{
    for (size_t i = 0; i < directive->setting_count; i++) {
        size_t length = strlen(directive->settings[i].name);

        if (strncasecmp(name, directive->settings[i].name, length) == 0 &&
            strchr(".", name[length]))
            return true;
    }
    return directive->setting_count == 0;
}

static void list_object(void *context, const struct muster_object *object)
{
    const struct showing *showing = context;
    struct muster_value *values = NEW_ARRAY(struct muster_value, object->value_count);
    struct muster_object wanted = {object->kind, object->name, values};

    for (size_t i = 0; i < object->value_count; i++)
        if (is_wanted(showing->directive, object->values[i].name))
            values[wanted.value_count++] = object->values[i];
    printf("%s %s\n", kinds[object->kind].title, object->name);
    show_values(stdout, &wanted, 4, false);
    free(values);
}

static void print_setting(const struct muster_object *object, const char *name, const char *sign,
                          const char *text)
{
    const char *quote = !strpbrk(text, " ,;#['\"\\") ? "" : strchr(text, '"') ? "'" : "\"";

    printf("set %s ", kinds[object->kind].word);
    if (object->kind != MUSTER_SERVER)
        printf("%s ", object->name);
    printf("%s %s %s%s%s\n", name, sign, quote, text, quote);
}

static bool is_printed(const struct showing *showing, const struct muster_value *value)
{
    return value->setting && is_wanted(showing->directive, value->name) &&
           !(showing->policy_only && list_has("state,comment", value->name));
}

static bool has_policy(const struct showing *showing, const struct muster_object *node)
{
    bool has = false;

    for (size_t i = 0; i < node->value_count; i++)
        has |= is_printed(showing, &node->values[i]);
    return has && !muster_get(node, "lease");
}

static void print_object(void *context, const struct muster_object *object)
{
    struct showing *showing = context;
    const char *word = kinds[object->kind].word;

    if (showing->policy_only && !has_policy(showing, object))
        return;
    if (!showing->has_heading)
        printf("#\n# %s\n#\n", kinds[object->kind].heading);
    showing->has_heading = true;
    if (object->kind != MUSTER_SERVER && !showing->is_created)
        printf("#\n# Create and define %s %s\n#\ncreate %s %s\n", word, object->name, word,
               object->name);

    for (const struct muster_value *value = object->values;
         value < object->values + object->value_count; value++) {
        if (!is_printed(showing, value))
            continue;
        bool is_one_line = value->type != MUSTER_LIST || same(value->name, "members");

        if (is_one_line)
            print_setting(object, value->name, "=", value->text);
        for (size_t i = 0; i < value->item_count && !is_one_line; i++)
            print_setting(object, value->name, i ? "+=" : "=", value->items[i]);
    }
}

static void print_creation(void *unused, const struct muster_object *object)
{
    (void)unused;
    if (!same(object->name, object->kind == MUSTER_QOS ? "normal" : "root"))
        printf("create %s %s\n", kinds[object->kind].word, object->name);
}

/* An account or a QOS may name others of its kind, so all are created before any is set. A cluster
 * whose upgrade is not finished has none. */
static enum muster_status print_kind(struct muster *muster, const struct directive *directive,
                                     enum muster_kind kind, const char *name)
{
    struct showing showing = {directive, kind == MUSTER_NODE && directive->kind == MUSTER_SERVER,
                              .is_created = kind == MUSTER_QOS || kind == MUSTER_ACCOUNT};
    enum muster_status status = showing.is_created
                                    ? muster_list(muster, kind, name, NULL, print_creation, NULL)
                                    : MUSTER_OK;

    if (status == MUSTER_OK)
        status = muster_list(muster, kind, name, NULL, print_object, &showing);
    return status == MUSTER_BAD_REQUEST && kind != directive->kind ? MUSTER_OK : status;
}

enum muster_status directive_show(struct muster *muster, const struct directive *directive,
                                  const char *name)
{
    /* All else comes with the server, and each kind before those whose settings name it. */
    static const enum muster_kind whole_policy[] = {
        MUSTER_RESOURCE, MUSTER_QOS,   MUSTER_ACCOUNT, MUSTER_ASSOCIATION, MUSTER_USER,
        MUSTER_LIMITSET, MUSTER_QUEUE, MUSTER_NODE,    MUSTER_FILTER,      MUSTER_SERVER};
    enum muster_status status = MUSTER_OK;

    if (directive->verb == LIST)
        return muster_list(muster, directive->kind, name, NULL, list_object,
                           &(struct showing){directive});
    if (directive->kind != MUSTER_SERVER || directive->setting_count > 0)
        return print_kind(muster, directive, directive->kind, name);
    ARRAY_EACH (kind, whole_policy)
        if (status == MUSTER_OK)
            status = print_kind(muster, directive, *kind, *kind == MUSTER_SERVER ? name : NULL);
    return status;
}
