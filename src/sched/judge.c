/* judge.c - whether one job can start now, and if so where. */
#include <sys/param.h>

#include "base/alloc.h"
#include "model/jobs/likeness.h"
#include "model/jobs/preempt.h"
#include "model/placement/fit_near.h"
#include "model/policy/bounds.h"
#include "sched/pass.h"

enum {
    MAX_SHRINKS = 8 /* walltimes that are tried for one job */
};

void start_free(struct start *start)
{
    fit_free(&start->fit);
    wire_free(start->choice);
    free(start->victims);
}

void ruling_free(struct ruling *ruling)
{
    start_free(&ruling->start);
    top_jobs_free(&ruling->moved);
}

int64_t cost_of_fitting(const struct pass *pass, const Needs *needs)
{
    return WORK_PER_STEP + (int64_t)(pass->room.count * needs->n_chunks) +
           (needs->n_chunks > 1 ? SEARCH_STEPS : 0);
}

bool would_be_preemptible(struct pass *pass, const struct job *job)
{
    return queue_is_preemptible(job->queue) ||
           !limits_allow(&pass->limit_check, LIMIT__RULE__RUN_SOFT, job,
                         job->fit.count ? &job->fit : NULL, NULL);
}

struct room *empty_room(struct pass *pass)
{
    if (!pass->empty.cells)
        pass->empty = room_when_empty(pass->state, pass->room.nodes, pass->room.count);
    return &pass->empty;
}

static bool fits(struct pass *pass, const struct fit_request *request, struct room *room)
{
    pass->work += cost_of_fitting(pass, request->needs);
    return fit_exists(request, room);
}

struct no_room {
    uint64_t serial;
    struct tree_link link;
};

struct tree without_room_new(void)
{
    return TREE(struct no_room, link, by_number);
}

/* Free room only shrinks during a pass, so a footprint that has not fitted need not be tried again.
 * That does not hold while a node serves one user alone, since a footprint leaves out the owner. */
static bool fits_now(struct pass *pass, const struct job *job, const struct fit_request *request)
{
    uint64_t serial = job->shape->footprint->serial;

    if (tree_find(&pass->without_room, &serial))
        return false;
    if (fits(pass, request, &pass->room))
        return true;
    if (pass->state->private_nodes == 0) {
        struct no_room *no_room = NEW(struct no_room);

        no_room->serial = serial;
        tree_insert(&pass->without_room, no_room);
    }
    return false;
}

bool surely_cannot_start(struct pass *pass, const struct shape *shape)
{
    const struct queue *queue = shape->lane->queue;
    int64_t end_ms = shape->may_shrink   ? pass->now_ms
                     : shape->walltime_s ? pass->now_ms + 1000 * shape->walltime_s
                                         : NEVER;

    find_preemptibles(pass);
    if (pass->preemptible_count > 0 || queue_is_preemptible(queue))
        return shape->ncpus > pass->free_cpus + pass->preemptible_cpus;
    for (size_t i = 0; i < pass->top_jobs.count; i++) {
        const struct top_job *top = &pass->top_jobs.all[i];

        if (shape->ncpus > top->spare_cpus && end_ms > top->start_ms &&
            queue_partition(top->job->queue) == queue_partition(queue))
            return true;
    }
    return shape->ncpus > pass->free_cpus ||
           tree_find(&pass->without_room, &shape->footprint->serial);
}

bool could_ever_start(struct pass *pass, const struct job *job)
{
    struct fit_request request = fit_request_of(pass->state, record_of(job), job->queue);
    struct room open =
        open_room(pass, empty_room(pass), record_of(job), (struct span){NEVER, NEVER});
    bool could = fits(pass, &request, open.cells ? &open : empty_room(pass));

    room_free(&open);
    return could;
}

/* Places the job in `room` within its limits, and without delaying a top job. */
static enum verdict place_in(struct pass *pass, struct fit_request request, struct room *room,
                             bool is_in_the_way, struct ruling *ruling)
{
    struct start *start = &ruling->start;
    size_t most_leaves = most_leaves_at(pass, start->job, pass->now_ms);

    for (;;) {
        pass->work += cost_of_fitting(pass, request.needs);
        if (!fit_near(&start->fit, &request, room, most_leaves))
            return most_leaves && fit_exists(&request, room) ? FAR_APART : WOULD_DELAY;
        if (limits_allow(&pass->limit_check, LIMIT__RULE__RUN, start->job, &start->fit,
                         &ruling->breach))
            break;
        if (!ruling->breach.on_node || request.familiar)
            return OVER_LIMIT;
        request.familiar = ruling->breach.on_node;
    }

    const struct top_job *delayed =
        is_in_the_way ? first_delayed(pass, start, &ruling->moved) : NULL;

    if (delayed) {
        ruling->blocking_job = delayed->job;
        return WOULD_DELAY;
    }
    if (pass->decides)
        start->choice = describe_choice(pass, &request, room, start);
    return STARTS;
}

