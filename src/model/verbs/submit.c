/* submit.c - admit a new job, or say why not. */
#include <string.h>

#include "model/attributes/attribute.h"
#include "model/jobs/deadline.h"
#include "model/jobs/dependency.h"
#include "model/jobs/job.h"
#include "model/jobs/job_table.h"
#include "model/policy/access.h"
#include "model/policy/job_account.h"
#include "model/reservations/reservation.h"
#include "model/state/blob.h"
#include "model/state/element_numbers.h"
#include "model/state/format.h"
#include "model/verbs/admit.h"
#include "model/verbs/verbs.h"
#include "wire/staged_file.h"

static struct outcome check_program(const Submit *submit)
{
    if (submit->script.len > MAX_SCRIPT_BYTES)
        return refuse(STATUS__TOO_LARGE, "the script is over %s; keep data in files of its own",
                      show_size(MAX_SCRIPT_BYTES).text);
    if (submit->environment.len + submit->command.len > MAX_ENVIRONMENT_BYTES)
        return refuse(STATUS__TOO_LARGE, "the environment and arguments are over %s; pass fewer",
                      show_size(MAX_ENVIRONMENT_BYTES).text);
    if (!are_words(bytes_of(submit->environment)) || !are_words(bytes_of(submit->command)))
        return refuse(STATUS__BAD_REQUEST, "the environment or the command is malformed");
    return done();
}

struct outcome check_description(const Caller *caller, const JobRecord *job, bool has_new_group)
{
    struct error error;

    if (!staged_files_check(job->spec->stage_in, &error) ||
        !staged_files_check(job->spec->stage_out, &error))
        return refuse(STATUS__BAD_VALUE, "stagein and stageout: %s", error.text);
    if (job->spec->interactive && (*job->spec->stage_in || *job->spec->stage_out))
        return refuse(STATUS__BAD_VALUE,
                      "an interactive job stages no files; copy them in its shell");
    if (*job->spec->output_path != '/' || *job->spec->error_path != '/')
        return refuse(STATUS__BAD_VALUE, "Output_Path and Error_Path must be absolute");
    if (*job->spec->input_path && *job->spec->input_path != '/')
        return refuse(STATUS__BAD_VALUE, "input_path must be absolute");
    if (strchr(job->spec->starter, '/'))
        return refuse(STATUS__BAD_VALUE, "starter is a program's name, and not a path");
    if (!*job->spec->name)
        return refuse(STATUS__BAD_VALUE, "Job_Name is empty");
    if (job->spec->interactive && (job->array || job->spec->rerunnable))
        return refuse(STATUS__BAD_VALUE, "an interactive job is neither an array nor rerunnable");
    if (job->spec->dialect == DIALECT__SLURM && *job->spec->starter)
        return refuse(STATUS__BAD_VALUE, "a job in the slurm dialect takes no starter");
    if (job->spec->dialect != DIALECT__SLURM && job->spec->warning_signal)
        return refuse(STATUS__BAD_VALUE, "warning.signal is for jobs in the slurm dialect");
    if (has_new_group && !caller_is_in_group(caller, job->spec->group))
        return refuse(STATUS__NOT_PERMITTED, "%s is not in the group %s", caller->user,
                      job->spec->group);
    return done();
}

static struct outcome describe(const struct state *state, const Caller *caller,
                               const Submit *submit, JobRecord *job)
{
    attributes_initialize(state, &job_table, job);

    struct outcome outcome = attributes_set(
        state, &job_table, job, (struct settings){submit->settings, submit->n_settings, BY_OWNER});

    if (submit->script.len && submit->command.len && !*job->spec->starter &&
        job->spec->dialect != DIALECT__SLURM)
        return refuse(STATUS__BAD_REQUEST, "a job has a script or a command, not both");
    if (job->array && state->server->last_job_id >= MAX_ARRAY_NUMBER)
        return refuse(STATUS__TOO_LARGE, "job numbers have grown too large for arrays");
    return refused(&outcome) ? outcome : check_description(caller, job, true);
}

static struct outcome admit(const struct state *state, const Caller *caller, const Submit *submit,
                            JobRecord *job)
{
    struct outcome outcome = check_program(submit);

    if (caller->uid == 0 && !state->server->root_jobs)
        return refuse(STATUS__NOT_PERMITTED,
                      "root may not submit jobs; submit as a user, or set the server's root_jobs");
    if (!refused(&outcome))
        outcome = describe(state, caller, submit, job);
    if (!refused(&outcome))
        outcome = holds_permitted(state, caller, job->holds);
    if (!refused(&outcome))
        outcome = assign_account(state, caller, job);
    if (!refused(&outcome))
        outcome = with_warning(assign_reservation(state, caller, job), outcome);
    if (!refused(&outcome))
        outcome = with_warning(admit_job(state, caller, job), outcome);
    if (!refused(&outcome))
        outcome = with_warning(check_deadline(state, job), outcome);
    return with_warning(outcome, format_of(state)->cap_priority(state, caller, job, 0));
}

struct outcome draft_job(const struct state *state, const Caller *caller, const Submit *submit,
                         JobRecord *job)
{
    job->uid = caller->uid;
    wire_set(&job->owner, caller->user);
    wire_set(&job->spec->group, caller->group);
    wire_set(&job->submit_host, caller->host);
    return admit(state, caller, submit, job);
}

struct outcome enter_job(struct state *state, JobRecord *job, const Submit *submit,
                         struct outcome outcome)
{
    bool is_numbered = job->array && job->spec->dialect == DIALECT__SLURM;

    if (!refused(&outcome))
        outcome = with_warning(
            format_of(state)->pace_job_ids(state, 1 + (is_numbered ? job_weight(job) : 0)),
            outcome);

    if (refused(&outcome)) {
        wire_free(job);
        return outcome;
    }
    job->id = outcome.job_id = ++state->server->last_job_id;
    if (is_numbered)
        element_numbers_take(state, job);
    job->state = job_waiting_state(state, job);
    job->moved_ms = state->server->now_ms;
    job->submitted_ms = job->submitted_ms ? job->submitted_ms : job->moved_ms;
    note_eligibility(state, job);
    job->spec->script = blob_acquire(state->records, bytes_of(submit->script));
    job->spec->command = blob_acquire(state->records, bytes_of(submit->command));
    job->spec->environment = blob_acquire(state->records, bytes_of(submit->environment));
    job_save(state, job_add(state, job));
    if (job->n_unmet > 0)
        depend_catch_up(state, job->id);
    return outcome;
}

struct outcome submit_job(struct state *state, const Caller *caller, const Submit *submit)
{
    JobRecord *job = new_job_record();

    return enter_job(state, job, submit, draft_job(state, caller, submit, job));
}
