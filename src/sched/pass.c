#include "sched/pass.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "model/jobs/preempt.h"
#include "model/resources/needs.h"
#include "model/state/job_state.h"

enum {
    MAX_STARTS = 512,
    FRUITLESS_VISITS = 32,
    MAX_PLANNING_WORK = 10 * SLICE_WORK, /* after this much, a partition gets only one top job */
};

/* A pass starts jobs in order until each partition has all its top jobs, and then backfills. It
 * does both for the jobs that cannot be preempted, and then both again for those that can. */
enum stage {
    IN_ORDER,
    BACKFILL,
    PREEMPTIBLE_IN_ORDER,
    PREEMPTIBLE_BACKFILL,
    STAGE_COUNT,
};

struct handled {
    uint64_t id;
    int64_t turns_left; /* 1, or for an array the elements that may start */
    struct tree_link link;
};

void pass_begin(struct pass *pass, const struct state *state, int64_t now_ms, unsigned kinds)
{
    *pass = (struct pass){
        .state = state,
        .now_ms = now_ms,
        .kinds = kinds,
        .depth = (size_t)MAX(state->server->backfill_depth, 1),
        .room = room_now(state),
        .limit_check = limit_check_new(state),
        .standings = standings_new(state, now_ms),
        .handled = TREE(struct handled, link, by_number),
        .without_room = without_room_new(),
        .wake_ms = NEVER,
    };
    pass->limit_check.now_ms = now_ms;
    pass->free_cpus = room_cpus(&pass->room);
    find_claims(pass);
}

void pass_end(struct pass *pass)
{
    for (size_t i = 0; i < pass->start_count; i++)
        start_free(&pass->starts[i]);
    while (tree_count(&pass->handled) > 0)
        free(tree_pop(&pass->handled));
    while (tree_count(&pass->without_room) > 0)
        free(tree_pop(&pass->without_room));
    top_jobs_free(&pass->top_jobs);
    standings_free(&pass->standings);
    limit_check_free(&pass->limit_check);
    room_free(&pass->room);
    room_free(&pass->empty);
    free(pass->starts);
    free(pass->resumes);
    free(pass->claims);
    free(pass->preemptibles);
}

void bookmark_clear(struct bookmark *bookmark)
{
    free(bookmark->ahead);
    free(bookmark->marks);
    memset(bookmark, 0, sizeof *bookmark);
}

static void note_handled(struct pass *pass, const struct job *job, bool is_top_job)
{
    struct handled *handled = tree_find(&pass->handled, job);

    if (!handled) {
        handled = NEW(struct handled);
        *handled = (struct handled){job->id, job_startable(record_of(job))};
        tree_insert(&pass->handled, handled);
    }
    handled->turns_left = is_top_job ? 0 : handled->turns_left - 1;
}

static bool has_turns_left(const struct pass *pass, const struct job *job)
{
    const struct handled *handled = tree_find(&pass->handled, job);

    return !handled || handled->turns_left > 0;
}

/* Takes over the ruling's start and its new plans. */
static void record_start(struct pass *pass, struct ruling *ruling)
{
    struct start *start = &ruling->start;
    const struct job *job = start->job;

    room_adjust(&pass->room, record_of(job)->needs, &start->fit, HOLDS_ALL, -1);
    pass->free_cpus = room_cpus(&pass->room);
    limit_check_add(&pass->limit_check, job, &start->fit, 1);
    standings_add(&pass->standings, job, needs_ncpus(record_of(job)->needs, &start->fit));
    if (ruling->moved.count) {
        top_jobs_free(&pass->top_jobs);
        pass->top_jobs = ruling->moved;
    }
    APPEND(pass->starts, pass->start_count, *start);
    *ruling = (struct ruling){STARTS};
}

static bool has_all_top_jobs(const struct pass *pass, const struct queue *queue)
{
    size_t count = 0;

    for (size_t i = 0; i < pass->top_jobs.count; i++)
        count += queue_partition(pass->top_jobs.all[i].job->queue) == queue_partition(queue) &&
                 !record_of(pass->top_jobs.all[i].job)->reservation_number;
    return count >= (pass->planning_work > MAX_PLANNING_WORK ? 1 : pass->depth);
}

