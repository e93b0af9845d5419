/* slurm_dialect.c - reading a waiting job through Slurm's commands, and submitting it again. */

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/list.h"
#include "client/handle.h"
#include "dialect/slurm/batch.h"
#include "dialect/slurm/job_options.h"
#include "dialect/slurm/spelling.h"
#include "move/scheduler.h"
#include "wire/wire.h"

static MoveRound *list_jobs(struct scheduler *scheduler)
{
    char *separator = format_string("@%08x%08x@", arc4random(), arc4random());
    char *format = squeue_format(separator), *type = slurm_setting(scheduler, "PriorityType");
    char *text =
        command_output(scheduler, (const char *[]){"squeue", "--all", "--noheader", "--sort=-p,i",
                                                   "--Format", format, NULL});
    MoveRound *round = read_squeue(text, separator, same(type, "priority/multifactor"));

    free(separator);
    free(format);
    free(type);
    free(text);
    return round;
}

static void add_shown(MovedJob *job, const char *shown, const char *key, const char *option)
{
    char *value = shown_value(shown, key);

    if (*value)
        add_job_option(job, "--%s=%s", option, value);
    free(value);
}

static int64_t shown_number(const char *shown, const char *key)
{
    char *value = shown_value(shown, key);
    int64_t number = strtoll(value, NULL, 10);

    free(value);
    return number;
}

/* Slurm shows counts that it has only worked out, too. It has a range of nodes, and a variable for
 * the others, only if they were asked for. */
static void describe_counts(MovedJob *job, const char *shown, const struct job_files *files)
{
    char *nodes = shown_value(shown, "NumNodes");
    int64_t tasks = shown_number(shown, "NumTasks"), cpus = shown_number(shown, "CPUs/Task");
    int64_t per_node = MAX(shown_number(shown, "NtasksPerN:B:S:C"), 1);

    if (strchr(nodes, '-'))
        add_job_option(job, "--nodes=%s", nodes);
    if (tasks && (job_variable(files, "SLURM_NTASKS") ||
                  tasks > (strchr(nodes, '-') ? strtoll(nodes, NULL, 10) * per_node : 1)))
        add_job_option(job, "--ntasks=%" PRId64, tasks);
    if (cpus > 1 || (cpus && job_variable(files, "SLURM_CPUS_PER_TASK")))
        add_job_option(job, "--cpus-per-task=%" PRId64, cpus);
    if (shown_number(shown, "MinCPUsNode") > MAX(cpus, 1) * per_node)
        add_shown(job, shown, "MinCPUsNode", "mincpus");
    free(nodes);
}

/* Each is a list like gres:gpu:a100:2, or since 23.02 gres/gpu:a100=2. Returns whether it has any.
 */
static bool add_tres(MovedJob *job, const char *shown, const char *key, const char *option,
                     bool is_only_of_gpus)
{
    char *list = shown_value(shown, key);
    struct text value = {0};

    EACH_ITEM (item, list) {
        char *name = item.text +
                     (starts_with(item.text, "gres") ? MIN(strlen(item.text), strlen("gres:")) : 0);

        if (strchr(name, '='))
            *strchr(name, '=') = ':';
        if (!is_only_of_gpus)
            text_printf(&value, "%s%s", value.size ? "," : "", name);
        else if (starts_with(name, "gpu"))
            text_printf(&value, "%s%s", value.size ? "," : "",
                        name[3] ? name + strlen("gpu:") : "1");
    }

    bool has_any = value.size;

    if (has_any)
        add_job_option(job, "--%s=%s", option, value.data);
    text_free(&value);
    free(list);
    return has_any;
}

static void describe_resources(MovedJob *job, const char *shown, const struct job_files *files)
{
    add_tres(job, shown, "TresPerNode", "gres", false);
    add_tres(job, shown, "TresPerJob", "gpus", true);
    add_tres(job, shown, "TresPerTask", "gpus-per-task", true);
    add_tres(job, shown, "TresPerSocket", "gpus-per-socket", true);
    if (!job_variable(files, "SLURM_CPUS_PER_TASK"))
        add_tres(job, shown, "CpusPerTres", "cpus-per-gpu", true);
    if (add_tres(job, shown, "MemPerTres", "mem-per-gpu", true))
        return;
    add_shown(job, shown, "MinMemoryCPU", "mem-per-cpu");
    /* 0 is all of it if that was asked for, and else the cluster's default. */
    if (shown_number(shown, "MinMemoryNode") || job_variable(files, "SLURM_MEM_PER_NODE") ||
        strstr(job->submit_line, "--mem=0"))
        add_shown(job, shown, "MinMemoryNode", "mem");
}

