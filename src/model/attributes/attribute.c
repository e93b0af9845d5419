#include "model/attributes/attribute.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/list.h"
#include "model/state/format.h"
#include "wire/object.h"

enum {
    MAX_SETTINGS = 1024,
    MAX_VALUE_BYTES = 128 * 1024,
};

static bool holds_string(const struct attribute *row)
{
    return row->type == TYPE__TEXT || row->type == TYPE__LIST;
}

void *attribute_field(const struct attribute *row, const void *record)
{
    assert(row->offset > 0);
    if (row->part)
        record = *(const void *const *)((const char *)record + row->part);
    return (char *)record + row->offset;
}

static bool parse_number(const struct attribute *row, const char *text, int64_t *number,
                         struct error *error)
{
    if (row->type == TYPE__BOOLEAN)
        return parse_boolean(text, number, error);
    if (row->type == TYPE__TIME) {
        bool valid =
            parse_integer(text, 0, 10 * MAX_DURATION_S, number, error); /* seconds since 1970 */

        *number *= valid ? 1000 : 1;
        return valid;
    }
    if (row->type == TYPE__INTEGER)
        return parse_integer(text, row->min, row->max, number, error);
    if (!(row->type == TYPE__SIZE ? parse_size : parse_duration)(text, number, error))
        return false;
    return *number >= row->min || fail(error, "%.64s is too little", text);
}

/* A choice may be given by its first letters, if that leaves no doubt. */
static bool choose(const struct attribute *row, const char *text, void *field, struct error *error)
{
    const char *match = NULL;
    int matches = 0;
    struct text all = {0};

    for (const char *const *word = row->choices; *text && *word; word++) {
        if (strncasecmp(*word, text, strlen(text)) != 0)
            continue;
        match = *word;
        matches = same_ignoring_case(*word, text) ? 1 : matches + 1;
        if (same_ignoring_case(*word, text))
            break;
    }
    if (matches == 1 && row->is_enum)
        *(int *)field = choice_number(row->choices, match);
    else if (matches == 1)
        wire_set(field, match);
    if (matches == 1)
        return true;
    tell_choices(&all, row->choices);
    error_set(error, "\"%.64s\" is not one of %s", text, all.data);
    text_free(&all);
    return false;
}

static bool change_list(char **field, Setting__Operation operation, const char *items,
                        struct error *error)
{
    char *list = operation == SETTING__OPERATION__SUBTRACT
                     ? list_without(*field, items)
                     : list_with(operation == SETTING__OPERATION__ADD ? *field : "", items);

    wire_set(field, list);
    free(list);
    return strlen(*field) <= MAX_VALUE_BYTES ||
           fail(error, "the list would be longer than %d bytes", MAX_VALUE_BYTES);
}

static bool change_number(int64_t *field, const struct attribute *row, Setting__Operation operation,
                          const char *text, struct error *error)
{
    struct attribute unbounded = {.type = row->type, .min = -INT32_MAX, .max = INT32_MAX};
    char result[32];
    int64_t step;

    if (operation == SETTING__OPERATION__SET)
        return parse_number(row, text, field, error);
    if (!parse_number(&unbounded, text, &step, error))
        return false;
    snprintf(result, sizeof result, "%" PRId64,
             operation == SETTING__OPERATION__ADD ? *field + step : *field - step);
    return parse_number(row, result, field, error);
}

static bool change_field(void *record, const struct attribute *row, Setting__Operation operation,
                         const char *text, struct error *error)
{
    if (row->type == TYPE__LIST)
        return change_list(attribute_field(row, record), operation, text, error);
    if (operation != SETTING__OPERATION__SET && (holds_string(row) || row->type == TYPE__BOOLEAN))
        return fail(error, "it is neither a number nor a list; set it with =");
    if (!holds_string(row))
        return change_number(attribute_field(row, record), row, operation, text, error);
    if (row->choices)
        return choose(row, text, attribute_field(row, record), error);
    if (row->max && strlen(text) > (size_t)row->max)
        return fail(error, "it is longer than %" PRId64 " bytes", row->max);
    wire_set(attribute_field(row, record), text);
    return true;
}

static void reset(void *record, const struct attribute *row, const char *initial)
{
    struct error error;

    if (initial) {
        bool valid = change_field(record, row, SETTING__OPERATION__SET, initial, &error);

        assert(valid);
    } else if (holds_string(row)) {
        wire_set(attribute_field(row, record), "");
    } else {
        *(int64_t *)attribute_field(row, record) = 0;
    }
}

