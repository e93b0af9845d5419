/* reserve.c - the promise to the first job that does not fit, and what others may do around it.
 *
 * The promise is a time, not particular nodes: a job may take nodes that the reservation had in
 * mind, as long as the reserved job still fits somewhere at that time. */
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/job.h"
#include "sched/pass.h"

/* Plays the future forward. `parts[i]` counts how many of the job's chunk i would fit by itself,
 * which tells cheaply when a real fit is worth trying. */
struct forecast {
    struct pass *pass;
    const JobRecord *job;
    struct resources *room;
    int64_t *parts;
};

static void count_parts(struct forecast *forecast, size_t node, int64_t sign)
{
    const JobRecord *job = forecast->job;

    if (node_serves(forecast->pass->list.nodes[node], job->owner))
        for (size_t i = 0; i < job->n_chunks; i++)
            forecast->parts[i] +=
                sign * resources_fit(forecast->room[node], chunk_needs(job->chunks[i]));
}

static void release(struct forecast *forecast, size_t node, struct resources part, int64_t count)
{
    count_parts(forecast, node, -1);
    resources_add(&forecast->room[node], part, count);
    count_parts(forecast, node, 1);
}

static int listed_by_name(const void *node, const void *listed)
{
    return by_name(node, *(const struct node *const *)listed);
}

static void release_running(struct forecast *forecast, const struct job *job)
{
    struct node_list list = forecast->pass->list;

    for (size_t i = 0; i < job->allocation_count; i++) {
        const struct allocation *allocation = &job->allocations[i];
        const struct node **listed =
            bsearch(allocation->node, list.nodes, list.count, sizeof(void *), listed_by_name);

        if (listed)
            release(forecast, (size_t)(listed - list.nodes), allocation->held, 1);
    }
}

static void release_started(struct forecast *forecast, const struct start *start)
{
    for (size_t i = 0; i < start->fit.count; i++) {
        const struct piece *piece = &start->fit.pieces[i];

        release(forecast, piece->node, chunk_needs(start->job->record->chunks[piece->chunk]),
                piece->count);
    }
}

static bool forecast_fits(struct forecast *forecast, struct fit *fit)
{
    for (size_t i = 0; i < forecast->job->n_chunks; i++)
        if (forecast->parts[i] < forecast->job->chunks[i]->count)
            return false;
    return fit_job(fit, forecast->job, forecast->pass->list, forecast->room);
}

static int64_t running_end_ms(const struct job *job)
{
    return job ? job_deadline_ms(job->record, job->record->started_ms) : NEVER;
}

static int64_t started_end_ms(const struct pass *pass, const struct start *start)
{
    return job_deadline_ms(start->job->record, pass->now_ms);
}

static int earliest_end_first(const void *a, const void *b, void *pass)
{
    return COMPARE(started_end_ms(pass, a), started_end_ms(pass, b));
}

static struct resources *copy_room(const struct pass *pass, const struct resources *room)
{
    return memcpy(NEW_ARRAY(struct resources, pass->list.count), room,
                  pass->list.count * sizeof *room);
}

void reserve(struct pass *pass, const struct job *job)
{
    struct reservation *reservation = &pass->reservation;
    struct forecast forecast = {pass, job->record, copy_room(pass, pass->room),
                                NEW_ARRAY(int64_t, job->record->n_chunks)};
    const struct job *running = tree_first(&pass->state->running);
    struct start *started = NEW_ARRAY(struct start, pass->start_count);
    size_t next = 0;
    int64_t time_ms;

    for (size_t i = 0; i < pass->list.count; i++)
        count_parts(&forecast, i, 1);
    for (size_t i = 0; i < pass->start_count; i++)
        started[i] = pass->starts[i];
    qsort_r(started, pass->start_count, sizeof *started, earliest_end_first, pass);

    /* At NEVER the nodes are empty, and the job is known to fit then. */
    do {
        time_ms = MAX(running_end_ms(running), pass->now_ms);
        if (next < pass->start_count)
            time_ms = MIN(time_ms, started_end_ms(pass, &started[next]));

        for (; running && running_end_ms(running) <= time_ms;
             running = tree_after(&pass->state->running, running))
            release_running(&forecast, running);
        for (; next < pass->start_count && started_end_ms(pass, &started[next]) <= time_ms; next++)
            release_started(&forecast, &started[next]);
    } while (!forecast_fits(&forecast, &reservation->fit) && time_ms != NEVER);

    reservation->job = job;
    reservation->start_ms = time_ms;
    reservation->room = forecast.room;
    free(forecast.parts);
    free(started);
}

bool ends_before_reservation(const struct pass *pass, const JobRecord *job)
{
    int64_t end_ms = job_deadline_ms(job, pass->now_ms);

    return end_ms != NEVER && end_ms <= pass->reservation.start_ms;
}

/* Whether the reserved job would still fit if `job` took `fit` for good. If so, it moves there. */
static bool reservation_can_move(struct pass *pass, const JobRecord *job, const struct fit *fit)
{
    struct reservation *reservation = &pass->reservation;
    struct fit moved = {0};

    fit_adjust(fit, job, reservation->room, -1);

    bool can = fit_job(&moved, reservation->job->record, pass->list, reservation->room);

    fit_adjust(fit, job, reservation->room, 1);
    fit_free(can ? &reservation->fit : &moved);
    if (can)
        reservation->fit = moved;
    return can;
}

bool fit_around_reservation(struct pass *pass, const JobRecord *job, struct fit *fit)
{
    const struct reservation *reservation = &pass->reservation;

    pass->work +=
        (int64_t)(pass->list.count * (job->n_chunks + reservation->job->record->n_chunks));
    if (reservation_can_move(pass, job, fit))
        return true;

    /* The best fit is in the way, so try what is both free now and spare then. */
    struct resources *spare = copy_room(pass, reservation->room);

    fit_adjust(&reservation->fit, reservation->job->record, spare, -1);
    for (size_t i = 0; i < pass->list.count; i++)
        EACH_RESOURCE (r)
            spare[i].of[r] = MIN(spare[i].of[r], pass->room[i].of[r]);

    /* It leaves room, but the next pass must be able to find that room again. */
    bool fits = fit_job(fit, job, pass->list, spare) && reservation_can_move(pass, job, fit);

    free(spare);
    return fits;
}

void reservation_yield(struct pass *pass, const JobRecord *job, const struct fit *fit)
{
    fit_adjust(fit, job, pass->reservation.room, -1);
}
