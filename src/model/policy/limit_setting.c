#include "model/policy/limit_setting.h"

#include <ctype.h>

#include "base/alloc.h"
#include "model/accounts/tally.h"
#include "model/state/format.h"
#include "wire/object.h"

enum {
    MAX_LIMITS = 10000 /* of one server, queue or limit set */
};

void tell_limit_name(struct text *to, Limit__Rule rule, const char *resource)
{
    static const char *const names[][2] = {
        [LIMIT__RULE__RUN] = {"max_run", "max_run_res."},
        [LIMIT__RULE__RUN_SOFT] = {"max_run_soft", "max_run_res_soft."},
        [LIMIT__RULE__QUEUED] = {"max_queued"},
        [LIMIT__RULE__WAITING] = {"queued_jobs_threshold"},
        [LIMIT__RULE__SHARES] = {"fairshare_shares"},
    };

    text_printf(to, "%s%s", names[rule][*resource != '\0'], resource);
}

static struct outcome parse_party(const struct state *state, Limit *limit, char *text)
{
    const char *kind = trim(strsep(&text, ":"));
    const char *name = text ? unquote(trim(text)) : "";
    char letter = (char)tolower((unsigned char)*kind);
    bool is_all = same_ignoring_case(name, "PBS_ALL");
    bool is_new = format_has(state, 2) && limit->rule != LIMIT__RULE__SHARES && strlen(kind) == 1 &&
                  strchr("aq", letter);
    const struct named *named =
        is_new ? tree_find(letter == 'a' ? &state->accounts : &state->qos, &name) : NULL;

    if (is_new && *name && strlen(name) <= MAX_NAME_LENGTH) {
        wire_printf(&limit->party, "%c:%s", letter,
                    named                               ? named->name
                    : same_ignoring_case(name, GENERIC) ? GENERIC
                                                        : name);
        return done();
    }

    if (strlen(kind) != 1 || !strchr("ugo", letter) || !*name || strlen(name) > MAX_USER_LENGTH ||
        is_all != (letter == 'o'))
        return refuse(STATUS__BAD_VALUE, "a limit is for u:USER, g:GROUP, u:" GENERIC ", g:" GENERIC
                                         " or " ALL_PARTIES);
    if (is_all && limit->rule == LIMIT__RULE__SHARES)
        return refuse(STATUS__BAD_VALUE, "shares are for users and groups");
    wire_printf(&limit->party, "%c:%s", letter,
                is_all                              ? "PBS_ALL"
                : same_ignoring_case(name, GENERIC) ? GENERIC
                                                    : name);
    return done();
}

/* Reads "[u:alice=4]". The value may be left out of a limit that is to be removed. */
static struct outcome parse_limit(const struct state *state, Limit *limit,
                                  const struct resource *resource, char *text, bool removes)
{
    size_t length = strlen(text);
    char *value = text + 1;

    if (*text != '[' || text[length - 1] != ']' || (!removes && !strchr(text, '=')))
        return refuse(STATUS__BAD_VALUE,
                      "\"%.64s\" is not a limit; write it like [u:" GENERIC "=4] or [" ALL_PARTIES
                      "=100]",
                      text);
    text[length - 1] = '\0';

    struct outcome outcome = parse_party(state, limit, strsep(&value, "="));

    if (refused(&outcome))
        return outcome;
    if (removes)
        limit->amount = amount_new(resource, 0);
    else
        outcome = amount_parse(resource, trim(value), &limit->amount);
    return outcome;
}

static void discard(struct limit_index *index, Limit *limit)
{
    limit_index_remove(index, limit);
    wire_free(limit);
}

static void remove_all_of(const struct edit *edit, Limit__Rule rule, const char *resource)
{
    Policy *policy = edit->record;
    size_t before = policy->n_limits;

    if (edit->limits->of_rule[rule] == 0)
        return;
    policy->n_limits = 0;
    for (size_t i = 0; i < before; i++) {
        Limit *limit = policy->limits[i];

        if (limit->rule == rule && same(limit->amount->name, resource))
            discard(edit->limits, limit);
        else
            policy->limits[policy->n_limits++] = limit;
    }
}