const struct attribute *row_after(const struct table *table, const struct attribute *row)
{
    const struct table *policy = table->policy;
    bool is_shared = row && row->kinds;
    size_t next = row && !is_shared ? (size_t)(row - table->rows) + 1 : 0;

    if (!is_shared && next < table->count)
        return &table->rows[next];
    if (!policy)
        return NULL;
    for (row = is_shared ? row + 1 : policy->rows; row < policy->rows + policy->count; row++)
        if (row->kinds & 1U << table->kind)
            return row;
    return NULL;
}

static Policy **policy_in(const struct table *table, const void *record)
{
    return (Policy **)((char *)record + table->policy_offset);
}

/* The message that holds the row's field. */
static void *holder(const struct table *table, const struct attribute *row, const void *record)
{
    return row->kinds ? *policy_in(table, record) : (void *)record;
}

const char *initial_of(const struct table *table, const struct attribute *row)
{
    return row->kinds && table->kind != KIND__SERVER ? NULL : row->initial;
}

Policy *policy_of(const struct table *table, const void *record)
{
    return table->policy_offset ? *policy_in(table, record) : NULL;
}

void attributes_initialize(const struct state *state, const struct table *table, void *record)
{
    if (table->policy_offset && !*policy_in(table, record))
        *policy_in(table, record) = WIRE_NEW(policy);
    EACH_ROW (row, table)
        if (initial_of(table, row) && row->offset && format_has(state, row->since))
            reset(holder(table, row, record), row, row->initial);
}

void attributes_upgrade(const struct state *state, const struct table *table, void *record)
{
    EACH_ROW (row, table)
        if (row->since == state->server->version && row->offset)
            reset(holder(table, row, record), row,
                  row->upgraded ? row->upgraded : initial_of(table, row));
}

const char *duration_in_seconds(const struct edit *edit, struct shown *room)
{
    int64_t seconds;

    if (!format_has(edit->state, 2) || !read_duration_with_unit(edit->text, &seconds))
        return edit->text;
    *room = show_integer(seconds);
    return room->text;
}

/* A group's name may hold a space, so this is no error. */
static struct outcome warn_of_spaces(const struct attribute *row, const struct edit *edit)
{
    EACH_ITEM (item, format_has(edit->state, 2) ? edit->text : "")
        if (strchr(item.text, ' '))
            return done_but("%s: \"%.64s\" counts as one name; put commas between names", row->name,
                            item.text);
    return done();
}

struct outcome set_field(const struct attribute *row, const struct edit *edit)
{
    struct shown seconds;
    const char *text =
        row->type == TYPE__DURATION ? duration_in_seconds(edit, &seconds) : edit->text;
    struct error error;

    if (edit->operation == SETTING__OPERATION__UNSET)
        reset(edit->record, row, NULL);
    else if (!change_field(edit->record, row, edit->operation, text, &error))
        return refuse(STATUS__BAD_VALUE, "%s: %s", row->name, error.text);
    else if (row->type == TYPE__LIST && edit->operation != SETTING__OPERATION__SUBTRACT)
        return warn_of_spaces(row, edit);
    return done();
}

static struct outcome check_setting(const struct attribute *row, const Setting *setting,
                                    enum setter by)
{
    if (row->set_by == BY_NOBODY)
        return refuse(STATUS__READ_ONLY, "%.100s cannot be set", setting->name);
    if (row->set_by > by)
        return refuse(STATUS__NOT_PERMITTED, "only a manager may set %.100s", setting->name);
    if (strlen(setting->value) > MAX_VALUE_BYTES)
        return refuse(STATUS__BAD_VALUE, "%s is longer than %d bytes", row->name, MAX_VALUE_BYTES);
    if (!is_printable(setting->value))
        return refuse(STATUS__BAD_VALUE, "%s holds a control character; remove it", row->name);
    if ((unsigned)setting->operation > SETTING__OPERATION__SUBTRACT)
        return refuse(STATUS__BAD_REQUEST, "unknown operation on %s", row->name);
    return done();
}

/* A row with exactly that name comes before one that ends with ".*". */
static const struct attribute *find_row(const struct table *table, const char *name, int64_t format)
{
    const struct attribute *any_resource = NULL;
    size_t stem = strcspn(name, ".");

    EACH_ROW (row, table) {
        if (tolower(*row->name) != tolower((unsigned char)*name) ||
            strncasecmp(row->name, name, stem) != 0 || row->since > format)
            continue;
        if (same_ignoring_case(row->name + stem, name + stem))
            return row;
        if (name[stem] && same(row->name + stem, ".*"))
            any_resource = row;
    }
    return any_resource;
}

