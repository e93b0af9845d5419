#include "model/mail.h"

#include "base/alloc.h"
#include "model/comment.h"
#include "model/name.h"

/* An array speaks for its elements, unless it is told otherwise. */
static bool asks_for(const JobRecord *job, char point)
{
    return strchr(job->mail_points, point) &&
           (!is_element(job->id) || strchr(job->mail_points, 'j'));
}

/* Frees the news. */
static void post(struct state *state, const JobRecord *job, struct text *news)
{
    struct job_name name = name_of(state, job);
    Mail *mail = WIRE_NEW(mail);

    mail->number = ++state->server->last_mail;
    wire_set(&mail->recipients, *job->mail_users ? job->mail_users : job->owner);
    wire_printf(&mail->subject, "PBS JOB %s", name.text);
    wire_printf(&mail->body, "PBS Job Id: %s\nJob Name:   %s\n%s", name.text, job->name,
                news->data);
    records_save(state->records, key_by_number(SHELF_MAIL, mail->number), mail);
    wire_free(mail);
    text_free(news);
}

void mail_start(struct state *state, const JobRecord *job)
{
    struct text news = {0};

    if (asks_for(job, 'b')) {
        text_printf(&news, "Begun execution\n");
        post(state, job, &news);
    }
}

void mail_end(struct state *state, const JobRecord *job)
{
    const Ending *ending = job->ending;
    bool was_aborted =
        job->deleted ? job->deleted_by_another : !ending || ending->cause != ENDING__CAUSE__EXITED;
    struct text news = {0};

    if (!(was_aborted && asks_for(job, 'a')) && !(ending && asks_for(job, 'e')) &&
        !((was_aborted || (ending && ending->exit_status)) && asks_for(job, 'f')))
        return;
    if (was_aborted)
        text_printf(&news, "Aborted by PBS Server\n%s\n",
                    ending && *ending->reason ? ending->reason : job->note);
    else
        text_printf(&news, "Execution terminated\n");
    if (ending) {
        tell_result(&news, ending, '\n');
        text_printf(&news, "\n");
    }
    post(state, job, &news);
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
