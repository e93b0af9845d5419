/* change.c - the calls that change something. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/adoption.h"
#include "client/handle.h"
#include "muster_jobs.h"

enum muster_status send_change(struct muster *muster, Change change)
{
    Request request = REQUEST__INIT;
    char id[sizeof muster->request_id + 24];

    if (muster->changes++ == 0)
        snprintf(id, sizeof id, "%s", muster->request_id);
    else
        snprintf(id, sizeof id, "%s+%" PRIu64, muster->request_id, muster->changes - 1);
    request.id = id;
    request.kind_case = REQUEST__KIND_CHANGE;
    request.change = &change;

    enum muster_status status = exchange(muster, &request);

    if (status != MUSTER_OK)
        advise_upgrade(muster);
    return status;
}

/* The pointers and what they point at are one block, for the caller to free. */
Setting **convert_settings(const struct muster_setting *settings, size_t count)
{
    Setting **pointers = calloc(count + 1, sizeof(Setting *) + sizeof(Setting));

    for (size_t i = 0; pointers && i < count; i++) {
        Setting *setting = pointers[i] = (Setting *)(pointers + count) + i;

        setting__init(setting);
        setting->name = field_of(settings[i].name);
        setting->value = field_of(settings[i].value);
        setting->operation = (Setting__Operation)settings[i].operation;
    }
    return pointers;
}

ProtobufCBinaryData join_words(const char *const *words)
{
    size_t count = count_strings(words);
    ProtobufCBinaryData joined = {0};

    for (size_t i = 0; i < count; i++)
        joined.len += strlen(words[i]) + 1;

    char *end = malloc(joined.len + 1);

    joined.data = (uint8_t *)end;
    for (size_t i = 0; end && i < count; i++)
        end = stpcpy(end, words[i]) + 1;
    return joined;
}

void submit_as(struct muster *muster, const AdoptJob *adoption)
{
    muster->adoption = adoption;
}

static enum muster_status send_submission(struct muster *muster, Submit *submit)
{
    if (!muster->adoption)
        return send_change(muster, CHANGE(SUBMIT, submit, submit));

    AdoptJob adoption = *muster->adoption;

    adoption.submit = submit;
    return send_change(muster, CHANGE(ADOPT_JOB, adopt_job, &adoption));
}

enum muster_status muster_submit(struct muster *muster, const struct muster_program *program,
                                 const struct muster_setting *settings, size_t count)
{
    Submit submit = SUBMIT__INIT;

    submit.settings = convert_settings(settings, count);
    submit.n_settings = count;
    submit.script =
        (ProtobufCBinaryData){program->script_size, (uint8_t *)field_of(program->script)};
    submit.command = join_words(program->command);
    submit.environment = join_words(program->environment);

    enum muster_status status = submit.settings && submit.command.data && submit.environment.data
                                    ? send_submission(muster, &submit)
                                    : give_up(muster, MUSTER_NO_MEMORY, "out of memory");

    free(submit.settings);
    free(submit.command.data);
    free(submit.environment.data);
    return status;
}

enum muster_status muster_delete_job(struct muster *muster, const char *job, unsigned flags)
{
    DeleteJob request = DELETE_JOB__INIT;

    request.job = field_of(job);
    request.force = (flags & MUSTER_DELETE_FORCE) != 0;
    request.history = (flags & MUSTER_DELETE_HISTORY) != 0;
    return send_change(muster, CHANGE(DELETE_JOB, delete_job, &request));
}

enum muster_status muster_alter(struct muster *muster, const char *job,
                                const struct muster_setting *settings, size_t count)
{
    AlterJob request = ALTER_JOB__INIT;

    request.job = field_of(job);
    request.settings = convert_settings(settings, count);
    request.n_settings = count;

    enum muster_status status = request.settings
                                    ? send_change(muster, CHANGE(ALTER_JOB, alter_job, &request))
                                    : give_up(muster, MUSTER_NO_MEMORY, "out of memory");

    free(request.settings);
    return status;
}

enum muster_status muster_rerun(struct muster *muster, const char *job)
{
    RerunJob request = RERUN_JOB__INIT;

    request.job = field_of(job);
    return send_change(muster, CHANGE(RERUN_JOB, rerun_job, &request));
}

