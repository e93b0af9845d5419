/* job_show.c - the show() of each row of a job that is more than a field. */
#include "model/jobs/job_rows.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "model/attributes/attribute.h"
#include "model/attributes/resource_list.h"
#include "model/jobs/comment.h"
#include "model/jobs/job.h"
#include "model/policy/access.h"
#include "model/state/blob.h"
#include "wire/ability.h"
#include "wire/object.h"

static const JobRecord *job_of(const struct subject *subject)
{
    return subject->record;
}

PUBLIC_SHOW(show_job_abilities)
{
    object_add_abilities(object, row->name, job_of(subject)->spec->abilities);
}

PUBLIC_SHOW(show_job_run_count)
{
    show_number(object, row, run_count(job_of(subject)));
}

PUBLIC_SHOW(show_job_nothing)
{
    (void)object, (void)row, (void)subject;
}

PUBLIC_SHOW(show_job_session)
{
    if (subject->use && subject->use->pid)
        show_number(object, row, subject->use->pid);
}

PUBLIC_SHOW(show_job_owner)
{
    struct text owner = {0};

    text_printf(&owner, "%s@%s", job_of(subject)->owner, job_of(subject)->submit_host);
    show_text(object, row, &owner);
}

PUBLIC_SHOW(show_job_used)
{
    const Ending *ending = job_of(subject)->attempt->ending;
    const Use *use = subject->use;

    if (job_of(subject)->array || (!ending && !use))
        return;
    if (row->type == TYPE__SIZE)
        show_number(object, row, ending ? ending->mem_bytes : use->mem_bytes);
    else
        show_number(object, row, (ending ? ending->cput_ms : use->cput_ms) / 1000);
}

PUBLIC_SHOW(show_job_elapsed)
{
    const JobRecord *job = job_of(subject);

    if (job->attempt->ending)
        show_number(object, row, job->attempt->ending->walltime_ms / 1000);
    else if (job_holds_resources(job))
        show_number(object, row, job_elapsed_ms(job, subject->now_ms) / 1000);
}

PUBLIC_SHOW(show_job_state)
{
    object_add_text(object, row->name, job_state_letter(subject->state, job_of(subject)));
}

PUBLIC_SHOW(show_job_array)
{
    const JobRecord *job = job_of(subject);
    const Array *array = job->array;
    struct text text = {0};

    if (is_element(job->id)) {
        object_add_text(object, "array_id", job_name(subject->state, job_number(job->id)).text);
        object_add_number(object, "array_index", TYPE__INTEGER, element_index(job->id));
    }
    if (!array)
        return;

    int64_t pending = job_weight(job);

    object_add_number(object, "array", TYPE__BOOLEAN, true);
    text_printf(&text, "Queued:%" PRId64 " Running:%" PRId64 " Exiting:0 Expired:%" PRId64, pending,
                array->live, ranges_count(RANGES(array, indices)) - pending - array->live);
    object_add_text(object, "array_state_count", text.data);
    text_clear(&text);
    ranges_print(&text, RANGES(array, pending));
    object_add_text(object, "array_indices_remaining", text.size ? text.data : "-");
    text_clear(&text);
    ranges_print(&text, RANGES(array, indices));
    show_text(object, row, &text);
}

PUBLIC_SHOW(show_job_throttle)
{
    if (job_of(subject)->array && job_of(subject)->array->max_running)
        show_number(object, row, job_of(subject)->array->max_running);
}

PUBLIC_SHOW(show_job_server)
{
    object_add_text(object, row->name, subject->state->server->name);
}

PUBLIC_SHOW(show_job_path)
{
    const JobRecord *job = job_of(subject);
    const char *pattern = *(char *const *)attribute_field(row, job);
    char *path = job_expand_path(subject->state, job, pattern);
    struct text text = {0};

    text_printf(&text, "%s:%s", job->submit_host, path);
    show_text(object, row, &text);
    free(path);
}

