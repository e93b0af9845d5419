/* jobs.c - listing jobs in types. */
#include <stdio.h>
#include <stdlib.h>

#include "client/format1.h"
#include "client/spec.h"

/* What a struct muster_job is the beginning of. Its arrays follow it in the same block. */
struct handed_job {
    struct muster_job job;
    struct muster_job_spec spec;
    struct muster_array array;
    JobView *view; /* that its strings are in; owned only by a copy */
};

static struct muster_range *copy_ranges(struct muster_range *to, Range *const *ranges, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (struct muster_range){ranges[i]->first, ranges[i]->last, ranges[i]->step};
    return to;
}

static struct muster_job job_from_view(const JobView *view)
{
    return (struct muster_job){
        .id = view->id,
        .number = view->number,
        .index = view->index,
        .owner = view->owner,
        .state = (enum muster_job_state)view->state,
        .holds = (unsigned)view->holds,
        .blocker = view->blocker,
        .comment = view->comment,
        .submitted_ms = view->submitted_ms,
        .estimated_start_ms = view->estimated_start_ms,
        .ncpus = view->ncpus,
        .mem_bytes = view->mem_bytes,
        .ngpus = view->ngpus,
        .node_count = view->node_count,
        .run_count = view->run_count,
        .started_ms = view->started_ms,
        .elapsed_ms = view->elapsed_ms,
        .cput_ms = view->cput_ms,
        .peak_mem_bytes = view->peak_mem_bytes,
        .ended_ms = view->ended_ms,
        .end = (enum muster_end)view->end,
        .deleted = view->deleted,
        .exit_code = (int)view->exit_code,
        .signal = (int)view->signal,
        .element_number = view->element_number,
        .uid = view->uid,
        .submit_host = view->submit_host,
        .deleted_by = view->deleted_by,
        .unmet = view->unmet,
        .suspended_ms = view->suspended_ms,
        .turn_ms = view->turn_ms,
        .has_steps = view->has_steps,
        .limit = view->limit,
        .priority = view->priority,
        .order_key = view->order_key,
        .billing = view->billing,
        .charged_core_seconds = view->charged_core_seconds,
        .is_superseded = view->is_superseded,
        .mem_bytes_per_cpu = view->mem_bytes_per_cpu,
    };
}

/* NULL for lack of memory. */
static struct handed_job *hand_out(JobView *view)
{
    const Array *array = view->array;
    size_t range_count = array ? array->n_indices + array->n_pending : 0;
    struct handed_job *handed =
        malloc(sizeof *handed + view->n_nodes * sizeof(struct muster_node_cpus) +
               range_count * sizeof(struct muster_range) + view->n_nodes * sizeof(int64_t) +
               room_for_spec(view->spec));

    if (!handed)
        return NULL;

    struct muster_node_cpus *nodes = (struct muster_node_cpus *)(handed + 1);
    struct muster_range *ranges = (struct muster_range *)(nodes + view->n_nodes);
    int64_t *components = (int64_t *)(ranges + range_count);

    *handed = (struct handed_job){job_from_view(view),
                                  spec_from_view(view, components + view->n_nodes), .view = view};
    handed->job.spec = &handed->spec;
    handed->job.nodes = view->n_nodes ? nodes : NULL;
    handed->job.node_components = view->n_nodes && view->spec->n_components ? components : NULL;
    for (size_t i = 0; i < view->n_nodes; i++) {
        nodes[i] = (struct muster_node_cpus){view->nodes[i]->node, view->nodes[i]->ncpus};
        components[i] = view->nodes[i]->component;
    }
    if (array) {
        handed->array = (struct muster_array){
            copy_ranges(ranges, array->indices, array->n_indices),
            copy_ranges(ranges + array->n_indices, array->pending, array->n_pending),
            array->n_indices, array->n_pending, array->max_running};
        handed->job.array = &handed->array;
    }
    return handed;
}

struct job_visitor {
    muster_visit_job *visit;
    void *context;
};

static bool visit_view(const struct job_visitor *visitor, JobView *view)
{
    struct handed_job *handed = view ? hand_out(view) : NULL;

    if (!handed)
        return false;
    visitor->visit(visitor->context, &handed->job);
    free(handed);
    return true;
}

static bool visit_jobs(void *visitor, const Reply *reply)
{
    bool has_memory = true;

    for (size_t i = 0; i < reply->n_jobs && has_memory; i++) {
        JobView *view = job_view__unpack(NULL, reply->jobs[i].len, reply->jobs[i].data);

        has_memory = visit_view(visitor, view);
        job_view__free_unpacked(view, NULL);
    }
    for (size_t i = 0; i < reply->n_objects && has_memory; i++) {
        JobView *view = view_from_attributes(reply->objects[i]);

        has_memory = visit_view(visitor, view);
        job_view__free_unpacked(view, NULL);
    }
    return has_memory;
}

enum muster_status muster_list_jobs(struct muster *muster, const char *id,
                                    const struct muster_filter *filter, muster_visit_job *visit,
                                    void *context)
{
    Query query = query_for(MUSTER_JOB, id, filter);
    char without[4096];

    snprintf(without, sizeof without, "%s," ATTRIBUTES_OF_NO_VIEW, query.without);
    query.without = without;
    query.typed = true;
    return read_pages(muster, query, visit ? visit_jobs : NULL,
                      &(struct job_visitor){visit, context});
}

enum muster_status muster_list_records(struct muster *muster, const char *id,
                                       const struct muster_record_filter *filter,
                                       muster_visit_job *visit, void *context)
{
    Query query = query_for((enum muster_kind)KIND__RECORD, id,
                            &(struct muster_filter){filter->owners, .without = "comment"});

    query.from_ms = filter->from_ms;
    query.until_ms = filter->until_ms;
    query.all_attempts = filter->all_attempts;
    return read_pages(muster, query, visit_jobs, &(struct job_visitor){visit, context});
}

struct muster_job *muster_copy_job(const struct muster_job *job)
{
    JobView *view = copy_view(((const struct handed_job *)job)->view);
    struct handed_job *copy = view ? hand_out(view) : NULL;

    if (!copy)
        job_view__free_unpacked(view, NULL);
    return copy ? &copy->job : NULL;
}

void muster_free_job(struct muster_job *copy)
{
    if (copy)
        job_view__free_unpacked(((struct handed_job *)copy)->view, NULL);
    free(copy);
}

enum muster_status muster_read_script(struct muster *muster, const char *job, muster_output *output,
                                      void *context)
{
    enum muster_status status =
        read_pages(muster, query_for((enum muster_kind)KIND__SCRIPT, job, NULL), NULL, NULL);

    if (status == MUSTER_OK && muster->answer->reply->data.len)
        output(context, 1, muster->answer->reply->data.data, muster->answer->reply->data.len);
    return status;
}