const struct attribute *attribute_named(const struct state *state, const struct table *table,
                                        const char *name)
{
    return find_row(table, name, state->server->version);
}

static struct outcome refuse_unknown(const struct table *table, const char *name)
{
    struct outcome outcome =
        refuse(STATUS__UNKNOWN_ATTRIBUTE, "a %s has no attribute %.64s", table->noun, name);

    outcome.is_too_new = find_row(table, name, INT64_MAX);
    return outcome;
}

static struct outcome set_named(const struct state *state, const struct table *table, void *record,
                                const Setting *setting, const struct settings *settings)
{
    const struct attribute *row = attribute_named(state, table, setting->name);
    const char *dot = strchr(setting->name, '.');

    if (!row)
        return refuse_unknown(table, setting->name);

    struct edit edit = {state,
                        holder(table, row, record),
                        settings->limits,
                        dot ? dot + 1 : "",
                        setting->operation,
                        setting->value};
    struct outcome outcome = check_setting(row, setting, settings->by);

    if (edit.operation == SETTING__OPERATION__UNSET && initial_of(table, row)) {
        edit.operation = SETTING__OPERATION__SET;
        edit.text = row->initial;
    }
    if (!refused(&outcome))
        outcome = (row->set ? row->set : set_field)(row, &edit);
    if (refused(&outcome))
        snprintf(outcome.attribute, sizeof outcome.attribute, "%s",
                 strchr(row->name, '*') ? setting->name : row->name);
    return outcome;
}

struct outcome attributes_set(const struct state *state, const struct table *table, void *record,
                              struct settings settings)
{
    struct outcome result = done();

    if (settings.count > MAX_SETTINGS)
        return refuse(STATUS__BAD_REQUEST, "a request takes at most %d settings", MAX_SETTINGS);
    for (size_t i = 0; i < settings.count && !refused(&result); i++) {
        struct outcome outcome = set_named(state, table, record, settings.all[i], &settings);

        if (*outcome.reason.text)
            result = outcome;
    }
    return result;
}

Value *show_number(Object *object, const struct attribute *row, int64_t number)
{
    return object_add_number(object, row->name, row->type, number);
}

Value *show_text(Object *object, const struct attribute *row, struct text *text)
{
    Value *value = object_add_text(object, row->name, "");

    value->type = row->type;
    wire_adopt(&value->text, text_take(text));
    return value;
}

Value *show_field(Object *object, const struct attribute *row, const void *record)
{
    if (!holds_string(row)) {
        int64_t number = *(const int64_t *)attribute_field(row, record);

        return number || !row->optional ? show_number(object, row, number) : NULL;
    }

    const void *field = attribute_field(row, record);
    const char *string = row->is_enum ? row->choices[*(const int *)field] : *(char *const *)field;

    if (!*string || (row->is_enum && row->optional && *(const int *)field == 0))
        return NULL;

    Value *value = object_add_text(object, row->name, string);

    value->type = row->type;
    EACH_ITEM (item, row->type == TYPE__LIST ? string : "")
        value_add_item(value, item.text);
    return value;
}

void attributes_show(const struct table *table, const struct subject *subject, enum detail detail,
                     Object *object)
{
    EACH_ROW (row, table) {
        if (row->detail < detail || !format_has(subject->state, row->since) ||
            (subject->skips && subject->skips[row - table->rows]))
            continue;

        struct subject part = *subject;

        part.record = holder(table, row, subject->record);
        if (row->show) {
            row->show(object, row, &part);
            continue;
        }

        Value *value = show_field(object, row, part.record);

        if (value)
            value->setting = row->set_by >= BY_OPERATOR;
    }
}

void show_total_jobs(Object *object, const struct attribute *row, const int64_t *counts)
{
    int64_t total = 0;

    for (int state = 0; state < LIVE_STATES; state++)
        total += counts[state];
    show_number(object, row, total);
}

void show_state_count(Object *object, const struct attribute *row, const int64_t *counts)
{
    struct text text = {0};

    text_printf(&text,
                "Transit:0 Queued:%" PRId64 " Held:%" PRId64 " Waiting:%" PRId64 " Running:%" PRId64
                " Exiting:%" PRId64 " Begun:0",
                counts[JOB_STATE__QUEUED], counts[JOB_STATE__HELD], counts[JOB_STATE__WAITING],
                counts[JOB_STATE__RUNNING] + counts[JOB_STATE__SUSPENDED],
                counts[JOB_STATE__EXITING]);
    show_text(object, row, &text);
}
