/* jobs.c - what can be asked of one job, or done to it. */
#include "web/api.h"
#include "web/convert.h"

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
