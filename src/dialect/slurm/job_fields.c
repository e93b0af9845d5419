#include "dialect/slurm/job_fields.h"

#include <grp.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "dialect/slurm/job_state.h"
#include "dialect/slurm/spelling.h"

static int64_t own_number(const struct muster_job *job)
{
    return job->element_number ? job->element_number : job->number;
}

static int exit_code_of(const struct muster_job *job)
{
    return job->end == MUSTER_NOT_STARTED ? 1 : job->exit_code;
}

static int64_t priority_of(const struct muster_job *job)
{
    return job->state == MUSTER_HELD && job->holds ? 0
           : job->priority                         ? job->priority
                                                   : PRIORITY_OFFSET + job->spec->priority;
}

/* clang-format off */
JOB_NUMBER(field_number, own_number(job))
JOB_NUMBER(field_parent_number, job->number)
JOB_COUNT(field_array_id, job->array || job->index >= 0 ? job->number : 0)
JOB_COUNT(field_throttle, job->array ? job->array->max_running : 0)
JOB_TEXT(field_element_index, job->index >= 0 ? show_integer(job->index).text : "")

JOB_TEXT(field_name, job->spec->name)
JOB_TEXT(field_user, job->owner)
JOB_TEXT(field_reservation, job->spec->reservation)
JOB_NUMBER(field_uid, job->uid)
JOB_TEXT(field_group, job->spec->group)
JOB_TEXT(field_account, job->spec->account)
JOB_TEXT(field_partition, *job->spec->queues && !job->nodes ? job->spec->queues : job->spec->queue)
JOB_TEXT(field_comment, job->spec->remark)
JOB_TEXT(field_wckey, job->spec->project)
JOB_TEXT(field_cluster, strchr(job->id, '.') + 1)
JOB_TEXT(field_submit_host, job->submit_host)

JOB_TEXT(field_command, job->spec->script_path)
JOB_TEXT(field_directory, job->spec->directory)
JOB_TEXT(field_stdin, job->spec->input_path)
JOB_TEXT(field_stdout, job->spec->output_path)
JOB_TEXT(field_stderr, job->spec->error_path)
JOB_NUMBER(field_is_batch, !job->spec->interactive)

JOB_TEXT(field_state_name, state_of(job)->name)
JOB_TEXT(field_state_code, state_of(job)->code)
JOB_TEXT(field_reason, reason_of(job))
JOB_NUMBER(field_wait_status, exit_code_of(job) << 8 | job->signal)
JOB_NUMBER(field_priority, priority_of(job))
JOB_NUMBER(field_nice, job->spec->nice ? job->spec->nice : -job->spec->priority)
JOB_TEXT(field_qos, *job->spec->qos ? job->spec->qos : NORMAL)
JOB_TEXT(field_order, job->order_key)
JOB_NUMBER(field_turn, job->turn_ms)
JOB_NUMBER(field_requeue, !job->spec->runs_once)
JOB_NUMBER(field_restarts, MAX(job->run_count - !is_pending(job), 0))
/* clang-format on */

JOB_FIELD(field_priority_fraction)
{
    text_printf(to, "%.14f",
                (double)priority_of(job) / (job->priority ? UINT32_MAX : 2 * PRIORITY_OFFSET));
}

JOB_FIELD(field_exit_code)
{
    text_printf(to, "%d:%d", exit_code_of(job), job->signal);
}

JOB_FIELD(field_gid)
{
    struct group entry, *found;
    char members[1 << 16];

    getgrnam_r(job->spec->group, &entry, members, sizeof members, &found);
    text_printf(to, "%s", found ? show_integer(found->gr_gid).text : job->spec->group);
}

JOB_FIELD(field_dependency)
{
    bool has_failed = same(job->blocker, "failed_dependency");
    char *unmet = slurm_dependency(job->unmet, has_failed ? "(failed)" : "(unfulfilled)");

    text_printf(to, "%s", unmet);
    free(unmet);
}

JOB_FIELD(field_mail)
{
    static const char *const types[][2] = {
        {"b", "BEGIN"}, {"e", "END"}, {"f", "FAIL"}, {"j", "ARRAY_TASKS"}};
    const char *users = job->spec->mail_users;
    size_t start = to->size;

    ARRAY_EACH (type, types) {
        if (!strpbrk(job->spec->mail_points, (*type)[0]))
            continue;
        if (to->size == start)
            text_printf(to, "%s MailType=%s", *users ? users : job->owner, (*type)[1]);
        else
            text_printf(to, ",%s", (*type)[1]);
    }
}

/* As in Slurm, a few indices that are steps apart are written out. */
static void add_ranges(struct text *to, const struct muster_range *ranges, size_t count)
{
    for (const struct muster_range *range = ranges; range < ranges + count; range++) {
        bool is_short = range->step > 1 && (range->last - range->first) / range->step < 10;

        text_printf(to, "%s%" PRId64, range > ranges ? "," : "", range->first);
        for (int64_t index = range->first + range->step; is_short && index <= range->last;
             index += range->step)
            text_printf(to, ",%" PRId64, index);
        if (range->last > range->first && !is_short)
            text_printf(to, "-%" PRId64 "%s%.0" PRId64, range->last, range->step > 1 ? ":" : "",
                        range->step > 1 ? range->step : 0);
    }
}

JOB_FIELD(field_pending_indices)
{
    const struct muster_array *array = job->array;

    if (array && array->pending_range_count > 0)
        add_ranges(to, array->pending, array->pending_range_count);
    else if (array)
        add_ranges(to, array->indices, array->index_range_count);
    if (array && array->max_running)
        text_printf(to, "%%%" PRId64, array->max_running);
}

JOB_FIELD(field_index)
{
    (job->array ? field_pending_indices : field_element_index)(to, job, display);
}

JOB_FIELD(field_id)
{
    text_printf(to, "%" PRId64, job->number);
    if (job->array || job->index >= 0) {
        text_printf(to, job->array ? "_[" : "_");
        field_index(to, job, display);
        text_printf(to, "%s", job->array ? "]" : "");
    }
}
