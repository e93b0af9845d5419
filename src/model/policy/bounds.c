#include "model/policy/bounds.h"

#include <sys/param.h>

#include "model/accounts/qos.h"
#include "model/resources/chunks.h"
#include "model/resources/needs.h"
#include "wire/object.h"

static int64_t parts_of(const JobRecord *job, const struct fit *fit)
{
    int64_t parts = fit ? 0 : count_parts(job->needs);

    for (size_t i = 0; fit && i < fit->count; i++)
        parts += fit->pieces[i].count;
    return parts;
}

static int64_t number_in(struct amounts list, const char *name)
{
    const Amount *amount = amounts_find(list, name);

    return amount ? amount->number : 0;
}

/* How much the job has of what `bound` is about. No time limit is more than any. */
static int64_t measure(const JobRecord *job, const struct fit *fit, const Amount *bound)
{
    int64_t most = number_in(AMOUNTS(job->needs, amounts), bound->name);

    if (bound->consumable)
        return needs_total(job->needs, fit).of[bound->slot];
    if (same(bound->name, "walltime"))
        return job->walltime_s ? job->walltime_s : NEVER;
    if (same(bound->name, "cput"))
        return job->cput_s ? job->cput_s : NEVER;
    if (same(bound->name, "nodect"))
        return parts_of(job, fit);
    for (size_t i = 0; i < job->needs->n_chunks; i++)
        most = MAX(most, number_in(AMOUNTS(job->needs->chunks[i], amounts), bound->name));
    return most;
}

int64_t measure_held(const struct state *state, const JobRecord *job, const struct fit *fit,
                     const Amount *bound)
{
    int64_t nodes = 0;

    if (bound->consumable)
        return job_held(state, job, fit).of[bound->slot];
    if (!same(bound->name, "nodect"))
        return measure(job, fit, bound);
    for (size_t i = 0; fit && i < fit->count; i++)
        nodes += fit->pieces[i].opens;
    return fit ? nodes : least_nodes(job->needs);
}

static struct outcome check_policy(const Policy *policy, const char *whose, const JobRecord *job,
                                   const struct fit *fit, bool has_any_walltime)
{
    for (size_t i = 0; i < policy->n_minimum + policy->n_maximum; i++) {
        bool is_least = i < policy->n_minimum;
        const Amount *bound =
            is_least ? policy->minimum[i] : policy->maximum[i - policy->n_minimum];
        int64_t has = measure(job, fit, bound);

        if (is_least ? has < bound->number
                     : has > bound->number && !(has_any_walltime && same(bound->name, "walltime")))
            return refuse(STATUS__TOO_LARGE, "%s %s is %s %s's %s of %s", bound->name,
                          has == NEVER ? "unlimited" : show_typed(bound->type, has).text,
                          is_least ? "under" : "over", whose,
                          is_least ? "resources_min" : "resources_max",
                          show_typed(bound->type, bound->number).text);
    }
    return done();
}

struct outcome check_bounds(const struct state *state, const JobRecord *job,
                            const struct queue *queue, const struct fit *fit)
{
    struct outcome outcome =
        check_policy(queue->record->policy, queue->name, job, fit,
                     *job->qos && qos_of(state, job)->record->overrides_queue_walltime);

    return refused(&outcome) ? outcome
                             : check_policy(state->server->policy, "the server", job, fit, false);
}
