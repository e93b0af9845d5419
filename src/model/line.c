#include "model/line.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "model/queue.h"
#include "model/request.h"
#include "model/tally.h"
#include "model/usage.h"

/* These were fitted to two logs; docs/scheduling.md has how they do at other loads. */
#define TIMES_LATER 96.0
#define MAX_LATER_MS (72.0 * HOUR_MS)
#define RELIEF_FOR_WIDTH 0.75

int by_rank(const void *left, const void *right)
{
    const struct rank *a = left;
    const struct rank *b = right;

    if (a->priority != b->priority)
        return COMPARE(b->priority, a->priority);
    return a->turn_ms != b->turn_ms ? COMPARE(a->turn_ms, b->turn_ms) : COMPARE(a->id, b->id);
}

static int jobs_by_rank(const void *left, const void *right)
{
    return by_rank(&((const struct job *)left)->rank, &((const struct job *)right)->rank);
}

/* Under small_first a job stands in line as if it had come later, by a multiple of the time for
 * which it would fill all its nodes. Since that is bounded, so is the time for which later jobs can
 * pass it: it ages without ever being ranked again. The widest jobs get off more lightly, since
 * each time that one is passed the nodes have been drained for it in vain. */
static int64_t handicap_ms(const JobRecord *job)
{
    int64_t ncpus = job_ncpus(job, NULL);
    double share = (double)ncpus / (double)MAX(job->partition_cpus, ncpus);
    double later_ms =
        job->walltime_s ? TIMES_LATER * share * 1000 * (double)job->walltime_s : MAX_LATER_MS;

    return (int64_t)(MIN(later_ms, MAX_LATER_MS) * (1 - RELIEF_FOR_WIDTH * share * share));
}

static struct rank rank_of(const JobRecord *job, enum job_order order)
{
    return (struct rank){order == BY_ARRIVAL ? 0 : job->priority,
                         job->submitted_ms + (order == SMALL_FIRST ? handicap_ms(job) : 0),
                         job->id};
}

struct rank rank_by_length(const struct job *job)
{
    return (struct rank){0, job->record->walltime_s ? job->record->walltime_s : NEVER, job->id};
}

static int compare_chunks(const Chunk *a, const Chunk *b)
{
    if (a->count != b->count)
        return COMPARE(a->count, b->count);
    if (a->ncpus != b->ncpus)
        return COMPARE(a->ncpus, b->ncpus);
    if (a->mem_bytes != b->mem_bytes)
        return COMPARE(a->mem_bytes, b->mem_bytes);
    return amounts_compare(AMOUNTS(a, amounts), AMOUNTS(b, amounts));
}

int shapes_by_kind(const void *left, const void *right)
{
    int64_t difference = ((const struct shape *)left)->ncpus - ((const struct shape *)right)->ncpus;

    if (difference)
        return COMPARE(difference, 0);

    const JobRecord *a = ((const struct shape *)left)->first->record;
    const JobRecord *b = ((const struct shape *)right)->first->record;
    const int64_t numbers[][2] = {
        {a->walltime_s, b->walltime_s},
        {(int64_t)a->n_chunks, (int64_t)b->n_chunks},
        {a->arrangement, b->arrangement},
        {a->exclusive, b->exclusive},
        {a->unit, b->unit},
        {a->max_units, b->max_units},
    };
    const char *const names[][2] = {{a->owner, b->owner},
                                    {a->group, b->group},
                                    {a->queue, b->queue},
                                    {a->first_queue, b->first_queue}};
    int order = 0;

    for (size_t i = 0; !order && i < COUNT(numbers); i++)
        order = COMPARE(numbers[i][0], numbers[i][1]);
    for (size_t i = 0; !order && i < a->n_chunks; i++)
        order = compare_chunks(a->chunks[i], b->chunks[i]);
    for (size_t i = 0; !order && i < COUNT(names); i++)
        order = strcmp(names[i][0], names[i][1]);
    return order ? order : amounts_compare(AMOUNTS(a, amounts), AMOUNTS(b, amounts));
}

