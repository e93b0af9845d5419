/* supposed.c - what the scheduler would make of a job in a queue that it is not in. */
#include "model/resources/needs.h"
#include "model/verbs/move.h"
#include "sched/pass.h"

void suppose_job(struct supposed_job *supposed, const struct pass *pass, JobRecord *record)
{
    *supposed = (struct supposed_job){
        {record->id, &supposed->slot, state_queue(pass->state, record->queue),
         .shape = &supposed->shape},
        {record, pass->state},
        {.first = &supposed->job,
         .footprint = &supposed->footprint,
         .ncpus = needs_ncpus(record->needs, NULL),
         .walltime_s = record->walltime_s},
        {.serial = UINT64_MAX - tree_count(&pass->without_room)}, /* which nothing else has had */
    };
}

static bool could_start(struct pass *pass, const struct job *job)
{
    struct ruling ruling;

    judge(pass, job, &ruling);
    ruling_free(&ruling);
    return ruling.verdict == STARTS;
}

static bool could_start_in(struct pass *pass, const struct job *job, const char *queue)
{
    JobRecord *draft = wire_copy(record_of(job));
    struct outcome outcome = draft_move(pass->state, draft, queue);
    struct supposed_job supposed;
    bool could = !refused(&outcome);

    pass->work += cost_of_fitting(pass, draft->needs);
    if (could) {
        suppose_job(&supposed, pass, draft);
        could = could_start(pass, &supposed.job);
    }
    wire_free(draft);
    return could;
}

/* A job that could start where it is stays there, or it might be moved to and fro. */
const struct queue *quicker_queue(struct pass *pass, const struct job *job)
{
    pass->work += WORK_PER_STEP + (int64_t)pass->start_count;
    for (size_t i = 0; i < pass->start_count; i++)
        if (pass->starts[i].job == job)
            return NULL;
    if (job->shape->ncpus > pass->free_cpus + pass->preemptible_cpus)
        return NULL;
    EACH_ITEM (queue, record_of(job)->spec->queues)
        if (!same(queue.text, job->queue->name) && could_start_in(pass, job, queue.text))
            return could_start(pass, job) ? NULL : state_queue(pass->state, queue.text);
    return NULL;
}
