/* search.c - finding and counting jobs. A search answers with what it has when its time is up. */
#include <stdio.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "web/api.h"
#include "web/convert.h"

enum {
    USUAL_LIMIT = 50,
    MAX_LIMIT = 1000,
    SEARCH_MS = 1000,
};

struct search {
    struct muster_filter filter;
    const char *owners[2];
    int64_t limit, count;
    bool wants_failures;
    json_t *found; /* NULL if it only counts */
};

static bool has_failed(const struct muster_object *job)
{
    const struct muster_value *status = muster_get(job, "Exit_status");

    return status && status->number != 0;
}

/* An array comes before its elements. */
static void note_job(void *context, const struct muster_object *job)
{
    struct search *search = context;

    if ((search->filter.elements && !muster_get(job, "array_index")) ||
        (search->wants_failures && !has_failed(job)))
        return;
    search->count++;
    if (search->found)
        append_object(search->found, job);
}

static bool run(struct call *call, struct search *search)
{
    int64_t deadline_ms = monotonic_ms() + SEARCH_MS;
    struct muster_filter filter = search->filter;
    enum muster_status status;

    do {
        filter.limit = (unsigned)(search->limit - search->count);
        status = muster_list(call->muster, MUSTER_JOB, call->name, &filter, note_job, search);
        filter.cursor = muster_cursor(call->muster);
    } while (status == MUSTER_OK && *filter.cursor && search->count < search->limit &&
             monotonic_ms() < deadline_ms);
    return succeeded(call, status);
}

static bool read_search(struct call *call, struct search *search)
{
    const char *states = parameter(call, "states"), *cursor = parameter(call, "cursor");
    const char *number = cursor + (*cursor == '<');

    *search = (struct search){.owners = {parameter(call, "owner")}, .limit = USUAL_LIMIT};
    search->filter = (struct muster_filter){
        .owners = **search->owners ? search->owners : NULL,
        .queue = parameter(call, "queue"),
        .states = states,
        .search = parameter(call, "search"),
        .cursor = cursor,
        .brief = true,
    };
    if (states[strspn(states, "QHWRSEBFX")])
        return bad_request(call, "states is made of the letters Q, H, W, R, S, E, B, F and X");
    if (number[strspn(number, DIGITS)])
        return bad_request(call, "cursor must be as an earlier page has given it");
    return number_parameter(call, "limit", 1, MAX_LIMIT, &search->limit) &&
           switch_parameter(call, "history", &search->filter.history) &&
           switch_parameter(call, "failed", &search->wants_failures);
}

static void answer_with_page(struct call *call, struct search *search)
{
    search->found = must(json_array());
    if (run(call, search))
        answer(call, MHD_HTTP_OK,
               json_pack("{sO so}", "jobs", search->found, "cursor", next_cursor(call)));
    json_decref(search->found);
}

void list_jobs(struct call *call)
{
    struct search search;

    if (read_search(call, &search))
        answer_with_page(call, &search);
}

void list_elements(struct call *call)
{
    struct search search;

    if (!read_search(call, &search))
        return;
    search.filter = (struct muster_filter){.history = true,
                                           .brief = true,
                                           .elements = true,
                                           .skips_pending = search.wants_failures,
                                           .cursor = search.filter.cursor};
    answer_with_page(call, &search);
}

void count_jobs(struct call *call)
{
    struct search search;

    if (!read_search(call, &search))
        return;
    search.limit = INT32_MAX;
    if (run(call, &search))
        answer(
            call, MHD_HTTP_OK,
            json_pack("{sI so}", "count", (json_int_t)search.count, "cursor", next_cursor(call)));
}
