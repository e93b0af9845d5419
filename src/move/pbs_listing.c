/* pbs_listing.c - the jobs of `qstat -f -F json`, as options that would submit them again. */

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/units.h"
#include "move/scheduler.h"
#include "wire/wire.h"

/* PBS works these out from select, and takes no job that has both. */
#define DERIVED "ncpus,mem,ngpus,vmem,mpiprocs,ompthreads,nodect,nodes,host,vnode,arch"

/* clang-format off */
/* Each is an option and its value, unless it has the value that means nothing. */
static const struct qstat_attribute {
    const char *name, *option, *prefix, *nothing;
} attributes[] = {
    {"Job_Name", "-N"}, {"queue", "-q"}, {"Account_Name", "-A"}, {"project", "-P", "", "_pbs_project_default"},
    {"Join_Path", "-j"}, {"Mail_Points", "-m"}, {"Mail_Users", "-M"}, {"Priority", "-p", "", "0"},
    {"Shell_Path_List", "-S"}, {"umask", "-W", "umask="}, {"group_list", "-W", "group_list="},
    {"stagein", "-W", "stagein="}, {"stageout", "-W", "stageout="}, {"max_run_subjobs", "-W", "max_run_subjobs=", "0"},
};
/* clang-format on */

/* The caller frees it. */
static char *spelling_of(const json_t *value)
{
    return json_is_string(value) ? copy_string(json_string_value(value))
           : value               ? must(json_dumps(value, JSON_ENCODE_ANY))
                                 : copy_string("");
}

static const char *text_in(const json_t *job, const char *name)
{
    const char *text = json_string_value(json_object_get(job, name));

    return text ? text : "";
}

static bool is_true(const json_t *job, const char *name)
{
    return json_is_true(json_object_get(job, name)) || list_names("true,1", "", text_in(job, name));
}

static time_t moment_in(const json_t *job, const char *name)
{
    struct tm date = {.tm_isdst = -1};

    return strptime(text_in(job, name), "%a %b %d %T %Y", &date) ? mktime(&date) : 0;
}

static void add_pair(MovedJob *job, const char *option, const char *prefix, const char *value)
{
    add_job_option(job, "%s", option);
    add_job_option(job, "%s%s", prefix, value);
}

static void read_resources(MovedJob *job, json_t *resources)
{
    bool has_select = json_object_get(resources, "select");
    const char *name;
    json_t *amount;

    json_object_foreach (resources, name, amount) {
        char *value = spelling_of(amount);
        char *in_select = format_string(":%s=", name);

        if (!has_select ||
            !(list_has(DERIVED, name) || strstr(text_in(resources, "select"), in_select))) {
            add_job_option(job, "-l");
            add_job_option(job, strchr(value, ',') ? "%s=\"%s\"" : "%s=%s", name, value);
        }
        free(value);
        free(in_select);
    }
}

/* "afterok:7.server@server:8[].server,beforeany:9.server" as "afterok:7,afterok:8[]". The job that
 * comes after says the same as one that comes before. A dependency on a job that is not among the
 * `unfinished` is met, or this job would have been deleted. */
static void read_dependencies(MovedJob *job, const char *text, const json_t *unfinished)
{
    char *copy = copy_string(text);
    struct text depend = {0};

    for (char *rest = copy, *ids; (ids = strsep(&rest, ","));) {
        const char *type = strsep(&ids, ":");

        if (*type && !starts_with(type, "after") && !starts_with(type, "before"))
            wire_set(
                &job->stays,
                "it waits for jobs that have yet to be submitted, or shares a run with others");
        for (const char *id; starts_with(type, "after") && (id = strsep(&ids, ":"));)
            if (json_object_getn(unfinished, id, strspn(id, DIGITS)))
                text_printf(&depend, "%s%s:%.*s", depend.size ? "," : "", type,
                            (int)strcspn(id, ".@"), id);
    }
    set_dependencies(job, text_string(&depend));
    text_free(&depend);
    free(copy);
}

