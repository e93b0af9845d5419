#include "dialect/slurm/job_spec.h"

#include "base/alloc.h"
#include "dialect/slurm/job_options.h"
#include "dialect/slurm/spelling.h"

void slurm_job_free(struct slurm_job *job)
{
    free(job->resources);
    free(job->node_resources);
    words_free(&job->strings);
}

const char *slurm_job_keep(struct slurm_job *job, char *string)
{
    words_add(&job->strings, string);
    return string;
}

static struct muster_amount amount_of(struct slurm_job *job, const char *name, const char *amount)
{
    return (struct muster_amount){slurm_job_keep(job, copy_string(name)),
                                  slurm_job_keep(job, copy_string(amount))};
}

void slurm_job_add_resource(struct slurm_job *job, const char *name, const char *amount)
{
    APPEND(job->resources, job->spec.resource_count, amount_of(job, name, amount));
    job->spec.resources = job->resources;
}

void slurm_job_add_node_resource(struct slurm_job *job, const char *name, const char *amount)
{
    APPEND(job->node_resources, job->spec.node_resource_count, amount_of(job, name, amount));
    job->spec.node_resources = job->node_resources;
}

#define READER(name)                                                                               \
    static bool name(struct slurm_job *job, __attribute__((unused)) const struct options *options, \
                     const char *text, __attribute__((unused)) struct error *error)

READER(read_time)
{
    return parse_time_limit(text, &job->spec.walltime_s, error);
}

READER(read_begin)
{
    return parse_moment(text, true, &job->spec.not_before_ms, error);
}

READER(read_nice)
{
    return parse_nice(text, &job->spec.priority, error);
}

READER(read_dependency)
{
    struct text depend = {0};
    bool valid = parse_dependency(text, &depend, error);

    job->spec.depend = slurm_job_keep(job, text_take(&depend));
    return valid;
}

READER(read_licences)
{
    EACH_ITEM (licence, text) {
        char *count = licence.text;
        const char *name = strsep(&count, ":");

        slurm_job_add_resource(job, name, count ? count : "1");
    }
    return true;
}

READER(read_mail_type)
{
    static const char *const points[][2] = {{"NONE", ""},  {"BEGIN", "b"}, {"END", "e"},
                                            {"FAIL", "f"}, {"ALL", "bef"}, {"ARRAY_TASKS", "j"}};
    char letters[8] = "";

    EACH_ITEM (type, text) {
        size_t i = 0;

        while (i < COUNT(points) && !same_ignoring_case(points[i][0], type.text))
            i++;
        if (i == COUNT(points))
            words_printf(
                options->warnings,
                "--mail-type=%s is ignored; there are BEGIN, END, FAIL, ALL and ARRAY_TASKS",
                type.text);
        for (const char *c = i < COUNT(points) ? points[i][1] : ""; *c; c++)
            if (!strchr(letters, *c))
                letters[strlen(letters)] = *c;
    }
    if (*letters)
        job->spec.mail_points = slurm_job_keep(job, copy_string(letters));
    return true;
}

/* "[B:]SIGNAL[@SECONDS]" */
READER(read_signal)
{
    struct muster_job_spec *spec = &job->spec;
    bool warns_script = strncasecmp(text, "B:", 2) == 0;
    char *lead = (char *)slurm_job_keep(job, copy_string(text + (warns_script ? 2 : 0)));
    const char *name = strsep(&lead, "@");
    int64_t signal, lead_s = 60;

    if (lead && !parse_integer(lead, 0, UINT16_MAX, &lead_s, error))
        return false;
    if (*name && !spec->walltime_s)
        words_printf(options->warnings, "--signal is ignored without --time");
    if (!*name || !spec->walltime_s)
        return true;
    if (!parse_signal(name, &signal, error))
        return false;
    spec->warning_signal = signal;
    spec->warning_lead_s = lead_s;
    spec->warns_script = warns_script;
    return true;
}

/* In the order in which they are read. */
static const struct reader {
    const char *option;
    bool (*read)(struct slurm_job *job, const struct options *options, const char *text,
                 struct error *error);
} readers[] = {
    {"time", read_time},         {"begin", read_begin},
    {"nice", read_nice},         {"dependency", read_dependency},
    {"licenses", read_licences}, {"mail-type", read_mail_type},
    {"signal", read_signal},
};

bool slurm_job_read(struct slurm_job *job, const struct options *options,
                    const struct submitter *submitter, const char *name, struct error *error)
{
    char *directory = working_directory(options, submitter, error);

    if (!directory)
        return false;
    job->spec = (struct muster_job_spec){
        .size = sizeof job->spec,
        .dialect = MUSTER_SLURM,
        .name = given_or(options, "job-name", name),
        .queue = given(options, "partition"),
        .account = given(options, "account"),
        .project = given(options, "wckey"),
        .remark = given(options, "comment"),
        .held = given(options, "hold"),
        .directory = slurm_job_keep(job, directory),
        .umask = slurm_job_keep(job, format_string("%03o", submitter->umask)),
        .mail_points = "n",
        .mail_users = given(options, "mail-user"),
    };
    if (!*job->spec.name)
        return fail(error, "--job-name is empty");
    ARRAY_EACH (reader, readers) {
        const char *text = given(options, reader->option);

        if (text && !reader->read(job, options, text, error))
            return fail(error, "--%s: %s", reader->option, error->text);
    }
    return read_tasks(job, options, error);
}
