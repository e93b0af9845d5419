#include "model/jobs/trace.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "model/jobs/comment.h"
#include "model/state/phrase.h"
#include "wire/object.h"

enum {
    MAX_SHARES_NAMED = 64
};

/* Clears the text. */
static void add_line(Value *trace, int64_t time_ms, struct text *text)
{
    APPEND(trace->items, trace->n_items, format_string("%" PRId64 " %s", time_ms, text->data));
    text_clear(text);
}

static void add_start(Value *trace, const JobRecord *job, struct text *text)
{
    text_printf(text, job->array ? "Job Array began" : "Job Run on exec_vnode ");
    tell_shares(text, job, MAX_SHARES_NAMED);
    add_line(trace, job->attempt->started_ms, text);
}

static void add_end(Value *trace, const struct state *state, const JobRecord *job,
                    struct text *text)
{
    const Ending *ending = job->attempt->ending;

    job_comment(text, state, job, "");
    add_line(trace, job->ended_ms, text);
    if (!ending)
        return;
    tell_result(text, ending);
    add_line(trace, job->ended_ms, text);
}

void add_trace(Object *object, const struct state *state, const JobRecord *job)
{
    Value *trace = object_add_text(object, "trace", "");
    bool owes_start = job->attempt->started_ms;
    struct text text = {0};

    trace->type = TYPE__LIST;
    text_printf(&text, "Job Queued at request of %s@%s, job name = %s, queue = %s", job->owner,
                job->submit_host, job->spec->name,
                *job->first_queue ? job->first_queue : job->queue);
    add_line(trace, job->submitted_ms, &text);
    for (size_t i = 0; i <= job->n_milestones; i++) {
        if (owes_start &&
            (i == job->n_milestones || job->milestones[i]->time_ms > job->attempt->started_ms)) {
            add_start(trace, job, &text);
            owes_start = false;
        }
        if (i < job->n_milestones) {
            TELL_PHRASE(&text, job->milestones[i], text);
            add_line(trace, job->milestones[i]->time_ms, &text);
        }
    }
    if (job->ended_ms)
        add_end(trace, state, job, &text);
    text_free(&text);
}
