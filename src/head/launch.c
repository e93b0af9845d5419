#include "head/launch.h"

#include "model/jobs/job_table.h"
#include "model/state/blob.h"
#include "model/state/job_id.h"

/* Elements that all write to one file must not empty it. */
static bool is_shared_by_elements(const struct state *state, const JobRecord *job,
                                  const char *pattern, const char *path)
{
    if (!is_element(job->id) || same(path, "/dev/null"))
        return false;

    JobRecord sibling = *job;

    sibling.id = element_id(job_number(job->id), element_index(job->id) ^ 1);

    char *other = job_expand_path(state, &sibling, pattern);
    bool is_shared = same(path, other);

    free(other);
    return is_shared;
}

static LaunchedJob *launched_job(const struct state *state, const JobRecord *job)
{
    const JobSpec *spec = job->spec;
    LaunchedJob told = LAUNCHED_JOB__INIT;

    told.id = job->id;
    told.name = spec->name;
    told.owner = job->owner;
    told.uid = job->uid;
    told.group = spec->group;
    told.account = spec->account;
    told.queue = job->queue;
    told.first_queue = job->first_queue;
    told.submitted_ms = job->submitted_ms;

    told.attempt = job->attempt->number;
    told.failed_launches = job->failed_launches;
    told.chunks = job->needs->chunks;
    told.n_chunks = job->needs->n_chunks;
    told.shares = job->attempt->shares;
    told.n_shares = job->attempt->n_shares;
    told.exclusive = job->needs->exclusive;
    told.walltime_s = job->walltime_s;

    told.shell = spec->shell;
    told.starter = spec->starter;
    told.directory = spec->directory;
    told.umask = spec->umask;
    told.output_path = job_expand_path(state, job, spec->output_path);
    told.error_path = job_expand_path(state, job, spec->error_path);
    told.join = lend(join_path_words[spec->join]);
    told.appends = spec->appends ||
                   is_shared_by_elements(state, job, spec->output_path, told.output_path) ||
                   is_shared_by_elements(state, job, spec->error_path, told.error_path);
    told.interactive = spec->interactive;

    LaunchedJob *copy = wire_copy(&told);

    free(told.output_path);
    free(told.error_path);
    return copy;
}

Launch *launch_of(const struct state *state, const struct job *job, const struct node *node)
{
    const JobRecord *record = record_of(job);
    Launch *launch = WIRE_NEW(launch);

    launch->job = launched_job(state, record);
    wire_set(&launch->job_name, job_name(state, job->id).text);
    wire_set(&launch->node, node->name);
    launch->array_index = is_element(job->id) ? element_index(job->id) : -1;
    if (is_element(job->id))
        wire_set(&launch->array_name, job_name(state, job_number(job->id)).text);
    if (node == job->allocations[0].node) {
        launch->script = wire_copy_bytes(blob_get(state->records, record->spec->script));
        launch->command = wire_copy_bytes(blob_get(state->records, record->spec->command));
    }
    launch->environment = wire_copy_bytes(blob_get(state->records, record->spec->environment));
    launch->kill_delay_s = job->queue->record->kill_delay_s;
    return launch;
}
