/* alter.c - change a job's attributes, its queue among them. */
#include "model/attributes/attribute.h"
#include "model/jobs/dependency.h"
#include "model/jobs/job.h"
#include "model/jobs/job_table.h"
#include "model/policy/access.h"
#include "model/policy/tally.h"
#include "model/state/format.h"
#include "model/verbs/admit.h"
#include "model/verbs/verbs.h"

/* What a job that has started can still follow, and what would let somebody act as its owner. */
#define WHILE_IT_RUNS                                                                              \
    "Job_Name,remark,Account_Name,project,Priority,Rerunable,Mail_Points,Mail_Users,Resource_"     \
    "List."                                                                                        \
    "walltime,Resource_List.cput"
#define BY_ITS_OWNER_ALONE                                                                         \
    "Output_Path,Error_Path,Shell_Path_List,group_list,umask,directory,append_output"
#define AT_SUBMISSION "array_indices_submitted,interactive,block,starter"

static bool is_among(const char *list, const char *attribute)
{
    EACH_ITEM (item, list)
        if (same_ignoring_case(item.text, attribute))
            return true;
    return false;
}

static bool sets(const AlterJob *request, const char *prefix)
{
    for (size_t i = 0; i < request->n_settings; i++)
        if (strncasecmp(request->settings[i]->name, prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

static struct outcome check_alterable(const Caller *caller, const JobRecord *job, const char *name)
{
    bool has_begun = job_holds_resources(job) || (job->array && job->started_ms);

    if (is_among(AT_SUBMISSION, name))
        return refuse(STATUS__READ_ONLY, "%.64s is settled at submission", name);
    if (is_among(BY_ITS_OWNER_ALONE, name) && !same(caller->user, job->owner))
        return refuse(STATUS__NOT_PERMITTED, "only the job's owner may change its %.64s", name);
    if (job_holds_resources(job) ? !is_among(WHILE_IT_RUNS, name)
                                 : has_begun && is_among("depend", name))
        return refuse(STATUS__BAD_STATE, "the job has started, so its %.64s cannot change", name);
    return done();
}

static bool raises(int64_t before_s, int64_t after_s)
{
    return before_s && (!after_s || after_s > before_s);
}

/* Operators may give a running job more time, even past its queue's bounds. */
static struct outcome retime(const struct state *state, const Caller *caller, const struct job *job,
                             const AlterJob *request, JobRecord *draft)
{
    const Amount *walltime = amounts_find(AMOUNTS(draft, asked), "walltime");
    const Amount *cput = amounts_find(AMOUNTS(draft, asked), "cput");

    if (sets(request, "Resource_List.walltime"))
        draft->walltime_s = walltime ? walltime->number : 0;
    if (sets(request, "Resource_List.cput"))
        draft->cput_s = cput ? cput->number : 0;
    if ((raises(job->record->walltime_s, draft->walltime_s) ||
         raises(job->record->cput_s, draft->cput_s)) &&
        !caller_is_operator(state, caller))
        return refuse(STATUS__NOT_PERMITTED, "only an operator may give a running job more time");
    return done();
}

static struct outcome readmit(struct state *state, const Caller *caller, const struct job *job,
                              JobRecord *draft)
{
    tally_job(job, -1); /* lest it count against itself */

    struct outcome outcome = same(draft->queue, job->record->queue)
                                 ? admit_again(state, draft)
                                 : admit_job(state, caller, draft);

    tally_job(job, 1);
    return outcome;
}

static struct outcome draft_change(struct state *state, const Caller *caller, const struct job *job,
                                   const AlterJob *request, JobRecord *draft)
{
    struct outcome outcome = require_owner(state, caller, job->record);

    for (size_t i = 0; i < request->n_settings && !refused(&outcome); i++)
        outcome = check_alterable(caller, job->record, request->settings[i]->name);
    if (!refused(&outcome))
        outcome =
            attributes_set(state, &job_table, draft,
                           (struct settings){request->settings, request->n_settings, BY_OWNER});
    if (!refused(&outcome))
        outcome = holds_permitted(state, caller, draft->holds ^ job->record->holds);
    if (!refused(&outcome))
        outcome = check_description(caller, draft, !same(draft->group, job->record->group));
    if (refused(&outcome) || (!sets(request, "Resource_List.") && !sets(request, "queue") &&
                              !sets(request, "group_list")))
        return outcome;
    return job_holds_resources(draft) ? retime(state, caller, job, request, draft)
                                      : readmit(state, caller, job, draft);
}

struct outcome alter_job(struct state *state, const Caller *caller, const AlterJob *request)
{
    struct job *job;
    struct outcome outcome = job_find(state, request->job, &job);

    if (refused(&outcome))
        return outcome;

    JobRecord *draft = wire_copy(job->record);
    struct text changes = {0};

    outcome = draft_change(state, caller, job, request, draft);
    if (refused(&outcome)) {
        wire_free(draft);
        return outcome;
    }
    outcome = with_warning(
        outcome, format_of(state)->cap_priority(state, caller, draft, job->record->priority));
    for (size_t i = 0; i < request->n_settings && changes.size < MAX_MILESTONE_BYTES; i++)
        text_printf(&changes, "%s%s=%.*s", i ? ", " : "", request->settings[i]->name,
                    MAX_MILESTONE_BYTES, request->settings[i]->value);
    add_milestone(state, draft, PHRASE(MODIFIED, CALLER(caller), WORD(text_string(&changes))));
    text_free(&changes);
    job_replace(state, job, draft);
    depend_catch_up(state, job->id);
    return outcome;
}
