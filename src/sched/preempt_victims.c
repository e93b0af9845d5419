/* preempt_victims.c - whom to preempt: as few jobs as will do, and of those the least deserving.
 *
 * The fewest is a covering problem. A greedy choice gives a set from which none can be spared, and
 * a bounded search then looks for a smaller one. On small clusters that search is exhaustive. */
#include "base/alloc.h"
#include "model/jobs/preempt.h"
#include "model/resources/needs.h"
#include "sched/fit_counter.h"
#include "sched/pass.h"

struct candidate {
    const struct job *job;
    size_t preference; /* the lower, the sooner it goes */
    int64_t ncpus;
    int64_t node_yield; /* CPUs to be had on its first node for each victim there, times 1024 */
    bool chosen;
};

struct hunt {
    struct pass *pass;
    struct gauge gauge; /* with the chosen gone */
    struct candidate *candidates;
    size_t count;
    int64_t work_left;
};

static int first_to_go(const void *left, const void *right)
{
    const struct job *a = ((const struct yielder *)left)->job;
    const struct job *b = ((const struct yielder *)right)->job;

    if (queue_yields(a->queue) != queue_yields(b->queue))
        return queue_yields(a->queue) ? -1 : 1;
    if (a->queue->record->priority != b->queue->record->priority)
        return COMPARE(a->queue->record->priority, b->queue->record->priority);
    if (a->record->started_ms != b->record->started_ms)
        return COMPARE(b->record->started_ms, a->record->started_ms);
    return COMPARE(b->id, a->id);
}

void find_yielders(struct pass *pass)
{
    const struct state *state = pass->state;
    struct ledger ledger = ledger_new(state);
    size_t count = 0;

    if (pass->knows_yielders)
        return;
    pass->knows_yielders = true;
    TREE_EACH (const struct queue, queue, &state->queues) {
        if (!queue_yields(queue) && !queue_has_limits(state, queue, LIMIT__RULE__RUN_SOFT))
            continue;
        TREE_EACH (const struct job, job, &queue->running) {
            if (job_can_yield(job))
                APPEND(pass->yielders, count, ((struct yielder){job}));
            else if (job->record->state == JOB_STATE__EXITING)
                ledger_add(&ledger, job, &job->fit, -1);
        }
    }
    if (count)
        qsort(pass->yielders, count, sizeof *pass->yielders, first_to_go);
    for (size_t i = 0; i < count; i++) {
        const struct job *job = pass->yielders[i].job;
        bool is_above = take_if_above_soft_limit(&ledger, job);

        if (is_above || queue_yields(job->queue)) {
            pass->yielders[pass->yielder_count++] = (struct yielder){job, is_above};
            pass->yielding_cpus +=
                job->record->exclusive ? MAX_CPUS : job_ncpus(job->record, &job->fit);
        }
    }
    ledger_free(&ledger);
}

static void choose(struct hunt *hunt, struct candidate *candidate, bool chosen)
{
    const struct job *job = candidate->job;

    if (candidate->chosen != chosen)
        gauge_adjust(&hunt->gauge, job->record, &job->fit, yield_frees(job), chosen ? 1 : -1);
    candidate->chosen = chosen;
    hunt->work_left -= 2 * (int64_t)job->fit.count;
}

static bool is_enough(struct hunt *hunt)
{
    if (hunt->gauge.ask.job->n_chunks > 1 && gauge_may_fit(&hunt->gauge))
        hunt->work_left -= cost_of_fitting(hunt->pass, hunt->gauge.ask.job);
    return gauge_fits(&hunt->gauge);
}

/* Whether jobs that are on their way out will make the room anyway. */
static bool is_only_a_matter_of_time(struct hunt *hunt)
{
    const struct tree *holding = &hunt->pass->state->holding;
    bool enough = false;

    for (int64_t times = 1; times >= -1; times -= 2) {
        for (const struct job *job = tree_first(holding); job && job->end_ms <= hunt->pass->now_ms;
             job = tree_after(holding, job))
            if (job->record->state == JOB_STATE__EXITING)
                gauge_adjust(&hunt->gauge, job->record, &job->fit, HOLDS_ALL, times);
        enough |= times > 0 && gauge_fits(&hunt->gauge);
    }
    return enough;
}

