/* muster_control.c - muster's own end of a move. It pins a job with the system's hold. */

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "dialect/values.h"
#include "move/scheduler.h"
#include "muster_jobs.h"

struct files_reader {
    struct job_files *files;
    bool is_for_slurm, is_in_dialect;
};

/* A job that is gone, or has started, is no failure. */
static void require_answer(const struct muster *muster, enum muster_status status)
{
    if (status != MUSTER_UNKNOWN_JOB && status != MUSTER_JOB_FINISHED && status != MUSTER_BAD_STATE)
        require_muster(muster, status);
}

static void add_to_script(void *script, int stream, const void *data, size_t size)
{
    (void)stream;
    text_add(script, data, size);
}

static void note_environment(void *context, const struct muster_object *job)
{
    const struct muster_value *variables = muster_get(job, "Variable_List");
    struct files_reader *reader = context;

    reader->is_in_dialect = same(text_of(job, "dialect", "pbs"), "slurm") == reader->is_for_slurm;
    for (size_t i = 0; variables && i < variables->item_count; i++)
        words_printf(&reader->files->environment, "%s", variables->items[i]);
}

static bool read_files(struct scheduler *ours, const MovedJob *job, struct job_files *files,
                       struct error *error)
{
    struct files_reader reader = {files, ours->calls == &slurm_dialect};
    enum muster_status status =
        muster_list(ours->muster, MUSTER_JOB, job->id, NULL, note_environment, &reader);

    if (status == MUSTER_OK)
        status = muster_read_script(ours->muster, job->id, add_to_script, &files->script);
    require_answer(ours->muster, status);
    return status != MUSTER_OK
               ? fail(error, "%s", muster_message(ours->muster))
               : reader.is_in_dialect || fail(error, "it was submitted in the other dialect");
}

static void pin(struct scheduler *ours, const MoveRound *round)
{
    EACH_MOVED_JOB (job, round)
        require_answer(ours->muster, muster_hold(ours->muster, job->id, "s"));
}

/* Calls `change` for each range of the part, or for the job if it is no array. */
static void change_part(struct muster *muster, const char *id, const MovedPart *part,
                        enum muster_status (*change)(struct muster *muster, const char *id,
                                                     const char *holds))
{
    char *ranges = copy_string(part->indices);

    for (char *rest = ranges; rest;) {
        char *name = format_string(*part->indices ? "%s[%s]" : "%s%s", id, strsep(&rest, ","));

        require_answer(muster, change(muster, name, part->holds));
        free(name);
    }
    free(ranges);
}

static enum muster_status delete_job(struct muster *muster, const char *id, const char *unused)
{
    (void)unused;
    return muster_delete_job(muster, id, 0);
}

static void cancel(struct scheduler *ours, const MoveRound *round, bool by_new_ids)
{
    EACH_MOVED_JOB (job, round) {
        const char *id = by_new_ids ? job->new_id : job->id;

        if (*id && (by_new_ids || !job->has_started))
            require_answer(ours->muster, muster_delete_job(ours->muster, id, 0));
        for (size_t i = 0; !by_new_ids && job->has_started && i < job->n_parts; i++)
            change_part(ours->muster, id, job->parts[i], delete_job);
    }
}

static void unpin(struct scheduler *ours, const MovedJob *job, const char *id)
{
    for (size_t i = 0; !*common_holds(job) && i < job->n_parts; i++)
        if (*job->parts[i]->holds)
            change_part(ours->muster, id, job->parts[i], muster_hold);
    require_answer(ours->muster, muster_release(ours->muster, id, "s"));
}

static void note_node(void *nodes, const struct muster_object *listed)
{
    struct moved_node *node = node_named(nodes, listed->name);
    const char *state = text_of(listed, "state", "");

    node->is_up = !strstr(state, "down");
    node->is_busy = number_of(listed, "job_count", 0) > 0;
    node->is_closed = strstr(state, "offline");
    node->is_closed_by_move =
        node->is_closed && strstr(text_of(listed, "comment", ""), MOVE_REASON);
    node->ncpus = number_of(listed, "resources_available.ncpus", 0);
}

static void list_nodes(struct scheduler *ours, struct tree *nodes)
{
    require_muster(ours->muster,
                   muster_list(ours->muster, MUSTER_NODE, NULL, NULL, note_node, nodes));
}

static void set_node(struct scheduler *ours, const char *name, bool is_closed)
{
    const struct muster_setting settings[] = {
        {"state", is_closed ? "offline" : "free"},
        {"comment", MOVE_REASON, is_closed ? MUSTER_SET : MUSTER_UNSET}};

    require_muster(ours->muster,
                   muster_set(ours->muster, MUSTER_NODE, name, settings, COUNT(settings)));
}

const struct control_calls muster_control = {read_files, pin, cancel, unpin, list_nodes, set_node};
