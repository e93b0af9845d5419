/* alter.c - change a job's attributes, its queue among them. */
#include "model/accounts/tally.h"
#include "model/attributes/attribute.h"
#include "model/jobs/dependency.h"
#include "model/jobs/element_split.h"
#include "model/jobs/job.h"
#include "model/jobs/job_rows.h"
#include "model/jobs/job_table.h"
#include "model/policy/access.h"
#include "model/policy/budget.h"
#include "model/policy/job_account.h"
#include "model/reservations/reserved_room.h"
#include "model/state/format.h"
#include "model/state/job_state.h"
#include "model/verbs/admit.h"
#include "model/verbs/verbs.h"
#include <sys/param.h>

static bool sets(const AlterJob *request, const char *name)
{
    for (size_t i = 0; i < request->n_settings; i++)
        if (same_ignoring_case(request->settings[i]->name, name))
            return true;
    return false;
}

static struct outcome check_alterable(const Caller *caller, const JobRecord *job,
                                      const struct attribute *row, const char *name)
{
    bool array_has_begun = job->array && job->attempt->started_ms;

    if (row->alterable == NEVER_AGAIN)
        return refuse(STATUS__READ_ONLY, "%.64s is settled at submission", name);
    if (job->spec->n_components && row->set == set_job_task_field)
        return refuse(STATUS__READ_ONLY,
                      "the size of a heterogeneous job is settled at submission");
    if (row->owner_only && !same(caller->user, job->owner))
        return refuse(STATUS__NOT_PERMITTED, "only the job's owner may change its %.64s", name);
    if (job_holds_resources(job) ? row->alterable != AT_ANY_TIME
                                 : array_has_begun && row->alterable == UNTIL_FIRST_START)
        return refuse(STATUS__BAD_STATE, "the job has started, so its %.64s cannot change", name);
    return done();
}

static bool raises(int64_t before_s, int64_t after_s)
{
    return before_s && (!after_s || after_s > before_s);
}

/* What it has run is still paid for, however short its walltime becomes. */
static struct outcome cover_new_walltime(const struct state *state, const struct job *job,
                                         JobRecord *draft)
{
    Tariff *tariff = draft->attempt->tariff;
    int64_t run_s = (job_elapsed_ms(draft, state->server->now_ms) + 999) / 1000;

    if (!tariff || draft->walltime_s == record_of(job)->walltime_s)
        return done();
    tariff->covered_s =
        draft->walltime_s
            ? MAX(draft->walltime_s, tariff->covered_s ? MIN(run_s, tariff->covered_s) : run_s)
            : 0;
    return raises(record_of(job)->walltime_s, draft->walltime_s)
               ? budgets_cover_extension(state, job, draft->walltime_s)
               : done();
}

/* A suspended job is asked when it is to resume. */
static struct outcome check_extension(const struct state *state, const struct job *job,
                                      const JobRecord *draft)
{
    struct span more = {job->end_ms, job_deadline_ms(draft, draft->attempt->started_ms +
                                                                draft->attempt->suspended_ms)};
    const struct reservation *own = reservation_of(state, draft);

    if (draft->state != JOB_STATE__RUNNING)
        return done();
    if (own && span_of(state, draft, state->server->now_ms, 0).end_ms < more.end_ms)
        return refuse(STATUS__BUSY, "the job would outlast reservation %s; make that longer first",
                      own->name);

    const struct reservation *other = reservation_in_the_way(state, job, more);

    return other ? refuse(STATUS__BUSY, "the job would run into reservation %s, which starts at %s",
                          other->name,
                          show_utc(window_after(state, other->record, more.start_ms).start_ms).text)
                 : done();
}

/* Operators may give a running job more time, even past its queue's bounds. */
static struct outcome retime(const struct state *state, const Caller *caller, const struct job *job,
                             const AlterJob *request, JobRecord *draft)
{
    const Amount *walltime = amounts_find(AMOUNTS(draft->spec, resources), "walltime");
    const Amount *cput = amounts_find(AMOUNTS(draft->spec, resources), "cput");

    if (sets(request, "Resource_List.walltime"))
        draft->walltime_s = walltime ? walltime->number : 0;
    if (sets(request, "Resource_List.cput"))
        draft->cput_s = cput ? cput->number : 0;
    if ((raises(record_of(job)->walltime_s, draft->walltime_s) ||
         raises(record_of(job)->cput_s, draft->cput_s)) &&
        !caller_is_operator(state, caller))
        return refuse(STATUS__NOT_PERMITTED, "only an operator may give a running job more time");
    draft->attempt->is_cut_short &= !sets(request, "Resource_List.walltime");

    struct outcome outcome = raises(record_of(job)->walltime_s, draft->walltime_s)
                                 ? check_extension(state, job, draft)
                                 : done();

    return refused(&outcome) ? outcome : cover_new_walltime(state, job, draft);
}