static int first_to_spare(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;

    if (a->node_yield != b->node_yield)
        return COMPARE(a->node_yield, b->node_yield);
    return a->ncpus != b->ncpus ? COMPARE(a->ncpus, b->ncpus)
                                : COMPARE(b->preference, a->preference);
}

static int by_preference(const void *a, const void *b)
{
    return COMPARE(((const struct candidate *)a)->preference,
                   ((const struct candidate *)b)->preference);
}

/* With all chosen, spares each that can be spared: first on the nodes where a victim buys least. */
static size_t spare_greedily(struct hunt *hunt)
{
    int64_t *victims_on = NEW_ARRAY(int64_t, hunt->gauge.room.count);
    size_t chosen = hunt->count;

    for (size_t i = 0; i < hunt->count; i++)
        victims_on[hunt->candidates[i].job->allocations[0].node->index]++;
    for (size_t i = 0; i < hunt->count; i++) {
        const struct node *node = hunt->candidates[i].job->allocations[0].node;

        hunt->candidates[i].node_yield =
            1024 * room_on(&hunt->gauge.room, node)[NCPUS] / victims_on[node->index];
    }
    qsort(hunt->candidates, hunt->count, sizeof *hunt->candidates, first_to_spare);
    for (size_t i = 0; i < hunt->count; i++) {
        choose(hunt, &hunt->candidates[i], false);
        if (is_enough(hunt))
            chosen--;
        else
            choose(hunt, &hunt->candidates[i], true);
    }
    qsort(hunt->candidates, hunt->count, sizeof *hunt->candidates, by_preference);
    free(victims_on);
    return chosen;
}

/* Looks for `missing` more victims among the candidates from `first` on, and leaves them chosen. */
static bool search(struct hunt *hunt, size_t first, size_t missing)
{
    if (missing == 0)
        return is_enough(hunt);
    for (size_t i = first; i + missing <= hunt->count && hunt->work_left > 0; i++) {
        choose(hunt, &hunt->candidates[i], true);
        if (search(hunt, i + 1, missing - 1))
            return true;
        choose(hunt, &hunt->candidates[i], false);
    }
    return false;
}

static void narrow_down(struct hunt *hunt)
{
    size_t most = spare_greedily(hunt);
    bool *greedy = NEW_ARRAY(bool, hunt->count);
    bool found = false;

    for (size_t i = 0; i < hunt->count; i++) {
        greedy[i] = hunt->candidates[i].chosen;
        choose(hunt, &hunt->candidates[i], false);
    }
    hunt->work_left = SLICE_WORK;
    for (size_t size = 1; size <= most && !found && hunt->work_left > 0; size++)
        found = search(hunt, 0, size);
    for (size_t i = 0; i < hunt->count && !found; i++)
        choose(hunt, &hunt->candidates[i], greedy[i]);
    free(greedy);
}

static int by_id(const void *a, const void *b)
{
    return by_number(*(const struct job *const *)a, *(const struct job *const *)b);
}

bool choose_victims(struct pass *pass, const struct ask *ask, struct room *room,
                    struct start *start)
{
    struct hunt hunt = {pass, gauge_new(*ask, room),
                        NEW_ARRAY(struct candidate, pass->yielder_count)};
    bool may_help = !is_only_a_matter_of_time(&hunt);

    for (size_t i = 0; may_help && i < pass->yielder_count; i++) {
        const struct job *job = pass->yielders[i].job;

        if (yields_to(job->queue, pass->yielders[i].above_soft_limit, start->job->queue)) {
            hunt.candidates[hunt.count] =
                (struct candidate){job, i, job_ncpus(job->record, &job->fit)};
            choose(&hunt, &hunt.candidates[hunt.count++], true);
        }
    }
    pass->work += cost_of_fitting(pass, ask->job) - hunt.work_left;
    if (hunt.count > 0 && gauge_fits(&hunt.gauge)) {
        narrow_down(&hunt);
        pass->work += SLICE_WORK - hunt.work_left;
        for (size_t i = 0; i < hunt.count; i++) {
            const struct job *victim = hunt.candidates[i].job;

            if (hunt.candidates[i].chosen) {
                room_adjust(room, victim->record, &victim->fit, yield_frees(victim), 1);
                APPEND(start->victims, start->victim_count, victim);
            }
        }
    }
    if (start->victim_count)
        qsort(start->victims, start->victim_count, sizeof *start->victims, by_id);
    gauge_free(&hunt.gauge);
    free(hunt.candidates);
    return start->victim_count > 0;
}
