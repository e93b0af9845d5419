#include "head/job_view.h"

#include "base/hostlist.h"
#include "base/process.h"
#include "model/accounts/qos.h"
#include "model/jobs/comment.h"
#include "model/jobs/deadline.h"
#include "model/jobs/depend_list.h"
#include "model/jobs/job_rows.h"
#include "model/jobs/pending_queue.h"
#include "model/jobs/steps.h"
#include "model/policy/priority.h"
#include "model/policy/queue.h"
#include "model/resources/chunks.h"
#include "model/state/job_id.h"
#include "model/state/job_state.h"
#include "sched/walk.h"
#include <sys/param.h>

struct listed_node {
    const char *name;
    NodeCpus *cpus;
    struct tree_link link;
};

/* A job with several chunks may have several shares of one node. */
static void add_nodes(JobView *view, const JobRecord *job)
{
    const Attempt *attempt = job->attempt;
    struct listed_node *listed = NEW_ARRAY(struct listed_node, attempt->n_shares);
    struct tree seen = TREE(struct listed_node, link, by_text);

    for (size_t i = 0; i < attempt->n_shares; i++) {
        const Share *share = attempt->shares[i];
        struct listed_node *node = tree_find(&seen, &share->node);

        if (!node) {
            node = &listed[i];
            *node = (struct listed_node){share->node, WIRE_NEW(node_cpus)};
            wire_set(&node->cpus->node, share->node);
            node->cpus->component =
                job->spec->n_components ? job->needs->chunks[share->chunk]->component : 0;
            tree_insert(&seen, node);
            APPEND(view->nodes, view->n_nodes, node->cpus);
        }
        node->cpus->ncpus += share->count * share->ncpus;
    }
    free(listed);
}

static void add_size(JobView *view, const JobRecord *job)
{
    struct resources total = job_total(job);

    add_nodes(view, job);
    if (job_has_size(job)) {
        view->ncpus = total.of[NCPUS];
        view->mem_bytes = total.of[MEM];
    }
    view->ngpus = total.of[NGPUS];
    view->mem_bytes_per_cpu = job->needs->tasks ? job->needs->tasks->mem_bytes_per_cpu : 0;
    if (view->n_nodes > 0)
        view->node_count = (int64_t)view->n_nodes;
    else
        view->node_count =
            job->needs->arrangement == ARRANGEMENT__SCATTER ? count_parts(job->needs) : 1;
}

static void add_end(JobView *view, const Ending *ending)
{
    static const JobView__End ends[] = {
        [ENDING__CAUSE__EXITED] = JOB_VIEW__END__EXITED,
        [ENDING__CAUSE__WALLTIME] = JOB_VIEW__END__OUT_OF_WALLTIME,
        [ENDING__CAUSE__UNSTARTED] = JOB_VIEW__END__NOT_STARTED,
        [ENDING__CAUSE__LOST] = JOB_VIEW__END__NODE_FAILED,
        [ENDING__CAUSE__CPUT] = JOB_VIEW__END__OUT_OF_CPU_TIME,
        [ENDING__CAUSE__MEMORY] = JOB_VIEW__END__OUT_OF_MEMORY,
    };

    view->end = ends[ending->cause];
    if (ending->exit_status >= BY_SIGNAL)
        view->signal = ending->exit_status - BY_SIGNAL;
    else if (ending->cause == ENDING__CAUSE__EXITED)
        view->exit_code = ending->exit_status;
    view->elapsed_ms = ending->walltime_ms;
    view->cput_ms = ending->cput_ms;
    view->peak_mem_bytes = ending->mem_bytes;
}

static void add_progress(JobView *view, const JobRecord *job, const struct subject *subject)
{
    const struct outlook *outlook = &subject->outlook;

    view->state = job->state;
    view->holds = job->holds;
    view->submitted_ms = job->submitted_ms;
    view->run_count = run_count(job);
    view->started_ms = job->attempt->started_ms;
    view->ended_ms = job->ended_ms;
    view->deleted = job->deleted;
    view->turn_ms = turn_ms_of(job);
    view->suspended_ms = job->attempt->suspended_ms +
                         (job->state == JOB_STATE__SUSPENDED ? subject->now_ms - job->moved_ms : 0);
    wire_set(&view->blocker, job_blocker(subject));
    wire_set(&view->limit, outlook->limit);
    wire_set(&view->deleted_by, deleter_of(job));
    if (has_missed_deadline(job))
        view->end = JOB_VIEW__END__PAST_DEADLINE;
    if (outlook->why && outlook->start_ms != NEVER)
        view->estimated_start_ms = outlook->start_ms;
    if (job->attempt->ending) {
        add_end(view, job->attempt->ending);
        if (job->attempt->is_cancelled && job->attempt->ending->cause == ENDING__CAUSE__LOST)
            view->end = JOB_VIEW__END__PREEMPTED;
    } else if (subject->use) {
        view->elapsed_ms = job_elapsed_ms(job, subject->now_ms);
        view->cput_ms = subject->use->cput_ms;
        view->peak_mem_bytes = subject->use->mem_bytes;
    }
}

static void add_unmet(JobView *view, const struct state *state, const JobRecord *job)
{
    struct text unmet = {0};

    for (size_t i = 0; i < job->n_unmet; i++) {
        text_separate(&unmet, depend_needs_any(job) ? "?" : ",");
        tell_dependency(&unmet, state, job->unmet[i]);
    }
    if (unmet.size)
        wire_adopt(&view->unmet, text_take(&unmet));
}

