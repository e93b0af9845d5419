/* slurm_listing.c - the jobs that squeue lists, as options that would submit them again.
 *
 * Names, comments and paths are users' text. So each column ends with a separator that no user can
 * know, and no job can pass for another's. */

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/units.h"
#include "move/scheduler.h"
#include "wire/wire.h"

enum squeue_column {
    ARRAY_ID,
    INDICES,
    HET_ID,
    IS_BATCH,
    STATE,
    REASON,
    PRIORITY,
    UID,
    GID,
    SUBMITTED,
    ELIGIBLE,
    DEPENDENCY,
    DEADLINE,
    COMMAND_LINE,
    OUTPUT,
    ERROR_OUTPUT,
    NAME,
    FIRST_PLAIN = NAME,
};

/* clang-format off */
/* From FIRST_PLAIN on, each gives an option as it is, unless it has the value that means nothing. */
static const struct squeue_field {
    const char *name, *option, *nothing;
} fields[] = {
    {"ArrayJobID"}, {"ArrayTaskID"}, {"HetJobID"}, {"BatchFlag"}, {"State"}, {"Reason"}, {"PriorityLong"}, {"UserID"},
    {"GroupID"}, {"SubmitTime"}, {"EligibleTime"}, {"Dependency"}, {"Deadline"}, {"Command"}, {"STDOUT"}, {"STDERR"},
    {"Name", "job-name"}, {"Partition", "partition"}, {"Account", "account"}, {"QOS", "qos"},
    {"Reservation", "reservation"}, {"Comment", "comment"}, {"WCKey", "wckey", "*"}, {"Nice", "nice", "0"},
    {"TimeLimit", "time", "NOT_SET,UNLIMITED"}, {"MinTime", "time-min", "0:00"}, {"NTPerNode", "ntasks-per-node", "0"},
    {"NTPerSocket", "ntasks-per-socket", "0"}, {"MinTmpDisk", "tmp", "0"}, {"Feature", "constraint"},
    {"ReqNodes", "nodelist"}, {"Licenses", "licenses"}, {"WorkDir", "chdir"}, {"STDIN", "input", "/dev/null"},
};
/* clang-format on */

struct listed_job {
    const char *key; /* its id, or for a namesake its owner and name */
    struct tree_link link;
    MovedJob *job;
};

struct squeue_reader {
    MoveRound *round;
    struct tree by_id;
    bool is_multifactor;
};

char *squeue_format(const char *separator)
{
    struct text format = {0};

    ARRAY_EACH (field, fields)
        text_printf(&format, "%s%s:%s", format.size ? "," : "", field->name, separator);
    return text_take(&format);
}

static bool is_nothing(const char *value)
{
    return !*value || same(value, "(null)") || same(value, "N/A");
}

static int64_t moment_ms(const char *text)
{
    int64_t seconds = 0;

    return parse_integer(text, 0, 2 * MAX_DURATION_S, &seconds, &(struct error){0}) ? 1000 * seconds
                                                                                    : 0;
}

/* "afterok:7_*(unfulfilled),after:8_2+5(unfulfilled)" as "afterok:7,after:8[2]+5". */
static void read_dependencies(MovedJob *job, const char *text)
{
    struct text depend = {0};

    if (strstr(text, "(failed)"))
        wire_set(&job->stays, "a dependency of it can never hold; cancel it, or change that");
    for (const char *at = is_nothing(text) ? "" : text; *at; at++) {
        size_t digits = strspn(at + 1, DIGITS);

        if (*at == '(' && strchr(at, ')')) {
            at = strchr(at, ')');
        } else if (*at == '_') {
            text_printf(&depend, digits ? "[%.*s]" : "%.*s", (int)digits, at + 1);
            at += digits ? digits : at[1] == '*';
        } else {
            text_add(&depend, at, 1);
        }
    }
    set_dependencies(job, text_string(&depend));
    text_free(&depend);
}

/* For the name that a job has by default, squeue shows what it comes to. */
static void read_outputs(MovedJob *job, char *const *row)
{
    const char *name = basename(row[OUTPUT]);
    bool is_default = starts_with(name, "slurm-") &&
                      strtoll(name + strlen("slurm-"), NULL, 10) >= strtoll(job->id, NULL, 10);

    if (!is_default && !is_nothing(row[OUTPUT]))
        add_job_option(job, "--output=%s", row[OUTPUT]);
    if (!same(row[OUTPUT], row[ERROR_OUTPUT]) && !is_nothing(row[ERROR_OUTPUT]))
        add_job_option(job, "--error=%s", row[ERROR_OUTPUT]);
}

static void add_moment(MovedJob *job, const char *option, int64_t time_ms)
{
    char date[32];

    strftime(date, sizeof date, "%FT%T", localtime(&(time_t){time_ms / 1000}));
    add_job_option(job, "--%s=%s", option, date);
}

