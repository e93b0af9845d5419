/* page_jobs.c - the jobs that a query asks for: unfinished, finished, and the elements of arrays.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "head/page.h"
#include "model/jobs/array.h"
#include "model/jobs/history.h"
#include "model/jobs/job.h"
#include "model/jobs/job_table.h"
#include "model/jobs/owners_jobs.h"
#include "model/jobs/steps.h"
#include "model/policy/access.h"
#include "model/state/blob.h"
#include "model/state/index_range.h"
#include "model/state/job_id.h"
#include "model/state/record_cache.h"
#include "wire/object.h"

enum {
    PAGE_JOBS_SEEN = 1000 /* whether or not they match */
};

static void add_job(struct page *page, const JobRecord *job)
{
    const struct state *state = page->subject.state;

    bool waits = job->state == JOB_STATE__QUEUED || job->state == JOB_STATE__SUSPENDED;
    const struct job *live = state_job(state, job->id);
    Use use = job_holds_resources(job) ? running_use_sum(page->uses, live, NULL) : (Use)USE__INIT;

    if (page->query->kind == KIND__PRIORITY) {
        if (live && !job_holds_resources(job) && !job->holds && job_weight(job) > 0)
            add_priority(page, live);
        return;
    }
    if (page->query->kind == KIND__REASON) {
        explain_job(page->explainer, job,
                    reply_add_object(page->reply, KIND__REASON, name_of(state, job).text));
        return;
    }
    page->subject.use = job_holds_resources(job) ? &use : NULL;
    page->subject.outlook = (struct outlook){0};
    if (waits && page_detail(page) != BRIEF)
        page->subject.outlook = (page->is_terse ? explain_blocker : explain_wait)(
            page->explainer, live ? live : state_job(state, job_number(job->id)));
    if (page->query->typed)
        page_add_job_view(page, job);
    else
        page_add(page, &job_table, name_of(state, job).text, job);
    page->subject.use = NULL;
}

static bool matches(const struct page *page, const JobRecord *job)
{
    const Query *query = page->query;
    bool owned = query->n_owners == 0;

    for (size_t i = 0; i < query->n_owners && !owned; i++)
        owned = same(query->owners[i], job->owner);
    return owned && (!*query->queue || same(query->queue, job->queue)) &&
           strcasestr(job->spec->name, query->search) &&
           (!*query->states || strstr(query->states, job_state_letter(page->subject.state, job)));
}

static bool has_room(const struct page *page)
{
    return !page_is_full(page) && page->jobs_seen < PAGE_JOBS_SEEN;
}

/* An owned record of a job that has none in memory, or NULL. */
static JobRecord *recall(const struct state *state, uint64_t id)
{
    JobRecord *finished = history_load(state, id);

    return finished ? finished : element_stand_in(state, id);
}

/* Of the array's first element after that index that has a record, or -1. */
static int64_t next_started(const struct page *page, const JobRecord *array, int64_t index)
{
    const struct state *state = page->subject.state;
    uint64_t after = index < 0 ? element_id(array->id, 0) - 1 : element_id(array->id, index);
    const struct job *live = next_element(state, array->id, after);
    JobRecord *finished = page->query->history ? history_load_after(state, after) : NULL;
    uint64_t id = live ? live->id : 0;

    if (finished && job_number(finished->id) == array->id && (!id || finished->id < id))
        id = finished->id;
    wire_free(finished);
    return id ? element_index(id) : -1;
}

static int64_t next_index(const struct page *page, const JobRecord *array, int64_t index)
{
    return page->query->skips_pending ? next_started(page, array, index)
                                      : ranges_from(RANGES(array->array, indices), index + 1);
}

/* Adds the array's elements whose ids are over `after`. Leaves a cursor if it cannot add all. */
static void add_elements(struct page *page, const JobRecord *array, uint64_t after)
{
    const struct state *state = page->subject.state;
    int64_t index = is_element(after) ? element_index(after) : -1;

    while (page->query->elements && array->array && (index = next_index(page, array, index)) >= 0) {
        uint64_t id = element_id(array->id, index);
        const struct job *live = state_job(state, id);
        JobRecord *other = live ? NULL : recall(state, id);

        add_job(page, live ? record_of(live) : other);
        wire_free(other);
        if (!has_room(page)) {
            wire_printf(&page->reply->cursor, "%" PRIu64, id);
            return;
        }
    }
}

/* The cursor is where an earlier page stopped: after a job, or among its elements. */
static void add_match(struct page *page, const JobRecord *job, uint64_t cursor)
{
    bool is_begun = is_element(cursor) && job_number(cursor) == job->id;

    page->jobs_seen++;
    if (!matches(page, job))
        return;
    if (!is_begun)
        add_job(page, job);
    add_elements(page, job, is_begun ? cursor : 0);
}

/* An element is shown for as long as its array is. */
struct outcome show_one_job(struct page *page)
{
    const struct state *state = page->subject.state;
    uint64_t cursor = strtoull(page->query->cursor, NULL, 10);
    struct job *job;
    struct outcome outcome = job_find(state, page->query->name, &job);
    bool is_shown =
        outcome.status != STATUS__UNKNOWN_JOB &&
        (page->query->history || cursor || state_job(state, job_number(outcome.job_id)));
    JobRecord *other = !job && is_shown ? recall(state, outcome.job_id) : NULL;

