/* backfill.c - plan the start of each top job, by playing the ends of running jobs forward in time.
 *
 * A pass remembers no plan of an earlier pass. A job may backfill only if, with that job running,
 * planning all top jobs again gives none of them a later start. */
#include <sys/param.h>

#include "base/alloc.h"
#include "model/jobs/preempt.h"
#include "model/placement/fit_near.h"
#include "model/state/job_state.h"
#include "sched/fit_counter.h"
#include "sched/pass.h"

enum {
    EAGER_TRIES = 32,  /* failed fits after which find_time() begins to skip times */
    MAX_OPENINGS = 64, /* ends of reservations that it tries */
};

/* A change of free room that the state does not have yet: a start in this pass, or a top job's
 * planned start or end. */
struct event {
    int64_t time_ms;
    const JobRecord *job;
    const struct fit *fit;
    enum holding what;
    int64_t times;
    bool may_never_end; /* it ends a backfilled job that has no walltime */
};

struct forecast {
    struct pass *pass;
    const struct top_jobs *earlier;
    const struct start *supposed; /* beside the pass's own starts; may be NULL */
    struct top_job *top;
    struct fit_counter counter;
    struct event *events;
    size_t event_count;
};

void top_jobs_free(struct top_jobs *top_jobs)
{
    for (size_t i = 0; i < top_jobs->count; i++) {
        fit_free(&top_jobs->all[i].fit);
        room_free(&top_jobs->all[i].left);
    }
    free(top_jobs->all);
    *top_jobs = (struct top_jobs){0};
}

const struct top_job *top_job_of(const struct pass *pass, uint64_t id)
{
    for (size_t i = 0; i < pass->top_jobs.count; i++)
        if (pass->top_jobs.all[i].job->id == id)
            return &pass->top_jobs.all[i];
    return NULL;
}

static struct span span_from(const struct pass *pass, const JobRecord *job, int64_t start_ms)
{
    return span_of(pass->state, job, start_ms, job->walltime_s);
}

bool competes(const struct job *job, const struct top_job *top)
{
    return queues_share_nodes(top->job->slot->state, job->queue, top->job->queue) ||
           (record_of(job)->needs->n_amounts > 0 && record_of(top->job)->needs->n_amounts > 0);
}

bool overlaps(const struct pass *pass, const struct start *start, const struct top_job *top)
{
    int64_t end_ms = span_of_start(pass, start).end_ms;

    return end_ms == NEVER || end_ms > top->start_ms;
}

static void expect(struct forecast *forecast, struct event event)
{
    if (event.what)
        APPEND(forecast->events, forecast->event_count, event);
}

/* What the top job that is being planned could get at any time by preempting `job`. */
static enum holding preemptible_part(const struct forecast *forecast, const struct job *job)
{
    bool is_preemptible = forecast->top->preempts && queue_is_preemptible(job->queue) &&
                          (record_of(job)->state != JOB_STATE__RUNNING || can_preempt_now(job));

    return is_preemptible && record_of(job)->state != JOB_STATE__EXITING ? preemption_frees(job)
                                                                         : 0;
}

static void expect_end_of(struct forecast *forecast, const struct start *start)
{
    const struct job *job = start->job;
    int64_t now_ms = forecast->pass->now_ms;
    int64_t end_ms = span_of_start(forecast->pass, start).end_ms;
    enum holding early = preemptible_part(forecast, job);

    expect(forecast, (struct event){now_ms, record_of(job), &start->fit, early, 1});
    expect(forecast, (struct event){end_ms, record_of(job), &start->fit, HOLDS_ALL & ~early, 1,
                                    end_ms == NEVER && start->backfilled_past});
    for (size_t i = 0; i < start->victim_count; i++) {
        const struct job *victim = start->victims[i];
        enum holding freed = preemption_frees(victim);

        expect(forecast, (struct event){now_ms, record_of(victim), &victim->fit, freed, 1});
        expect(forecast,
               (struct event){NEVER, record_of(victim), &victim->fit, HOLDS_ALL & ~freed, 1});
    }
}

/* Whether the supposed start is of this job or preempts it. The forecast's events then say when it
 * frees its room, and the state does not. */
static bool is_in_events(const struct forecast *forecast, const struct job *job)
{
    const struct start *supposed = forecast->supposed;

    for (size_t i = 0; supposed && i < supposed->victim_count; i++)
        if (supposed->victims[i] == job)
            return true;
    return supposed && supposed->job == job;
}

static int by_time(const void *a, const void *b)
{
    return COMPARE(((const struct event *)a)->time_ms, ((const struct event *)b)->time_ms);
}

