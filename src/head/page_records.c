/* page_records.c - the attempts of a period or of one job, whether or not history still has it. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "head/job_view.h"
#include "head/page.h"
#include "model/jobs/history.h"
#include "model/state/job_id.h"

enum {

    PAGE_RECORDS_SEEN = 4000, /* whether or not they match */
};

static void read_cursor(char *cursor, struct attempt_place *place)
{
    place->day = strtoll(cursor, &cursor, 10);
    place->job_id = strtoull(cursor, &cursor, 10);
    place->attempt = strtoll(cursor, &cursor, 10);
    snprintf(place->owner, sizeof place->owner, "%s", cursor + (*cursor == ' '));
}

static bool is_wanted(const Query *query, const struct attempt_place *place,
                      const AttemptRecord *record)
{
    bool is_owned = query->n_owners == 0;

    for (size_t i = 0; i < query->n_owners && !is_owned; i++)
        is_owned = same(query->owners[i], place->owner);
    return is_owned && (query->all_attempts || record->sequel == ATTEMPT_RECORD__SEQUEL__NONE) &&
           record->submitted_ms <= query->until_ms &&
           record->submitted_ms + record->ended_after_ms >= query->from_ms;
}

/* History says more, for as long as it has the job. */
static void add_record(struct page *page, const struct attempt_place *place,
                       const AttemptRecord *record)
{
    const struct state *state = page->subject.state;
    JobRecord *job =
        record->sequel == ATTEMPT_RECORD__SEQUEL__NONE ? history_load(state, place->job_id) : NULL;

    if (job) {
        job->charged_core_seconds = record->charged_core_seconds;
        page_add_job_view(page, job);
    } else {
        page_add_view(page, job_view_of_record(state, place, record));
    }
    wire_free(job);
}

/* An array's own record comes before its elements'. */
static AttemptRecord *next_of_job(const struct state *state, struct attempt_place *place,
                                  uint64_t id)
{
    AttemptRecord *record = next_attempt_by_job(state, place, id);

    if (record || is_element(id) || id > MAX_ARRAY_NUMBER)
        return record;
    if (!is_element(place->job_id))
        *place = (struct attempt_place){.job_id = element_id(id, 0)};
    return next_attempt_by_job(state, place, element_id(id, MAX_INDEX));
}

struct outcome list_records(struct page *page)
{
    const struct state *state = page->subject.state;
    const Query *query = page->query;
    uint64_t id = *query->name ? job_id_from_name(state, query->name, NULL) : 0;
    struct attempt_place place = {MAX(query->from_ms, 0) / DAY_MS, .job_id = id};
    int64_t last_day = query->until_ms / DAY_MS + state->server->longest_record_ms / DAY_MS + 1;

    if (!attempts_are_recorded(state))
        return refuse(STATUS__BAD_REQUEST, "the heads keep no records of attempts");
    if (*query->cursor)
        read_cursor(query->cursor, &place);
    for (int seen = 0; seen < PAGE_RECORDS_SEEN && !page_is_full(page); seen++) {
        AttemptRecord *record = *query->name ? next_of_job(state, &place, id)
                                             : next_attempt_by_day(state, &place, query->owners,
                                                                   query->n_owners, last_day);

        if (!record)
            return done();
        if (is_wanted(query, &place, record))
            add_record(page, &place, record);
        wire_free(record);
    }
    wire_printf(&page->reply->cursor, "%" PRId64 " %" PRIu64 " %" PRId64 " %s", place.day,
                place.job_id, place.attempt, place.owner);
    return done();
}
