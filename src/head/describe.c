#include "head/describe.h"

#include "base/alloc.h"
#include "model/cluster/maintenance.h"
#include "model/cluster/node_table.h"
#include "model/cluster/token.h"
#include "model/jobs/job_table.h"
#include "model/policy/access.h"
#include "model/policy/tables.h"
#include "model/reservations/reservation.h"
#include "model/state/format.h"
#include "wire/object.h"

const char *type_name(Type type)
{
    static const char *const names[] = {
        [TYPE__TEXT] = "text", [TYPE__INTEGER] = "integer",   [TYPE__BOOLEAN] = "boolean",
        [TYPE__SIZE] = "size", [TYPE__DURATION] = "duration", [TYPE__TIME] = "time",
        [TYPE__LIST] = "list", [TYPE__DECIMAL] = "number",    [TYPE__VARIABLES] = "list",
    };

    return names[type];
}

const char *setter_name(enum setter setter)
{
    static const char *const names[] = {[BY_NOBODY] = "",
                                        [BY_OWNER] = "owner",
                                        [BY_OPERATOR] = "operator",
                                        [BY_MANAGER] = "manager"};

    return names[setter];
}

static void describe_row(const struct table *table, const struct attribute *row, Reply *reply)
{
    Object *object = reply_add_object(reply, KIND__ATTRIBUTE, row->name);

    object_add_text(object, "type", type_name(row->type));
    object_add_text(object, "set_by", setter_name(row->set_by));
    object_add_text(object, "help", row->help);
    if (initial_of(table, row))
        object_add_text(object, "default", row->initial);
    if (row->choices) {
        struct text choices = {0};

        tell_choices(&choices, row->choices);
        wire_adopt(&object_add_text(object, "choices", "")->text, text_take(&choices));
    }
}

struct outcome describe_attributes(const struct state *state, const char *noun, Reply *reply)
{
    static const struct table *const tables[] = {
        &server_table,  &queue_table,       &node_table,       &job_table,
        &account_table, &association_table, &user_table,       &qos_table,
        &filter_table,  &reservation_table, &maintenance_table};

    ARRAY_EACH (table, tables) {
        if (!same((*table)->noun, noun))
            continue;
        EACH_ROW (row, *table)
            if (format_has(state, row->since))
                describe_row(*table, row, reply);
        return done();
    }
    return refuse(STATUS__BAD_VALUE,
                  "\"%.64s\" is not server, queue, node, job, account, association, user, qos, "
                  "filter, reservation or maintenance",
                  noun);
}

void describe_caller(const struct state *state, const Caller *caller, Reply *reply)
{
    Object *object = reply_add_object(reply, KIND__CALLER, caller->user);

    object_add_text(object, "group", caller->group);
    object_add_text(object, "role",
                    caller_is_manager(state, caller)    ? "manager"
                    : caller_is_operator(state, caller) ? "operator"
                                                        : "user");
    if (caller->token.len)
        object_add_text(object, "token", token_name(caller->token.data).text);
}
