#include "dialect/slurm/job_spec.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "dialect/slurm/binding.h"
#include "dialect/slurm/spelling.h"

void slurm_job_free(struct slurm_job *job)
{
    for (struct slurm_job *part = job, *next; part; part = next) {
        next = part->next;
        free(part->resources);
        free(part->node_resources);
        words_free(&part->strings);
        if (part != job)
            free(part);
    }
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

READER(read_deadline)
{
    if (!parse_moment(text, true, &job->spec.deadline_ms, error))
        return false;
    if (job->spec.not_before_ms > job->spec.deadline_ms)
        note_conflict(
            options, "deadline",
            "Incompatible begin and deadline time specification: it would begin too late");
    return true;
}

/* After the two moments. */
READER(read_least_time)
{
    struct muster_job_spec *spec = &job->spec;

    if (!parse_time_limit(text, &spec->min_walltime_s, error))
        return false;
    if (spec->walltime_s && spec->min_walltime_s > spec->walltime_s) {
        note_conflict(options, "time-min",
                      "Invalid time-min specification: it is more than the --time");
    } else if (spec->deadline_ms &&
               MAX(spec->not_before_ms, wall_ms()) + 1000 * spec->min_walltime_s >
                   spec->deadline_ms) {
        note_conflict(options, "time-min",
                      "Invalid time-min specification: it would end after the --deadline");
    }
    return true;
}

READER(read_switches)
{
    char *wait = (char *)slurm_job_keep(job, copy_string(text));
    const char *count = strsep(&wait, "@");

    return parse_count(count, 0, &job->spec.max_leaves, error) &&
           (!wait || parse_time_limit(wait, &job->spec.switch_wait_s, error));
}

READER(read_nice)
{
    return parse_nice(text, &job->spec.nice, &job->spec.priority, error);
}

READER(read_priority)
{
    job->spec.nice = 0;
    return parse_priority(text, &job->spec.priority, error);
}

READER(read_partitions)
{
    *(strchr(text, ',') ? &job->spec.queues : &job->spec.queue) = text;
    return true;
}

READER(read_dependency)
{
    job->spec.depend = slurm_job_keep(job, muster_dependency(text));
    return true;
}

READER(read_invalid_dependency)
{
    job->spec.outlives_dependency = same_ignoring_case(text, "no");
    return job->spec.outlives_dependency || same_ignoring_case(text, "yes") ||
           fail(error, "it is yes or no");
}

READER(read_licences)
{
    EACH_ITEM (licence, text) {
        char *count = licence.text;
        char *name = strsep(&count, ":*");

        slurm_job_add_resource(job, strsep(&name, "@"), count ? count : "1");
    }
    return true;
}

READER(read_mail_type)
{
    struct text unknown = {0};

    job->spec.mail_points = slurm_job_keep(job, copy_string(mail_points_of(text, &unknown).text));
    if (unknown.size)
        note_difference(
            options, "mail-type",
            "--mail-type=%s is ignored; there are BEGIN, END, FAIL, ALL and ARRAY_TASKS",
            unknown.data);
    text_free(&unknown);
    return true;
}

/* "[R][B]:SIGNAL[@SECONDS]". The R is about reservations. */
READER(read_signal)
{
    struct muster_job_spec *spec = &job->spec;
    size_t flags = text[strspn(text, "RBrb")] == ':' ? strspn(text, "RBrb") : 0;
    char *lead = (char *)slurm_job_keep(job, copy_string(text + flags + (flags > 0)));
    const char *name = strsep(&lead, "@");

    if (!*name)
        return true;
    spec->warns_script = strcspn(text, "Bb") < flags;
    spec->warning_lead_s = 60;
    return (!lead || parse_integer(lead, 0, UINT16_MAX, &spec->warning_lead_s, error)) &&
           parse_signal(name, &spec->warning_signal, error);
}

/* In the order in which they are read. */
static const struct reader {
    const char *option;
    bool (*read)(struct slurm_job *job, const struct options *options, const char *text,
                 struct error *error);
} readers[] = {
    {"time", read_time},
    {"begin", read_begin},
    {"deadline", read_deadline},
    {"time-min", read_least_time},
    {"switches", read_switches},
    {"nice", read_nice},
    {"priority", read_priority},
    {"partition", read_partitions},

    {"dependency", read_dependency},
    {"kill-on-invalid-dep", read_invalid_dependency},
    {"licenses", read_licences},
    {"mail-type", read_mail_type},
    {"signal", read_signal},
};

int64_t warning_after_s(const struct muster_job_spec *spec)
{
    return MAX(spec->walltime_s - spec->warning_lead_s, 1);
}

char *working_directory(const struct options *options, const struct submitter *submitter)
{
    const char *here = submitter->directory;
    const char *there = given(options, "chdir");

    if (!here)
        note_conflict(options, "chdir",
                      "cannot tell the current directory; change to one that exists");
    return here ? copy_string(there ? path_in(here, there).text : here) : NULL;
}

static void read_components(struct slurm_job *job, const struct options *first,
                            const struct submitter *submitter)
{
    if (first->next && given(first, "array"))
        note_conflict(first, "array", "a heterogeneous job cannot be an array");
    if (first->next && !given(first, "quiet"))
        note_difference(
            first, "", "the components are listed, signalled and charged as one job, under one id");
    for (const struct options *options = first->next; options; options = options->next) {
        job->next = NEW(struct slurm_job);
        job->spec.next_component = &job->next->spec;
        job = job->next;
        read_tasks(job, options, submitter);
    }
}

void slurm_job_read(struct slurm_job *job, const struct options *options,
                    const struct submitter *submitter, const char *name)
{
    char *directory = working_directory(options, submitter);
    struct error error;

    job->findings = options->findings;
    job->spec = (struct muster_job_spec){
        .size = sizeof job->spec,
        .dialect = MUSTER_SLURM,
        .name = given_or(options, "job-name", name),
        .account = given(options, "account"),
        .group = given(options, "gid"),
        .project = given(options, "wckey"),
        .qos = given(options, "qos"),
        .reservation = given(options, "reservation"),
        .remark = given(options, "comment"),
        .held = given(options, "hold"),
        .directory = slurm_job_keep(job, directory ? directory : copy_string("/")),
        .umask = slurm_job_keep(job, format_string("%03o", submitter->umask)),
        .mail_points = "n",
        .mail_users = given(options, "mail-user"),
    };
    if (submitter_variable(submitter, "SLURM_UMASK") &&
        !submitter_variable(submitter, "SLURM_JOB_ID"))
        job->spec.umask = submitter_variable(submitter, "SLURM_UMASK");
    job->other_user = given(options, "uid");
    if (job->other_user && !given(options, "test-only"))
        note_conflict(options, "uid",
                      "--uid is only for --test-only, since a job runs as whoever submits it; use "
                      "sudo -u USER");
    if (!*job->spec.name)
        note_bad_value(options, "job-name", "it is empty");
    ARRAY_EACH (reader, readers) {
        const char *text = given(options, reader->option);

        if (text && !reader->read(job, options, text, &error))
            note_bad_value(options, reader->option, error.text);
    }
    read_tasks(job, options, submitter);
    given_distribution(options, submitter); /* these two are for its steps */
    wire_free(given_gpu_binding(options));
    read_components(job, options, submitter);
}
