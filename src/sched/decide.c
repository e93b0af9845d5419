/* decide.c - turn a pass into commands for the log. */
#include "base/alloc.h"
#include "sched/pass.h"

/* Takes over the start's choice. */
static Command *start_command(struct start *start)
{
    Command *command = WIRE_NEW(command);
    StartJob *body = WIRE_NEW(start_job);

    *command = COMMAND(START_JOB, start_job, body);
    body->job_id = start->job->id;
    body->choice = start->choice;
    start->choice = NULL;
    EACH_PIECE (piece, &start->fit) {
        Share *share = WIRE_NEW(share);

        wire_set(&share->node, piece->node->name);
        share->chunk = (uint32_t)piece->chunk;
        share->count = piece->count;
        share->ncpus = piece->ncpus;
        share->mem_bytes = piece->mem_bytes;
        APPEND(body->shares, body->n_shares, share);
    }
    return command;
}

static Command *resume_command(const struct job *job)
{
    Command *command = WIRE_NEW(command);

    *command = COMMAND(RESUME_JOB, resume_job, WIRE_NEW(resume_job));
    command->resume_job->job_id = job->id;
    return command;
}

struct decisions schedule(const struct state *state, int64_t now_ms, unsigned starts,
                          struct bookmark *bookmark)
{
    struct decisions decisions = {0};
    struct pass pass;

    if (state->server->scheduling && starts &&
        tree_count(&state->shapes) + tree_count(&state->suspended) > 0) {
        pass_begin(&pass, state, now_ms, starts);
        decisions.unfinished = !pass_decide(&pass, bookmark);
        for (size_t i = 0; i < pass.start_count; i++)
            if (!pass.starts[i].held_back)
                APPEND(decisions.commands, decisions.count, start_command(&pass.starts[i]));
        for (size_t i = 0; i < pass.resume_count; i++)
            APPEND(decisions.commands, decisions.count, resume_command(pass.resumes[i]));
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
