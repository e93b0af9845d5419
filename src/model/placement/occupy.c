#include "model/placement/occupy.h"

#include <assert.h>

#include "base/alloc.h"
#include "model/accounts/fair_share.h"
#include "model/placement/fit.h"
#include "model/placement/node_summary.h"
#include "model/placement/sockets.h"
#include "model/placement/typed_gpus.h"
#include "model/policy/budget.h"
#include "model/resources/amount.h"
#include "model/state/job_state.h"

static int by_node_then_chunk(const void *left, const void *right)
{
    const struct piece *a = *(struct piece *const *)left;
    const struct piece *b = *(struct piece *const *)right;

    return a->node != b->node ? COMPARE(a->node->index, b->node->index) : COMPARE(a, b);
}

static void mark_openers(const struct fit *fit)
{
    struct piece **sorted = NEW_ARRAY(struct piece *, fit->count);

    for (size_t i = 0; i < fit->count; i++)
        sorted[i] = &fit->pieces[i];
    qsort(sorted, fit->count, sizeof *sorted, by_node_then_chunk);
    for (size_t i = 0; i < fit->count; i++)
        sorted[i]->opens = i == 0 || sorted[i]->node != sorted[i - 1]->node;
    free(sorted);
}

/* A wide job's nodes are mostly neighbours, which spares a search. */
static const struct node *node_after(const struct state *state, const struct node *last,
                                     const char *name)
{
    const struct node *next =
        last && last->index + 1 < tree_count(&state->nodes) ? state->roster[last->index + 1] : NULL;

    return next && same(next->name, name) ? next : state_node(state, name);
}

bool fit_from_shares(const struct state *state, const Needs *needs, Share *const *shares,
                     size_t count, struct fit *fit)
{
    *fit = (struct fit){NEW_ARRAY(struct piece, count), count};
    for (size_t i = 0; i < count; i++) {
        const Share *share = shares[i];

        fit->pieces[i] =
            (struct piece){node_after(state, i ? fit->pieces[i - 1].node : NULL, share->node),
                           share->chunk,
                           share->count,
                           share->ncpus,
                           share->mem_bytes,
                           true,
                           share->tasks,
                           share->extra_gpus};
        if (!fit->pieces[i].node || share->chunk >= needs->n_chunks)
            return false;
    }
    if (needs->n_chunks > 1)
        mark_openers(fit);
    return count > 0;
}

void count_as_used(struct state *state, const Needs *needs, const struct fit *fit,
                   enum holding what, int64_t times)
{
    EACH_PIECE (piece, fit) {
        struct node *node = state->roster[piece->node->index];
        int64_t parts = times * piece->count;

        if (what & HOLDS_CPUS) {
            node->used.of[NCPUS] += parts * piece->ncpus;
            node->shared_cpus += needs->exclusive ? 0 : parts * piece->ncpus;
            node->exclusive_jobs += needs->exclusive && piece->opens ? times : 0;
        }
        if (what & HOLDS_REST) {
            node->used.of[MEM] += parts * piece->mem_bytes;
            amounts_count(AMOUNTS(needs->chunks[piece->chunk], amounts), node->used.of, parts);
            node->used.of[NGPUS] += times * piece->extra_gpus;
            typed_gpus_count(needs, piece, node->free_gpus, -times);
        }
        node_summary_note_use(state, node);
    }
    if (what & HOLDS_REST)
        amounts_count(AMOUNTS(needs, amounts), state->used.of, times);
}

static void announce_work(const struct state *state, const struct job *job)
{
    for (size_t i = 0; state->on_node_work && i < job->allocation_count; i++)
        state->on_node_work(state->observer, job->allocations[i].node, job->id);
}

static int64_t end_of(const JobRecord *job)
{
    if (job->state == JOB_STATE__EXITING)
        return job->moved_ms;
    return job_holds_cpus(job)
               ? job_deadline_ms(job, job->attempt->started_ms + job->attempt->suspended_ms)
               : NEVER;
}

void occupy(struct state *state, struct job *job)
{
    const JobRecord *record = record_of(job);
    bool runs = job_holds_cpus(record);
    bool valid = fit_from_shares(state, record->needs, record->attempt->shares,
                                 record->attempt->n_shares, &job->fit);

    assert(valid);
    job->allocations = NEW_ARRAY(struct node_job, job->fit.count);
    EACH_PIECE (piece, &job->fit) {
        if (piece->opens) {
            struct node_job *allocation = &job->allocations[job->allocation_count++];

            *allocation = (struct node_job){job->id, job, state->roster[piece->node->index]};
            tree_insert(&allocation->node->allocations, allocation);
            allocation->node->jobs++;
        }
    }
    count_as_used(state, record->needs, &job->fit, runs ? HOLDS_ALL : HOLDS_REST, 1);
    job->holds_sockets = runs && !record->attempt->preempted_by;
    count_sockets(state, job, 1);
    if (runs)
        usage_begin(job);
    budgets_commit(state, job, 1);
    job->end_ms = end_of(record);
    tree_insert(&state->holding, job);
    tree_insert(runs ? &job->queue->running : &state->suspended, job);
    announce_work(state, job);
}

/* A leased node is returned when it has been idle for long enough. */
static void note_last_use(struct state *state, const struct node *node)
{
    if (node->record->lease) {
        node->record->lease->last_used_ms = state->server->now_ms;
        records_save(state->records, key_by_name(SHELF_NODES, node->name), node->record);
    }
}

void vacate(struct state *state, struct job *job)
{
    bool runs = job_holds_cpus(record_of(job));

    state->changes_for_scheduler++;
    announce_work(state, job);
    tree_remove(runs ? &job->queue->running : &state->suspended, job);
    tree_remove(&state->holding, job);
    if (runs)
        usage_end(state, job);
    budgets_commit(state, job, -1);
    count_sockets(state, job, -1);
    count_as_used(state, record_of(job)->needs, &job->fit, runs ? HOLDS_ALL : HOLDS_REST, -1);
    for (size_t i = 0; i < job->allocation_count; i++) {
        tree_remove(&job->allocations[i].node->allocations, &job->allocations[i]);
        job->allocations[i].node->jobs--;
        note_last_use(state, job->allocations[i].node);
    }
    fit_free(&job->fit);
    free(job->allocations);
    job->allocations = NULL;
    job->allocation_count = 0;
}