/* A pending element stands where its array does. */
static void add_rank(JobView *view, const struct subject *subject)
{
    const struct state *state = subject->state;
    const JobRecord *record = subject->record;
    const struct job *job =
        record->state == JOB_STATE__FINISHED
            ? NULL
            : state_job(state, state_job(state, record->id) ? record->id : job_number(record->id));

    if (!job)
        return;
    wire_adopt(&view->order_key, order_key_of(state, job, subject->now_ms));
    if (queue_job_order(state, job->queue) == MULTIFACTOR)
        view->priority = record->bump ? BUMPED_PRIORITY + record->bump
                                      : priority_of(state, priority_basis_of(job)).total;
}

JobView *job_view_of(const struct subject *subject, bool with_comment)
{
    const struct state *state = subject->state;
    const JobRecord *job = subject->record;
    JobView *view = WIRE_NEW(job_view);
    JobSpec *spec = view->spec = wire_copy(job->spec);
    struct text comment = {0};

    wire_set(&view->id, name_of(state, job).text);
    view->number = (int64_t)job_number(job->id);
    view->index = is_element(job->id) ? element_index(job->id) : -1;
    wire_set(&view->owner, job->owner);
    wire_set(&view->queue, job->queue);
    view->walltime_s = job->walltime_s;
    view->array = job->array ? wire_copy(job->array) : NULL;
    spec->script = spec->command = spec->environment = 0; /* hashes of what may be secret */
    wire_adopt(&spec->output_path, job_expand_path(state, job, spec->output_path));
    wire_adopt(&spec->error_path, job_expand_path(state, job, spec->error_path));
    if (*spec->input_path)
        wire_adopt(&spec->input_path, job_expand_path(state, job, spec->input_path));
    view->element_number = (int64_t)job->element_number;
    view->uid = job->uid;
    wire_set(&view->submit_host, job->submit_host);
    view->has_steps = job->attempt->n_shares > 0 && job_has_steps(state, job->id);
    wire_set(&spec->qos, *job->qos ? job->qos : NORMAL_QOS);
    view->billing = job->attempt->tariff ? job->attempt->tariff->billing : 0;
    view->charged_core_seconds = job->charged_core_seconds;
    add_rank(view, subject);
    add_unmet(view, state, job);
    add_size(view, job);
    add_progress(view, job, subject);
    if (with_comment) {
        job_comment(&comment, state, job, subject->outlook.why);
        wire_adopt(&view->comment, text_take(&comment));
    }
    return view;
}

static JobSpec *spec_of_record(const AttemptRecord *record)
{
    JobSpec *spec = WIRE_NEW(job_spec);

    wire_set(&spec->name, record->name);
    wire_set(&spec->group, record->group);
    wire_set(&spec->account, record->account);
    wire_set(&spec->project, record->project);
    wire_set(&spec->qos, *record->qos ? record->qos : NORMAL_QOS);
    return spec;
}

/* The record does not say how its CPUs lay. */
static void add_recorded_nodes(JobView *view, const AttemptRecord *record)
{
    struct text names = {0};
    struct error unused;

    hostlist_expand(record->nodes, &names, &unused);
    EACH_WORD (name, text_bytes(&names)) {
        NodeCpus *node = WIRE_NEW(node_cpus);

        wire_set(&node->node, name);
        APPEND(view->nodes, view->n_nodes, node);
    }
    view->node_count = MAX((int64_t)view->n_nodes, 1);
    text_free(&names);
}

static void add_recorded_end(JobView *view, const AttemptRecord *record)
{
    if (record->ending)
        add_end(view, record->ending);
    if (record->missed_deadline)
        view->end = JOB_VIEW__END__PAST_DEADLINE;
    else if (record->sequel == ATTEMPT_RECORD__SEQUEL__REQUEUED)
        view->end = JOB_VIEW__END__REQUEUED;
    else if (record->sequel == ATTEMPT_RECORD__SEQUEL__PREEMPTED ||
             (record->is_cancelled && view->end == JOB_VIEW__END__NODE_FAILED))
        view->end = JOB_VIEW__END__PREEMPTED;
    view->state = JOB_STATE__FINISHED;
    view->is_superseded = record->sequel != ATTEMPT_RECORD__SEQUEL__NONE;
    view->deleted = record->deleted;
    wire_set(&view->deleted_by, record->deleted_by);
}

JobView *job_view_of_record(const struct state *state, const struct attempt_place *place,
                            const AttemptRecord *record)
{
    JobView *view = WIRE_NEW(job_view);

    wire_set(&view->id,
             name_of(state, &(JobRecord){.id = place->job_id, .array = record->array}).text);
    view->number = (int64_t)job_number(place->job_id);
    view->index = is_element(place->job_id) ? element_index(place->job_id) : -1;
    view->element_number = (int64_t)record->element_number;
    view->array = record->array ? wire_copy(record->array) : NULL;
    wire_set(&view->owner, place->owner);
    view->uid = record->uid;
    view->spec = spec_of_record(record);
    wire_set(&view->queue, record->queue);
    view->walltime_s = record->walltime_s;
    view->submitted_ms = record->submitted_ms;
    view->started_ms = record->node_count ? record->submitted_ms + record->started_after_ms : 0;
    view->ended_ms = record->submitted_ms + record->ended_after_ms;
    view->ncpus = record->ncpus;
    view->mem_bytes = record->mem_bytes;
    view->ngpus = record->ngpus;
    view->billing = record->billing;
    view->charged_core_seconds = record->charged_core_seconds;
    view->run_count = record->run_count;
    add_recorded_nodes(view, record);
    add_recorded_end(view, record);
    return view;
}