/* "n1/0*2+n1/1*2+n2/0": each part's node, its number among the job's parts there, and its CPUs. */
PUBLIC_SHOW(show_job_exec_host)
{
    const JobRecord *job = job_of(subject);
    struct text text = {0};
    uint64_t slot = 0;

    for (size_t i = 0; i < job->attempt->n_shares; i++) {
        const Share *share = job->attempt->shares[i];
        struct shown cpus = {""};
        char *before = format_string("+%s/", share->node);

        if (i > 0 && !same(share->node, job->attempt->shares[i - 1]->node))
            slot = 0;
        if (share->ncpus > 1)
            snprintf(cpus.text, sizeof cpus.text, "*%" PRId64, share->ncpus);
        text_add_numbered(&text, before + (i == 0), slot, 1, cpus.text);
        text_add_numbered(&text, before, slot + 1, (uint64_t)share->count - 1, cpus.text);
        slot += (uint64_t)share->count;
        free(before);
    }
    if (text.size)
        show_text(object, row, &text);
}

PUBLIC_SHOW(show_job_holds)
{
    object_add_text(object, row->name, holds_letters(job_of(subject)->holds).text);
}

PUBLIC_SHOW(show_job_exec_vnode)
{
    struct text text = {0};

    tell_shares(&text, job_of(subject), SIZE_MAX);
    if (text.size)
        show_text(object, row, &text);
}

PUBLIC_SHOW(show_job_estimate)
{
    if (subject->outlook.why && subject->outlook.start_ms != NEVER)
        show_number(object, row, subject->outlook.start_ms);
}

const char *job_blocker(const struct subject *subject)
{
    const JobRecord *job = job_of(subject);

    if (subject->outlook.blocker)
        return subject->outlook.blocker;
    return job->state == JOB_STATE__HELD || job->state == JOB_STATE__WAITING ? ineligibility(job)
                                                                             : "";
}

PUBLIC_SHOW(show_job_blocker)
{
    if (*job_blocker(subject))
        object_add_text(object, row->name, job_blocker(subject));
}

PUBLIC_SHOW(show_job_deleted)
{
    if (job_of(subject)->deleted)
        show_number(object, row, true);
}

PUBLIC_SHOW(show_job_charge)
{
    if (job_of(subject)->attempt->ending && !job_of(subject)->array)
        show_number(object, row, job_of(subject)->charged_core_seconds);
}

/* Environments and arguments may hold secrets. */
static void show_private_words(Object *object, const struct attribute *row,
                               const struct subject *subject, uint64_t blob, const char *separator)
{
    if (!blob || !caller_owns(subject->state, subject->caller, job_of(subject)))
        return;

    struct bytes words = blob_get(subject->state->records, blob);
    Value *value = show_text(object, row, &(struct text){0});

    EACH_WORD (word, words)
        value_add_item(value, word);
    value_join_items(value, separator);
}

PUBLIC_SHOW(show_job_variables)
{
    show_private_words(object, row, subject, job_of(subject)->spec->environment, ",");
}

PUBLIC_SHOW(show_job_command)
{
    show_private_words(object, row, subject, job_of(subject)->spec->command, " ");
}

PUBLIC_SHOW(show_job_comment)
{
    struct text comment = {0};

    job_comment(&comment, subject->state, job_of(subject), subject->outlook.why);
    show_text(object, row, &comment);
}

PUBLIC_SHOW(show_job_exit_status)
{
    const JobRecord *job = job_of(subject);

    if (job->attempt->ending)
        show_number(object, row, job->attempt->ending->exit_status);
}

PUBLIC_SHOW(show_job_component)
{
    if (job_of(subject)->spec->n_components)
        show_number(object, row, (int64_t)job_of(subject)->spec->n_components);
}

PUBLIC_SHOW(show_job_task_field)
{
    struct subject tasks = *subject;

    tasks.record = job_of(subject)->spec->tasks;
    if (tasks.record && row->variant)
        show_resource_list(object, row, &tasks);
    else if (tasks.record)
        show_field(object, row, tasks.record);
}

PUBLIC_SHOW(show_job_qos)
{
    if (*job_of(subject)->qos)
        object_add_text(object, row->name, job_of(subject)->qos);
}
