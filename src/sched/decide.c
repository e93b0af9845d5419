/* decide.c - turn a pass into commands for the log. */
#include "base/alloc.h"
#include "model/jobs/pending_queue.h"
#include "model/jobs/start.h"
#include "sched/pass.h"

/* Takes over the start's choice. */
static Command *start_command(struct start *start)
{
    Command *command = WIRE_NEW(command);

    *command = COMMAND(START_JOB, start_job, start_of_fit(start->job, &start->fit, start->choice));
    command->start_job->walltime_s = start->walltime_s;
    start->choice = NULL;
    return command;
}

static Command *resume_command(const struct job *job)
{
    Command *command = WIRE_NEW(command);

    *command = COMMAND(RESUME_JOB, resume_job, WIRE_NEW(resume_job));
    command->resume_job->job_id = job->id;
    return command;
}

static void add_moves(struct decisions *decisions, struct pass *pass)
{
    TREE_EACH (const struct shape, shape, &pass->state->movable) {
        if (pass->work > 2 * (int64_t)SLICE_WORK)
            break;

        const struct queue *queue = quicker_queue(pass, shape->first);

        if (queue) {
            Command *command = WIRE_NEW(command);

            *command = COMMAND(MOVE_JOB, move_job, WIRE_NEW(move_job));
            command->move_job->job_id = shape->first->id;
            wire_set(&command->move_job->queue, queue->name);
            APPEND(decisions->commands, decisions->count, command);
        }
    }
}

/* A walk cannot go on from a bookmark once the order has changed. Meanwhile each slice starts what
 * it can from the front, so that no core waits for the ranking. */
static bool rank_some(const struct state *state, int64_t now_ms, struct bookmark *bookmark)
{
    if (state->ranking->shape_count > 0 && !bookmark->set && state->ranking->unranked == 0)
        ranking_renew(state, now_ms);
    if (state->ranking->unranked > 0)
        bookmark_clear(bookmark);
    return pending_queue_refresh(state);
}

struct decisions schedule(const struct state *state, int64_t now_ms, unsigned starts,
                          struct bookmark *bookmark)
{
    struct decisions decisions = {.wake_ms = NEVER};
    struct pass pass;

    if (state->server->scheduling && starts &&
        tree_count(&state->shapes) + tree_count(&state->suspended) > 0) {
        bool is_ranked = rank_some(state, now_ms, bookmark);

        pass_begin(&pass, state, now_ms, starts);
        decisions.unfinished = !pass_decide(&pass, bookmark) || !is_ranked;
        for (size_t i = 0; i < pass.start_count; i++)
            if (!pass.starts[i].held_back)
                APPEND(decisions.commands, decisions.count, start_command(&pass.starts[i]));
        for (size_t i = 0; i < pass.resume_count; i++)
            APPEND(decisions.commands, decisions.count, resume_command(pass.resumes[i]));
        if (!decisions.unfinished)
            add_moves(&decisions, &pass);
        decisions.wake_ms = pass.wake_ms;
        pass_end(&pass);
    }
    if (!decisions.unfinished)
        bookmark_clear(bookmark);
    return decisions;
}

void decisions_free(struct decisions *decisions)
{
    for (size_t i = 0; i < decisions->count; i++)
        wire_free(decisions->commands[i]);
    free(decisions->commands);
}