static void describe_flags(MovedJob *job, const char *shown, const struct job_files *files)
{
    static const char *const flags[][3] = {
        {"OverSubscribe", "NO", "--exclusive"},
        {"OverSubscribe", "USER", "--exclusive=user"},
        {"Requeue", "0", "--no-requeue"},
        {"Contiguous", "1", "--contiguous"},
        {"KillOInInvalidDependent", "No", "--kill-on-invalid-dep=no"}};
    static const char *const variables[][2] = {{"SLURM_OVERCOMMIT", "--overcommit"},
                                               {"SLURM_GET_USER_ENV", "--get-user-env"}};
    const char *mode = job_variable(files, "SLURM_OPEN_MODE");

    ARRAY_EACH (flag, flags) {
        char *value = shown_value(shown, (*flag)[0]);

        if (same(value, (*flag)[1]))
            add_job_option(job, "%s", (*flag)[2]);
        free(value);
    }
    ARRAY_EACH (variable, variables)
        if (job_variable(files, (*variable)[0]))
            add_job_option(job, "%s", (*variable)[1]);
    if (mode && *mode == 'a')
        add_job_option(job, "--open-mode=append");
    add_job_option(job, "--export=ALL");
}

/* Only the accounting knows the command line, and the elements that have ended. */
static void ask_accounting(const struct scheduler *scheduler, MovedJob *job)
{
    const char *argv[] = {
        "sacct", "--allusers", "-XnP", "--jobs", job->id, "--format=JobID,SubmitLine", NULL};
    struct text output = {0}, indices = {0};

    try_command(scheduler, argv, &output, &(struct error){0});
    for (char *rest = output.data, *line; (line = strsep(&rest, "\n"));) {
        const char *id = strsep(&line, "|"),
                   *index = starts_with(id, job->id) ? id + strlen(job->id) : "";

        if (line && *line && !*job->submit_line)
            wire_set(&job->submit_line, line);
        if (*index == '_' && index[1] && !index[1 + strspn(index + 1, DIGITS)])
            text_printf(&indices, "%s%s", indices.size ? "," : "", index + 1);
    }
    wire_adopt(&job->started_indices, text_take(&indices));
    text_free(&output);
}

/* The controller does not show --signal. */
static void describe_signal(MovedJob *job, const struct job_files *files)
{
    const char *typed = strstr(job->submit_line, " --signal");
    struct findings findings = {0};
    struct batch_job batch = {0};

    batch_job_read(&batch, text_string(&files->script),
                   &(struct options){job_option_table, "sbatch", &findings},
                   &(struct submitter){"", "", "/", "/", files->environment.all}, "job");
    if (typed && *(typed += strlen(" --signal")))
        add_job_option(job, "--signal=%.*s", (int)strcspn(typed + 1, " "), typed + 1);
    else if (given(&batch.options, "signal"))
        add_job_option(job, "--signal=%s", given(&batch.options, "signal"));
    batch_job_free(&batch);
    findings_free(&findings);
}

/* One job at a time, since a user's text could forge the lines of another job in a long listing. */
static void describe(struct scheduler *scheduler, MovedJob *job, const struct job_files *files)
{
    struct text output = {0};
    struct error error;

    if (!try_command(scheduler, (const char *[]){"scontrol", "--all", "show", "job", job->id, NULL},
                     &output, &error))
        wire_set(&job->stays, error.text);

    char *pending = strstr(text_string(&output), "   JobState=PENDING ");
    char *end = pending ? strstr(pending, "\n\nJobId=") : NULL;
    const char *shown = pending ? pending : "";

    if (end)
        *end = '\0';
    ask_accounting(scheduler, job);
    describe_counts(job, shown, files);
    describe_resources(job, shown, files);
    describe_flags(job, shown, files);
    describe_signal(job, files);
    add_shown(job, shown, "ExcNodeList", "exclude");
    add_shown(job, shown, "Prefer", "prefer");
    add_shown(job, shown, "Switches", "switches");
    add_shown(job, shown, "MailUser", "mail-user");
    add_shown(job, shown, "MailType", "mail-type");
    text_free(&output);
}