static struct outcome remove_limit(const struct edit *edit, const Limit *like)
{
    Limit *limit = limit_index_find(edit->limits, like);
    Policy *policy = edit->record;
    size_t i = 0;

    if (!limit)
        return done_but("%s had no such limit", like->party);
    while (policy->limits[i] != limit)
        i++;
    REMOVE(policy->limits, policy->n_limits, i);
    discard(edit->limits, limit);
    return done();
}

/* Takes over *limit if it is new. A party that has one already keeps its place in the list. */
static struct outcome put_limit(const struct edit *edit, Limit **limit)
{
    Limit *before = limit_index_find(edit->limits, *limit);
    Policy *policy = edit->record;

    if (before) {
        before->amount->number = (*limit)->amount->number;
        return done();
    }
    if (policy->n_limits == MAX_LIMITS)
        return refuse(STATUS__TOO_LARGE, "there would be more than %d limits; use " GENERIC,
                      MAX_LIMITS);
    APPEND(policy->limits, policy->n_limits, *limit);
    limit_index_add(edit->limits, *limit);
    *limit = NULL;
    return done();
}

static struct outcome find_limited(const struct attribute *row, const struct edit *edit,
                                   struct resource *resource)
{
    /* The name is for the messages, and set_limits() takes it off again. */
    *resource = (struct resource){row->name, TYPE__INTEGER, .max = INT32_MAX};
    if (strchr(row->name, '*')) {
        struct outcome outcome = resource_find(edit->state, edit->member, resource);

        if (refused(&outcome))
            return outcome;
        if (!resource->consumable && resource->level != COUNTED)
            return refuse(
                STATUS__BAD_VALUE,
                "%s is not consumable; limit ncpus, mem, ngpus, nodect or a consumable of "
                "the site's",
                resource->name);
    }
    resource->min = row->variant == LIMIT__RULE__SHARES;
    resource->max = resource->consumable ? 0 : resource->max;
    return done();
}

struct outcome set_limits(const struct attribute *row, const struct edit *edit)
{
    Limit__Rule rule = (Limit__Rule)row->variant;
    bool removes = edit->operation == SETTING__OPERATION__SUBTRACT;
    struct resource resource;
    struct outcome outcome = find_limited(row, edit, &resource);
    const char *name = strchr(row->name, '*') ? resource.name : "";

    if (!refused(&outcome) && edit->operation <= SETTING__OPERATION__UNSET)
        remove_all_of(edit, rule, name);
    EACH_ITEM (item, edit->operation == SETTING__OPERATION__UNSET ? "" : edit->text) {
        if (refused(&outcome))
            break;

        Limit *limit = WIRE_NEW(limit);

        limit->rule = rule;
        outcome = parse_limit(edit->state, limit, &resource, item.text, removes);
        if (!refused(&outcome)) {
            wire_set(&limit->amount->name, name);
            outcome = removes ? remove_limit(edit, limit) : put_limit(edit, &limit);
        }
        wire_free(limit);
    }
    return outcome;
}

static Value *value_named(Object *object, const char *name)
{
    for (size_t i = 0; i < object->n_values; i++)
        if (same(object->values[i]->name, name))
            return object->values[i];

    Value *value = object_add_text(object, name, "");

    value->type = TYPE__LIST;
    value->setting = true;
    return value;
}

void show_limits(Object *object, const struct attribute *row, const struct subject *subject)
{
    const Policy *policy = subject->record;
    size_t first = object->n_values;
    struct text text = {0};

    for (size_t i = 0; i < policy->n_limits; i++) {
        const Limit *limit = policy->limits[i];
        const Amount *amount = limit->amount;

        if (limit->rule != row->variant || !*amount->name != !strchr(row->name, '*'))
            continue;
        text_clear(&text);
        tell_limit_name(&text, limit->rule, amount->name);

        Value *value = value_named(object, text.data);

        text_clear(&text);
        text_printf(&text, "[%s=%s]", limit->party, show_typed(amount->type, amount->number).text);
        value_add_item(value, text.data);
    }
    for (size_t i = first; i < object->n_values; i++)
        value_join_items(object->values[i], ",");
    text_free(&text);
}
