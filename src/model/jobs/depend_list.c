#include "model/jobs/depend_list.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "model/jobs/array.h"
#include "model/jobs/history.h"
#include "model/state/format.h"
#include "model/state/job_id.h"

enum {
    MAX_DEPENDENCIES = 4096,
    FORMAT1_CONDITIONS = 4,
};

static const char *const condition_names[] = {"after",     "afterok",   "afternotok",  "afterany",
                                              "before",    "beforeok",  "beforenotok", "beforeany",
                                              "aftercorr", "singleton", "on"};

size_t depend_find(const JobRecord *job, Dependency__Condition condition)
{
    size_t i = 0;

    while (i < job->n_unmet && job->unmet[i]->condition != condition)
        i++;
    return i;
}

bool depend_has(const JobRecord *job, Dependency__Condition condition)
{
    return depend_find(job, condition) < job->n_unmet;
}

bool depend_needs_any(const JobRecord *job)
{
    return strchr(job->spec->depend, '?');
}

bool depend_is_before(const Dependency *dependency)
{
    return dependency->condition >= DEPENDENCY__CONDITION__BEFORE &&
           dependency->condition <= DEPENDENCY__CONDITION__BEFOREANY;
}

bool depend_is_hopeless(const JobRecord *job)
{
    for (size_t i = 0; i < job->n_unmet; i++)
        if (job->unmet[i]->is_hopeless)
            return true;
    return false;
}

/* Torque's names for those on arrays end with "array", or have "start" for "after". */
static int find_condition(const struct state *state, const char *name)
{
    for (size_t i = 0; i < (format_has(state, 2) ? COUNT(condition_names) : FORMAT1_CONDITIONS);
         i++) {
        size_t length = strlen(condition_names[i]);

        if (strncasecmp(name, condition_names[i], length) == 0 &&
            (!name[length] || same_ignoring_case(name + length, i ? "array" : "startarray")))
            return (int)i;
    }
    return -1;
}

static bool exists(const struct state *state, uint64_t id)
{
    JobRecord *element = element_stand_in(state, id);
    bool is_pending = element && element->state != JOB_STATE__FINISHED;

    wire_free(element);
    return is_pending || state_job(state, id) || history_has(state, id);
}

static Dependency *add_dependency(JobRecord *job, Dependency__Condition condition, uint64_t id)
{
    Dependency *dependency = WIRE_NEW(dependency);

    dependency->condition = condition;
    dependency->job_id = id;
    APPEND(job->unmet, job->n_unmet, dependency);
    return dependency;
}

static struct outcome read_amount(Dependency *dependency, const char *text, int64_t least,
                                  int64_t most)
{
    struct error error;

    return parse_integer(text, least, most, &dependency->amount, &error)
               ? done()
               : refuse(STATUS__BAD_VALUE, "depend: %s: %s", condition_names[dependency->condition],
                        error.text);
}

static struct outcome check_before(const struct state *state, const JobRecord *job, uint64_t id)
{
    const struct job *other = state_job(state, id);

    if (!other || !same(record_of(other)->owner, job->owner) ||
        !depend_has(record_of(other), DEPENDENCY__CONDITION__ON))
        return refuse(STATUS__BAD_VALUE,
                      "depend: a job comes before only those of its owner's that wait with "
                      "depend=on:COUNT, and %s does not",
                      job_name(state, id).text);
    return done();
}

/* "7", or for "after" also "7+MINUTES". */
static struct outcome parse_target(const struct state *state, JobRecord *job,
                                   Dependency__Condition condition, char *text)
{
    bool has_delays = condition == DEPENDENCY__CONDITION__AFTER && format_has(state, 2);
    const char *name = trim(strsep(&text, has_delays ? "+" : ""));
    uint64_t id = job_id_from_name(state, name, NULL);

    if (!*name)
        return done();
    if (!exists(state, id))
        return refuse(STATUS__UNKNOWN_JOB, "there is no job %.100s to depend on", name);
    if (job_number(id) == job->id || job->n_unmet == MAX_DEPENDENCIES)
        return refuse(STATUS__BAD_VALUE, "a job depends on at most %d others, and not on itself",
                      MAX_DEPENDENCIES);

    Dependency *dependency = add_dependency(job, condition, id);
    struct outcome outcome = text ? read_amount(dependency, text, 0, MAX_DURATION_S / 60) : done();

    dependency->amount *= 60;
    return depend_is_before(dependency) ? check_before(state, job, id) : outcome;
}

static struct outcome parse_clause(const struct state *state, JobRecord *job, char *text)
{
    const char *kind = trim(strsep(&text, ":"));
    int found = find_condition(state, kind);
    Dependency__Condition condition = (Dependency__Condition)found;
    struct outcome outcome = done();
    size_t before = job->n_unmet;

    if (found < 0)
        return refuse(STATUS__BAD_VALUE,
                      "depend: \"%.64s\" is not after, afterok, afternotok or afterany%s", kind,
                      format_has(state, 2)
                          ? ", nor one of those with before, nor aftercorr, singleton or on"
                          : "");
    if (condition >= DEPENDENCY__CONDITION__SINGLETON && depend_has(job, condition))
        return refuse(STATUS__BAD_VALUE, "depend: %s is there twice", kind);
    if (condition == DEPENDENCY__CONDITION__ON)
        return read_amount(add_dependency(job, condition, 0), text ? trim(text) : "", 1,
                           MAX_DEPENDENCIES);
    if (condition == DEPENDENCY__CONDITION__SINGLETON) {
        add_dependency(job, condition, 0);
        return text ? refuse(STATUS__BAD_VALUE, "depend: singleton takes no job") : done();
    }
    while (text && !refused(&outcome))
        outcome = parse_target(state, job, condition, strsep(&text, ":"));
    return refused(&outcome) || job->n_unmet > before
               ? outcome
               : refuse(STATUS__BAD_VALUE, "depend: %s names no job; write %s:JOB", kind, kind);
}

struct outcome depend_parse(const struct state *state, JobRecord *job, const char *text)
{
    const char *separator = format_has(state, 2) && strchr(text, '?') ? "?" : ",";
    struct outcome outcome = done();
    char *copy = copy_string(text);

    if (*separator == '?' && strchr(text, ','))
        outcome =
            refuse(STATUS__BAD_VALUE, "depend: join its parts either all with ',' or all with '?'");
    while (job->n_unmet > 0)
        wire_free(job->unmet[--job->n_unmet]);
    for (char *rest = copy; rest && *rest && !refused(&outcome);)
        outcome = parse_clause(state, job, strsep(&rest, separator));
    wire_set(&job->spec->depend, text);
    free(copy);
    return outcome;
}

void tell_dependency(struct text *to, const struct state *state, const Dependency *dependency)
{
    text_printf(to, "%s", condition_names[dependency->condition]);
    if (dependency->condition == DEPENDENCY__CONDITION__ON)
        text_printf(to, ":%" PRId64, dependency->amount);
    else if (dependency->condition != DEPENDENCY__CONDITION__SINGLETON)
        text_printf(to, ":%s", job_name(state, dependency->job_id).text);
    if (dependency->condition == DEPENDENCY__CONDITION__AFTER && dependency->amount)
        text_printf(to, "+%" PRId64, dependency->amount / 60);
}
