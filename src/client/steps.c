/* steps.c - listing a job's steps. */
#include "base/process.h"
#include "client/handle.h"
#include "muster_jobs.h"

struct step_visitor {
    muster_visit_step *visit;
    void *context;
};

static void visit_steps(const struct step_visitor *visitor, StepRecord *const *steps, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const StepRecord *step = steps[i];
        StepUse use = step->use ? *step->use : (StepUse)STEP_USE__INIT;
        bool is_signal = step->exit_status >= BY_SIGNAL;

        visitor->visit(visitor->context,
                       &(struct muster_job_step){
                           .number = step->number,
                           .count = step->count,
                           .name = step->name,
                           .nodes = step->nodes,
                           .node_count = step->node_count,
                           .tasks = step->tasks,
                           .ncpus = step->ncpus,
                           .mem_bytes = step->mem_bytes,
                           .ngpus = step->ngpus,
                           .time_limit_s = step->time_limit_s,
                           .started_ms = step->started_ms,
                           .elapsed_ms = step->elapsed_ms,
                           .end = (enum muster_step_end)step->end,
                           .exit_code = is_signal ? 0 : (int)step->exit_status,
                           .signal = is_signal ? (int)(step->exit_status - BY_SIGNAL) : 0,
                           .cput_ms = use.cput_ms,
                           .peak_mem_bytes = use.peak_bytes,
                           .peak_task = use.peak_rank,
                           .peak_node = step->peak_node,
                           .all_peak_mem_bytes = use.all_peak_bytes,
                           .submit_host = step->submit_host,
                           .submit_pid = step->submit_pid,
                           .plane = step->plane,
                       });
    }
}

static bool visit_page(void *visitor, const Reply *reply)
{
    visit_steps(visitor, reply->steps, reply->n_steps);
    return true;
}

enum muster_status muster_list_steps(struct muster *muster, const char *job,
                                     muster_visit_step *visit, void *context)
{
    return read_pages(muster, query_for((enum muster_kind)KIND__STEP, job, NULL), visit_page,
                      &(struct step_visitor){visit, context});
}

enum muster_status muster_list_running_steps(struct muster *muster, const char *job,
                                             muster_visit_step *visit, void *context)
{
    TaskCall call = TASK_CALL__INIT;

    call.job = field_of(job);
    call.lists_steps = true;

    enum muster_status status = call_node(muster, &call);

    if (status == MUSTER_OK)
        visit_steps(&(struct step_visitor){visit, context}, muster->answer->reply->task->steps,
                    muster->answer->reply->task->n_steps);
    return status;
}