/* It is shown as HOST:PATH. A file that is named after the job's old id keeps that name. */
static void read_path(MovedJob *job, const char *option, const char *shown)
{
    if (*shown)
        add_pair(job, option, "",
                 strchr(shown, ':') && *shown != '/' ? strchr(shown, ':') + 1 : shown);
}

static void read_request(MovedJob *job, const json_t *listed)
{
    time_t not_before = moment_in(listed, "Execution_Time");
    char date[32];

    ARRAY_EACH (attribute, attributes) {
        char *value = spelling_of(json_object_get(listed, attribute->name));

        if (*value && !(attribute->nothing && same(value, attribute->nothing)))
            add_pair(job, attribute->option, attribute->prefix ? attribute->prefix : "", value);
        free(value);
    }
    add_pair(job, "-r", "", is_true(listed, "Rerunable") ? "y" : "n");
    if (not_before > time(NULL) &&
        strftime(date, sizeof date, "%Y%m%d%H%M.%S", localtime(&not_before)))
        add_pair(job, "-a", "", date);
    read_resources(job, json_object_get(listed, "Resource_List"));
    read_path(job, "-o", text_in(listed, "Output_Path"));
    read_path(job, "-e", text_in(listed, "Error_Path"));

    job->submitted_ms = 1000 * (int64_t)moment_in(listed, "ctime");
    job->turn_ms = 1000 * (int64_t)moment_in(listed, "qtime");
    if (is_true(listed, "interactive") || is_true(listed, "block") ||
        json_is_integer(json_object_get(listed, "block")))
        wire_set(&job->stays, "its qsub waits for it");
    else if (json_object_get(listed, "executable") || json_object_get(listed, "argument_list"))
        wire_set(&job->stays,
                 "it has a command in place of a script; have its owner submit it again");
}

/* A dependency has the system's hold, which the new scheduler sets for itself. */
static MovedJob *read_job(const char *id, const json_t *listed, const json_t *unfinished)
{
    const char *holds = text_in(listed, "Hold_Types"), *state = text_in(listed, "job_state");
    const char *owner = text_in(listed, "Job_Owner");
    char *indices = spelling_of(json_object_get(listed, "array_indices_remaining"));
    bool is_users = strchr(holds, 'u'),
         is_others = strchr(holds, 'o') || (strchr(holds, 's') && !*text_in(listed, "depend"));
    bool is_array = strchr(id, '['),
         has_waiting = is_array ? *indices && !same(indices, "-") : *state && strchr("QHW", *state);
    MovedJob *job = WIRE_NEW(moved_job);

    wire_printf(&job->id, "%.*s", (int)strspn(id, DIGITS), id);
    wire_printf(&job->owner, "%.*s", (int)strcspn(owner, "@"), owner);
    if (*text_in(listed, "euser"))
        wire_set(&job->owner, text_in(listed, "euser"));
    job->has_started =
        !*state || !strchr("QHW", *state) || (is_array && json_object_get(listed, "stime"));
    job->is_pinned = strpbrk(holds, "os") != NULL;
    if (has_waiting) {
        add_job_part(job, indices,
                     is_users && is_others ? "uo"
                     : is_users            ? "u"
                     : is_others           ? "o"
                                           : "");
        read_dependencies(job, text_in(listed, "depend"), unfinished);
        read_request(job, listed);
    }
    free(indices);
    return job;
}

MoveRound *read_qstat(const char *text, struct error *error)
{
    json_error_t failure;
    json_t *document = json_loads(*text ? text : "{}", JSON_REJECT_DUPLICATES, &failure), *listed;
    const char *id;

    if (!document)
        return error_set(error, "line %d of qstat's JSON is malformed: %s", failure.line,
                         failure.text),
               NULL;

    MoveRound *round = WIRE_NEW(move_round);
    json_t *unfinished = must(json_object());

    json_object_foreach (json_object_get(document, "Jobs"), id, listed)
        json_object_setn_new(unfinished, id, strspn(id, DIGITS), json_true());

    json_object_foreach (json_object_get(document, "Jobs"), id, listed)
        APPEND(round->jobs, round->n_jobs, read_job(id, listed, unfinished));
    json_decref(unfinished);
    json_decref(document);
    return round;
}
