#include "model/accounts/qos.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "model/accounts/fair_share.h"

struct qos *state_qos(const struct state *state, const char *name)
{
    return tree_find(&state->qos, &name);
}

struct qos *qos_of(const struct state *state, const JobRecord *job)
{
    return state_qos(state, *job->qos ? job->qos : NORMAL_QOS);
}

struct qos *queue_qos_of(const struct state *state, const JobRecord *job)
{
    struct qos *qos = *job->queue_qos ? state_qos(state, job->queue_qos) : NULL;

    return qos && qos != qos_of(state, job) ? qos : NULL;
}

bool qos_preempts(const struct qos *qos, const struct qos *victim)
{
    return victim->is_preemptible && list_names(qos->record->preempts, "", victim->name);
}

/* Names with a sign only change what the parent allows. */
static bool is_whole_list(const char *list)
{
    EACH_ITEM (item, list)
        if (!strchr("+-", *item.text))
            return true;
    return false;
}

bool may_use_qos(const struct state *state, const struct association *association, const char *name)
{
    bool is_open = !state->server->requires_account;

    EACH_ASSOCIATION_UP (level, state, association) {
        const char *list = level->settings ? level->settings->record->qos : "";

        if (list_names(list, "", name) || list_names(list, "+", name))
            return true;
        if (list_names(list, "-", name) || is_whole_list(list))
            return false;
        is_open &= !*list;
    }
    return is_open || same_ignoring_case(name, NORMAL_QOS);
}

const char *default_qos(const struct state *state, const struct association *association)
{
    const char *only = NULL;

    EACH_ASSOCIATION_UP (level, state, association)
        if (level->settings && *level->settings->record->default_qos)
            return level->settings->record->default_qos;
    if (may_use_qos(state, association, NORMAL_QOS))
        return NORMAL_QOS;
    TREE_EACH (const struct qos, qos, &state->qos)
        if (may_use_qos(state, association, qos->name))
            only = only ? NORMAL_QOS : qos->name;
    return only ? only : NORMAL_QOS;
}

void qos_added(struct state *state, void *object)
{
    struct qos *qos = object;
    char *party = format_string("q:%s", qos->name);

    qos->tallies = tallies_new();
    qos->usage = usage_of(state, party);
    free(party);
}

static void find_preemptible_qos(struct state *state, const struct qos *leaving)
{
    state->has_preemptible_qos = false;
    TREE_EACH (struct qos, qos, &state->qos)
        qos->is_preemptible = false;
    TREE_EACH (const struct qos, qos, &state->qos) {
        EACH_ITEM (name, qos == leaving ? "" : qos->record->preempts) {
            struct qos *victim = state_qos(state, name.text);

            if (victim && victim != leaving)
                state->has_preemptible_qos = victim->is_preemptible = true;
        }
    }
}

void qos_refresh(struct state *state, void *qos)
{
    (void)qos;
    find_preemptible_qos(state, NULL);
}

void qos_removing(struct state *state, void *qos)
{
    find_preemptible_qos(state, qos);
    usage_delete(state, ((struct qos *)qos)->usage, NULL);
}

void qos_free(struct state *state, void *qos)
{
    (void)state;
    tallies_free(&((struct qos *)qos)->tallies);
}
