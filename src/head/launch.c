#include "head/launch.h"

#include "dialect/slurm/format1.h"
#include "dialect/slurm/variables.h"
#include "model/jobs/job_table.h"
#include "model/placement/node_state.h"
#include "model/state/blob.h"
#include "model/state/job_id.h"
#include "wire/ability.h"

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

/* An agent that lacks ABILITY_SLURM gets the job in the form of release 0.1.0. */
static void add_slurm_parts(Launch *launch, const JobRecord *job, const struct node *node)
{
    const TaskRequest *tasks =
        job->spec->tasks ? job->spec->tasks : &(TaskRequest)TASK_REQUEST__INIT;
    const struct muster_job_spec spec = {
        .name = job->spec->name,
        .account = job->spec->account,
        .walltime_s = job->walltime_s,
        .tasks = tasks->count,
        .tasks_per_node = tasks->per_node,
        .cpus_per_task = tasks->cpus_per_task,
        .mem_bytes_per_node = tasks->mem_bytes_per_node,
        .mem_bytes_per_cpu = tasks->mem_bytes_per_cpu,
        .gpus = tasks->gpus,
        .all_mem = tasks->all_mem,
        .warning_signal = job->spec->warning_signal,
        .warning_lead_s = job->spec->warning_lead_s,
        .warns_script = job->spec->warns_script,
    };
    struct text environment = {0};
    struct words variables = {0};

    add_request_variables(&variables, &spec, job->owner);
    if (node_abilities(node->record) & ABILITY_SLURM) {
        launch->job->dialect = DIALECT__SLURM;
        launch->job->cpus_per_task = spec.cpus_per_task;
        launch->job->warning_signal = spec.warns_script ? spec.warning_signal : 0;
        launch->job->warning_lead_s = spec.warning_lead_s;
    } else if (job->spec->script || !job->spec->command) {
        wire_set(&launch->job->starter, FORMAT1_STARTER);
        add_format1_warning(&variables, &spec);
    }
    text_add(&environment, launch->environment.data, launch->environment.len);
    for (size_t i = 0; i < variables.count; i++)
        text_add(&environment, variables.all[i], strlen(variables.all[i]) + 1);
    free(launch->environment.data);
    launch->environment = lend_bytes(text_bytes(&environment));
    words_free(&variables);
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
    if (record->spec->dialect == DIALECT__SLURM)
        add_slurm_parts(launch, record, node);
    return launch;
}