/* The job is known to fit into `room`. It first tries the nodes that no top job is planned on. A
 * top job is promised a time and not particular nodes, so the job may then try the others, if the
 * top jobs can be planned elsewhere. */
static enum verdict place(struct pass *pass, const struct fit_request *request, struct room *room,
                          struct ruling *ruling)
{
    const struct job *job = ruling->start.job;
    int64_t ncpus = request->units ? request->units : job->shape->ncpus;
    struct room spare = {0};
    bool may_move = true;

    for (size_t i = 0; i < pass->top_jobs.count; i++) {
        const struct top_job *top = &pass->top_jobs.all[i];
        bool gives_way =
            (top->preempts && queue_is_preemptible(job->queue)) || ruling->start.victim_count;

        if (!ruling->start.backfilled_past &&
            queues_share_nodes(pass->state, top->job->queue, job->queue))
            ruling->start.backfilled_past = top->job->id;
        if (!competes(job, top) || !overlaps(pass, &ruling->start, top))
            continue;
        if (!ruling->blocking_job || (ncpus > top->spare_cpus && !gives_way))
            ruling->blocking_job = top->job;
        if (ncpus > top->spare_cpus && !gives_way) {
            room_free(&spare);
            return WOULD_DELAY;
        }
        if (!spare.cells)
            spare = room_copy(room);
        room_confine(&spare, &top->left);
        may_move &= top->has_sure_time || gives_way;
        pass->work += (int64_t)room->count;
    }
    if (!spare.cells)
        return place_in(pass, *request, room, false, ruling);

    enum verdict verdict = place_in(pass, *request, &spare, true, ruling);

    room_free(&spare);
    return verdict == STARTS || !may_move ? verdict : place_in(pass, *request, room, true, ruling);
}

/* For a job that asks for a range of cores, sockets or hosts, and fits with the least: finds the
 * most that it can have. */
static void grow(struct pass *pass, struct fit_request request, struct room *room,
                 struct ruling *ruling)
{
    const struct job *job = ruling->start.job;
    int64_t can = request.needs->chunks[0]->count;
    int64_t most = MIN(request.needs->max_units, pass->free_cpus);

    for (request.units = most; can < most; request.units = (can + most + 1) / 2) {
        struct ruling larger = {.start = {job, .walltime_s = ruling->start.walltime_s}};

        if (fits(pass, &request, room) && place(pass, &request, room, &larger) == STARTS &&
            check_bounds(pass->state, record_of(job), job->queue, &larger.start.fit).status ==
                STATUS__OK) {
            ruling_free(ruling);
            *ruling = larger;
            can = request.units;
        } else {
            ruling_free(&larger);
            most = request.units - 1;
        }
    }
}

/* The pass's room less the CPUs of the suspended jobs that outrank this job. With no such jobs, the
 * result has no cells. */
static struct room unclaimed_room(struct pass *pass, const struct job *job,
                                  const struct job **claimant)
{
    bool is_preemptible = pass->claim_count > 0 && would_be_preemptible(pass, job);
    struct room room = {0};

    for (size_t i = 0;
         i < pass->claim_count && claim_outranks(&pass->claims[i], job, is_preemptible); i++) {
        const struct job *suspended = pass->claims[i].job;

        if (is_preemptible_by_qos(suspended, job))
            continue;

        if (!room.cells)
            room = room_copy(&pass->room);
        if (!*claimant && claim_has_free_cpus(&pass->claims[i], &pass->room))
            *claimant = suspended;
        room_adjust(&room, record_of(suspended)->needs, &suspended->fit, HOLDS_CPUS, -1);
        pass->work += (int64_t)suspended->fit.count;
    }
    return room;
}

