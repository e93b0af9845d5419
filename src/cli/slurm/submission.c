#include "cli/slurm/submission.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/tree.h"
#include "cli/slurm/hosts.h"
#include "cli/slurm/slurm.h"
#include "client/adoption.h"
#include "dialect/slurm/spelling.h"
#include "dialect/slurm/submit.h"
#include "wire/caller.h"
#include "wire/wire.h"

/* With a handle of its own, since the other has the refusal to report. */
static void name_unknown_partitions(const char *list)
{
    struct muster *muster = must(muster_open(NULL));

    EACH_ITEM (name, list ? list : "")
        if (muster_list(muster, MUSTER_QUEUE, name.text, NULL, NULL, NULL) == MUSTER_UNKNOWN_QUEUE)
            complain("error: invalid partition specified: %s", name.text);
    muster_close(muster);
}

void submit_job(struct muster *muster, struct slurm_job *job, struct muster_program program,
                const char *failure)
{
    struct error error;

    if (!may_prioritize(muster, job->spec.priority, &error))
        fatal(EXIT_FAILURE, "%s: Invalid --nice value: %s", failure, error.text);

    enum muster_status status = slurm_submit(muster, job, program, this_submitter());

    print_warnings(&job->findings->warnings);
    if (status == MUSTER_UNKNOWN_QUEUE)
        name_unknown_partitions(job->spec.queue ? job->spec.queue : job->spec.queues);
    require_that(failure, muster, status);
}

static void print_trial(void *context, const struct muster_object *trial)
{
    struct words names = hosts_expand(text_of(trial, "nodes", ""));
    int64_t start_ms = number_of(trial, "start", 0);
    struct text nodes = {0};

    (void)context;
    hostlist_compress(&nodes, names.all, names.count);
    complain("Job %" PRId64 " to start at %s using %" PRId64
             " processors on nodes %s in partition %s",
             number_of(trial, "number", 0), start_ms ? show_moment(start_ms, NULL).text : "Unknown",
             number_of(trial, "ncpus", 0), nodes.size ? nodes.data : "(null)",
             text_of(trial, "queue", ""));
    text_free(&nodes);
    words_free(&names);
}

/* The user need not be known on this host, which may be an admin's laptop. */
int test_job(struct muster *muster, const struct slurm_job *job)
{
    AdoptJob trial = ADOPT_JOB__INIT;

    if (job->other_user) {
        trial.owner = caller_named(job->other_user, this_submitter()->host);
        submit_as(muster, &trial);
    }
    require_that("allocation failure", muster,
                 muster_try_job(muster, &job->spec, print_trial, NULL));
    submit_as(muster, NULL);
    wire_free(trial.owner);
    return 0;
}

void print_options(const struct options *options)
{
    struct words lines = {0};

    if (!given(options, "verbose"))
        return;
    for (size_t i = 0; i < options->table.count; i++)
        if (options->values[i].text)
            words_printf(&lines, "%-20s: %s", options->table.rows[i].name,
                         *options->values[i].text ? options->values[i].text : "set");
    if (lines.count)
        qsort(lines.all, lines.count, sizeof *lines.all, by_text);
    for (size_t i = 0; i < lines.count; i++)
        complain("%s", lines.all[i]);
    words_free(&lines);
}
