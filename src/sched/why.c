/* why.c - all that there is to say of one job, as values for programs and sentences for people. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "model/accounts/qos.h"
#include "model/jobs/comment.h"
#include "model/jobs/trace.h"
#include "model/placement/shortage.h"
#include "model/policy/priority.h"
#include "model/state/job_id.h"
#include "model/state/job_state.h"
#include "model/state/phrase.h"
#include "sched/explain.h"
#include "wire/object.h"

enum {
    MAX_NAMED = 16 /* nodes or jobs in one sentence */
};

struct story {
    const struct state *state;
    Object *object;
    Value *sentences;
    struct job_name name;
};

static Value *add_list(Object *object, const char *name)
{
    Value *list = object_add_text(object, name, "");

    list->type = TYPE__LIST;
    return list;
}

__attribute__((format(printf, 2, 3))) static void say(const struct story *story, const char *format,
                                                      ...)
{
    va_list arguments;

    va_start(arguments, format);
    APPEND(story->sentences->items, story->sentences->n_items, format_string_v(format, arguments));
    va_end(arguments);
}

/* "a, b and c". The caller frees it. */
static char *enumerate(const Value *list)
{
    size_t named = list->n_items > MAX_NAMED ? MAX_NAMED : list->n_items;
    struct text text = {0};

    for (size_t i = 0; i < named; i++)
        text_printf(&text, "%s%s",
                    i == 0                   ? ""
                    : i + 1 == list->n_items ? " and "
                                             : ", ",
                    list->items[i]);
    if (named < list->n_items)
        text_printf(&text, " and %zu more", list->n_items - named);
    return text_take(&text);
}

static void tell_factors(const struct story *story, const struct job *job)
{
    struct priority_basis basis = priority_basis_of(job);
    struct priority priority = priority_of(story->state, basis);
    Value *factors = add_list(story->object, "priority_factors");

    for (int factor = 0; factor < FACTOR_COUNT; factor++)
        APPEND(factors->items, factors->n_items,
               format_string("%s %.0f (%.3f of %" PRId64 ")", factor_names[factor],
                             priority.factors[factor] * (double)priority.weights[factor],
                             priority.factors[factor], priority.weights[factor]));
    if (basis.nice)
        APPEND(factors->items, factors->n_items, format_string("nice %" PRId64, -basis.nice));

    char *sum = enumerate(factors);

    say(story, "As a job of account %s and QOS %s, its priority is %s: the sum of %s.",
        job->parties->association->account->settings.name, job->parties->qos->name,
        object_add_number(story->object, "priority", TYPE__INTEGER, priority.total)->text, sum);
    free(sum);
}

static void tell_place(const struct story *story, struct explainer *explainer,
                       const struct job *job)
{
    const struct state *state = story->state;
    struct standings standings = standings_new(state, explainer->now_ms);
    int64_t place = 1 + (int64_t)count_ahead(&standings, job);
    int64_t waiting = state->job_counts[JOB_STATE__QUEUED];
    const char *order = POLICY_TEXT(state, job->queue, job_order);

    object_add_number(story->object, "position", TYPE__INTEGER, place);
    object_add_number(story->object, "waiting", TYPE__INTEGER, waiting);
    object_add_text(story->object, "job_order", order);
    say(story,
        "Job %s waits in queue %s. It is number %" PRId64 " of %" PRId64
        " in line, by queue priority and then job_order %s.",
        story->name.text, job->queue->name, place, waiting, order);
    if (record_of(job)->bump)
        say(story, "An operator has put it ahead of that order.");
    else if (queue_job_order(state, job->queue) == MULTIFACTOR)
        tell_factors(story, job);
    if (state->server->scheduling && would_be_preemptible(actual_pass(explainer), job))
        say(story, "It could be preempted, so jobs that could not have their turn first.");
}