enum muster_status muster_signal(struct muster *muster, const char *job, int signal)
{
    SignalJob request = SIGNAL_JOB__INIT;

    request.job = field_of(job);
    request.signal = signal;
    return send_change(muster, CHANGE(SIGNAL_JOB, signal_job, &request));
}

enum muster_status muster_signal_step(struct muster *muster, const char *job, int64_t step,
                                      int signal)
{
    SignalPart request = SIGNAL_PART__INIT;

    request.job = field_of(job);
    request.signal = signal;
    request.target = step < 0 ? step : step + 1;
    return send_change(muster, CHANGE(SIGNAL_PART, signal_part, &request));
}

enum muster_status muster_order(struct muster *muster, const char *job, const char *other)
{
    OrderJobs request = ORDER_JOBS__INIT;

    request.job = field_of(job);
    request.other = field_of(other);
    return send_change(muster, CHANGE(ORDER_JOBS, order_jobs, &request));
}

enum muster_status muster_run(struct muster *muster, const char *job, const char *nodes)
{
    RunJob request = RUN_JOB__INIT;

    request.job = field_of(job);
    request.nodes = field_of(nodes);
    return send_change(muster, CHANGE(RUN_JOB, run_job, &request));
}

static enum muster_status change_holds(struct muster *muster, const char *job, const char *holds,
                                       bool release)
{
    HoldJob request = HOLD_JOB__INIT;

    request.job = field_of(job);
    request.holds = field_of(holds);
    request.release = release;
    return send_change(muster, CHANGE(HOLD_JOB, hold_job, &request));
}

enum muster_status muster_hold(struct muster *muster, const char *job, const char *holds)
{
    return change_holds(muster, job, holds, false);
}

enum muster_status muster_release(struct muster *muster, const char *job, const char *holds)
{
    return change_holds(muster, job, holds, true);
}

static bool convert_step(Configure *to, const struct muster_step *step)
{
    configure__init(to);
    to->action = (Configure__Action)step->action;
    to->kind = (Kind)step->kind;
    to->name = field_of(step->name);
    to->settings = convert_settings(step->settings, step->count);
    to->n_settings = step->count;
    return to->settings;
}

static enum muster_status configure(struct muster *muster, struct muster_step step)
{
    Configure request;
    enum muster_status status = convert_step(&request, &step)
                                    ? send_change(muster, CHANGE(CONFIGURE, configure, &request))
                                    : give_up(muster, MUSTER_NO_MEMORY, "out of memory");

    free(request.settings);
    return status;
}

enum muster_status muster_create(struct muster *muster, enum muster_kind kind, const char *name,
                                 const struct muster_setting *settings, size_t count)
{
    return configure(muster, (struct muster_step){MUSTER_CREATE, kind, name, settings, count});
}

enum muster_status muster_set(struct muster *muster, enum muster_kind kind, const char *name,
                              const struct muster_setting *settings, size_t count)
{
    return configure(muster, (struct muster_step){MUSTER_CHANGE, kind, name, settings, count});
}

enum muster_status muster_delete(struct muster *muster, enum muster_kind kind, const char *name)
{
    return configure(muster, (struct muster_step){MUSTER_DELETE, kind, name});
}

Reconfigure *convert_steps(const struct muster_step *steps, size_t count)
{
    Reconfigure *request =
        calloc(1, sizeof *request + count * (sizeof(Configure *) + sizeof(Configure)));

    if (!request)
        return NULL;
    reconfigure__init(request);
    request->steps = (Configure **)(request + 1);
    for (size_t i = 0; i < count; i++) {
        Configure *step = request->steps[request->n_steps++] =
            (Configure *)(request->steps + count) + i;

        if (!convert_step(step, &steps[i])) {
            free_steps(request);
            return NULL;
        }
    }
    return request;
}

void free_steps(Reconfigure *request)
{
    for (size_t i = 0; request && i < request->n_steps; i++)
        free(request->steps[i]->settings);
    free(request);
}

enum muster_status muster_apply(struct muster *muster, const struct muster_step *steps,
                                size_t count)
{
    Reconfigure *request = convert_steps(steps, count);
    enum muster_status status = request
                                    ? send_change(muster, CHANGE(RECONFIGURE, reconfigure, request))
                                    : give_up(muster, MUSTER_NO_MEMORY, "out of memory");

    free_steps(request);
    return status;
}
