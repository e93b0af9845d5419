#include "head/trial_job.h"

#include <sys/param.h>

#include "model/resources/needs.h"
#include "model/verbs/filter_verdict.h"
#include "model/verbs/verbs.h"
#include "sched/explain.h"
#include "wire/frame.h"

static void add_plan(Object *object, const JobRecord *job, const struct fit *fit, int64_t start_ms)
{
    struct text nodes = {0};

    EACH_PIECE (piece, fit)
        if (piece->opens)
            text_printf(&nodes, "%s%s", nodes.size ? "," : "", piece->node->name);
    object_add_number(object, "ncpus", TYPE__INTEGER,
                      needs_ncpus(job->needs, fit->count ? fit : NULL));
    object_add_text(object, "nodes", text_string(&nodes));
    if (start_ms != NEVER)
        object_add_number(object, "start", TYPE__TIME, start_ms);
    text_free(&nodes);
}

/* It is planned behind the top jobs, as if no other job waited. */
static void foresee(struct page *page, JobRecord *record)
{
    struct pass *pass = actual_pass(page->explainer);
    Object *object = reply_add_object(page->reply, KIND__JOB, "");
    struct supposed_job supposed;
    struct ruling ruling;

    record->id = pass->state->server->last_job_id + 1;
    object_add_number(object, "number", TYPE__INTEGER, (int64_t)record->id);
    object_add_text(object, "queue", record->queue);
    suppose_job(&supposed, pass, record);
    judge(pass, &supposed.job, &ruling);
    if (ruling.verdict >= NO_ROOM)
        plan_top_job(pass, &supposed.job, &ruling);

    const struct top_job *top = top_job_of(pass, record->id);
    int64_t start_ms = top ? top->start_ms : ruling.verdict == STARTS ? pass->now_ms : NEVER;

    add_plan(object, record, top ? &top->fit : &ruling.start.fit,
             MAX(start_ms, record->spec->not_before_ms));
    ruling_free(&ruling);
}

struct outcome try_job(struct page *page)
{
    const FilterVerdict *verdict =
        page->query->verdict ? page->query->verdict : &(FilterVerdict)FILTER_VERDICT__INIT;
    struct filtered_change filtered;

    if (!page->query->trial_job)
        return refuse(STATUS__BAD_REQUEST, "the query has no job");
    if (verdict->refuses)
        return outcome_of_verdict(verdict);

    const Change *change =
        filter_change(&filtered, &CHANGE(SUBMIT, submit, page->query->trial_job), verdict);
    JobRecord *record = new_job_record();
    const AdoptJob *adoption = page->query->trial_adoption;
    struct outcome outcome =
        adoption ? draft_adopted_job(page->subject.state, page->subject.caller, adoption,
                                     change->submit, record)
                 : draft_job(page->subject.state, page->subject.caller, change->submit, record);

    if (!refused(&outcome))
        foresee(page, record);
    wire_free(record);
    filtered_change_free(&filtered);
    return with_warning(outcome, outcome_of_verdict(verdict));
}