static void tell_blocker(const struct story *story, struct explainer *explainer,
                         const struct job *job)
{
    struct wait_reason wait = diagnose(explainer, job);
    struct text text = {0};

    object_add_text(story->object, "blocker", blocker_name(wait.blocker));
    if (wait.blocker == A_LIMIT)
        object_add_text(story->object, "limit", breach_code(&wait.breach).text);
    if (wait.reservation)
        object_add_text(story->object, "advance_reservation", wait.reservation->name);
    if (wait.blocker >= A_SUSPENDED_JOB)
        object_add_text(story->object, "blocked_by",
                        job_name(story->state, wait.blocking_job->id).text);
    tell_wait(&text, explainer, job, &wait);
    say(story, "%s.", object_add_text(story->object, "reason", text.data)->text);
    if (job->shape && (wait.blocker == BUSY_NODES || wait.blocker == MISSING_NODES)) {
        struct fit_request request = fit_request_of(story->state, record_of(job), job->queue);

        text_clear(&text);
        tell_census(&text, &request, &actual_pass(explainer)->room);
        say(story, "Right now, %s.", object_add_text(story->object, "census", text.data)->text);
    }
    if (wait.start_ms != NEVER)
        say(story, "Its estimated start is %s, in %s.",
            object_add_number(story->object, "estimated_start", TYPE__TIME, wait.start_ms)->text,
            show_duration((wait.start_ms - explainer->now_ms) / 1000).text);
    else if (job->shape)
        say(story, "There is no estimate of its start%s.",
            wait.blocker >= BUSY_NODES
                ? ": it depends on jobs that have no walltime, or is too far back"
                : "");
    text_clear(&text);
    tell_advice(&text, explainer, job, &wait);
    say(story, "%s", object_add_text(story->object, "advice", text.data)->text);
    text_free(&text);
}

static const char *meaning_of(const char *node_order)
{
    static const char *const meanings[] = {[ORDER_PACK] = "the tightest fit",
                                           [ORDER_SPREAD] = "the least loaded",
                                           [ORDER_NAME] = "the first by name",
                                           [ORDER_LARGEST] = "the largest"};
    size_t order = CHOSEN(node_order, node_order);

    return meanings[order < COUNT(meanings) ? order : ORDER_NAME];
}

static void tell_nodes(const struct story *story, const JobRecord *job)
{
    const Choice *choice = job->attempt->choice;
    Value *nodes = add_list(story->object, "nodes");
    Value *runners_up = add_list(story->object, "runners_up");

    for (size_t i = 0; i < job->attempt->n_shares; i++) {
        size_t same_node = job->needs->n_chunks > 1 ? 0 : i;

        while (!same(job->attempt->shares[same_node]->node, job->attempt->shares[i]->node))
            same_node++;
        if (same_node == i)
            value_add_item(nodes, job->attempt->shares[i]->node);
    }

    char *names = enumerate(nodes);

    object_add_text(story->object, "node_order", choice->node_order);
    object_add_number(story->object, "started", TYPE__TIME, job->attempt->started_ms);
    say(story, "Job %s started at %s on %s, chosen by node_order %s: %s.", story->name.text,
        show_utc(job->attempt->started_ms).text, names, choice->node_order,
        meaning_of(choice->node_order));
    if (choice->leaves)
        say(story, "They lie under %s switch%s of the lowest level%s%s.",
            object_add_number(story->object, "leaves", TYPE__INTEGER, choice->leaves)->text,
            choice->leaves == 1 ? "" : "es", *choice->lowest_switch ? ", at " : "",
            object_add_text(story->object, "switch", choice->lowest_switch)->text);
    if (job->attempt->is_cut_short)
        say(story, "Its walltime was cut to %s, to fit.", show_duration(job->walltime_s).text);
    for (size_t i = 0; i < choice->n_runners_up; i++) {
        value_add_item(runners_up, choice->runners_up[i]);
        say(story, "Node %s.", choice->runners_up[i]);
    }
    if (choice->n_runners_up == 0)
        say(story, "Its queue had no other node.");
    free(names);
}

static void tell_overtaking(const struct story *story, const Choice *choice)
{
    Value *victims = add_list(story->object, "preempted");

    object_add_number(story->object, "backfilled", TYPE__BOOLEAN, choice->backfilled_past != 0);
    if (choice->backfilled_past)
        say(story, "It was backfilled ahead of job %s, whose reservation it could not delay.",
            object_add_text(story->object, "backfilled_past",
                            job_name(story->state, choice->backfilled_past).text)
                ->text);
    else
        say(story, "It started in its turn, without backfill.");
    for (size_t i = 0; i < choice->n_victims; i++)
        value_add_item(victims, job_name(story->state, choice->victims[i]).text);
    if (choice->n_victims) {
        char *names = enumerate(victims);

        say(story, "It preempted %s.", names);
        free(names);
    }
}

