/* decide.c - turn a pass into commands for the log. */
#include "base/alloc.h"
#include "sched/pass.h"

static StartJob *command_for(const struct pass *pass, const struct start *start)
{
    StartJob *command = WIRE_NEW(start_job);

    command->job_id = start->job->id;
    command->backfilled_past = start->backfilled_past;
    for (size_t i = 0; i < start->fit.count; i++) {
        const struct piece *piece = &start->fit.pieces[i];
        Share *share = WIRE_NEW(share);

        wire_set(&share->node, pass->list.nodes[piece->node]->name);
        share->chunk = (uint32_t)piece->chunk;
        share->count = piece->count;
        APPEND(command->shares, command->n_shares, share);
    }
    return command;
}

struct decisions schedule(const struct state *state, int64_t now_ms, struct bookmark *bookmark)
{
    struct decisions decisions = {0};
    struct pass pass;

    if (state->server->scheduling && tree_count(&state->line) > 0) {
        pass_begin(&pass, state, now_ms);
        decisions.unfinished = !pass_walk(&pass, bookmark);
        for (size_t i = 0; i < pass.start_count; i++)
            APPEND(decisions.starts, decisions.count, command_for(&pass, &pass.starts[i]));
        pass_end(&pass);
    }
    if (!decisions.unfinished)
        *bookmark = (struct bookmark){0};
    return decisions;
}

void decisions_free(struct decisions *decisions)
{
    for (size_t i = 0; i < decisions->count; i++)
        wire_free(decisions->starts[i]);
    free(decisions->starts);
}