static void gather_events(struct forecast *forecast)
{
    const struct pass *pass = forecast->pass;
    const struct start *supposed = forecast->supposed;

    for (size_t i = 0; i < pass->start_count; i++)
        expect_end_of(forecast, &pass->starts[i]);
    if (supposed) {
        fit_counter_adjust(&forecast->counter, record_of(supposed->job)->needs, &supposed->fit,
                           supposed->job->shape ? HOLDS_ALL : HOLDS_CPUS, -1);
        expect_end_of(forecast, supposed);
    }
    for (size_t i = 0; i < forecast->earlier->count; i++) {
        const struct top_job *other = &forecast->earlier->all[i];
        const JobRecord *job = record_of(other->job);

        expect(forecast, (struct event){other->start_ms, job, &other->fit, HOLDS_ALL, -1});
        expect(forecast, (struct event){span_from(pass, job, other->start_ms).end_ms, job,
                                        &other->fit, HOLDS_ALL, 1});
    }
    forecast->pass->planning_work += WORK_PER_STEP * (int64_t)forecast->event_count;
    if (forecast->event_count > 1)
        qsort(forecast->events, forecast->event_count, sizeof *forecast->events, by_time);
}

static void play(struct forecast *forecast, const struct event *event)
{
    forecast->pass->planning_work += 2 * (int64_t)event->fit->count + 10;
    if (event->what)
        fit_counter_adjust(&forecast->counter, event->job->needs, event->fit, event->what,
                           event->times);
}

static void take_from_preemptible_queues(struct forecast *forecast)
{
    TREE_EACH (const struct queue, queue, &forecast->pass->state->queues) {
        if (!queue_is_preemptible(queue))
            continue;
        TREE_EACH (const struct job, job, &queue->running)
            if (!is_in_events(forecast, job))
                play(forecast, &(struct event){0, record_of(job), &job->fit,
                                               preemptible_part(forecast, job), 1});
    }
}

static void play_end_of(struct forecast *forecast, const struct job *job)
{
    const JobRecord *record = record_of(job);
    bool runs = job_holds_cpus(record);
    struct event end = {
        job->end_ms, record,
        &job->fit,   runs ? HOLDS_ALL & ~preemptible_part(forecast, job) : HOLDS_REST,
        1,           runs && job->end_ms == NEVER && record->attempt->choice->backfilled_past};

    if (is_in_events(forecast, job))
        return;
    if (end.may_never_end)
        expect(forecast, end);
    else
        play(forecast, &end);
}

/* Whether the top job fits at that time. It needs its room for its whole walltime, so it may not
 * take what is planned for a top job that starts meanwhile. */
static bool try_at(struct forecast *forecast, int64_t time_ms)
{
    struct top_job *top = forecast->top;
    const JobRecord *job = record_of(top->job);
    struct span span = span_from(forecast->pass, job, time_ms);
    int64_t end_ms = span.end_ms, work = forecast->pass->work;
    struct room room = open_room(forecast->pass, &forecast->counter.room, job, span);
    size_t most_leaves = most_leaves_at(forecast->pass, top->job, time_ms);

    forecast->pass->planning_work += forecast->pass->work - work;
    forecast->pass->work = work;
    room = room.cells ? room : forecast->counter.room;

    for (size_t i = 0; i < forecast->earlier->count; i++) {
        const struct top_job *other = &forecast->earlier->all[i];

        if (other->start_ms > time_ms && (other->start_ms < end_ms || end_ms == NEVER)) {
            room = room.cells == forecast->counter.room.cells ? room_copy(&room) : room;
            room_confine(&room, &other->left);
            forecast->pass->planning_work += WORK_PER_STEP + (int64_t)room.count;
        }
    }
    forecast->pass->planning_work += cost_of_fitting(forecast->pass, job->needs);

    bool fits = most_leaves ? fit_near(&top->fit, &forecast->counter.request, &room, most_leaves)
                            : fit_job(&top->fit, &forecast->counter.request, &room);

    if (room.cells != forecast->counter.room.cells)
        room_free(&room);
    return fits;
}

/* The next time at which a job that has failed to fit, though there is room, might fit. */
static int64_t next_opening_ms(struct forecast *forecast, int64_t time_ms)
{
    int64_t edge_ms = next_window_edge_ms(forecast->pass->state, time_ms);
    int64_t wait_end_ms = switch_wait_end_ms(forecast->pass, forecast->top->job);

    return wait_end_ms > time_ms ? MIN(edge_ms, wait_end_ms) : edge_ms;
}

/* Finds the earliest time at which the top job fits, and leaves the counter's room as it is then.
 * Returns false if there is no such time. */