static int compare_usages(const struct usage *a, const struct usage *b)
{
    return a == b ? 0 : strcmp(a ? a->party : "", b ? b->party : "");
}

int lanes_by_party(const void *left, const void *right)
{
    const struct lane *a = left;
    const struct lane *b = right;
    int order = a->queue == b->queue ? 0 : strcmp(a->queue->name, b->queue->name);

    if (!order)
        order = compare_usages(a->group, b->group);
    return order ? order : compare_usages(a->user, b->user);
}

static struct lane *lane_for(struct state *state, const struct job *job, enum job_order order)
{
    struct lane probe = {job->queue, .places = TREE(struct place, link, by_rank),
                         .jobs = TREE(struct job, in_lane, jobs_by_rank)};

    if (order == BY_FAIR_SHARE) {
        probe.group = job->tallies[ITS_GROUP]->usage;
        probe.user = job->tallies[ITS_USER]->usage;
    }

    struct lane *lane = tree_find(&state->lanes, &probe);

    if (!lane) {
        lane = NEW(struct lane);
        *lane = probe;
        lane->serial = ++state->lanes_made;
        tree_insert(&state->lanes, lane);
    }
    return lane;
}

static void take_places(struct state *state, struct shape *shape)
{
    shape->first = tree_first(&shape->jobs);
    shape->in_lane = (struct place){shape->first->rank, shape};
    shape->by_length = (struct place){rank_by_length(shape->first), shape};
    tree_insert(&shape->lane->places, &shape->in_lane);
    tree_insert(&state->shortest, &shape->by_length);
}

static void leave_places(struct state *state, struct shape *shape)
{
    tree_remove(&shape->lane->places, &shape->in_lane);
    tree_remove(&state->shortest, &shape->by_length);
}

void line_enter(struct state *state, struct job *job)
{
    enum job_order order = queue_job_order(state, job->queue);
    struct shape kind = {job, TREE(struct job, in_order, jobs_by_rank),
                         .ncpus = job_ncpus(job->record, NULL)};
    struct shape *shape = tree_find(&state->shapes, &kind);
    bool leads = true;

    job->rank = rank_of(job->record, order);
    if (!shape) {
        shape = NEW(struct shape);
        *shape = kind;
        shape->lane = lane_for(state, job, order);
        tree_insert(&state->shapes, shape);
    } else if ((leads = jobs_by_rank(job, shape->first) < 0)) {
        leave_places(state, shape);
    }
    job->shape = shape;
    tree_insert(&shape->jobs, job);
    tree_insert(&shape->lane->jobs, job);
    if (leads)
        take_places(state, shape);
}

void line_leave(struct state *state, struct job *job)
{
    struct shape *shape = job->shape;
    struct lane *lane = shape->lane;

    job->shape = NULL;
    tree_remove(&shape->jobs, job);
    tree_remove(&lane->jobs, job);
    if (shape->first != job)
        return;
    leave_places(state, shape);
    if (tree_count(&shape->jobs) > 0) {
        take_places(state, shape);
        return;
    }
    tree_remove(&state->shapes, shape);
    free(shape);
    if (tree_count(&lane->jobs) == 0) {
        tree_remove(&state->lanes, lane);
        free(lane);
    }
}

void line_reorder(struct state *state, const struct queue *queue)
{
    struct job **jobs = NULL;
    size_t count = 0;

    TREE_EACH (const struct lane, lane, &state->lanes)
        for (struct job *job = lane->queue == queue ? tree_first(&lane->jobs) : NULL; job;
             job = tree_after(&lane->jobs, job))
            APPEND(jobs, count, job);
    for (size_t i = count; i > 0; i--)
        line_leave(state, jobs[i - 1]);
    for (size_t i = 0; i < count; i++)
        line_enter(state, jobs[i]);
    free(jobs);
}