static enum verdict preempt_for(struct pass *pass, const struct fit_request *request,
                                const struct room *room, struct ruling *ruling)
{
    const struct job *job = ruling->start.job;

    find_preemptibles(pass);
    if (pass->preemptible_count == 0 ||
        job->shape->ncpus > pass->free_cpus + pass->preemptible_cpus ||
        !limits_allow(&pass->limit_check, LIMIT__RULE__RUN_SOFT, job, NULL, NULL))
        return NO_ROOM;

    struct room cleared = room_copy(room);
    bool has_victims = choose_victims(pass, request, &cleared, &ruling->start);

    keep_to_own_reservation(&cleared, pass->state, record_of(job),
                            span_of_start(pass, &ruling->start));

    bool starts =
        has_victims && place(pass, request, &cleared, ruling) == STARTS &&
        limits_allow(&pass->limit_check, LIMIT__RULE__RUN_SOFT, job, &ruling->start.fit, NULL);

    room_free(&cleared);
    return starts ? STARTS : NO_ROOM;
}

enum verdict find_room(struct pass *pass, const struct job *job, struct ruling *ruling)
{
    bool may_fit = job->shape->ncpus <= pass->free_cpus;

    if (!may_fit && pass->knows_preemptibles && pass->preemptible_count == 0)
        return NO_ROOM;

    struct fit_request request = fit_request_of(pass->state, record_of(job), job->queue);
    const struct job *claimant = NULL;
    struct room unclaimed = unclaimed_room(pass, job, &claimant);
    struct room *free_room = unclaimed.cells ? &unclaimed : &pass->room;
    struct room open =
        open_room(pass, free_room, record_of(job), span_of_start(pass, &ruling->start));
    struct room *room = open.cells ? &open : free_room;
    bool has_room = may_fit && (unclaimed.cells ? fits(pass, &request, free_room)
                                                : fits_now(pass, job, &request));
    enum verdict verdict;

    if (has_room && (!open.cells || fits(pass, &request, room))) {
        verdict = place(pass, &request, room, ruling);
        if (verdict == STARTS && record_of(job)->needs->unit)
            grow(pass, request, room, ruling);
    } else {
        verdict = preempt_for(pass, &request, room, ruling);
        if (verdict == NO_ROOM && has_room) {
            verdict = RESERVED;
        } else if (verdict == NO_ROOM && may_fit && claimant && fits_now(pass, job, &request)) {
            verdict = CLAIMED;
            ruling->blocking_job = claimant;
        }
    }
    room_free(&open);
    room_free(&unclaimed);
    return verdict;
}

int64_t shrink_to_start(struct pass *pass, const struct job *job, int64_t least_s,
                        struct ruling *ruling)
{
    int64_t walltime_s = record_of(job)->walltime_s;

    for (int tries = 0;
         tries < MAX_SHRINKS && (walltime_s = next_gap_s(pass, walltime_s)) >= least_s; tries++) {
        struct ruling shorter = {.start = {job, .walltime_s = walltime_s}};

        if (find_room(pass, job, &shorter) == STARTS) {
            ruling_free(ruling);
            *ruling = shorter;
            return walltime_s;
        }
        ruling_free(&shorter);
    }
    return 0;
}

static bool is_shut_out(const struct pass *pass, const struct job *job)
{
    struct span span = span_of_start(pass, &(struct start){job});

    return record_of(job)->reservation_number &&
           span.end_ms - span.start_ms < 1000 * MAX(record_of(job)->spec->min_walltime_s, 1);
}

void judge(struct pass *pass, const struct job *job, struct ruling *ruling)
{
    enum verdict verdict;

    *ruling = (struct ruling){.start = {job}};
    if (stopped_queue_of(pass->state, job))
        verdict = QUEUE_STOPPED;
    else if (!limits_allow(&pass->limit_check, LIMIT__RULE__RUN, job, NULL, &ruling->breach))
        verdict = OVER_LIMIT;
    else if (is_shut_out(pass, job))
        verdict = SHUT_OUT;
    else
        verdict = find_room(pass, job, ruling);
    if ((verdict == RESERVED || verdict == WOULD_DELAY) && record_of(job)->spec->min_walltime_s &&
        shrink_to_start(pass, job, record_of(job)->spec->min_walltime_s, ruling))
        verdict = STARTS;
    if (verdict == FAR_APART) {
        int64_t end_ms = switch_wait_end_ms(pass, job);

        pass->wake_ms = MIN(pass->wake_ms, end_ms);
    }
    ruling->verdict = verdict;
}