/* Each reservation has one top job of its own, which takes the place of nobody else's. */
static bool has_top_job_in_reservation(const struct pass *pass, const struct job *job)
{
    uint64_t number = record_of(job)->reservation_number;

    for (size_t i = 0; number && i < pass->top_jobs.count; i++)
        if (record_of(pass->top_jobs.all[i].job)->reservation_number == number)
            return true;
    return false;
}

/* Starts the job, or if `may_be_top_job` plans a later start. Returns whether it has done
 * either. */
static bool give_turn(struct pass *pass, const struct job *job, bool may_be_top_job)
{
    struct ruling ruling;
    bool handled = false;

    pass->work += 10 * WORK_PER_STEP; /* its record may have had to be read */
    judge(pass, job, &ruling);
    if (ruling.verdict == STARTS) {
        bool backfills = ruling.start.backfilled_past;

        ruling.start.held_back = !(pass->kinds & (backfills ? STARTS_BACKFILL : STARTS_IN_ORDER));
        handled = !(backfills && ruling.start.held_back);
        if (handled)
            record_start(pass, &ruling);
    } else if (may_be_top_job && ruling.verdict >= NO_ROOM &&
               !has_top_job_in_reservation(pass, job) && could_ever_start(pass, job)) {
        plan_top_job(pass, job, &ruling);
        handled = true;
    }
    if (handled)
        note_handled(pass, job, ruling.verdict != STARTS);
    ruling_free(&ruling);
    return handled;
}

static void visit(struct pass *pass, struct walk *walk, const struct job *job, enum stage stage)
{
    bool backfills = stage == BACKFILL || stage == PREEMPTIBLE_BACKFILL;
    bool for_preemptible = stage >= PREEMPTIBLE_IN_ORDER;
    bool is_for_later = queue_is_preemptible(job->queue) && !for_preemptible;

    pass->work += WORK_PER_STEP;
    pass->has_preemptible |= is_for_later;
    if (is_for_later || !job->queue->record->started ||
        has_all_top_jobs(pass, job->queue) != backfills) {
        walk_skip_lane(walk);
    } else if (!has_turns_left(pass, job)) {
        walk_follow(walk, false);
    } else if (backfills && surely_cannot_start(pass, job->shape)) {
        return;
    } else if (would_be_preemptible(pass, job) != for_preemptible) {
        pass->has_preemptible = true;
    } else if (give_turn(pass, job, !backfills)) {
        walk_follow(walk, has_turns_left(pass, job));
    }
}

static bool has_preempted(const struct pass *pass)
{
    return pass->start_count > 0 && pass->starts[pass->start_count - 1].victim_count > 0;
}

static bool anything_could_start(struct pass *pass)
{
    const struct shape *smallest = tree_first(&pass->state->shapes);

    /* While a job is suspended, one free CPU is enough: the top jobs must be planned before that
     * job may resume. */
    if (smallest && pass->free_cpus >= (pass->claim_count ? 1 : smallest->ncpus))
        return true;
    find_preemptibles(pass);
    return pass->preemptible_count > 0;
}

static bool is_needed(const struct pass *pass, enum stage stage)
{
    if (stage >= PREEMPTIBLE_IN_ORDER && !pass->has_preemptible)
        return false;
    return stage == IN_ORDER || stage == PREEMPTIBLE_IN_ORDER ||
           (pass->top_jobs.count > 0 && pass->state->server->backfill_depth > 0 &&
            pass->kinds & STARTS_BACKFILL);
}

static void leave_bookmark(const struct pass *pass, struct walk *walk, enum stage stage,
                           struct bookmark *bookmark)
{
    bookmark_clear(bookmark);
    *bookmark = (struct bookmark){true, (int)stage, pass->has_preemptible};
    for (size_t i = 0; i < pass->start_count; i++)
        if (pass->starts[i].held_back)
            APPEND(bookmark->ahead, bookmark->ahead_count, pass->starts[i].job->id);
    for (size_t i = 0; i < pass->top_jobs.count; i++)
        APPEND(bookmark->ahead, bookmark->ahead_count, pass->top_jobs.all[i].job->id);
    walk_mark(walk, bookmark);
}

