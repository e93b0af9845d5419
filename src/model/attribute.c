#include "model/attribute.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "wire/object.h"

enum {
    MAX_SETTINGS = 1024,
    MAX_VALUE_BYTES = 32 * 1024,
};

static bool holds_string(const struct attribute *row)
{
    return row->type == TYPE__TEXT || row->type == TYPE__LIST;
}

static void *field(const void *record, const struct attribute *row)
{
    assert(row->offset > 0);
    return (char *)record + row->offset;
}

static bool parse_number(const struct attribute *row, const char *text, int64_t *number,
                         struct error *error)
{
    if (row->type == TYPE__BOOLEAN)
        return parse_boolean(text, number, error);
    if (row->type == TYPE__INTEGER)
        return parse_integer(text, row->min, row->max, number, error);
    if (!(row->type == TYPE__SIZE ? parse_size : parse_duration)(text, number, error))
        return false;
    return *number >= row->min || fail(error, "%.64s is too little", text);
}

/* A choice may be given by its first letters, if that leaves no doubt. */
static bool choose(const struct attribute *row, const char *text, char **chosen,
                   struct error *error)
{
    char *choices = copy_string(row->choices);
    int matches = 0;

    for (char *rest = choices; rest;) {
        const char *choice = strsep(&rest, "|");
        char start[MAX_NAME_LENGTH];

        snprintf(start, sizeof start, "%.*s", (int)strlen(text), choice);
        if (*text && same_ignoring_case(start, text) && matches++ == 0)
            wire_set(chosen, choice);
    }
    free(choices);
    return matches == 1 || fail(error, "\"%.64s\" is not one of %s", text, row->choices);
}

static bool list_has(const char *list, const char *item)
{
    char *wrapped_list = format_string(",%s,", list);
    char *wrapped_item = format_string(",%s,", item);
    bool found = strstr(wrapped_list, wrapped_item);

    free(wrapped_list);
    free(wrapped_item);
    return found;
}

/* Adds to `list` the items that are neither in it nor in `except`. */
static void add_items(struct text *list, const char *items, const char *except)
{
    char *copy = copy_string(items);

    for (char *rest = copy; rest;) {
        const char *item = trim(strsep(&rest, ","));

        if (*item && !list_has(text_string(list), item) && !list_has(except, item)) {
            text_separate(list, ",");
            text_printf(list, "%s", item);
        }
    }
    free(copy);
}

static bool change_list(char **field, Setting__Operation operation, const char *items,
                        struct error *error)
{
    struct text removed = {0};
    struct text list = {0};

    if (operation == SETTING__OPERATION__SUBTRACT)
        add_items(&removed, items, "");
    if (operation != SETTING__OPERATION__SET)
        add_items(&list, *field, text_string(&removed));
    if (operation != SETTING__OPERATION__SUBTRACT)
        add_items(&list, items, "");
    wire_set(field, text_string(&list));
    text_free(&removed);
    text_free(&list);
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
        return change_list(field(record, row), operation, text, error);
    if (operation != SETTING__OPERATION__SET && (holds_string(row) || row->type == TYPE__BOOLEAN))
        return fail(error, "it is neither a number nor a list; set it with =");
    if (!holds_string(row))
        return change_number(field(record, row), row, operation, text, error);
    if (row->choices)
        return choose(row, text, field(record, row), error);
    if (row->max && strlen(text) > (size_t)row->max)
        return fail(error, "it is longer than %" PRId64 " bytes", row->max);
    wire_set(field(record, row), text);
    return true;
}

static void reset(void *record, const struct attribute *row)
{
    struct error error;

    if (row->initial) {
        bool valid = change_field(record, row, SETTING__OPERATION__SET, row->initial, &error);

        assert(valid);
    } else if (holds_string(row)) {
        wire_set(field(record, row), "");
    } else {
        *(int64_t *)field(record, row) = 0;
    }
}

void attributes_initialize(const struct table *table, void *record)
{
    EACH_ROW (row, table)
        if (row->initial && row->offset)
            reset(record, row);
}

/* "Resource_List.mem" is "mem" to whoever typed it. */
static const char *short_name(const char *name)
{
    const char *dot = strchr(name, '.');

    return dot ? dot + 1 : name;
}

static struct outcome refuse_unknown(const struct table *table, const char *name)
{
    size_t prefix = (size_t)(short_name(name) - name);
    struct text known = {0};

