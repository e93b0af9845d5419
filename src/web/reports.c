/* reports.c - how the heads stand, what has happened, and what has been used. */
#include "base/alloc.h"
#include "base/clock.h"
#include "base/json.h"
#include "base/units.h"
#include "web/api.h"
#include "web/convert.h"

enum {
    USUAL_EVENTS = 50,
    MAX_EVENTS = 1000,
};

static void add_number(json_t *object, const char *key, json_int_t number)
{
    json_object_set_new(object, key,
                        json_integer(json_integer_value(json_object_get(object, key)) + number));
}

static void note_surveyed(void *survey, const struct muster_object *object)
{
    if (object->kind == MUSTER_NODE) {
        add_number(json_object_get(survey, "nodes"), muster_get(object, "state")->text, 1);
    } else if (object->kind == MUSTER_HEAD) {
        append_flat(json_object_get(survey, "heads"), object);
    } else {
        json_t *found = must(json_array());

        append_flat(found, object);
        json_object_update(survey, json_array_get(found, 0));
        json_decref(found);
    }
}

json_t *take_survey(struct call *call)
{
    json_t *survey = must(json_pack("{sn s[] s{}}", "leader", "heads", "nodes"));

    if (succeeded(call, muster_survey(call->muster, note_surveyed, survey)))
        return survey;
    json_decref(survey);
    return NULL;
}

void get_status(struct call *call)
{
    json_t *survey = take_survey(call);

    if (survey && admit_bearer(call, json_is_string(json_object_get(survey, "leader"))))
        answer(call, MHD_HTTP_OK, json_incref(survey));
    json_decref(survey);
}

void list_events(struct call *call)
{
    int64_t last = USUAL_EVENTS;

    if (!number_parameter(call, "last", 1, MAX_EVENTS, &last))
        return;

    struct shown cursor = show_integer(-last);
    json_t *events = collect(call, MUSTER_EVENT, NULL,
                             &(struct muster_filter){.cursor = cursor.text}, append_flat);

    if (events)
        answer(call, MHD_HTTP_OK, json_pack("{so}", "events", events));
}

struct usage_report {
    const char *by;
    int64_t from_ms, step_ms;
    json_t *sums; /* by period and name */
};

static void add_charge(void *context, const struct muster_object *charge)
{
    const struct usage_report *usage = context;
    const char *name = muster_get(charge, usage->by)->text;
    int64_t hour_ms = muster_get(charge, "hour")->number;
    json_int_t start_ms = hour_ms - (hour_ms - usage->from_ms) % usage->step_ms;
    char *key = format_string("%s %s", show_integer(start_ms).text, name);

    if (!json_object_get(usage->sums, key))
        json_object_set_new_nocheck(
            usage->sums, key, json_pack("{sI so}", "start", start_ms, "name", json_text(name)));
    EACH_ITEM (field, "jobs,charged_core_seconds,core_ms,cput_ms")
        add_number(json_object_get(usage->sums, key), field.text,
                   muster_get(charge, field.text)->number);
    free(key);
}

void get_usage(struct call *call)
{
    struct usage_report usage = {*parameter(call, "by") ? parameter(call, "by") : "user"};
    int64_t until_ms = INT64_MAX, hours = 24;
    json_t *sum;
    const char *key;

    if (!list_has("user,group,account,queue", usage.by)) {
        bad_request(call, "by is user, group, account or queue");
        return;
    }
    if (!number_parameter(call, "from", 0, INT64_MAX, &usage.from_ms) ||
        !number_parameter(call, "until", 0, INT64_MAX, &until_ms) ||
        !number_parameter(call, "hours", 1, INT32_MAX, &hours))
        return;
    usage.step_ms = hours * HOUR_MS;
    usage.sums = must(json_object());
    if (succeeded(call,
                  muster_charges(call->muster, usage.from_ms, until_ms, add_charge, &usage))) {
        json_t *sums = must(json_array());

        json_object_foreach (usage.sums, key, sum)
            json_array_append(sums, sum);
        answer(call, MHD_HTTP_OK, json_pack("{so}", "usage", sums));
    }
    json_decref(usage.sums);
}

struct account_report {
    const char *account;
    json_t *users;
};

static void add_meter(void *context, const struct muster_object *meter)
{
    const struct account_report *report = context;

    if (same(meter->name, report->account))
        append_flat(report->users, meter);
}

void get_account_usage(struct call *call)
{
    struct account_report report = {call->name, must(json_array())};
    int64_t from_ms = 0, until_ms = wall_ms() + HOUR_MS;

    if (number_parameter(call, "from", 0, INT64_MAX, &from_ms) &&
        number_parameter(call, "until", 0, INT64_MAX, &until_ms) &&
        succeeded(call, muster_meters(call->muster, from_ms, until_ms, add_meter, &report)))
        answer(call, MHD_HTTP_OK, json_pack("{sO}", "users", report.users));
    json_decref(report.users);
}
