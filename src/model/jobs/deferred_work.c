#include "model/jobs/deferred_work.h"

#include "model/jobs/array.h"
#include "model/jobs/dependency.h"
#include "model/state/format.h"

enum {
    BYTES_PER_JOB = 1024
};

int weigh_for_slice(const JobRecord *job)
{
    return 1 + (int)(job_record__get_packed_size(job) / BYTES_PER_JOB);
}

void slice_begin(struct state *state)
{
    state->slice = (struct slice){SLICE_JOBS};
}

struct job *next_element_in_slice(struct state *state, uint64_t array)
{
    struct slice *slice = &state->slice;
    struct job *element = next_element(state, array, slice->element);

    slice->is_cut_short = element && slice->jobs_left <= 0;
    if (!element || slice->is_cut_short)
        return NULL;
    slice->jobs_left -= format_of(state)->weigh_for_slice(element->record);
    slice->element = element->id;
    return element;
}

bool has_chores(const struct state *state)
{
    return state->server->chores_done < state->server->chores_made;
}

static void save(struct state *state, uint64_t number, const Chore *chore)
{
    records_save(state->records, key_by_number(SHELF_CHORES, number), chore);
}

void leave_other_elements(struct state *state, const UserCommand *command)
{
    Chore chore = CHORE__INIT;

    chore.command = (UserCommand *)command;
    chore.job_id = state->slice.element;
    if (state->slice.is_cut_short)
        save(state, ++state->server->chores_made, &chore);
}

void spread_news(struct state *state, struct news news)
{
    Chore chore = CHORE__INIT;

    if (!depend_is_awaited(state, &news) || (!has_chores(state) && depend_note(state, &news)))
        return;
    chore.first = news.first;
    chore.last = news.last;
    chore.fate = news.fate;
    chore.job_id = news.heard_by;
    save(state, ++state->server->chores_made, &chore);
}

/* Returns whether it is done. If not, it says where to go on. */
static bool work_on(struct state *state, Chore *chore, perform_fn *perform)
{
    if (chore->command) {
        state->slice = (struct slice){state->slice.jobs_left, chore->job_id};
        perform(state, chore->command);
        chore->job_id = state->slice.element;
        return !state->slice.is_cut_short;
    }

    struct news news = {chore->first, chore->last, (enum fate)chore->fate, chore->job_id};
    bool is_done = depend_note(state, &news);

    chore->first = news.first;
    chore->job_id = news.heard_by;
    return is_done;
}

void do_chores(struct state *state, perform_fn *perform)
{
    for (int count = 0; count < SLICE_JOBS && state->slice.jobs_left > 0 && has_chores(state);
         count++) {
        uint64_t number = state->server->chores_done + 1;
        struct key key = key_by_number(SHELF_CHORES, number);
        Chore *chore = records_load(state->records, key, &chore__descriptor);

        if (work_on(state, chore, perform)) {
            records_erase(state->records, key);
            state->server->chores_done++;
        } else {
            save(state, number, chore);
        }
        wire_free(chore);
    }
}
