#include "model/policy/job_account.h"

#include <stdio.h>
#include <string.h>

#include "model/policy/access.h"
#include "model/policy/limit_scope.h"
#include "model/resources/amount.h"
#include "model/state/format.h"

static struct outcome about(const char *attribute, struct outcome outcome)
{
    snprintf(outcome.attribute, sizeof outcome.attribute, "%s", attribute);
    return outcome;
}

static struct outcome refuse_account(const struct state *state, const Caller *caller,
                                     const char *name)
{
    const struct account *usual = default_account(state, caller);
    struct error cure = {"ask a manager or a coordinator to add you to one"};

    if (usual)
        error_set(&cure, "yours is %s, and sshare -U lists all that you are in",
                  usual->settings.name);
    if (!*name)
        return refuse(STATUS__UNKNOWN_ACCOUNT, "a job needs an account, and %s is in none; %s",
                      caller->user, cure.text);
    if (!state_account(state, name))
        return refuse(STATUS__UNKNOWN_ACCOUNT, "there is no account %.64s; %s", name, cure.text);
    return refuse(STATUS__UNKNOWN_ACCOUNT, "%s is not in account %s; %s", caller->user, name,
                  cure.text);
}

static struct outcome choose_account(const struct state *state, const Caller *caller,
                                     JobRecord *job, bool is_owner)
{
    const char *asked = job->spec->account;
    const struct account *account = *asked     ? state_account(state, asked)
                                    : is_owner ? default_account(state, caller)
                                               : NULL;

    if (state->server->requires_account &&
        !(account && (!is_owner || account_has_member(state, account, caller))))
        return about("Account_Name", refuse_account(state, caller, asked));
    if (account)
        wire_set(&job->spec->account, account->settings.name);
    wire_set(&job->account,
             account && account_parent(state, account) ? account->settings.name : "");
    return done();
}

static struct outcome refuse_qos(const struct state *state, const struct association *association,
                                 const JobRecord *job, const char *name)
{
    struct text allowed = {0};

    TREE_EACH (const struct qos, qos, &state->qos)
        if (may_use_qos(state, association, qos->name))
            text_printf(&allowed, "%s%s", allowed.size ? ", " : "", qos->name);

    struct outcome outcome = refuse(
        STATUS__UNKNOWN_QOS, "%s %.64s; in account %s, %s may use %s",
        state_qos(state, name) ? "the job may not have QOS" : "there is no QOS", name,
        association->account->settings.name, job->owner, allowed.size ? allowed.data : "none");

    text_free(&allowed);
    return about("qos", outcome);
}

static struct outcome choose_qos(const struct state *state, const Caller *caller, JobRecord *job,
                                 bool is_owner)
{
    const struct association *association = nearest_association(account_of(state, job), job->owner);
    const char *name = *job->spec->qos ? job->spec->qos : default_qos(state, association);
    const struct qos *qos = state_qos(state, name);

    wire_set(&job->qos, qos && !same(qos->name, NORMAL_QOS) ? qos->name : "");
    if (!qos && tree_count(&state->qos) == 1 && !state->server->requires_account)
        return done_but("QOS %.64s is ignored, since this cluster has only " NORMAL_QOS, name);
    if (!qos || (is_owner && !may_use_qos(state, association, qos->name)))
        return refuse_qos(state, association, job, name);
    return is_owner ? check_access(qos->record->policy, "QOS ", qos->name, caller) : done();
}

struct outcome assign_account(const struct state *state, const Caller *caller, JobRecord *job)
{
    bool is_owner = same(caller->user, job->owner);
    struct outcome outcome =
        format_has(state, 2) ? choose_account(state, caller, job, is_owner) : done();

    return refused(&outcome) || !format_has(state, 2) ? outcome
                                                      : choose_qos(state, caller, job, is_owner);
}

/* A list that only keeps some out lets all others in. */
static bool lets_others_in(const char *list)
{
    EACH_ITEM (item, list)
        if (*item.text != '-')
            return false;
    return true;
}

/* The nearest that is named decides. */
static bool takes_account(const struct state *state, const char *list,
                          const struct account *account)
{
    for (; account; account = account_parent(state, account)) {
        if (list_names(list, "-", account->settings.name))
            return false;
        if (list_names(list, "", account->settings.name))
            return true;
    }
    return lets_others_in(list);
}

struct outcome check_queue_takes_account(const struct state *state, const struct queue *queue,
                                         const JobRecord *job)
{
    const char *accounts = queue->record->accounts, *list = queue->record->allowed_qos;
    const char *qos = *job->qos ? job->qos : NORMAL_QOS;

    if (*accounts && !takes_account(state, accounts, account_of(state, job)))
        return about("Account_Name",
                     refuse(STATUS__UNKNOWN_ACCOUNT,
                            "queue %s does not take account %s; its acl_accounts are %.200s",
                            queue->name, account_of(state, job)->settings.name, accounts));
    if (list_names(list, "-", qos) || !(list_names(list, "", qos) || lets_others_in(list)))
        return about("qos", refuse(STATUS__UNKNOWN_QOS,
                                   "queue %s does not take QOS %s; its acl_qos are %.200s",
                                   queue->name, qos, list));
    return done();
}

void follow_accounts(const struct state *state, const struct queue *queue, JobRecord *job)
{
    const struct qos *qos = *queue->record->qos ? state_qos(state, queue->record->qos) : NULL;

    wire_set(&job->queue_qos, qos ? qos->name : "");

    const Amount *most = amounts_find(AMOUNTS(job->spec, resources), "walltime")
                             ? NULL
                             : nearest_maximum(state, queue, job, "walltime");

    if (most && (!job->walltime_s || job->walltime_s > most->number))
        job->walltime_s = most->number;
}