/* Whether backfill should ask if it is worth going on, after so many visits in a row that have
 * started nothing. Costly visits can use up a slice long before there are many. */
static bool is_in_vain(const struct pass *pass, int fruitless)
{
    return fruitless >= FRUITLESS_VISITS || (fruitless > 0 && pass->work > SLICE_WORK / 2);
}

/* Returns false if this slice of work is over. A preemption always ends the slice, since the pass
 * learns what the victims free only from the next state. */
static bool walk_stage(struct pass *pass, enum stage stage, struct bookmark *bookmark)
{
    bool backfills = stage == BACKFILL || stage == PREEMPTIBLE_BACKFILL;
    bool by_length = backfills && CHOSEN(backfill_order, pass->state->server->backfill_order) ==
                                      BACKFILL_SHORTEST_FIRST;
    bool finished = true, has_asked = false;
    int fruitless = 0;
    struct walk walk;

    walk_begin(&walk, &pass->standings, by_length, bookmark->set ? bookmark : NULL);
    bookmark_clear(bookmark);
    for (const struct job *job;
         finished && anything_could_start(pass) && (job = walk_next(&walk));) {
        size_t started = pass->start_count;

        if (backfills && !has_asked && is_in_vain(pass, fruitless)) {
            has_asked = true;
            if (no_kind_has_room(pass))
                break;
        }
        visit(pass, &walk, job, stage);
        fruitless = pass->start_count > started ? 0 : fruitless + 1;
        has_asked &= fruitless > 0;
        finished =
            !has_preempted(pass) && pass->start_count < MAX_STARTS && pass->work <= SLICE_WORK;
    }
    if (!finished && !has_preempted(pass))
        leave_bookmark(pass, &walk, stage, bookmark);
    walk_end(&walk);
    return finished;
}

/* A slice that goes on from a bookmark first plans the top jobs of the earlier slices again. If one
 * of those jobs is no longer queued, or can start now, the bookmark is dropped and the walk starts
 * from the front. */
static void replan_from_bookmark(struct pass *pass, struct bookmark *bookmark)
{
    bool stands = true;

    for (size_t i = 0; i < bookmark->ahead_count && stands; i++) {
        const struct job *job = state_job(pass->state, bookmark->ahead[i]);
        size_t started = pass->start_count;

        stands = job && job->shape && give_turn(pass, job, true) && !has_preempted(pass) &&
                 (pass->start_count == started || pass->starts[started].held_back);
    }
    pass->has_preemptible = bookmark->has_preemptible;
    pass->work = 0;
    if (!stands)
        bookmark_clear(bookmark);
}

/* Whether a full slice of starts, or a preemption, is waiting for the next scheduling cycle.
 * Walking further would then decide nothing that can be carried out now. */
static bool must_wait_for_cycle(const struct pass *pass)
{
    return pass->start_count > 0 && pass->starts[pass->start_count - 1].held_back &&
           (pass->start_count >= MAX_STARTS || has_preempted(pass));
}

bool pass_decide(struct pass *pass, struct bookmark *bookmark)
{
    pass->decides = true;
    replan_from_bookmark(pass, bookmark);

    bool finished = !has_preempted(pass);

    for (enum stage stage = (enum stage)bookmark->stage; finished && stage < STAGE_COUNT; stage++) {
        if (is_needed(pass, stage) && anything_could_start(pass))
            finished = walk_stage(pass, stage, bookmark);
        else
            bookmark_clear(bookmark);
    }
    if (finished && pass->kinds & STARTS_IN_ORDER)
        resume_jobs(pass);
    if (must_wait_for_cycle(pass))
        bookmark_clear(bookmark);
    return finished || must_wait_for_cycle(pass);
}

void pass_plan_top_jobs(struct pass *pass, int64_t work)
{
    for (enum stage stage = IN_ORDER; stage < STAGE_COUNT && is_needed(pass, stage); stage += 2) {
        struct walk walk;

        walk_begin(&walk, &pass->standings, false, NULL);
        for (const struct job *job; pass->work + pass->planning_work < work &&
                                    !has_preempted(pass) && (job = walk_next(&walk));)
            visit(pass, &walk, job, stage);
        walk_end(&walk);
    }
}
