/* submit.c - submit a script as qsub or sbatch would, had the token's user run it in the directory
 * given. */
#include <limits.h>
#include <pwd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/json.h"
#include "dialect/pbs/paths.h"
#include "dialect/slurm/batch.h"
#include "dialect/slurm/job_options.h"
#include "dialect/slurm/submit.h"
#include "web/api.h"
#include "web/convert.h"

#define DEFAULT_NAME "web"

struct web_job {
    struct submitter submitter;
    struct user_name user;
    struct path home;
    char host[HOST_NAME_MAX + 1];
    struct text script;
    struct words attributes; /* each name, and then its value */
    struct words warnings;
};

static void note_caller(void *context, const struct muster_object *caller)
{
    struct web_job *job = context;
    struct passwd entry, *found;
    char buffer[16384];

    getpwnam_r(caller->name, &entry, buffer, sizeof buffer, &found);
    snprintf(job->user.text, sizeof job->user.text, "%s", caller->name);
    gethostname(job->host, sizeof job->host - 1);
    job->home = path_in("/", found ? found->pw_dir : "/");
    job->submitter =
        (struct submitter){job->user.text, job->host, job->home.text, job->home.text, .umask = 077};
}

static bool read_request(struct call *call, struct web_job *job)
{
    const char *script = "";

    if (!text_member(call, "script", &script) || !read_attributes(call, &job->attributes) ||
        !text_member(call, "directory", &job->submitter.directory))
        return false;
    text_printf(&job->script, "%s", script);
    text_to_unix(&job->script);
    script = text_string(&job->script);
    if (!script[strspn(script, " \t\n")])
        return bad_request(call, "the script is empty");
    return *job->submitter.directory == '/' ||
           bad_request(call, "directory must be an absolute path");
}

static void answer_submission(struct call *call, enum muster_status status, struct words *warnings)
{
    if (!succeeded(call, status))
        return;

    json_t *list = must(json_array());

    if (*muster_message(call->muster))
        words_add(warnings, copy_string(muster_message(call->muster)));
    for (size_t i = 0; i < warnings->count; i++)
        json_array_append_new(list, json_text(warnings->all[i]));
    answer(call, MHD_HTTP_CREATED,
           json_pack("{ss so}", "name", muster_job_id(call->muster), "warnings", list));
}

/* As on a command line, what the request says overrides the script. */
static bool read_pbs_job(struct submission *submission, const struct web_job *job,
                         struct error *error)
{
    submission_set(submission, "Job_Name", DEFAULT_NAME);
    if (!submission_read_directives(submission, job->script.data, error))
        return false;
    if (submission->is_interactive)
        return fail(error, "an interactive job needs a terminal; use qsub -I");
    if (submission->export_all)
        words_printf(&submission->warnings, "-V passes nothing, since there is no shell here");
    for (size_t i = 0; i < job->attributes.count; i += 2)
        if (*job->attributes.all[i + 1])
            submission_set(submission, job->attributes.all[i], job->attributes.all[i + 1]);
    complete_paths(submission, false);
    words_printf(&submission->variables, "PBS_O_WORKDIR=%s", job->submitter.directory);
    return true;
}

static void submit_pbs_job(struct call *call, const struct web_job *job)
{
    struct submission submission = {&job->submitter};
    struct error error;

    if (read_pbs_job(&submission, job, &error)) {
        const struct muster_program program = {job->script.data, job->script.size, NULL,
                                               (const char *const *)submission.variables.all};

        answer_submission(
            call,
            muster_submit(call->muster, &program, submission.settings, submission.setting_count),
            &submission.warnings);
    } else {
        bad_request(call, "%s", error.text);
    }
    submission_free(&submission);
}

/* The attributes that sbatch has an option for become that option. `time` is room for that of the
 * walltime. */
static bool attributes_as_options(const struct words *attributes, struct options *options,
                                  struct shown *time, struct error *error)
{
    static const char *const names[][2] = {{"Job_Name", "job-name"},
                                           {"queue", "partition"},
                                           {"Account_Name", "account"},
                                           {"Resource_List.walltime", "time"}};

    for (size_t i = 0; i < attributes->count; i += 2) {
        const char *name = attributes->all[i], *value = attributes->all[i + 1];
        size_t row = 0;
        int64_t seconds;

        while (row < COUNT(names) && !same_ignoring_case(names[row][0], name))
            row++;
        if (!*value)
            continue;
        if (row == COUNT(names))
            return fail(error, "%.64s cannot be set beside #SBATCH lines; say it on one of those",
                        name);
        if (same(names[row][1], "time")) {
            if (!parse_duration(value, &seconds, error))
                return fail(error, "%s: %s", name, error->text);
            *time = show_duration(seconds);
            value = time->text;
        }
        give(options, names[row][1], value);
    }
    return true;
}

static bool join_mistakes(const struct words *mistakes, struct error *error)
{
    *error->text = '\0';
    for (size_t i = 0; i < mistakes->count; i++)
        error_set(error, "%s%s%s", error->text, i ? "; " : "", mistakes->all[i]);
    return false;
}

static void submit_slurm_job(struct call *call, struct web_job *job)
{
    struct findings findings = {0};
    struct options options = {job_option_table, "sbatch", &findings};
    struct batch_job batch = {0};
    struct shown time;
    struct error error;

    if (check_batch_script(job->script.data, &error) &&
        attributes_as_options(&job->attributes, &options, &time, &error) &&
        (batch_job_read(&batch, job->script.data, &options, &job->submitter, DEFAULT_NAME) ||
         join_mistakes(&findings.mistakes, &error)) &&
        may_prioritize(call->muster, batch.job.spec.priority, &error)) {
        const struct muster_program program = {job->script.data, job->script.size, NULL,
                                               (const char *const *)batch.environment.all};

        answer_submission(call, slurm_submit(call->muster, &batch.job, program, &job->submitter),
                          &findings.warnings);
    } else {
        bad_request(call, "%s", error.text);
    }
    batch_job_free(&batch);
    findings_free(&findings);
}

void submit_job(struct call *call)
{
    struct web_job job = {0};

    if (succeeded(call, muster_list(call->muster, MUSTER_CALLER, NULL, NULL, note_caller, &job)) &&
        read_request(call, &job)) {
        if (has_sbatch_lines(job.script.data))
            submit_slurm_job(call, &job);
        else
            submit_pbs_job(call, &job);
    }
    text_free(&job.script);
    words_free(&job.attributes);
    words_free(&job.warnings);
}
