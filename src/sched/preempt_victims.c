/* preempt_victims.c - whom to preempt: as few jobs as will do, and of those the least deserving.
 *
 * The fewest is a covering problem. A greedy choice gives a set from which none can be spared, and
 * a bounded search then looks for a smaller one. On small clusters that search is exhaustive. */
#include "base/alloc.h"
#include "model/accounts/qos.h"
#include "model/accounts/tally.h"
#include "model/jobs/preempt.h"
#include "model/resources/needs.h"
#include "sched/fit_counter.h"
#include "sched/pass.h"

struct victim_candidate {
    const struct job *job;
    size_t preference; /* the lower, the sooner it goes */
    int64_t ncpus;
    int64_t node_yield; /* CPUs to be had on its first node for each victim there, times 1024 */
    bool chosen;
};

struct victim_search {
    struct pass *pass;
    struct fit_counter counter; /* with the chosen gone */
    struct victim_candidate *candidates;
    size_t count;
    int64_t work_left;
};

static int first_to_go(const void *left, const void *right)
{
    const struct job *a = ((const struct preemptible *)left)->job;
    const struct job *b = ((const struct preemptible *)right)->job;

    if (queue_is_preemptible(a->queue) != queue_is_preemptible(b->queue))
        return queue_is_preemptible(a->queue) ? -1 : 1;
    if (a->queue->record->priority != b->queue->record->priority)
        return COMPARE(a->queue->record->priority, b->queue->record->priority);
    if (a->parties->qos->record->priority != b->parties->qos->record->priority)
        return COMPARE(a->parties->qos->record->priority, b->parties->qos->record->priority);
    if (record_of(a)->attempt->started_ms != record_of(b)->attempt->started_ms)
        return COMPARE(record_of(b)->attempt->started_ms, record_of(a)->attempt->started_ms);
    return COMPARE(b->id, a->id);
}

static bool has_running_jobs_of_preemptible_qos(const struct state *state)
{
    if (!state->has_preemptible_qos)
        return false;
    TREE_EACH (const struct qos, qos, &state->qos) {
        const struct tally *all =
            qos->is_preemptible ? tree_find(&qos->tallies, &(const char *){ALL_PARTIES}) : NULL;

        if (all && all->jobs[JOB_STATE__RUNNING] > 0)
            return true;
    }
    return false;
}

void find_preemptibles(struct pass *pass)
{
    const struct state *state = pass->state;
    struct limit_check limit_check = limit_check_new(state);
    size_t count = 0;

    if (pass->knows_preemptibles)
        return;
    pass->knows_preemptibles = true;

    bool by_qos = has_running_jobs_of_preemptible_qos(state);

    TREE_EACH (const struct queue, queue, &state->queues) {
        bool may_any_yield =
            queue_is_preemptible(queue) || queue_has_limits(state, queue, LIMIT__RULE__RUN_SOFT);

        if (!may_any_yield && !by_qos)
            continue;
        TREE_EACH (const struct job, job, &queue->running) {
            if (!may_any_yield && !job->parties->qos->is_preemptible)
                continue;
            if (can_preempt_now(job))
                APPEND(pass->preemptibles, count, ((struct preemptible){job}));
            else if (record_of(job)->state == JOB_STATE__EXITING)
                limit_check_add(&limit_check, job, &job->fit, -1);
        }
    }
    if (count)
        qsort(pass->preemptibles, count, sizeof *pass->preemptibles, first_to_go);
    for (size_t i = 0; i < count; i++) {
        const struct job *job = pass->preemptibles[i].job;
        bool is_above = take_if_above_soft_limit(&limit_check, job);

        if (is_above || queue_is_preemptible(job->queue) || job->parties->qos->is_preemptible) {
            pass->preemptibles[pass->preemptible_count++] = (struct preemptible){job, is_above};
            pass->preemptible_cpus += record_of(job)->needs->exclusive
                                          ? MAX_CPUS
                                          : needs_ncpus(record_of(job)->needs, &job->fit);
        }
    }
    limit_check_free(&limit_check);
}

static void choose(struct victim_search *search, struct victim_candidate *candidate, bool chosen)
{
    const struct job *job = candidate->job;

    if (candidate->chosen != chosen)
        fit_counter_adjust(&search->counter, record_of(job)->needs, &job->fit,
                           preemption_frees(job), chosen ? 1 : -1);
    candidate->chosen = chosen;
    search->work_left -= 2 * (int64_t)job->fit.count;
}

static bool is_enough(struct victim_search *search)
{
    if (needs_search(search->counter.request.needs) && fit_counter_may_fit(&search->counter))
        search->work_left -= cost_of_fitting(search->pass, search->counter.request.needs);
    return fit_counter_fits(&search->counter);
}

