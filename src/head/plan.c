#include "head/plan.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "head/launch.h"
#include "model/cluster/maintenance.h"
#include "model/state/phrase.h"
#include "store/store.h"
#include "wire/signal_target.h"

enum {
    PLAN_BYTES = 4 << 20
}; /* a plan's launches end with the one that passes this */

static int in_order(const void *left, const void *right)
{
    const struct attempt_id *a = left;
    const struct attempt_id *b = right;

    return a->job_id != b->job_id ? COMPARE(a->job_id, b->job_id) : COMPARE(a->number, b->number);
}

void known_from_report(struct known *known, const Report *report)
{
    free(known->attempts);
    *known = (struct known){NEW_ARRAY(struct attempt_id, report->n_attempts), report->n_attempts};
    for (size_t i = 0; i < known->count; i++)
        known->attempts[i] =
            (struct attempt_id){report->attempts[i]->job_id, report->attempts[i]->attempt};
    qsort(known->attempts, known->count, sizeof *known->attempts, in_order);
}

/* A node is sent the signal 0 in place of each that is not for it. */
static void add_signals(Terms *terms, const Attempt *attempt, bool is_first)
{
    size_t untargeted = attempt->n_signals - attempt->n_signal_targets;

    if (!is_first && attempt->n_signal_targets == 0)
        return;
    for (size_t i = 0; i < attempt->n_signals; i++) {
        int64_t target = i < untargeted ? TO_WHOLE_JOB : attempt->signal_targets[i - untargeted];
        bool is_for_node = is_first || (target != TO_WHOLE_JOB && target != TO_SCRIPT);

        APPEND(terms->signals, terms->n_signals, is_for_node ? attempt->signals[i] : 0);
        APPEND(terms->signal_targets, terms->n_signal_targets, target);
    }
    terms->signals_sent = attempt->signals_sent;
}

static void add_sockets(Terms *terms, const struct job *job, const struct node *node)
{
    EACH_PIECE (piece, &job->fit) {
        const Share *share = record_of(job)->attempt->shares[piece - job->fit.pieces];

        for (size_t i = 0; piece->node == node && i < share->n_socket_cpus; i++)
            APPEND(terms->socket_cpus, terms->n_socket_cpus, share->socket_cpus[i]);
        for (size_t i = 0; piece->node == node && i < share->n_socket_gpus; i++)
            APPEND(terms->socket_gpus, terms->n_socket_gpus, share->socket_gpus[i]);
    }
}

static Terms *terms_of(const struct job *job, const struct node *node,
                       const struct running_use *uses)
{
    const JobRecord *record = record_of(job);
    bool is_first = node == job->allocations[0].node;
    Terms *terms = WIRE_NEW(terms);

    terms->suspended = record->state == JOB_STATE__SUSPENDED;
    terms->walltime_s = record->walltime_s;
    terms->node_ncpus = node->capacity.of[NCPUS];
    terms->node_ngpus = node->capacity.of[NGPUS];
    terms->cput_s = record->cput_s;
    if (record->cput_s) {
        int64_t elsewhere_ms = is_first ? running_use_sum(uses, job, node->name).cput_ms : 0;

        terms->cput_ms = MAX(1000 * record->cput_s - elsewhere_ms, 1);
    }
    add_signals(terms, record->attempt, is_first);
    add_sockets(terms, job, node);
    if (record->state == JOB_STATE__EXITING && !record->deleted) {
        struct text stop_reason = {0};

        TELL_PHRASE(&stop_reason, record, note);
        terms->stop_reason = text_take(&stop_reason);
    }
    return terms;
}

Plan *plan_new(const struct state *state, const struct node *node, const struct running_use *uses,
               struct known *known, bool *whole)
{
    struct known now = {NEW_ARRAY(struct attempt_id, tree_count(&node->allocations))};
    Plan *plan = WIRE_NEW(plan);
    size_t bytes = 0;

    *whole = true;
    wire_set(&plan->boot, node->record->machine->boot);
    plan->order = maintenance_order_for(state, node);
    TREE_EACH (const struct node_job, allocation, &node->allocations) {
        const struct job *job = allocation->job;
        struct attempt_id id = {job->id, record_of(job)->attempt->number};

        if (record_of(job)->attempt->n_awaited > 0 && record_of(job)->state == JOB_STATE__RUNNING)
            continue;

        PlannedAttempt *attempt = WIRE_NEW(planned_attempt);
        bool has_it = bsearch(&id, known->attempts, known->count, sizeof id, in_order);

        attempt->job_id = id.job_id;
        attempt->attempt = id.number;
        /* A restored attempt that the node does not have is over, and must not begin again. */
        attempt->stop = record_of(job)->state == JOB_STATE__EXITING ||
                        (record_of(job)->attempt->restored && !has_it);
        attempt->terms = terms_of(job, node, uses);
        if (!has_it && !attempt->stop && bytes < PLAN_BYTES) {
            attempt->launch = launch_of(state, job, node);
            bytes += launch__get_packed_size(attempt->launch);
        }
        if (has_it || attempt->stop || attempt->launch)
            now.attempts[now.count++] = id;
        else
            *whole = false;
        APPEND(plan->attempts, plan->n_attempts, attempt);
    }
    free(known->attempts);
    *known = now;
    return plan;
}