    if (!job && !other)
        return outcome;
    add_match(page, job ? record_of(job) : other, cursor);
    wire_free(other);
    return done();
}

struct outcome show_script(struct page *page)
{
    const struct state *state = page->subject.state;
    struct job *job;
    struct outcome outcome = job_find(state, page->query->name, &job);

    if (outcome.status == STATUS__BAD_STATE) /* a pending element's is its array's */
        job = state_job(state, job_number(outcome.job_id));
    if (job)
        outcome = require_owner(state, page->subject.caller, record_of(job));
    if (job && !refused(&outcome))
        page->reply->data = wire_copy_bytes(blob_get(state->records, record_of(job)->spec->script));
    return outcome;
}

/* The cursor is the number of the next page. */
struct outcome list_steps(struct page *page)
{
    const struct state *state = page->subject.state;
    struct job *job;
    struct outcome outcome = job_find(state, page->query->name, &job);
    JobRecord *finished =
        outcome.status == STATUS__JOB_FINISHED ? history_load(state, outcome.job_id) : NULL;
    const JobRecord *record = job ? record_of(job) : finished;
    uint64_t number = strtoull(page->query->cursor, NULL, 10);
    StepBatch *steps = record ? steps_load(state, record, &number) : NULL;

    for (; steps && page->reply->n_steps < steps->n_steps;) {
        StepRecord *step = wire_copy(steps->steps[page->reply->n_steps]);

        APPEND(page->reply->steps, page->reply->n_steps, step);
    }
    if (steps && steps_go_on(state, record->id, number))
        wire_set(&page->reply->cursor, show_integer((int64_t)number + 1).text);
    wire_free(steps);
    wire_free(finished);
    return record ? done() : outcome;
}

static const struct job *next_unfinished(const struct page *page, uint64_t id)
{
    const Query *query = page->query;

    return query->n_owners ? next_job_of(page->subject.state, query->owners, query->n_owners, id)
                           : tree_after(&page->subject.state->jobs, &id);
}

/* Of the first job after `id` that the query may want, or UINT64_MAX. */
static uint64_t id_after(const struct page *page, uint64_t id)
{
    const struct job *live = next_unfinished(page, id);
    uint64_t finished = page->query->history ? history_id_after(page->subject.state, id) : 0;

    return MIN(live ? live->id : UINT64_MAX, finished ? finished : UINT64_MAX);
}

/* The same before `id`, or 0. The store seeks only forwards, so this steps back in doubling strides
 * and then bisects. */
static uint64_t id_before(const struct page *page, uint64_t id)
{
    uint64_t found = UINT64_MAX, none_after = id - 1;

    for (uint64_t stride = 1; found >= id; stride *= 2) {
        if (none_after == 0)
            return 0;

        uint64_t from = none_after - MIN(stride, none_after);

        if ((found = id_after(page, from)) >= id)
            none_after = from;
    }
    while (found < none_after) {
        uint64_t middle = found + (none_after - found) / 2, next = id_after(page, middle);

        if (next < id)
            found = next;
        else
            none_after = middle;
    }
    return found;
}

/* The cursor is '<' and the last id that has been listed. */
static void list_newest_first(struct page *page)
{
    const struct state *state = page->subject.state;
    uint64_t id = strtoull(page->query->cursor + 1, NULL, 10), end = state->server->last_job_id + 1;

    for (id = id ? MIN(id, end) : end; has_room(page) && (id = id_before(page, id));) {
        const struct job *live = state_job(state, id);
        JobRecord *finished = live ? NULL : history_load(state, id);
        const JobRecord *job = live ? record_of(live) : finished;

        page->jobs_seen++;
        if (matches(page, job))
            add_job(page, job);
        wire_free(finished);
    }
    if (id && id_before(page, id))
        wire_printf(&page->reply->cursor, "<%" PRIu64, id);
}

/* Merges unfinished and finished jobs by id, so one that finishes between pages is seen once. */
struct outcome list_jobs(struct page *page)
{
    const struct state *state = page->subject.state;
    const Query *query = page->query;
    uint64_t cursor = strtoull(query->cursor, NULL, 10);
    uint64_t id = is_element(cursor) ? job_number(cursor) - 1 : cursor;

    if (*query->queue && !state_queue(state, query->queue))
        return refuse(STATUS__UNKNOWN_QUEUE, "there is no queue %.64s", query->queue);
    if (*query->cursor == '<') {
        list_newest_first(page);
        return done();
    }

    const struct job *live = next_unfinished(page, id);
    JobRecord *finished = query->history ? history_load_after(state, id) : NULL;

    while (!*page->reply->cursor && (live || finished)) {
        bool live_is_next = live && (!finished || live->id < finished->id);
        const JobRecord *job = live_is_next ? record_of(live) : finished;

        if (is_element(id = job->id))
            break;
        add_match(page, job, cursor);
        record_cache_trim(state); /* while the record is still in the processor's cache */
        if (!*page->reply->cursor && !has_room(page))
            wire_printf(&page->reply->cursor, "%" PRIu64, id);
        if (live_is_next) {
            live = next_unfinished(page, id);
        } else {
            wire_free(finished);
            finished = history_load_after(state, id);
        }
    }
    wire_free(finished);
    return done();
}
