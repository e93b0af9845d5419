#include "head/job_view.h"

#include <sys/param.h>

#include "base/hostlist.h"
#include "base/process.h"
#include "base/words.h"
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

struct listed_node {
    const char *name;
    NodeCpus cpus;
    struct tree_link link;
};

/* A view is packed as soon as it is made, so it borrows all that it can. This holds the rest. */
struct draft {
    JobView view;
    JobSpec spec;
    struct listed_node *nodes;
    struct words texts;
};

static char *keep(struct draft *draft, char *text)
{
    words_add(&draft->texts, text);
    return text;
}

static ProtobufCBinaryData pack_and_free(struct draft *draft)
{
    struct text packed = {0};

    draft->view.spec = &draft->spec;
    wire_pack(&draft->view, &packed);
    free(draft->view.nodes);
    free(draft->nodes);
    words_free(&draft->texts);
    return (ProtobufCBinaryData){packed.size, (uint8_t *)packed.data};
}

/* `draft->nodes` has room for it. */
static struct listed_node *add_node(struct draft *draft, const char *name)
{
    struct listed_node *node = &draft->nodes[draft->view.n_nodes];

    *node = (struct listed_node){name, NODE_CPUS__INIT};
    node->cpus.node = lend(name);
    APPEND(draft->view.nodes, draft->view.n_nodes, &node->cpus);
    return node;
}

/* A job with several chunks may have several shares of one node. */
static void add_nodes(struct draft *draft, const JobRecord *job)
{
    const Attempt *attempt = job->attempt;
    struct tree seen = TREE(struct listed_node, link, by_text);

    draft->nodes = NEW_ARRAY(struct listed_node, attempt->n_shares);
    for (size_t i = 0; i < attempt->n_shares; i++) {
        const Share *share = attempt->shares[i];
        struct listed_node *node = tree_find(&seen, &share->node);

        if (!node) {
            node = add_node(draft, share->node);
            node->cpus.component =
                job->spec->n_components ? job->needs->chunks[share->chunk]->component : 0;
            tree_insert(&seen, node);
        }
        node->cpus.ncpus += share->count * share->ncpus;
    }
}

static void add_size(JobView *view, const JobRecord *job)
{
    struct resources total = job_total(job);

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
    view->blocker = lend(job_blocker(subject));
    view->limit = lend(outlook->limit);
    view->deleted_by = lend(deleter_of(job));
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

static void add_unmet(struct draft *draft, const struct state *state, const JobRecord *job)
{
    struct text unmet = {0};

    for (size_t i = 0; i < job->n_unmet; i++) {
        text_separate(&unmet, depend_needs_any(job) ? "?" : ",");
        tell_dependency(&unmet, state, job->unmet[i]);
    }
    if (unmet.size)
        draft->view.unmet = keep(draft, text_take(&unmet));
}

/* A pending element stands where its array does. */
static void add_rank(struct draft *draft, const struct subject *subject)
{
    JobView *view = &draft->view;
    const struct state *state = subject->state;
    const JobRecord *record = subject->record;
    const struct job *job =
        record->state == JOB_STATE__FINISHED ? NULL : job_or_its_array(state, record->id);

    if (!job)
        return;
    view->order_key = keep(draft, order_key_of(state, job, subject->now_ms));
    if (queue_job_order(state, job->queue) == MULTIFACTOR)
        view->priority = record->bump ? BUMPED_PRIORITY + record->bump
                                      : priority_of(state, priority_basis_of(job)).total;
}

static void add_spec(struct draft *draft, const struct state *state, const JobRecord *job)
{
    JobSpec *spec = &draft->spec;
    char **paths[] = {&spec->input_path, &spec->output_path, &spec->error_path};

    *spec = *job->spec;
    spec->script = spec->command = spec->environment = 0; /* hashes of what may be secret */
    spec->qos = *job->qos ? job->qos : lend(NORMAL_QOS);
    ARRAY_EACH (path, paths)
        if (strchr(**path, '%'))
            **path = keep(draft, job_expand_path(state, job, **path));
}

ProtobufCBinaryData job_view_of(const struct subject *subject, bool with_comment)
{
    const struct state *state = subject->state;
    const JobRecord *job = subject->record;
    struct job_name name = name_of(state, job);
    struct draft draft = {JOB_VIEW__INIT};
    JobView *view = &draft.view;
    struct text comment = {0};

    view->id = name.text;
    view->number = (int64_t)job_number(job->id);
    view->index = is_element(job->id) ? element_index(job->id) : -1;
    view->owner = job->owner;
    view->queue = job->queue;
    view->walltime_s = job->walltime_s;
    view->array = job->array;
    view->element_number = (int64_t)job->element_number;
    view->uid = job->uid;
    view->submit_host = job->submit_host;
    view->has_steps = job->attempt->n_shares > 0 && job_has_steps(state, job->id);
    view->billing = job->attempt->tariff ? job->attempt->tariff->billing : 0;
    view->charged_core_seconds = job->charged_core_seconds;
    add_spec(&draft, state, job);
    add_rank(&draft, subject);
    add_unmet(&draft, state, job);
    add_nodes(&draft, job);
    add_size(view, job);
    add_progress(view, job, subject);
    if (with_comment) {
        job_comment(&comment, state, job, subject->outlook.why);
        view->comment = keep(&draft, text_take(&comment));
    }
    return pack_and_free(&draft);
}

static void add_recorded_spec(JobSpec *spec, const AttemptRecord *record)
{
    spec->name = record->name;
    spec->group = record->group;
    spec->account = record->account;
    spec->project = record->project;
    spec->qos = *record->qos ? record->qos : lend(NORMAL_QOS);
}

/* The record does not say how its CPUs lay. */
static void add_recorded_nodes(struct draft *draft, const AttemptRecord *record)
{
    struct text names = {0};
    struct error unused;
    size_t count = 0;

    hostlist_expand(record->nodes, &names, &unused);
    EACH_WORD (name, text_bytes(&names))
        count++;
    draft->nodes = NEW_ARRAY(struct listed_node, count);
    EACH_WORD (name, text_bytes(&names))
        add_node(draft, name);
    draft->view.node_count = MAX((int64_t)count, 1);
    keep(draft, text_take(&names));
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
    view->deleted_by = record->deleted_by;
}

ProtobufCBinaryData job_view_of_record(const struct state *state, const struct attempt_place *place,
                                       const AttemptRecord *record)
{
    struct job_name name =
        name_of(state, &(JobRecord){.id = place->job_id, .array = record->array});
    struct draft draft = {JOB_VIEW__INIT, JOB_SPEC__INIT};
    JobView *view = &draft.view;

    view->id = name.text;
    view->number = (int64_t)job_number(place->job_id);
    view->index = is_element(place->job_id) ? element_index(place->job_id) : -1;
    view->element_number = (int64_t)record->element_number;
    view->array = record->array;
    view->owner = lend(place->owner);
    view->uid = record->uid;
    view->queue = record->queue;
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
    add_recorded_spec(&draft.spec, record);
    add_recorded_nodes(&draft, record);
    add_recorded_end(view, record);
    return pack_and_free(&draft);
}
