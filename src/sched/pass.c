#include "sched/pass.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "model/line.h"

/* A slice ends after this much, which takes a few milliseconds. */
enum {
    MAX_STARTS = 512,
    MAX_WORK = 400000,
    WORK_PER_JOB = 100,
};

/* The next job of a shape whose earlier ones this pass has started. */
struct follower {
    struct rank rank;
    const struct shape *shape;
    const struct job *job;
    struct tree_link link;
};

/* Merges the shapes in line with the followers, to yield jobs by rank. */
struct walk {
    const struct tree *line;
    const struct shape *next_shape;
    struct tree followers;
};

void pass_begin(struct pass *pass, const struct state *state, int64_t now_ms)
{
    *pass = (struct pass){state, now_ms, .list = list_nodes(state, true)};
    pass->capacity = empty_room(pass->list);
    pass->room = NEW_ARRAY(struct resources, pass->list.count);
    for (size_t i = 0; i < pass->list.count; i++) {
        pass->room[i] = node_room(pass->list.nodes[i]);
        pass->free_cpus += MAX(pass->room[i].of[NCPUS], 0);
    }
}

void pass_end(struct pass *pass)
{
    for (size_t i = 0; i < pass->start_count; i++)
        fit_free(&pass->starts[i].fit);
    fit_free(&pass->reservation.fit);
    free(pass->reservation.room);
    free(pass->starts);
    free(pass->room);
    free(pass->capacity);
    free(pass->list.nodes);
}

static bool fits(struct pass *pass, const JobRecord *job, struct resources *room, struct fit *fit)
{
    pass->work +=
        (int64_t)(pass->list.count * job->n_chunks) + (job->n_chunks > 1 ? SEARCH_STEPS : 0);
    return fit_job(fit, job, pass->list, room);
}

enum verdict pass_judge(struct pass *pass, const struct job *job, struct fit *fit)
{
    const JobRecord *record = job->record;

    pass->work += WORK_PER_JOB;
    if (!job->queue->record->started)
        return QUEUE_STOPPED;
    if (job_needs(record).of[NCPUS] > pass->free_cpus || !fits(pass, record, pass->room, fit))
        return fits(pass, record, pass->capacity, fit) ? NO_ROOM : TOO_FEW_NODES;
    if (!pass->reservation.job || ends_before_reservation(pass, record))
        return STARTS;
    return fit_around_reservation(pass, record, fit) ? STARTS : WOULD_DELAY;
}

/* Takes over `fit`. */
static void start(struct pass *pass, const struct job *job, struct fit *fit)
{
    const struct job *reserved = pass->reservation.job;
    struct start start = {job, *fit, reserved ? reserved->id : 0};

    fit_adjust(fit, job->record, pass->room, -1);
    pass->free_cpus -= job_needs(job->record).of[NCPUS];
    if (reserved && !ends_before_reservation(pass, job->record))
        reservation_yield(pass, job->record, fit);
    APPEND(pass->starts, pass->start_count, start);
    *fit = (struct fit){0};
}

static bool walk_next(struct walk *walk, struct follower *next)
{
    const struct shape *shape = walk->next_shape;
    struct follower *follower = tree_first(&walk->followers);

    if (follower && (!shape || by_rank(follower, shape) < 0)) {
        *next = *follower;
        free(tree_pop(&walk->followers));
    } else if (shape) {
        *next = (struct follower){shape->rank, shape, .job = shape->first};
        walk->next_shape = tree_after(walk->line, shape);
    }
    return follower || shape;
}

/* A shape gets another turn only after a start: what stops one of its jobs stops them all. */
static void walk_follow(struct walk *walk, const struct follower *started)
{
    const struct job *job = tree_after(&started->shape->jobs, started->job);

    if (job) {
        struct follower *follower = NEW(struct follower);

        *follower = (struct follower){job_rank(job), started->shape, .job = job};
        tree_insert(&walk->followers, follower);
    }
}

/* Skips the part of the line that earlier slices have tried to backfill. */
static void walk_resume(struct walk *walk, const struct bookmark *bookmark)
{
    if (bookmark->set && walk->next_shape && by_rank(walk->next_shape, &bookmark->rank) < 0)
        walk->next_shape = tree_at_least(walk->line, &bookmark->rank);
}

bool pass_walk(struct pass *pass, struct bookmark *bookmark)
{
    const struct tree *line = &pass->state->line;
    struct walk walk = {line, tree_first(line), TREE(struct follower, link, by_rank)};
    struct follower next;
    struct fit fit = {0};
    bool finished = true;

    while ((!bookmark || pass->free_cpus > 0) && walk_next(&walk, &next)) {
        /* Ahead of the reservation, a slice can end only once it has made some headway. */
        bool may_stop = pass->reservation.job || pass->start_count > 0;

        if (may_stop && (pass->start_count == MAX_STARTS || pass->work > MAX_WORK)) {
            if (bookmark && pass->reservation.job)
                *bookmark = (struct bookmark){true, next.rank};
            finished = false;
            break;
        }

        enum verdict verdict = pass_judge(pass, next.job, &fit);

        if (verdict == STARTS) {
            start(pass, next.job, &fit);
            walk_follow(&walk, &next);
        } else if (verdict == NO_ROOM && !pass->reservation.job) {
            reserve(pass, next.job);
            if (!bookmark)
                break;
            walk_resume(&walk, bookmark);
            pass->work = 0;
        }
    }
    for (struct follower *follower; (follower = tree_pop(&walk.followers));)
        free(follower);
    fit_free(&fit);
    return finished;
}