/* Whether jobs that are on their way out will make the room anyway. */
static bool is_only_a_matter_of_time(struct victim_search *search)
{
    const struct tree *holding = &search->pass->state->holding;
    bool enough = false;

    for (int64_t times = 1; times >= -1; times -= 2) {
        for (const struct job *job = tree_first(holding);
             job && job->end_ms <= search->pass->now_ms; job = tree_after(holding, job))
            if (record_of(job)->state == JOB_STATE__EXITING)
                fit_counter_adjust(&search->counter, record_of(job)->needs, &job->fit, HOLDS_ALL,
                                   times);
        enough |= times > 0 && fit_counter_fits(&search->counter);
    }
    return enough;
}

static int first_to_spare(const void *left, const void *right)
{
    const struct victim_candidate *a = left;
    const struct victim_candidate *b = right;

    if (a->node_yield != b->node_yield)
        return COMPARE(a->node_yield, b->node_yield);
    return a->ncpus != b->ncpus ? COMPARE(a->ncpus, b->ncpus)
                                : COMPARE(b->preference, a->preference);
}

static int by_preference(const void *a, const void *b)
{
    return COMPARE(((const struct victim_candidate *)a)->preference,
                   ((const struct victim_candidate *)b)->preference);
}

/* Starts with all candidates as victims, and spares each that the job can do without. Those that
 * free the fewest CPUs on their node are spared first. */
static size_t spare_greedily(struct victim_search *search)
{
    int64_t *victims_on = NEW_ARRAY(int64_t, search->counter.room.count);
    size_t chosen = search->count;

    for (size_t i = 0; i < search->count; i++)
        victims_on[search->candidates[i].job->allocations[0].node->index]++;
    for (size_t i = 0; i < search->count; i++) {
        const struct node *node = search->candidates[i].job->allocations[0].node;

        search->candidates[i].node_yield =
            1024 * room_on(&search->counter.room, node)[NCPUS] / victims_on[node->index];
    }
    qsort(search->candidates, search->count, sizeof *search->candidates, first_to_spare);
    for (size_t i = 0; i < search->count; i++) {
        choose(search, &search->candidates[i], false);
        if (is_enough(search))
            chosen--;
        else
            choose(search, &search->candidates[i], true);
    }
    qsort(search->candidates, search->count, sizeof *search->candidates, by_preference);
    free(victims_on);
    return chosen;
}

/* Looks for `missing` more victims among the candidates from `first` on, and leaves them chosen. */
static bool search_deeper(struct victim_search *search, size_t first, size_t missing)
{
    if (missing == 0)
        return is_enough(search);
    for (size_t i = first; i + missing <= search->count && search->work_left > 0; i++) {
        choose(search, &search->candidates[i], true);
        if (search_deeper(search, i + 1, missing - 1))
            return true;
        choose(search, &search->candidates[i], false);
    }
    return false;
}

static void narrow_down(struct victim_search *search)
{
    size_t most = spare_greedily(search);
    bool *greedy = NEW_ARRAY(bool, search->count);
    bool found = false;

    for (size_t i = 0; i < search->count; i++) {
        greedy[i] = search->candidates[i].chosen;
        choose(search, &search->candidates[i], false);
    }
    search->work_left = SLICE_WORK;
    for (size_t size = 1; size <= most && !found && search->work_left > 0; size++)
        found = search_deeper(search, 0, size);
    for (size_t i = 0; i < search->count && !found; i++)
        choose(search, &search->candidates[i], greedy[i]);
    free(greedy);
}

static int by_id(const void *a, const void *b)
{
    return by_number(*(const struct job *const *)a, *(const struct job *const *)b);
}

bool choose_victims(struct pass *pass, const struct fit_request *request, struct room *room,
                    struct start *start)
{
    struct victim_search search = {pass, fit_counter_new(*request, room),
                                   NEW_ARRAY(struct victim_candidate, pass->preemptible_count)};
    bool may_help = !is_only_a_matter_of_time(&search);

    for (size_t i = 0; may_help && i < pass->preemptible_count; i++) {
        const struct job *job = pass->preemptibles[i].job;

        if (is_preemptible_by(job, pass->preemptibles[i].above_soft_limit, start->job)) {
            search.candidates[search.count] =
                (struct victim_candidate){job, i, needs_ncpus(record_of(job)->needs, &job->fit)};
            choose(&search, &search.candidates[search.count++], true);
        }
    }
    pass->work += cost_of_fitting(pass, request->needs) - search.work_left;
    if (search.count > 0 && fit_counter_fits(&search.counter)) {
        narrow_down(&search);
        pass->work += SLICE_WORK - search.work_left;
        for (size_t i = 0; i < search.count; i++) {
            const struct job *victim = search.candidates[i].job;

            if (search.candidates[i].chosen) {
                room_adjust(room, record_of(victim)->needs, &victim->fit, preemption_frees(victim),
                            1);
                APPEND(start->victims, start->victim_count, victim);
            }
        }
    }
    if (start->victim_count)
        qsort(start->victims, start->victim_count, sizeof *start->victims, by_id);
    fit_counter_free(&search.counter);
    free(search.candidates);
    return start->victim_count > 0;
}
