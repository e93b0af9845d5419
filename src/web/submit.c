/* submit.c - submit a script as qsub would, had the token's user run it in the directory given. */
#include <pwd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "base/words.h"
#include "dialect/pbs/paths.h"
#include "web/api.h"
#include "web/convert.h"

struct web_job {
    struct submission submission;
    struct text script;
    struct path home;
    const char *directory;
    struct words warnings;
};

static void find_home(void *home, const struct muster_object *caller)
{
    struct passwd entry, *found;
    char buffer[16384];

    getpwnam_r(caller->name, &entry, buffer, sizeof buffer, &found);
    *(struct path *)home = path_in("/", found ? found->pw_dir : "/");
}

static bool read_script(struct call *call, struct web_job *job)
{
    const char *script = "";
    struct error error;

    if (!text_member(call, "script", &script))
        return false;
    text_printf(&job->script, "%s", script);
    text_to_unix(&job->script);
    script = text_string(&job->script);
    if (!script[strspn(script, " \t\n")])
        return bad_request(call, "the script is empty");
    if (starts_with(script, "#SBATCH") || strstr(script, "\n#SBATCH"))
        return bad_request(call, "#SBATCH lines are read only by sbatch; submit the script with "
                                 "that, or write them as #PBS lines");
    keep_complaints(&job->warnings);

    bool ok = submission_read_directives(&job->submission, script, &error);

    keep_complaints(NULL);
    if (ok && job->submission.is_interactive)
        return bad_request(call, "an interactive job needs a terminal; use qsub -I");
    if (job->submission.export_all)
        words_add(&job->warnings, copy_string("-V passes nothing, since there is no shell here"));
    return ok || bad_request(call, "%s", error.text);
}

/* As on a command line, what the request says overrides the script. */
static bool describe(struct call *call, struct web_job *job)
{
    struct words pairs = {0};

    job->directory = job->home.text;
    submission_set(&job->submission, "Job_Name", "web");

    bool ok = read_script(call, job) && read_attributes(call, &pairs) &&
              text_member(call, "directory", &job->directory) &&
              (*job->directory == '/' || bad_request(call, "directory must be an absolute path"));

    for (size_t i = 0; ok && i < pairs.count; i += 2)
        if (*pairs.all[i + 1])
            submission_set(&job->submission, pairs.all[i], pairs.all[i + 1]);
    if (ok) {
        complete_paths_from(&job->submission, job->directory, job->home.text);
        words_add(&job->submission.variables, format_string("PBS_O_WORKDIR=%s", job->directory));
    }
    words_free(&pairs);
    return ok;
}

static void submit(struct call *call, struct web_job *job)
{
    const struct submission *submission = &job->submission;
    const struct muster_program program = {job->script.data, job->script.size, NULL,
                                           (const char *const *)submission->variables.all};

    if (!succeeded(call, muster_submit(call->muster, &program, submission->settings,
                                       submission->setting_count)))
        return;

    json_t *warnings = must(json_array());

    if (*muster_message(call->muster))
        words_add(&job->warnings, copy_string(muster_message(call->muster)));
    for (size_t i = 0; i < job->warnings.count; i++)
        json_array_append_new(warnings, json_text(job->warnings.all[i]));
    answer(call, MHD_HTTP_CREATED,
           json_pack("{ss so}", "name", muster_job_id(call->muster), "warnings", warnings));
}

void submit_job(struct call *call)
{
    struct web_job job = {0};

    if (succeeded(call,
                  muster_list(call->muster, MUSTER_CALLER, NULL, NULL, find_home, &job.home)) &&
        describe(call, &job))
        submit(call, &job);
    submission_free(&job.submission);
    text_free(&job.script);
    words_free(&job.warnings);
}
