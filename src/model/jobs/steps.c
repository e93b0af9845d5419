#include "model/jobs/steps.h"

#include "base/alloc.h"
#include "model/state/job_state.h"
#include "wire/step_limits.h"

enum {
    PAGE_STEPS = 100,
    MAX_BATCH_STEPS = 2000,
    MAX_STEP_BYTES = 2 * MAX_STEP_NODES_LENGTH,
};

static struct key page_key(uint64_t job_id, uint64_t page)
{
    struct key key = key_by_number(SHELF_STEPS, job_id);

    key_add_number(&key, page);
    return key;
}

static bool next_page(const struct state *state, struct key *cursor, struct bytes *packed)
{
    return records_next_within(state->records, 1 + sizeof(uint64_t), cursor, packed);
}

static bool is_plausible(const StepRecord *step)
{
    return step->number >= 0 && step->number <= MAX_KEPT_STEPS && step->use &&
           step_record__get_packed_size(step) <= MAX_STEP_BYTES;
}

static bool is_acceptable(const struct state *state, const RecordSteps *command)
{
    const StepBatch *batch = command->batch;
    const struct job *job = batch ? state_job(state, batch->job_id) : NULL;

    if (!job || !job_holds_resources(record_of(job)) ||
        record_of(job)->attempt->number != batch->attempt ||
        !same(job->allocations[0].node->name, command->node) || batch->n_steps > MAX_BATCH_STEPS)
        return false;
    for (size_t i = 0; i < batch->n_steps; i++)
        if (!is_plausible(batch->steps[i]))
            return false;
    return true;
}

/* One of an earlier attempt is begun afresh. */
static StepBatch *open_page(const struct state *state, const StepBatch *batch, uint64_t number)
{
    StepBatch *page =
        records_load(state->records, page_key(batch->job_id, number), &step_batch__descriptor);

    if (page && page->attempt == batch->attempt)
        return page;
    wire_free(page);
    page = WIRE_NEW(step_batch);
    page->attempt = batch->attempt;
    return page;
}

/* Keeps the page in order. Returns whether it has changed. */
static bool add_step(StepBatch *page, const StepRecord *step)
{
    size_t i = page->n_steps;

    while (i > 0 && page->steps[i - 1]->number >= step->number)
        i--;

    StepRecord *known =
        i < page->n_steps && page->steps[i]->number == step->number ? page->steps[i] : NULL;

    if (known && (known->end || !step->end) && known->count >= step->count)
        return false;
    if (!known) {
        APPEND(page->steps, page->n_steps, NULL);
        memmove(page->steps + i + 1, page->steps + i,
                (page->n_steps - 1 - i) * sizeof(StepRecord *));
    }
    wire_free(known);
    page->steps[i] = wire_copy(step);
    return true;
}

static uint64_t page_of(const StepRecord *step)
{
    return (uint64_t)step->number / PAGE_STEPS;
}

static bool merge(const struct state *state, const StepBatch *batch, bool saves)
{
    StepBatch *pages[MAX_KEPT_STEPS / PAGE_STEPS + 1] = {0};
    bool has_changed[COUNT(pages)] = {0};
    bool is_news = false;

    for (size_t i = 0; i < batch->n_steps; i++) {
        uint64_t number = page_of(batch->steps[i]);

        if (!pages[number])
            pages[number] = open_page(state, batch, number);
        has_changed[number] |= add_step(pages[number], batch->steps[i]);
    }
    for (uint64_t number = 0; number < COUNT(pages); number++) {
        if (has_changed[number] && saves)
            records_save(state->records, page_key(batch->job_id, number), pages[number]);
        is_news |= has_changed[number];
        wire_free(pages[number]);
    }
    return is_news;
}

bool steps_are_news(const struct state *state, const RecordSteps *command)
{
    return is_acceptable(state, command) && merge(state, command->batch, false);
}

struct outcome record_steps(struct state *state, const RecordSteps *command)
{
    if (!is_acceptable(state, command))
        return refuse(STATUS__BAD_STATE, "those are no steps of a job that runs there");
    merge(state, command->batch, true);
    return done();
}

bool job_has_steps(const struct state *state, uint64_t job_id)
{
    struct key cursor = key_by_number(SHELF_STEPS, job_id);

    return next_page(state, &cursor, NULL);
}

bool steps_go_on(const struct state *state, uint64_t job_id, uint64_t page)
{
    struct key cursor = page_key(job_id, page);

    return next_page(state, &cursor, NULL);
}

StepBatch *steps_load(const struct state *state, const JobRecord *job, uint64_t *page)
{
    struct key cursor = *page ? page_key(job->id, *page - 1) : key_by_number(SHELF_STEPS, job->id);

    for (struct bytes packed; next_page(state, &cursor, &packed);) {
        StepBatch *steps = must(WIRE_UNPACK(step_batch, packed));

        *page = get_u64(cursor.data + 1 + sizeof job->id);
        if (steps->attempt == job->attempt->number)
            return steps;
        wire_free(steps);
    }
    return NULL;
}

int steps_forget(struct state *state, uint64_t job_id)
{
    struct key cursor = key_by_number(SHELF_STEPS, job_id);
    int count = 0;

    for (; next_page(state, &cursor, NULL); count++)
        records_erase(state->records, cursor);
    return count;
}
