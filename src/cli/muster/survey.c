#include "cli/muster/survey.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"

enum {
    POLL_MS = 20
};

static json_t *json_of(const struct muster_value *value)
{
    if (value->type == MUSTER_BOOLEAN)
        return json_boolean(value->number);
    if (value->type == MUSTER_INTEGER)
        return json_integer(value->number);
    if (value->type == MUSTER_VARIABLES)
        return json_variables(value->items, value->item_count);
    return json_text(value->text);
}

static void copy_values(json_t *to, const struct muster_object *from)
{
    for (const struct muster_value *value = from->values; value < from->values + from->value_count;
         value++)
        json_object_set_new(to, value->name, json_of(value));
}

static void add_object(void *survey, const struct muster_object *object)
{
    json_t *json = survey;

    if (object->kind == MUSTER_SERVER) {
        json_object_set_new(survey, "cluster", json_string(object->name));
    } else if (object->kind == MUSTER_HEAD) {
        json = must(json_pack("{ss sn sn sn sn sn}", "name", object->name, "role", "reachable",
                              "pid", "applied_index", "state_hash"));
        json_array_append_new(json_object_get(survey, "heads"), json);
    } else {
        json = must(json_pack("{ss sn sn}", "name", object->name, "state", "pid"));
        json_array_append_new(json_object_get(survey, "nodes"), json);
    }
    copy_values(json, object);
}

json_t *take_survey(struct muster *muster, enum muster_status *status)
{
    json_t *survey = must(json_pack("{sn sn si sn s[] s[]}", "cluster", "leader", "term", 0,
                                    "can_lose", "heads", "nodes"));

    *status = muster_survey(muster, add_object, survey);
    return survey;
}

bool await_survey(struct muster *muster, survey_condition *holds, const char *name,
                  int64_t patience_ms)
{
    for (int64_t deadline_ms = monotonic_ms() + patience_ms;; sleep_ms(POLL_MS)) {
        json_t *survey = take_survey(muster, &(enum muster_status){0});
        bool met = holds(survey, name);

        json_decref(survey);
        if (met || monotonic_ms() >= deadline_ms)
            return met;
    }
}

bool has_leader(const json_t *survey)
{
    return *text_in(survey, "leader");
}

void print_json(const json_t *json)
{
    json_dumpf(json, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    putchar('\n');
}

const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

long long integer_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool flag_in(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

json_t *find_named(const json_t *survey, const char *list, const char *name)
{
    json_t *element;
    size_t i;

    json_array_foreach (json_object_get(survey, list), i, element)
        if (same(text_in(element, "name"), name))
            return element;
    return NULL;
}