static bool find_time(struct forecast *forecast)
{
    const struct tree *holding = &forecast->pass->state->holding;
    const struct job *job = tree_first(holding);
    size_t events = forecast->event_count;
    size_t next = 0;
    int64_t failures = 0;
    int64_t to_skip = 0;
    int64_t opening_ms = NEVER;
    int openings = 0;

    for (int64_t time_ms = forecast->pass->now_ms;;) {
        for (; job && job->end_ms <= time_ms; job = tree_after(holding, job))
            play_end_of(forecast, job);
        for (; next < events && forecast->events[next].time_ms <= time_ms; next++)
            if (!forecast->events[next].may_never_end)
                play(forecast, &forecast->events[next]);
        forecast->top->start_ms = time_ms;
        bool is_opening = time_ms == opening_ms;

        openings += is_opening;
        opening_ms = is_opening ? NEVER : opening_ms;
        if (fit_counter_may_fit(&forecast->counter) &&
            (to_skip-- <= 0 || time_ms == NEVER || is_opening)) {
            if (try_at(forecast, time_ms))
                return true;
            opening_ms = openings < MAX_OPENINGS && time_ms != NEVER
                             ? next_opening_ms(forecast, time_ms)
                             : NEVER;
            to_skip = ++failures > EAGER_TRIES + 2 * (int64_t)forecast->earlier->count
                          ? failures * failures / 64
                          : 0;
        }
        if (time_ms == NEVER)
            return false;
        time_ms =
            MIN(job ? job->end_ms : NEVER, next < events ? forecast->events[next].time_ms : NEVER);
        time_ms = MIN(time_ms, opening_ms);
    }
}

/* For a top job that is blocked by backfilled jobs with no walltime: picks the nodes that it would
 * get if those jobs ended. Otherwise a stream of such jobs could starve it. */
static void fit_as_if_all_ended(struct forecast *forecast)
{
    struct room room = room_copy(&forecast->counter.room);

    for (const struct event *event = forecast->events;
         event < forecast->events + forecast->event_count; event++)
        if (event->may_never_end)
            room_adjust(&room, event->job->needs, event->fit, event->what, event->times);
    if (!fit_job(&forecast->top->fit, &forecast->counter.request, &room))
        fit_free(&forecast->top->fit);
    room_free(&room);
}

static void subtract_room(struct top_job *from, const struct top_job *taker)
{
    room_adjust(&from->left, record_of(taker->job)->needs, &taker->fit, HOLDS_ALL, -1);
    from->spare_cpus = room_cpus(&from->left);
}

/* Plans `made`, of which only the job, verdict, blocking_job and preempts are set, and adds it to
 * the list. */
static void add_top_job(struct pass *pass, struct top_jobs *to, struct top_job made,
                        const struct start *supposed)
{
    const struct job *job = made.job;
    struct fit_request request = fit_request_of(pass->state, record_of(job), job->queue);

    request.in_forecast = true;

    struct forecast forecast = {pass, to, supposed, &made, fit_counter_new(request, &pass->room)};

    pass->planning_work += cost_of_fitting(pass, record_of(job)->needs);
    gather_events(&forecast);
    if (made.preempts)
        take_from_preemptible_queues(&forecast);
    made.has_sure_time = find_time(&forecast);
    if (!made.has_sure_time)
        fit_as_if_all_ended(&forecast);
    made.left = forecast.counter.room;
    subtract_room(&made, &made);

    int64_t end_ms = span_from(pass, record_of(job), made.start_ms).end_ms;

    for (size_t i = 0; i < to->count && made.start_ms != NEVER; i++)
        if (to->all[i].start_ms >= made.start_ms &&
            (to->all[i].start_ms < end_ms || end_ms == NEVER))
            subtract_room(&to->all[i], &made);
    APPEND(to->all, to->count, made);
    free(forecast.counter.parts);
    free(forecast.events);
}

void plan_top_job(struct pass *pass, const struct job *job, const struct ruling *ruling)
{
    add_top_job(pass, &pass->top_jobs,
                (struct top_job){job, ruling->verdict, ruling->blocking_job,
                                 !would_be_preemptible(pass, job)},
                NULL);
    limit_check_add(&pass->limit_check, job, NULL, 1);
}

const struct top_job *first_delayed(struct pass *pass, const struct start *start,
                                    struct top_jobs *moved)
{
    const struct top_job *delayed = NULL;
    int64_t planning_work = pass->planning_work;

    top_jobs_free(moved);
    for (size_t i = 0; i < pass->top_jobs.count && !delayed; i++) {
        const struct top_job *before = &pass->top_jobs.all[i];

        add_top_job(
            pass, moved,
            (struct top_job){before->job, before->verdict, before->blocking_job, before->preempts},
            start);
        if (moved->all[i].start_ms > before->start_ms ||
            moved->all[i].has_sure_time < before->has_sure_time)
            delayed = before;
    }
    pass->work += pass->planning_work - planning_work;
    pass->planning_work = planning_work;
    if (delayed)
        top_jobs_free(moved);
    return delayed;
}