    EACH_ROW (row, table) {
        if (prefix && row->set_by != BY_NOBODY && strncasecmp(row->name, name, prefix) == 0) {
            text_separate(&known, ", ");
            text_printf(&known, "%s", short_name(row->name));
        }
    }

    struct outcome outcome =
        known.size
            ? refuse(STATUS__UNKNOWN_RESOURCE, "%.64s; there are %s", name + prefix, known.data)
            : refuse(STATUS__UNKNOWN_ATTRIBUTE, "a %s has no attribute %.64s", table->noun, name);

    text_free(&known);
    return outcome;
}

static struct outcome set_row(void *record, const struct attribute *row, const Setting *setting)
{
    struct error error;

    if (row->set_by == BY_NOBODY)
        return refuse(STATUS__READ_ONLY, "%s cannot be set", row->name);
    if (strlen(setting->value) > MAX_VALUE_BYTES)
        return refuse(STATUS__BAD_VALUE, "%s is longer than %d bytes", row->name, MAX_VALUE_BYTES);
    if (!is_printable(setting->value))
        return refuse(STATUS__BAD_VALUE, "%s holds a control character; remove it", row->name);
    if ((unsigned)setting->operation > SETTING__OPERATION__SUBTRACT)
        return refuse(STATUS__BAD_REQUEST, "unknown operation on %s", row->name);
    if (row->set && setting->operation != SETTING__OPERATION__SET)
        return refuse(STATUS__BAD_VALUE, "%s can only be set with =", row->name);

    if (row->set)
        return row->set(record, row, setting->value);
    if (setting->operation == SETTING__OPERATION__UNSET)
        reset(record, row);
    else if (!change_field(record, row, setting->operation, setting->value, &error))
        return refuse(STATUS__BAD_VALUE, "%s: %s", short_name(row->name), error.text);
    return done();
}

static struct outcome set_named(const struct table *table, void *record, const Setting *setting)
{
    EACH_ROW (row, table) {
        if (same_ignoring_case(row->name, setting->name)) {
            struct outcome outcome = set_row(record, row, setting);

            snprintf(outcome.attribute, sizeof outcome.attribute, "%s", row->name);
            return outcome;
        }
    }
    return refuse_unknown(table, setting->name);
}

struct outcome attributes_set(const struct table *table, void *record, Setting *const *settings,
                              size_t count)
{
    if (count > MAX_SETTINGS)
        return refuse(STATUS__BAD_REQUEST, "a request takes at most %d settings", MAX_SETTINGS);
    for (size_t i = 0; i < count; i++) {
        struct outcome outcome = set_named(table, record, settings[i]);

        if (refused(&outcome))
            return outcome;
    }
    return done();
}

Value *show_number(Object *object, const struct attribute *row, int64_t number)
{
    return object_add_number(object, row->name, row->type, number);
}

Value *show_text(Object *object, const struct attribute *row, struct text *text)
{
    Value *value = object_add_text(object, row->name, text_string(text));

    value->type = row->type;
    text_free(text);
    return value;
}

/* Returns NULL if the field is not set. */
static Value *show_field(Object *object, const struct attribute *row, const void *record)
{
    if (!holds_string(row)) {
        int64_t number = *(const int64_t *)field(record, row);

        return number || !row->optional ? show_number(object, row, number) : NULL;
    }

    const char *string = *(char *const *)field(record, row);

    if (!*string)
        return NULL;

    Value *value = object_add_text(object, row->name, string);
    char *items = copy_string(string);

    value->type = row->type;
    for (char *rest = items; rest && row->type == TYPE__LIST;)
        value_add_item(value, strsep(&rest, ","));
    free(items);
    return value;
}

void attributes_show(const struct table *table, const struct subject *subject, bool brief,
                     Object *object)
{
    EACH_ROW (row, table) {
        if (brief && !row->brief)
            continue;
        if (row->show) {
            row->show(object, row, subject);
            continue;
        }

        Value *value = show_field(object, row, subject->record);

        if (value)
            value->setting = row->set_by == BY_MANAGER;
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
                "Transit:0 Queued:%" PRId64 " Held:%" PRId64 " Waiting:0 Running:%" PRId64
                " Exiting:%" PRId64 " Begun:0",
                counts[JOB_STATE__QUEUED], counts[JOB_STATE__HELD], counts[JOB_STATE__RUNNING],
                counts[JOB_STATE__EXITING]);
    show_text(object, row, &text);
}
