/* submit.c - admit a new job, or say why not. */
#include <string.h>

#include "base/alloc.h"
#include "model/attribute.h"
#include "model/blob.h"
#include "model/fit.h"
#include "model/job.h"
#include "model/select.h"
#include "model/verbs.h"

static bool names(const Submit *submit, const char *attribute)
{
    for (size_t i = 0; i < submit->n_settings; i++)
        if (same_ignoring_case(submit->settings[i]->name, attribute))
            return true;
    return false;
}

static bool are_words(ProtobufCBinaryData words)
{
    return words.len == 0 || words.data[words.len - 1] == '\0';
}

static struct outcome check_program(const Submit *submit)
{
    if (submit->script.len > MAX_SCRIPT_BYTES)
        return refuse(STATUS__TOO_LARGE, "the script is over %s; keep data in files of its own",
                      show_size(MAX_SCRIPT_BYTES).text);
    if (submit->environment.len + submit->command.len > MAX_ENVIRONMENT_BYTES)
        return refuse(STATUS__TOO_LARGE, "the environment and arguments are over %s; pass fewer",
                      show_size(MAX_ENVIRONMENT_BYTES).text);
    if (!are_words(submit->environment) || !are_words(submit->command))
        return refuse(STATUS__BAD_REQUEST, "the environment or the command is malformed");
    if (submit->script.len && submit->command.len)
        return refuse(STATUS__BAD_REQUEST, "a job has a script or a command, not both");
    return done();
}

static struct outcome describe(const struct state *state, const Submit *submit, JobRecord *job)
{
    attributes_initialize(&job_table, job);

    struct outcome outcome = attributes_set(&job_table, job, submit->settings, submit->n_settings);

    if (refused(&outcome))
        return outcome;
    if (names(submit, "Resource_List.select") &&
        (names(submit, "Resource_List.ncpus") || names(submit, "Resource_List.mem")))
        return refuse(STATUS__BAD_VALUE,
                      "ncpus and mem cannot stand beside select; put them inside it, as in "
                      "select=1:ncpus=4:mem=8gb");
    if (*job->output_path != '/' || *job->error_path != '/')
        return refuse(STATUS__BAD_VALUE, "Output_Path and Error_Path must be absolute");
    if (!*job->name)
        return refuse(STATUS__BAD_VALUE, "Job_Name is empty");
    if (!*job->queue)
        wire_set(&job->queue, state->server->default_queue);
    return select_complete(job, state->server);
}

static struct outcome check_queue(const struct state *state, const char *name)
{
    const struct queue *queue = state_queue(state, name);

    if (!*name)
        return refuse(STATUS__NO_DEFAULT_QUEUE, "the server has no default_queue; name a queue");
    if (!queue)
        return refuse(STATUS__UNKNOWN_QUEUE, "there is no queue %.64s", name);
    if (!queue->record->enabled)
        return refuse(STATUS__QUEUE_DISABLED, "queue %s takes no jobs until it is enabled", name);
    return done();
}

/* Nodes that are down count, since they may return. With no nodes there is nothing to judge by. */
static struct outcome check_size(const struct state *state, const JobRecord *job)
{
    struct node_list list = list_nodes(state, false);
    struct resources *room = empty_room(list);
    struct outcome outcome = done();
    struct fit fit = {0};

    if (list.count > 0 && !fit_job(&fit, job, list, room)) {
        struct text why = {0};

        explain_misfit(&why, job, list, room);
        outcome =
            refuse(STATUS__TOO_LARGE, "the cluster could never run it, for lack of %s", why.data);
        text_free(&why);
    }
    fit_free(&fit);
    free(room);
    free(list.nodes);
    return outcome;
}

static struct outcome admit(const struct state *state, const Caller *caller, const Submit *submit,
                            JobRecord *job)
{
    struct outcome outcome = check_program(submit);

    if (caller->uid == 0 && !state->server->root_jobs)
        return refuse(STATUS__NOT_PERMITTED,
                      "root may not submit jobs; submit as a user, or set the server's root_jobs");
    if (!refused(&outcome))
        outcome = describe(state, submit, job);
    if (!refused(&outcome))
        outcome = holds_permitted(state, caller, job->holds);
    if (!refused(&outcome))
        outcome = check_queue(state, job->queue);
    return refused(&outcome) ? outcome : check_size(state, job);
}

struct outcome submit_job(struct state *state, const Caller *caller, const Submit *submit)
{
    JobRecord *job = WIRE_NEW(job_record);

    job->uid = caller->uid;
    wire_set(&job->owner, caller->user);
    wire_set(&job->group, caller->group);
    wire_set(&job->submit_host, caller->host);

    struct outcome outcome = admit(state, caller, submit, job);

    if (refused(&outcome)) {
        wire_free(job);
        return outcome;
    }
    job->id = outcome.job_id = ++state->server->last_job_id;
    job->state = job_waiting_state(job);
    job->submitted_ms = state->server->now_ms;
    job->script = blob_acquire(state->records, bytes_of(submit->script));
    job->command = blob_acquire(state->records, bytes_of(submit->command));
    job->environment = blob_acquire(state->records, bytes_of(submit->environment));
    job_save(state, job_add(state, job));
    return outcome;
}