static void read_request(MovedJob *job, char *const *row, bool is_multifactor)
{
    int64_t eligible_ms = moment_ms(row[ELIGIBLE]);
    char *arguments = row[COMMAND_LINE];

    job->submitted_ms = moment_ms(row[SUBMITTED]);
    if (eligible_ms > wall_ms())
        add_moment(job, "begin", eligible_ms);
    else if (is_multifactor)
        job->turn_ms = eligible_ms;
    if (moment_ms(row[DEADLINE]))
        add_moment(job, "deadline", moment_ms(row[DEADLINE]));
    for (size_t i = FIRST_PLAIN; i < COUNT(fields); i++)
        if (!is_nothing(row[i]) && !(fields[i].nothing && list_has(fields[i].nothing, row[i])))
            add_job_option(job, "--%s=%s", fields[i].option, row[i]);
    read_outputs(job, row);
    read_dependencies(job, row[DEPENDENCY]);
    for (strsep(&arguments, " "); arguments;)
        APPEND(job->arguments, job->n_arguments, copy_string(strsep(&arguments, " ")));
    if (job->n_arguments > 1)
        wire_set(&job->warning, "Slurm does not say whether an argument of its script had blanks "
                                "in it; each word is one now");
    if (!is_nothing(row[HET_ID]))
        wire_set(&job->stays, "it is heterogeneous; have its owner submit it again");
    else if (same(row[IS_BATCH], "0"))
        wire_set(&job->stays, "its srun or salloc waits for it at a terminal");
}

static struct listed_job *entry_for(struct tree *tree, const char *key)
{
    struct listed_job *entry = tree_find(tree, &key);

    if (!entry) {
        entry = NEW(struct listed_job);
        entry->key = copy_string(key);
        tree_insert(tree, entry);
    }
    return entry;
}

static void entries_free(struct tree *tree)
{
    for (struct listed_job *entry; (entry = tree_unravel(tree)); free(entry))
        free((char *)entry->key);
}

/* An array has a row for each element that has been seen to, and one for the rest. */
static void read_row(struct squeue_reader *reader, char *const *row)
{
    struct listed_job *entry = entry_for(&reader->by_id, row[ARRAY_ID]);
    bool is_held = same(row[PRIORITY], "0"), is_users = is_held && same(row[REASON], "JobHeldUser");
    char *throttle = row[INDICES];
    const char *indices = strsep(&throttle, "%");

    if (!entry->job) {
        entry->job = WIRE_NEW(moved_job);
        wire_set(&entry->job->id, row[ARRAY_ID]);
        wire_set(&entry->job->owner, row[UID]);
        wire_set(&entry->job->group, row[GID]);
        wire_printf(&entry->job->namesake_key, "%s %s", row[UID], row[NAME]);
        entry->job->is_pinned = true;
        APPEND(reader->round->jobs, reader->round->n_jobs, entry->job);
    }

    MovedJob *job = entry->job;

    if (!same(row[STATE], "PENDING")) {
        job->has_started = true;
        return;
    }
    if (!job->n_parts)
        read_request(job, row, reader->is_multifactor);
    if (throttle)
        wire_printf(&job->throttle, "%%%s", throttle);
    add_job_part(job, is_nothing(indices) ? "" : indices, is_users ? "u" : is_held ? "o" : "");
    job->is_pinned &= is_held && (!is_users || same(row[UID], "0"));
}

/* A singleton waits for the earlier jobs of its owner and name, so all of those become a chain. */
static void chain_namesakes(const struct squeue_reader *reader)
{
    struct tree names = TREE(struct listed_job, link, by_text);

    EACH_MOVED_JOB (job, reader->round)
        if (strstr(job->depend, "singleton"))
            entry_for(&names, job->namesake_key);
    TREE_EACH (const struct listed_job, entry, &reader->by_id) {
        struct listed_job *last = tree_find(&names, &entry->job->namesake_key);

        if (last && last->job)
            APPEND(entry->job->parents, entry->job->n_parents, copy_string(last->job->id));
        if (last)
            last->job = entry->job;
    }
    entries_free(&names);
}

/* Where jobs go by their submission, those that an operator has moved up get earlier turns. */
static void deal_turns(MoveRound *round)
{
    int64_t *turns = NULL;
    size_t count = 0;

    EACH_MOVED_JOB (job, round)
        if (job->n_parts && !*common_holds(job))
            APPEND(turns, count, job->submitted_ms);
    if (count)
        qsort(turns, count, sizeof *turns, by_number);
    count = 0;
    EACH_MOVED_JOB (job, round)
        if (turns && job->n_parts && !*common_holds(job))
            job->turn_ms = turns[count++];
    free(turns);
}

MoveRound *read_squeue(char *text, const char *separator, bool is_multifactor)
{
    struct squeue_reader reader = {WIRE_NEW(move_round), TREE(struct listed_job, link, by_name),
                                   is_multifactor};
    char *row[COUNT(fields)];
    size_t count = 0;

    for (char *end; (end = strstr(text, separator)); text = end + strlen(separator)) {
        *end = '\0';
        row[count] = count == ARRAY_ID ? trim(text) : text;
        if ((count = (count + 1) % COUNT(fields)) == 0)
            read_row(&reader, row);
    }
    chain_namesakes(&reader);
    if (!is_multifactor)
        deal_turns(reader.round);
    entries_free(&reader.by_id);
    return reader.round;
}
