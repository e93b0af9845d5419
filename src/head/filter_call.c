#include "head/filter_call.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "head/job_view.h"
#include "model/accounts/qos.h"
#include "model/cluster/token.h"
#include "model/jobs/job.h"
#include "model/jobs/job_table.h"
#include "model/policy/access.h"
#include "model/resources/chunks.h"
#include "model/resources/gpu_types.h"
#include "model/resources/needs.h"
#include "model/state/job_id.h"
#include "model/verbs/filter_verdict.h"

enum {
    MAX_SHOWN_BYTES = 1 << 20 /* of a script */
};

static const Submit *submission_in(const Request *request)
{
    if (request->kind_case == REQUEST__KIND_QUERY)
        return request->query->kind == KIND__TRIAL_JOB ? request->query->trial_job : NULL;
    return request->kind_case == REQUEST__KIND_CHANGE &&
                   request->change->verb_case == CHANGE__VERB_SUBMIT
               ? request->change->submit
               : NULL;
}

static const AlterJob *alteration_in(const Request *request)
{
    return request->kind_case == REQUEST__KIND_CHANGE &&
                   request->change->verb_case == CHANGE__VERB_ALTER_JOB
               ? request->change->alter_job
               : NULL;
}

static const AdoptJob *adoption_in(const Request *request)
{
    return request->kind_case == REQUEST__KIND_QUERY ? request->query->trial_adoption : NULL;
}

/* A job that comes from another scheduler has been through the filters there. */
bool needs_filtering(const struct state *state, const Request *request)
{
    if (adoption_in(request) && adoption_in(request)->submitted_ms)
        return false;
    TREE_EACH (const struct named, filter, &state->filters)
        if (((const FilterRecord *)filter->record)->enabled)
            return submission_in(request) || alteration_in(request);
    return false;
}

static void imply(FilterCall *call, const char *name, const char *value)
{
    Setting *setting = WIRE_NEW(setting);

    wire_set(&setting->name, name);
    wire_set(&setting->value, value);
    APPEND(call->implied, call->n_implied, setting);
}

static const char *asked_for(const FilterCall *call, const char *name)
{
    for (size_t i = call->n_settings; i-- > 0;)
        if (same_ignoring_case(call->settings[i]->name, name))
            return call->settings[i]->value;
    return "";
}

static void imply_defaults(FilterCall *call, const struct state *state)
{
    const struct account *usual = default_account(state, call->caller);
    const struct account *account = *asked_for(call, "Account_Name")
                                        ? state_account(state, asked_for(call, "Account_Name"))
                                        : usual;

    if (usual)
        imply(call, "default_account", usual->settings.name);
    if (account)
        imply(call, "default_qos",
              default_qos(state, nearest_association(account, call->caller->user)));
}

/* So that a filter which was written for Slurm's jobs can judge the size of PBS's. */
static void imply_tasks(FilterCall *call, const struct state *state)
{
    JobRecord *job = new_job_record();
    struct queue plain = {"", &(QueueRecord){.policy = &(Policy)POLICY__INIT}};

    attributes_initialize(state, &job_table, job);
    if (attributes_set(state, &job_table, job,
                       (struct settings){call->settings, call->n_settings, BY_OWNER})
                .status == STATUS__OK &&
        needs_compile(state, job, &plain).status == STATUS__OK) {
        const Chunk *first = job->needs->chunks[0];

        imply(call, "min_cpus", show_integer(needs_ncpus(job->needs, NULL)).text);
        imply(call, "tasks.nodes", show_integer(count_parts(job->needs)).text);
        if (chunk_gpus(first))
            imply(call, "tasks.gpus_per_node", show_integer(chunk_gpus(first)).text);
        if (*asked_for(call, "Resource_List.mem") ||
            strstr(asked_for(call, "Resource_List.select"), "mem="))
            imply(call, "tasks.mem_per_node", show_integer(first->mem_bytes).text);
        if (job->needs->exclusive)
            imply(call, "tasks.exclusive", "1");
    }
    wire_free(job);
}

static void add_settings(FilterCall *call, Setting *const *settings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        APPEND(call->settings, call->n_settings, wire_copy(settings[i]));
}

static void describe_submission(FilterCall *call, const struct state *state, const Submit *submit)
{
    add_settings(call, submit->settings, submit->n_settings);
    imply_defaults(call, state);
    if (!same_ignoring_case(asked_for(call, "dialect"), "slurm"))
        imply_tasks(call, state);
    call->script = wire_copy_bytes(
        (struct bytes){submit->script.data, MIN(submit->script.len, MAX_SHOWN_BYTES)});
    call->environment = wire_copy_bytes(bytes_of(submit->environment));
}

/* A pending element is as its array. A job that is not there yet is shown as an empty one, since
 * its submission may be on its way through the log. */
static void describe_alteration(FilterCall *call, const struct state *state, const AlterJob *alter,
                                int64_t now_ms)
{
    uint64_t id = job_id_from_name(state, alter->job, NULL);
    const struct job *job = job_or_its_array(state, id);

    add_settings(call, alter->settings, alter->n_settings);
    if (job) {
        ProtobufCBinaryData view =
            job_view_of(&(struct subject){state, call->caller, record_of(job), now_ms}, false);

        call->job = must(WIRE_UNPACK(job_view, bytes_of(view)));
        free(view.data);
    } else {
        call->job = WIRE_NEW(job_view);
        call->job->spec = WIRE_NEW(job_spec);
    }
}

FilterCall *filter_call_for(const struct state *state, const Request *request, int64_t now_ms,
                            bool with_policy)
{
    FilterCall *call = WIRE_NEW(filter_call);
    const Caller *caller;
    TokenRecord *token;

    if (identify(state, request->caller, now_ms, &caller, &token).status != STATUS__OK)
        caller = request->caller;
    if (adoption_in(request) && adoption_in(request)->owner && caller_is_manager(state, caller))
        caller = adoption_in(request)->owner;
    call->caller = wire_copy(caller);
    wire_free(token);
    wire_set(&call->cluster, state->server->name);
    if (with_policy)
        describe_policy_to_filters(call, state);
    if (submission_in(request))
        describe_submission(call, state, submission_in(request));
    else
        describe_alteration(call, state, alteration_in(request), now_ms);
    return call;
}