static void tell_out_of_line(const struct story *story, const JobRecord *job)
{
    bool is_held = job->state == JOB_STATE__HELD;
    bool is_timed = !is_held && !job->n_unmet && job->spec->not_before_ms > job->moved_ms;
    const char *advice = is_held        ? "qrls lets it into the line."
                         : job->n_unmet ? "qalter -W depend= would let it into the line now."
                         : is_timed     ? "qalter -a with an earlier time would let it in sooner."
                                    : "qalter -W max_run_subjobs= changes how many run at once.";
    struct text reason = {0};

    tell_ineligible(&reason, story->state, job);
    object_add_text(story->object, "blocker", ineligibility(job));
    if (!is_held && job->n_unmet)
        object_add_text(story->object, "blocked_by",
                        job_name(story->state, job->unmet[0]->job_id).text);
    if (is_timed)
        object_add_number(story->object, "estimated_start", TYPE__TIME, job->spec->not_before_ms);
    say(story, "Job %s is not in line. %s.", story->name.text,
        object_add_text(story->object, "reason", reason.data)->text);
    if (job_weight(job) > 0)
        say(story, "%s", object_add_text(story->object, "advice", advice)->text);
    text_free(&reason);
}

static void tell_end(const struct story *story, const JobRecord *job)
{
    struct text reason = {0};

    object_add_number(story->object, "ended", TYPE__TIME, job->ended_ms);
    if (!job->attempt->ending) {
        say(story, "Job %s ended while it waited.", story->name.text);
        return;
    }
    TELL_PHRASE(&reason, job->attempt->ending, reason);
    say(story, "It ended at %s with exit status %" PRId64 "%s%s.", show_utc(job->ended_ms).text,
        job->attempt->ending->exit_status, reason.size ? ": " : "", text_string(&reason));
    text_free(&reason);
}

static void tell_note(const struct story *story, const JobRecord *job)
{
    struct text note = {0};

    TELL_PHRASE(&note, job, note);
    if (note.size)
        say(story, "Note: %s.", note.data);
    text_free(&note);
}

void explain_job(struct explainer *explainer, const JobRecord *job, Object *object)
{
    static const char *const states[] = {
        [JOB_STATE__QUEUED] = "queued",     [JOB_STATE__WAITING] = "waiting",
        [JOB_STATE__HELD] = "held",         [JOB_STATE__RUNNING] = "running",
        [JOB_STATE__EXITING] = "exiting",   [JOB_STATE__SUSPENDED] = "suspended",
        [JOB_STATE__FINISHED] = "finished",
    };
    const struct state *state = explainer->state;
    const struct job *live = job_or_its_array(state, job->id);

    object_add_text(object, "state", states[job->state]);
    object_add_text(object, "queue", job->queue);

    struct story story = {state, object, add_list(object, "sentences"), name_of(state, job)};

    if (job->attempt->choice) {
        tell_nodes(&story, job);
        tell_overtaking(&story, job->attempt->choice);
    }
    if (job->state == JOB_STATE__QUEUED)
        tell_place(&story, explainer, live);
    if (job->state == JOB_STATE__SUSPENDED && job->attempt->preempted_by)
        say(&story, "It has been suspended since %s, to make room for job %s.",
            show_utc(job->moved_ms).text, job_name(state, job->attempt->preempted_by).text);
    if (job->state == JOB_STATE__QUEUED || job->state == JOB_STATE__SUSPENDED)
        tell_blocker(&story, explainer, live);
    if (job->state == JOB_STATE__HELD || job->state == JOB_STATE__WAITING)
        tell_out_of_line(&story, job);
    if (job->state == JOB_STATE__FINISHED)
        tell_end(&story, job);
    tell_note(&story, job);
    add_trace(object, state, job);
}
