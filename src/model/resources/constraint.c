#include "model/resources/constraint.h"

#include <string.h>

#include "base/units.h"

#define MARKS "&,|()[]*"

enum {
    MAX_DEPTH = 8
};

struct reading {
    const char *rest;
    struct amounts available;
    int depth, brackets;
    bool is_malformed;
};

static bool has_feature(struct amounts available, const char *name)
{
    const Amount *features = amounts_find(available, "features");

    for (size_t i = 0; i < available.count; i++)
        if (available.all[i]->type == TYPE__BOOLEAN &&
            same_ignoring_case(available.all[i]->name, name))
            return available.all[i]->number;
    return features && list_has(features->text, name);
}

static bool read_expression(struct reading *reading);

static bool read_group(struct reading *reading)
{
    char closer = *reading->rest++ == '(' ? ')' : ']';

    reading->brackets += closer == ']';
    reading->is_malformed |= ++reading->depth > MAX_DEPTH;

    bool holds = !reading->is_malformed && read_expression(reading);

    reading->depth--;
    reading->is_malformed |= *reading->rest != closer;
    reading->rest += !reading->is_malformed;
    return holds;
}

static bool read_term(struct reading *reading)
{
    char name[MAX_NAME_LENGTH + 1] = "";
    size_t length = strcspn(reading->rest, MARKS);

    if (*reading->rest == '(' || *reading->rest == '[')
        return read_group(reading);
    reading->is_malformed |= length == 0 || length >= sizeof name;
    if (reading->is_malformed)
        return false;
    memcpy(name, reading->rest, length);
    reading->rest += length;
    return has_feature(reading->available, trim(name));
}

static bool read_expression(struct reading *reading)
{
    bool holds = read_term(reading);

    while (!reading->is_malformed && *reading->rest && strchr("&,|", *reading->rest)) {
        bool is_or = *reading->rest++ == '|';
        bool next = read_term(reading);

        holds = is_or ? holds || next : holds && next;
    }
    return holds;
}

bool constraint_check(const char *constraint, struct error *error)
{
    struct reading reading = {constraint};

    if (strchr(constraint, '*'))
        return fail(error, "a feature takes no count here, since it holds for all of a job's "
                           "nodes; name the odd nodes instead");
    if (*constraint)
        read_expression(&reading);
    return (!reading.is_malformed && !*reading.rest && reading.brackets <= 1) ||
           fail(error,
                "\"%.64s\" is not features that are joined by & and |, with parentheses and at "
                "most one pair of brackets",
                constraint);
}

bool constraint_holds(const char *constraint, struct amounts available)
{
    return !*constraint || read_expression(&(struct reading){constraint, available});
}

void constraint_add_choices(const char *constraint, struct words *choices)
{
    const char *open = strchr(constraint, '[');
    const char *close = strchr(constraint, ']');
    int depth = 0;

    if (!open) {
        words_printf(choices, "%s", constraint);
        return;
    }
    for (const char *choice = open + 1, *c = choice; c <= close; c++) {
        depth += (*c == '(') - (*c == ')');
        if (c < close && (*c != '|' || depth > 0))
            continue;
        words_printf(choices, "%.*s(%.*s)%s", (int)(open - constraint), constraint,
                     (int)(c - choice), choice, close + 1);
        choice = c + 1;
    }
}
