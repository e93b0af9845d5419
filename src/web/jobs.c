/* jobs.c - finding jobs, and what can be asked of one or done to it. */
#include <stdio.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "web/api.h"
#include "web/convert.h"

enum {
    USUAL_LIMIT = 50,
    MAX_LIMIT = 1000,
    SEARCH_MS = 1000, /* then it answers with what it has, and a cursor */
};

static void search(struct call *call, struct muster_filter filter, size_t limit)
{
    int64_t deadline_ms = monotonic_ms() + SEARCH_MS;
    json_t *jobs = must(json_array());
    enum muster_status status;
    char cursor[256];

    do {
        filter.limit = (unsigned)(limit - json_array_size(jobs));
        status = muster_list(call->muster, MUSTER_JOB, NULL, &filter, append_object, jobs);
        snprintf(cursor, sizeof cursor, "%s", muster_cursor(call->muster));
        filter.cursor = cursor;
    } while (status == MUSTER_OK && *cursor && json_array_size(jobs) < limit &&
             monotonic_ms() < deadline_ms);
    if (succeeded(call, status))
        answer(call, MHD_HTTP_OK, json_pack("{sO so}", "jobs", jobs, "cursor", next_cursor(call)));
    json_decref(jobs);
}

void list_jobs(struct call *call)
{
    const char *owners[] = {parameter(call, "owner"), NULL};
    struct muster_filter filter = {
        .owners = **owners ? owners : NULL,
        .queue = parameter(call, "queue"),
        .states = parameter(call, "states"),
        .search = parameter(call, "search"),
        .cursor = parameter(call, "cursor"),
        .brief = true,
    };
    int64_t limit = USUAL_LIMIT;

    if (filter.states[strspn(filter.states, "QHWRSEBFX")])
        bad_request(call, "states is made of the letters Q, H, W, R, S, E, B, F and X");
    else if (filter.cursor[strspn(filter.cursor, DIGITS)])
        bad_request(call, "cursor must be as an earlier page has given it");
    else if (number_parameter(call, "limit", 1, MAX_LIMIT, &limit) &&
             switch_parameter(call, "history", &filter.history))
        search(call, filter, (size_t)limit);
}

void get_reason(struct call *call)
{
    answer_with_one(call, MUSTER_REASON, call->name, &(struct muster_filter){.history = true},
                    append_flat);
}

static void keep_output(void *content, int stream, const void *data, size_t size)
{
    (void)stream;
    text_add(content, data, size);
}

void get_output(struct call *call)
{
    const char *stream = parameter(call, "stream");
    int64_t offset = 0;

    if (*stream && !list_has("stdout,stderr", stream)) {
        bad_request(call, "stream is stdout or stderr");
    } else if (number_parameter(call, "offset", 0, INT64_MAX, &offset) &&
               succeeded(call, muster_read_output(call->muster, call->name,
                                                  same(stream, "stderr") ? 2 : 1, (uint64_t)offset,
                                                  keep_output, &call->content))) {
        call->status = MHD_HTTP_OK;
        call->type = "text/plain; charset=utf-8";
    }
}

void delete_job(struct call *call)
{
    bool forces = false;

    if (switch_parameter(call, "force", &forces))
        answer_change(
            call, muster_delete_job(call->muster, call->name, forces ? MUSTER_DELETE_FORCE : 0));
}

void hold_job(struct call *call)
{
    const char *holds = "u";

    if (text_member(call, "holds", &holds))
        answer_change(call, muster_hold(call->muster, call->name, holds));
}

void release_job(struct call *call)
{
    const char *holds = "u";

    if (text_member(call, "holds", &holds))
        answer_change(call, muster_release(call->muster, call->name, holds));
}

void rerun_job(struct call *call)
{
    answer_change(call, muster_rerun(call->muster, call->name));
}

void signal_job(struct call *call)
{
    json_int_t signal = json_integer_value(json_object_get(call->body, "signal"));

    if (signal < 1 || signal > INT16_MAX)
        bad_request(call, "name a signal by its number, as in {\"signal\": 15}");
    else
        answer_change(call, muster_signal(call->muster, call->name, (int)signal));
}