static void add_options(struct words *to, const char *indices, const char *depend)
{
    struct text spelled = {0};

    for (const char *letter = depend; *letter; letter++)
        text_add(&spelled, *letter == '[' ? "_" : letter, *letter != ']');
    if (*indices)
        words_printf(to, "--array=%s", indices);
    if (spelled.size)
        words_printf(to, "--dependency=%s", spelled.data);
    text_free(&spelled);
}

/* sbatch has put its limits in the environment, as SLURM_RLIMIT_STACK=8388608 and so on. */
static char *take_ulimits(struct words *environment)
{
    struct text list = {0};
    size_t kept = 0;

    for (size_t i = 0; i < environment->count; i++) {
        char *variable = environment->all[i], *value = strchr(variable, '=');

        environment->all[i] = NULL;
        if (!starts_with(variable, "SLURM_RLIMIT_") || !value) {
            environment->all[kept++] = variable;
            continue;
        }
        for (char *letter = variable; letter < value; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        *value++ = '\0';
        value += *value == 'U';
        text_printf(&list, "%s%s=%s", list.size ? "," : "", variable + strlen("SLURM_RLIMIT_"),
                    strtoull(value, NULL, 10) > INT64_MAX ? "unlimited" : value);
        free(variable);
    }
    environment->count = kept;
    return text_take(&list);
}

/* Its elements may divide their work by the count of all, those that have run included. */
static void count_whole_array(struct words *environment, const MovedJob *job)
{
    char *waiting = waiting_indices(job);
    char *all = list_with(job->started_indices, waiting);

    if (*job->started_indices)
        add_array_variables(environment, all);
    free(waiting);
    free(all);
}

static bool adopt(struct muster *muster, const MovedJob *job, char **options,
                  struct job_files *files, bool is_trial, struct error *error)
{
    const char *directory = job_variable(files, "SLURM_SUBMIT_DIR"),
               *host = job_variable(files, "SLURM_SUBMIT_HOST");
    const char *mask = job_variable(files, "SLURM_UMASK");
    char *ulimits = take_ulimits(&files->environment);
    struct submitter submitter = {
        muster->adoption->owner->user, host ? host : "",
        directory ? directory : "/",   "/",
        files->environment.all,        mask ? (mode_t)strtol(mask, NULL, 8) & 0777 : 022};
    struct findings findings = {0};
    struct options given = {job_option_table, "sbatch", &findings};
    struct words arguments = {0};
    struct batch_job batch = {0};

    options_read(&given, (int)count_strings((const char *const *)options), options, true, 0);

    bool ok = batch_job_read(&batch, "", &given, &submitter, "job") ||
              fail(error, "%s", findings.mistakes.all[0]);

    for (size_t i = 0; i < job->n_arguments; i++)
        words_printf(&arguments, "%s", job->arguments[i]);
    count_whole_array(&batch.environment, job);
    batch.job.spec.ulimits = ulimits;

    struct muster_program program = {files->script.data, files->script.size,
                                     (const char *const *)arguments.all,
                                     (const char *const *)batch.environment.all};

    ok = ok && ((is_trial ? muster_try_job(muster, &batch.job.spec, NULL, NULL)
                          : muster_submit_job(muster, &program, &batch.job.spec)) == MUSTER_OK ||
                fail(error, "%s", muster_message(muster)));
    if (ok)
        error_set(error, "%s", findings.warnings.count ? findings.warnings.all[0] : "");
    batch_job_free(&batch);
    findings_free(&findings);
    words_free(&arguments);
    free(ulimits);
    return ok;
}

/* The options say all, so the script's own lines are made comments, by a blank for their S. */
static void submit_command(struct words *to, const MovedJob *job, char *const *options,
                           struct job_files *files, const char *path)
{
    for (char *line = files->script.data; line && (*(line += strspn(line, " \t\n")) == '#');
         line += strcspn(line, "\n"))
        if (starts_with(line, "#SBATCH"))
            line[1] = ' ';
    words_printf(to, "sbatch");
    EACH_ITEM (option, "--parsable,--hold,--ignore-pbs")
        words_printf(to, "%s", option.text);
    while (*++options)
        words_printf(to, "%s", *options);
    words_printf(to, "%s", path);
    for (size_t i = 0; i < job->n_arguments; i++)
        words_printf(to, "%s", job->arguments[i]);
}

const struct dialect_calls slurm_dialect = {list_jobs, describe, add_options, adopt,
                                            submit_command};
