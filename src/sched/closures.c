/* closures.c - what keeps a job from room that is free: reservations, maintenance, and the distance
 * between nodes. */
#include <sys/param.h>

#include "model/placement/fit_near.h"
#include "model/placement/node_summary.h"
#include "model/policy/priority.h"
#include "model/state/job_state.h"
#include "sched/pass.h"

enum {
    SLACK_S = 1 /* for the start's way through the log */
};

struct span span_of_start(const struct pass *pass, const struct start *start)
{
    const JobRecord *job = record_of(start->job);

    if (job->attempt->n_shares)
        return (struct span){
            pass->now_ms, job_deadline_ms(job, pass->now_ms - job_elapsed_ms(job, pass->now_ms))};
    return span_of(pass->state, job, pass->now_ms,
                   start->walltime_s ? start->walltime_s : job->walltime_s);
}

struct room open_room(struct pass *pass, const struct room *room, const JobRecord *job,
                      struct span span)
{
    if (!has_closures(pass->state, job))
        return (struct room){0};

    struct room open = room_copy(room);
    const struct reservation *own = reservation_of(pass->state, job);

    close_room(&open, pass->state, job, span);
    /* The state does not know yet what this pass has given out of a part of a node. */
    for (size_t i = 0;
         own && own->record->n_held_cpus && span.start_ms == pass->now_ms && i < pass->start_count;
         i++)
        if (record_of(pass->starts[i].job)->reservation_number == job->reservation_number)
            room_adjust(&open, record_of(pass->starts[i].job)->needs, &pass->starts[i].fit,
                        HOLDS_CPUS, -1);
    pass->work +=
        (int64_t)room->count + WORK_PER_STEP * (int64_t)tree_count(&pass->state->reservations);
    return open;
}

static void consider_gap(const struct pass *pass, int64_t until_ms, int64_t below_s, int64_t *gap_s)
{
    int64_t length_s = until_ms == NEVER ? 0 : (until_ms - pass->now_ms) / 1000 - SLACK_S;

    if (!below_s || length_s < below_s)
        *gap_s = MAX(*gap_s, length_s);
}

int64_t next_gap_s(const struct pass *pass, int64_t below_s)
{
    const struct state *state = pass->state;
    int64_t gap_s = 0;

    TREE_EACH (const struct reservation, reservation, &state->reservations)
        consider_gap(pass, window_after(state, reservation->record, pass->now_ms).start_ms, below_s,
                     &gap_s);
    for (size_t i = 0; i < pass->top_jobs.count; i++)
        consider_gap(pass, pass->top_jobs.all[i].start_ms, below_s, &gap_s);
    for (size_t i = 0; i < pass->room.count && state->draining_nodes > 0; i++)
        if (pass->room.nodes[i]->is_draining)
            consider_gap(pass, node_free_by_ms(pass->room.nodes[i]), below_s, &gap_s);
    return gap_s;
}

const struct reservation *blame_reservation(struct pass *pass, const struct job *job)
{
    struct fit_request request = fit_request_of(pass->state, record_of(job), job->queue);
    struct span span = span_of_start(pass, &(struct start){job});
    const struct reservation *blamed = reservation_of(pass->state, record_of(job));
    struct room room = room_copy(&pass->room);

    keep_to_own_reservation(&room, pass->state, record_of(job), span);

    bool fits = fit_exists(&request, &room);

    for (const struct reservation *next = tree_first(&pass->state->reservations); next && fits;
         next = tree_after(&pass->state->reservations, next)) {
        close_reservation(&room, pass->state, next, record_of(job), span);
        fits = fit_exists(&request, &room);
        blamed = next;
    }
    room_free(&room);
    return fits ? NULL : blamed;
}

int64_t switch_wait_end_ms(const struct pass *pass, const struct job *job)
{
    const JobRecord *record = record_of(job);
    int64_t most_s = pass->state->server->max_switch_wait_s, asked_s = record->spec->switch_wait_s;

    if (record->needs->keeps_to_one_leaf)
        return NEVER;
    return record->spec->max_leaves ? MAX(turn_ms_of(record), record->eligible_ms) +
                                          1000 * (asked_s ? MIN(asked_s, most_s) : most_s)
                                    : 0;
}

/* A job that is too wide for so few waits for as few as the empty cluster would give it. */
size_t most_leaves_at(struct pass *pass, const struct job *job, int64_t time_ms)
{
    const struct topology *topology = &node_summary_of(pass->state)->topology;
    int64_t end_ms = switch_wait_end_ms(pass, job);

    if (topology->leaf_count == 0 || (time_ms >= end_ms && end_ms != NEVER))
        return 0;

    struct fit_request request = fit_request_of(pass->state, record_of(job), job->queue);
    size_t asked = (size_t)MAX(record_of(job)->spec->max_leaves, 1);
    struct room open =
        open_room(pass, empty_room(pass), record_of(job), (struct span){NEVER, NEVER});
    struct fit fit = {0};

    fit_near(&fit, &request, open.cells ? &open : empty_room(pass), asked);

    size_t least = count_leaves(topology, &fit);

    pass->work += 2 * cost_of_fitting(pass, request.needs);
    fit_free(&fit);
    room_free(&open);
    return MAX(asked, least);
}
