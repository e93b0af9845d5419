#include "model/jobs/mail.h"

#include "base/alloc.h"
#include "base/list.h"
#include "model/accounts/account.h"
#include "model/policy/budget.h"
#include "model/state/job_id.h"
#include "model/state/phrase.h"
#include <stdlib.h>
#include <sys/param.h>

/* An array speaks for its elements, unless it is told otherwise. */
static bool asks_for(const JobRecord *job, char point)
{
    return strchr(job->spec->mail_points, point) &&
           (!is_element(job->id) || strchr(job->spec->mail_points, 'j'));
}

/* A message's body begins with the job's id and name. */
static Phrase *body_about(const struct state *state, const JobRecord *job, Phrase__Code job_event)
{
    return PHRASE_OF(job_event, WORD(name_of(state, job).text), WORD(job->spec->name));
}

/* These two take over the phrases. */
static void post_to(struct state *state, const char *recipients, Phrase *subject, Phrase *body)
{
    Mail *mail = WIRE_NEW(mail);

    mail->number = ++state->server->last_mail;
    wire_set(&mail->recipients, recipients);
    SET_PHRASE(state, mail, subject, subject);
    SET_PHRASE(state, mail, body, body);
    records_save(state->records, key_by_number(SHELF_MAIL, mail->number), mail);
    wire_free(mail);
}

static void post(struct state *state, const JobRecord *job, Phrase *body)
{
    post_to(state, *job->spec->mail_users ? job->spec->mail_users : job->owner,
            PHRASE(MAIL_SUBJECT, WORD(name_of(state, job).text)), body);
}

void mail_start(struct state *state, const JobRecord *job)
{
    if (asks_for(job, 'b'))
        post(state, job, body_about(state, job, PHRASE__CODE__MAIL_BEGUN));
}

static Phrase *result_of(const Ending *ending)
{
    if (!ending)
        return PHRASE(VERBATIM);
    return PHRASE(MAIL_RESULT, NUMBER(ending->exit_status), DURATION(ending->cput_ms / 1000),
                  SIZE(ending->mem_bytes), DURATION(ending->walltime_ms / 1000));
}

void mail_end(struct state *state, const JobRecord *job)
{
    const Ending *ending = job->attempt->ending;
    bool was_aborted =
        job->deleted ? job->deleted_by_another : !ending || ending->cause != ENDING__CAUSE__EXITED;

    if (!(was_aborted && asks_for(job, 'a')) && !(ending && asks_for(job, 'e')) &&
        !((was_aborted || (ending && ending->exit_status)) && asks_for(job, 'f')))
        return;

    Phrase *body =
        body_about(state, job, was_aborted ? PHRASE__CODE__MAIL_ABORTED : PHRASE__CODE__MAIL_ENDED);

    phrase_add(body, (Term)CAUSE(result_of(ending)));
    if (was_aborted)
        phrase_add(body,
                   (Term)CAUSE(ending && HAS_PHRASE(ending, reason) ? GET_PHRASE(ending, reason)
                                                                    : GET_PHRASE(job, note)));
    post(state, job, body);
}

/* The nearest coordinators, and the user whose own budget it is. The caller frees the list. */
static char *keepers_of(const struct state *state, const struct association *association)
{
    const char *coordinators = "";

    for (const struct account *account = association->account; account && !*coordinators;
         account = account_parent(state, account))
        coordinators = account->settings.record->coordinators;
    return list_with(coordinators, association->user);
}

/* No budget is ever quite used up, since a job needs room for its whole walltime. */
static void warn_of_budget(struct state *state, const struct payer *payer, const Amount *budget)
{
    UsageRecord *record = payer->usage->record;
    int64_t spent_s =
        budget_spent_s(payer->policy, payer->usage, budget->slot, state->server->now_ms);
    int64_t percent = 100 * spent_s / MAX(budget->number, 1);
    int64_t mark = percent >= 90 ? 90 : percent >= 75 ? 75 : 0;
    char *keepers = mark > record->warned_percent ? keepers_of(state, payer->association) : NULL;

    if (keepers && *keepers) {
        post_to(state, keepers, PHRASE(BUDGET_SUBJECT, WORD(payer->name), NUMBER(percent)),
                PHRASE(BUDGET_WARNING, WORD(payer->name), WORD(show_hours(spent_s).text),
                       WORD(show_hours(budget->number).text),
                       WORD(budget_unit_names[budget->slot])));
        record->warned_percent = mark;
        usage_save(state, payer->usage);
    }
    free(keepers);
}

void mail_budget_warnings(struct state *state, const struct job *job)
{
    struct payer payers[MAX_PAYERS];
    size_t count = payers_of(state, job->parties, payers);

    for (const struct payer *payer = payers; payer < payers + count; payer++)
        for (size_t i = 0; payer->association && payer->policy && i < payer->policy->n_budget; i++)
            warn_of_budget(state, payer, payer->policy->budget[i]);
}

Mail *next_mail(const struct state *state, uint64_t after)
{
    struct key key = key_by_number(SHELF_MAIL, after);
    struct bytes packed;

    return records_next(state->records, &key, &packed) ? must(WIRE_UNPACK(mail, packed)) : NULL;
}

struct outcome take_mail(struct state *state, const TakeMail *request)
{
    struct key key = key_by_number(SHELF_MAIL, request->number);
    struct bytes unused;

    if (!state->records->get(state->records, key_bytes(&key), &unused))
        return refuse(STATUS__BUSY, "that message has been taken");
    records_erase(state->records, key);
    return done();
}