static bool is_rebooked(const JobRecord *before, const JobRecord *after)
{
    return !same(before->account, after->account) || !same(before->qos, after->qos);
}

static struct outcome readmit(struct state *state, const Caller *caller, const struct job *job,
                              JobRecord *draft)
{
    tally_job(state, job, -1); /* lest it count against itself */

    struct outcome outcome = same(draft->queue, record_of(job)->queue) && !*draft->spec->queues
                                 ? admit_again(state, draft)
                                 : admit_job(state, caller, draft);

    if (!refused(&outcome) && is_rebooked(record_of(job), draft))
        outcome =
            with_warning(check_limits(state, draft, state_queue(state, draft->queue)), outcome);
    tally_job(state, job, 1);
    return outcome;
}

static struct outcome draft_change(struct state *state, const Caller *caller, const struct job *job,
                                   const AlterJob *request, JobRecord *draft)
{
    static const struct attribute unknown; /* attributes_set() refuses it, unless this does first */
    struct outcome outcome = done();
    bool readmits = false;

    for (size_t i = 0; i < request->n_settings && !refused(&outcome); i++) {
        const char *name = request->settings[i]->name;
        const struct attribute *row = attribute_named(state, &job_table, name);

        outcome = check_alterable(caller, record_of(job), row ? row : &unknown, name);
        readmits |= row && row->readmits;
    }
    if (!refused(&outcome))
        outcome =
            attributes_set(state, &job_table, draft,
                           (struct settings){request->settings, request->n_settings, BY_OWNER});
    if (!refused(&outcome))
        outcome = holds_permitted(state, caller, draft->holds ^ record_of(job)->holds);
    if (!refused(&outcome))
        outcome = check_description(caller, draft,
                                    !same(draft->spec->group, record_of(job)->spec->group));
    if (sets(request, "queue") && !sets(request, "queues"))
        wire_set(&draft->spec->queues, "");
    if (!refused(&outcome) && (sets(request, "Account_Name") || sets(request, "qos")))
        outcome = assign_account(state, caller, draft);
    if (!refused(&outcome) && (sets(request, "reservation") || sets(request, "queue") ||
                               is_rebooked(record_of(job), draft)))
        outcome = with_warning(assign_reservation(state, caller, draft), outcome);
    if (!refused(&outcome) && is_rebooked(record_of(job), draft) && job_holds_resources(draft))
        return refuse(STATUS__BAD_STATE, "the job has started, so its account cannot change");
    if (refused(&outcome) || !(readmits || is_rebooked(record_of(job), draft)))
        return outcome;
    return job_holds_resources(draft) ? retime(state, caller, job, request, draft)
                                      : readmit(state, caller, job, draft);
}

static struct outcome alter(struct state *state, const Caller *caller, struct job *job,
                            const AlterJob *request)
{
    JobRecord *draft = wire_copy(record_of(job));
    struct text changes = {0};
    struct outcome outcome = draft_change(state, caller, job, request, draft);

    if (refused(&outcome)) {
        wire_free(draft);
        return outcome;
    }
    outcome = with_warning(outcome, format_of(state)->cap_priority(state, caller, draft,
                                                                   record_of(job)->spec->priority));
    for (size_t i = 0; i < request->n_settings && changes.size < MAX_MILESTONE_BYTES; i++)
        text_printf(&changes, "%s%s=%.*s", i ? ", " : "", request->settings[i]->name,
                    MAX_MILESTONE_BYTES, request->settings[i]->value);
    add_milestone(state, draft, PHRASE(MODIFIED, CALLER(caller), WORD(text_string(&changes))));
    text_free(&changes);
    job_replace(state, job, draft);
    depend_catch_up(state, job->id);
    return outcome;
}

/* A new max_run_subjobs, or the lack of one, may give an element that is apart its turn. */
static void alter_elements(struct state *state, const Caller *caller, uint64_t array,
                           const AlterJob *request)
{
    for (struct job *element; (element = next_unstarted_in_slice(state, array));) {
        if (sets(request, "max_run_subjobs"))
            job_wait(state, element);
        else
            alter(state, caller, element, request);
    }
}

struct outcome alter_job(struct state *state, const Caller *caller, const AlterJob *request)
{
    struct job *job;
    struct outcome outcome = job_find_to_change(state, caller, request->job, &job);

    if (refused(&outcome))
        return outcome;

    uint64_t array = record_of(job)->array ? job->id : 0;

    if (state->slice.element == 0)
        outcome = alter(state, caller, job, request);
    if (array && !refused(&outcome))
        alter_elements(state, caller, array, request);
    return outcome;
}
