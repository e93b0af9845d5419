/* explain.c - why a queued job waits, found by asking what the scheduler asks. */
#include "base/alloc.h"
#include "model/job.h"
#include "sched/pass.h"

enum {
    MAX_NODES_NAMED = 3
};

struct explainer {
    struct pass pass;
    struct text reason;
};

struct explainer *explainer_new(const struct state *state, int64_t now_ms)
{
    struct explainer *explainer = NEW(struct explainer);

    pass_begin(&explainer->pass, state, now_ms);
    pass_walk(&explainer->pass, NULL);
    return explainer;
}

void explainer_free(struct explainer *explainer)
{
    if (!explainer)
        return;
    pass_end(&explainer->pass);
    text_free(&explainer->reason);
    free(explainer);
}

static void tell_missing_nodes(struct text *to, const struct pass *pass, const JobRecord *job)
{
    size_t missing = tree_count(&pass->state->nodes) - pass->list.count;
    size_t named = 0;

    if (pass->list.count == 0) {
        text_printf(to, "No node is in service");
    } else {
        text_printf(to, "The nodes in service are too small even when empty: ");
        explain_misfit(to, job, pass->list, pass->capacity);
    }
    TREE_EACH (const struct node, node, &pass->state->nodes) {
        if (named == missing || named == MAX_NODES_NAMED)
            break;
        if (!node_in_service(node))
            text_printf(to, "%s %s", named++ ? "," : "; out of service:", node->name);
    }
    if (named < missing)
        text_printf(to, " and %zu more", missing - named);
}

static void tell_reserved_time(struct text *to, const struct reservation *reservation)
{
    if (reservation->start_ms == NEVER)
        text_printf(to, "when jobs that have no walltime end");
    else
        text_printf(to, "by %s", show_utc(reservation->start_ms).text);
}

static void tell_no_room(struct text *to, const struct pass *pass, const struct job *job)
{
    text_printf(to, "Insufficient amount of free resource: ");
    explain_misfit(to, job->record, pass->list, pass->room);
    if (job == pass->reservation.job) {
        text_printf(to, "; it is first in line, and starts ");
        tell_reserved_time(to, &pass->reservation);
    }
}

static void tell_conflict(struct text *to, const struct pass *pass)
{
    const struct reservation *reservation = &pass->reservation;

    text_printf(to, "Job would delay the reservation of %s, which starts ",
                job_name(pass->state, reservation->job->id).text);
    tell_reserved_time(to, reservation);
    if (reservation->start_ms == NEVER)
        text_printf(to, "; with a walltime it could start now");
    else if (reservation->start_ms - pass->now_ms >= 1000)
        text_printf(to, "; with a walltime under %s it could start now",
                    show_duration((reservation->start_ms - pass->now_ms) / 1000).text);
}

static bool is_starting(const struct pass *pass, const struct job *job)
{
    for (size_t i = 0; i < pass->start_count; i++)
        if (pass->starts[i].job == job)
            return true;
    return false;
}

const char *explain_wait(struct explainer *explainer, const struct job *job)
{
    struct pass *pass = &explainer->pass;
    struct text *reason = &explainer->reason;
    struct fit fit = {0};

    if (!pass->state->server->scheduling)
        return "Scheduling is turned off";

    text_clear(reason);
    switch (is_starting(pass, job) ? STARTS : pass_judge(pass, job, &fit)) {
    case STARTS:
        text_printf(reason, "Job is about to start");
        break;
    case QUEUE_STOPPED:
        text_printf(reason, "Queue not started");
        break;
    case TOO_FEW_NODES:
        tell_missing_nodes(reason, pass, job->record);
        break;
    case NO_ROOM:
        tell_no_room(reason, pass, job);
        break;
    case WOULD_DELAY:
        tell_conflict(reason, pass);
        break;
    }
    fit_free(&fit);
    return text_string(reason);
}
