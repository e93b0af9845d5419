#include "head/launch.h"

#include "client/spec.h"
#include "dialect/slurm/format1.h"
#include "dialect/slurm/variables.h"
#include "model/accounts/qos.h"
#include "model/jobs/job_table.h"
#include "model/placement/node_state.h"
#include "model/placement/typed_gpus.h"
#include "model/resources/chunks.h"
#include "model/resources/gpu_types.h"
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
    sibling.element_number++;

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
    told.input_path = job_expand_path(state, job, spec->input_path);
    told.ulimits = spec->ulimits;
    told.stage_in = spec->stage_in;
    told.stage_out = spec->stage_out;

    LaunchedJob *copy = wire_copy(&told);

    free(told.input_path);
    free(told.output_path);
    free(told.error_path);
    return copy;
}

static struct task_counts task_counts_of(const JobRecord *job)
{
    const TaskRequest *tasks = job->spec->n_components ? job->spec->tasks : job->needs->tasks;

    return tasks ? (struct task_counts){tasks->count, tasks->per_node, tasks->cpus_per_task}
                 : (struct task_counts){0};
}

/* An agent takes a node's tasks and GPUs from its chunk, so each kind of share gets one. */
static void give_shares_chunks(LaunchedJob *told, const struct state *state, const JobRecord *job)
{
    struct resource ngpus = resource_in(state, NGPUS);
    const Chunk *least = job->needs->chunks[0];
    int64_t *tasks = NEW_ARRAY(int64_t, told->n_shares);

    for (size_t i = 0; i < told->n_shares; i++)
        tasks[i] = told->shares[i]->ncpus;
    deal_tasks(tasks, told->n_shares, task_counts_of(job));
    for (size_t i = 0; i < told->n_shares; i++) {
        Share *share = told->shares[i];
        int64_t gpus = chunk_gpus(least) + share->extra_gpus;

        for (share->chunk = 0; share->chunk < told->n_chunks; share->chunk++)
            if (told->chunks[share->chunk]->mpiprocs == tasks[i] &&
                chunk_gpus(told->chunks[share->chunk]) == gpus)
                break;
        if (share->chunk == told->n_chunks) {
            APPEND(told->chunks, told->n_chunks, WIRE_NEW(chunk));
            told->chunks[share->chunk]->mpiprocs = tasks[i];
            chunk_set(told->chunks[share->chunk], amount_new(&ngpus, gpus));
        }
    }
    free(tasks);
}

/* What the job has asked for by type on this node, where that has several. */
static void add_gpu_lots(Launch *launch, const struct job *job, const struct node *node)
{
    const Needs *needs = record_of(job)->needs;
    struct gpu_types there = gpu_types_of(node);
    int64_t wanted[MAX_GPU_TYPES] = {0};
    uint32_t first = 0;

    EACH_PIECE (piece, &job->fit)
        if (piece->node == node &&
            amounts_find(AMOUNTS(needs->chunks[piece->chunk], amounts), "gpu_type"))
            typed_gpus_count(needs, piece, wanted, 1);
    for (size_t type = 0; type < there.count; first += (uint32_t)there.all[type++].count) {
        if (wanted[type] == 0)
            continue;

        GpuLot *lot = WIRE_NEW(gpu_lot);

        lot->first = first;
        lot->count = (uint32_t)there.all[type].count;
        lot->wanted = (uint32_t)wanted[type];
        APPEND(launch->gpu_lots, launch->n_gpu_lots, lot);
    }
}

static void add_slurm_fields(LaunchedJob *told, const JobRecord *job)
{
    struct task_counts counts = task_counts_of(job);

    told->dialect = DIALECT__SLURM;
    told->element_number = job->element_number;
    told->tasks = counts.tasks;
    told->tasks_per_node = counts.per_node;
    told->cpus_per_task = counts.cpus_per_task;
    told->login_environment = job->spec->login_environment != 0;
    told->warning_signal = job->spec->warning_signal;
    told->warns_steps = !job->spec->warns_script;
    told->warning_lead_s = job->spec->warning_lead_s;
}

static void add_components(struct words *variables, const Launch *launch, const JobRecord *job,
                           const struct muster_job_spec *spec)
{
    for (int64_t component = 0; job->spec->n_components && spec;
         component++, spec = spec->next_component) {
        struct layout cpus = layout_of_launch(launch->job, component);

        add_component_variables(variables, component, launch->job_name, &cpus, spec);
        layout_free(&cpus);
    }
}

/* An agent that lacks ABILITY_SLURM gets the job in the form of release 0.1.0. */
static void add_slurm_parts(Launch *launch, const JobRecord *job, const struct node *node)
{
    void *room = NEW_ARRAY(char, room_for_spec(job->spec));
    struct muster_job_spec spec = spec_from_view(
        &(JobView){.spec = job->spec, .queue = job->queue, .walltime_s = job->walltime_s}, room);
    struct text environment = {0};
    struct words variables = {0};

    if (job->needs->tasks) { /* with their defaults */
        spec.mem_bytes_per_node = job->needs->tasks->mem_bytes_per_node;
        spec.mem_bytes_per_cpu = job->needs->tasks->mem_bytes_per_cpu;
    }
    spec.qos = *job->qos ? job->qos : NORMAL_QOS;
    add_request_variables(&variables, &spec, job->owner);
    add_components(&variables, launch, job, &spec);
    if (node_abilities(node->record) & ABILITY_SLURM) {
        add_slurm_fields(launch->job, job);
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
    free(room);
}

/* NULL unless all of the job's nodes can run steps. */
static Crew *crew_of(const struct job *job, const char *name)
{
    for (size_t i = 0; i < job->allocation_count; i++)
        if (!(node_abilities(job->allocations[i].node->record) & ABILITY_STEPS))
            return NULL;

    Crew *crew = WIRE_NEW(crew);

    wire_set(&crew->job_name, name);
    wire_set(&crew->owner, record_of(job)->owner);
    crew->element_number = record_of(job)->element_number;
    for (size_t i = 0; i < job->allocation_count; i++) {
        const struct node *node = job->allocations[i].node;

        APPEND(crew->nodes, crew->n_nodes, copy_string(node->name));
        APPEND(crew->addresses, crew->n_addresses, copy_string(node->record->agent->address));
    }
    return crew;
}

Launch *launch_of(const struct state *state, const struct job *job, const struct node *node)
{
    const JobRecord *record = record_of(job);
    Launch *launch = WIRE_NEW(launch);

    launch->job = launched_job(state, record);
    wire_set(&launch->job_name, job_name(state, job->id).text);
    wire_set(&launch->node, node->name);
    launch->crew = crew_of(job, launch->job_name);
    launch->array_index = is_element(job->id) ? element_index(job->id) : -1;
    if (is_element(job->id))
        wire_set(&launch->array_name, job_name(state, job_number(job->id)).text);
    if (node == job->allocations[0].node) {
        launch->script = wire_copy_bytes(blob_get(state->records, record->spec->script));
        launch->command = wire_copy_bytes(blob_get(state->records, record->spec->command));
    }
    launch->environment = wire_copy_bytes(blob_get(state->records, record->spec->environment));
    launch->kill_delay_s = job->queue->record->kill_delay_s;
    if (record->needs->unit == UNIT__NODE_OF_TASKS)
        give_shares_chunks(launch->job, state, record);
    if (node->gpu_type_count)
        add_gpu_lots(launch, job, node);
    if (record->spec->dialect == DIALECT__SLURM)
        add_slurm_parts(launch, record, node);
    return launch;
}
