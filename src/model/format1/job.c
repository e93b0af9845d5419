/* job.c - format 1 stores a job as one flat message. */
#include "model/format1/format1.h"

#include "model/jobs/job_table.h"
#include "wire/format1.pb-c.h"

/* Each field of a Format1Job but `join`, and where a JobRecord has it. */
/* clang-format off */
#define EACH_FIELD(X) \
    X(id, id) X(state, state) X(owner, owner) X(uid, uid) X(submit_host, submit_host) \
    X(queue, queue) X(walltime_s, walltime_s) X(holds, holds) X(submitted_ms, submitted_ms) \
    X(changed_ms, changed_ms) X(ended_ms, ended_ms) X(deleted, deleted) X(note, note) \
    X(first_queue, first_queue) X(cput_s, cput_s) X(moved_ms, moved_ms) \
    X(lost_attempts, lost_attempts) X(charged_core_seconds, charged_core_seconds) \
    X(partition_cpus, partition_cpus) X(array, array) X(unmet, unmet) X(n_unmet, n_unmet) \
    X(milestones, milestones) X(n_milestones, n_milestones) \
    X(deleted_by_another, deleted_by_another) X(name, spec->name) X(group, spec->group) \
    X(priority, spec->priority) X(rerunnable, spec->rerunnable) X(script, spec->script) \
    X(command, spec->command) X(environment, spec->environment) X(shell, spec->shell) \
    X(output_path, spec->output_path) X(error_path, spec->error_path) X(account, spec->account) \
    X(asked, spec->resources) X(n_asked, spec->n_resources) X(depend, spec->depend) \
    X(not_before_ms, spec->not_before_ms) X(interactive, spec->interactive) \
    X(watched, spec->watched) X(umask, spec->umask) X(mail_points, spec->mail_points) \
    X(mail_users, spec->mail_users) X(project, spec->project) X(directory, spec->directory) \
    X(starter, spec->starter) X(appends, spec->appends) X(remark, spec->remark) \
    X(chunks, needs->chunks) X(n_chunks, needs->n_chunks) X(arrangement, needs->arrangement) \
    X(exclusive, needs->exclusive) X(unit, needs->unit) X(max_units, needs->max_units) \
    X(amounts, needs->amounts) X(n_amounts, needs->n_amounts) X(started_ms, attempt->started_ms) \
    X(attempt, attempt->number) X(shares, attempt->shares) X(n_shares, attempt->n_shares) \
    X(choice, attempt->choice) X(ending, attempt->ending) X(restored, attempt->restored) \
    X(suspended_ms, attempt->suspended_ms) X(preempted_by, attempt->preempted_by) \
    X(awaited, attempt->awaited) X(n_awaited, attempt->n_awaited) X(recalled, attempt->recalled) \
    X(paused, attempt->paused) X(fault, attempt->fault) X(signals, attempt->signals) \
    X(n_signals, attempt->n_signals) X(signals_sent, attempt->signals_sent)
/* clang-format on */

#define LEND(flat_field, field) flat.flat_field = job->field;

#define SWAP(flat_field, field)                                                                    \
    {                                                                                              \
        __typeof__(job->field) empty = job->field;                                                 \
        job->field = flat->flat_field;                                                             \
        flat->flat_field = empty;                                                                  \
    }

void format1_save_job(struct records *records, struct key key, const JobRecord *job)
{
    Format1Job flat = FORMAT1_JOB__INIT;

    EACH_FIELD (LEND)
        flat.join = lend(join_path_words[job->spec->join]);
    records_save(records, key, &flat);
}

/* Protobuf writes fields in the order of their numbers, and no job has the id 0. */
bool is_format1_job(struct bytes packed)
{
    return packed.size > 0 && packed.data[0] >> 3 == 1;
}

JobRecord *format1_unpack_job(struct bytes packed)
{
    Format1Job *flat = must(WIRE_UNPACK(format1_job, packed));
    JobRecord *job = new_job_record();

    EACH_FIELD (SWAP)
        job->spec->join = (Join)choice_number(join_path_words, flat->join);
    wire_free(flat);
    return job;
}
