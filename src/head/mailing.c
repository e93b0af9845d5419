#include "head/mailing.h"

#include "base/alloc.h"
#include "base/log.h"
#include "head/proposer.h"
#include "head/sendmail.h"
#include "model/jobs/mail.h"
#include "net/timer.h"

enum {
    MAX_MAILERS = 4 /* at once */
};

struct mailing {
    struct head *head;
    Mail *taking; /* that has been proposed to be taken, or NULL */
    int mailers;
    uint64_t known; /* the outbox has no message up to this number */
    struct timer timer;
};

static void on_sent(void *context, const char *failure)
{
    struct mailing *mailing = context;

    if (failure)
        log_line("a job's mail is not sent: %s", failure);
    mailing->mailers--;
    timer_within(&mailing->timer, 0);
}

static void on_taken(struct head *head, const struct callback *callback,
                     const struct outcome *outcome)
{
    struct mailing *mailing = head->mailing;

    (void)callback;
    if (!refused(outcome)) {
        mailing->mailers++;
        send_mail(head, mailing->taking, on_sent, mailing);
    }
    mailing->known = mailing->taking->number;
    wire_free(mailing->taking);
    mailing->taking = NULL;
}

static void take_next(void *context)
{
    struct mailing *mailing = context;
    const struct head *head = mailing->head;
    TakeMail request = TAKE_MAIL__INIT;

    if (!head->leading || mailing->taking || mailing->mailers >= MAX_MAILERS)
        return;
    mailing->taking = next_mail(head->state, mailing->known);
    if (!mailing->taking) {
        mailing->known = head->state->server->last_mail;
        return;
    }
    request.number = mailing->taking->number;
    propose(head->proposer, &COMMAND(TAKE_MAIL, take_mail, &request), (struct callback){on_taken});
}

struct mailing *mailing_new(struct head *head)
{
    struct mailing *mailing = NEW(struct mailing);

    mailing->head = head;
    timer_init(&mailing->timer, head->host->loop, take_next, mailing);
    return mailing;
}

void mailing_note_change(struct mailing *mailing)
{
    if (mailing->known < mailing->head->state->server->last_mail)
        timer_within(&mailing->timer, 0);
}

void mailing_reset(struct mailing *mailing)
{
    wire_free(mailing->taking);
    mailing->taking = NULL;
    mailing->known = 0;
    timer_within(&mailing->timer, 0);
}
