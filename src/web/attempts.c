/* attempts.c - a job's attempts that are over, and its steps. Attempts outlast the job's history.
 */
#include "base/alloc.h"
#include "base/json.h"
#include "muster_jobs.h"
#include "web/api.h"

static const char *const attempt_ends[] = {
    [MUSTER_NO_END] = "never_ran",
    [MUSTER_EXITED] = "exited",
    [MUSTER_OUT_OF_WALLTIME] = "out_of_walltime",
    [MUSTER_NOT_STARTED] = "not_started",
    [MUSTER_NODE_FAILED] = "node_failed",
    [MUSTER_OUT_OF_CPU_TIME] = "out_of_cpu_time",
    [MUSTER_OUT_OF_MEMORY] = "out_of_memory",
    [MUSTER_PAST_DEADLINE] = "past_deadline",
    [MUSTER_PREEMPTED] = "preempted",
    [MUSTER_REQUEUED] = "requeued",
};

static const char *const step_ends[] = {
    [MUSTER_STEP_RUNS] = "running",
    [MUSTER_STEP_EXITED] = "exited",
    [MUSTER_STEP_CANCELLED] = "cancelled",
    [MUSTER_STEP_TIMED_OUT] = "out_of_walltime",
    [MUSTER_STEP_OUT_OF_MEMORY] = "out_of_memory",
};

/* Heads of a later release may know more. */
#define END_IN(names, end) ((size_t)(end) < COUNT(names) ? (names)[end] : "other")

enum {
    MAX_ROWS = 1000
};

static void set_number(json_t *object, const char *key, int64_t number)
{
    json_object_set_new(object, key, json_integer(number));
}

/* The records of an array are followed by those of its elements. */
static void add_attempt(void *attempts, const struct muster_job *job)
{
    if (json_array_size(attempts) == MAX_ROWS)
        return;

    json_t *attempt = must(json_pack("{ss ss sb si si}", "job", job->id, "end",
                                     END_IN(attempt_ends, job->end), "deleted", job->deleted,
                                     "exit_code", job->exit_code, "signal", job->signal));

    set_number(attempt, "number", job->run_count);
    set_number(attempt, "started", job->started_ms);
    set_number(attempt, "elapsed_ms", job->elapsed_ms);
    set_number(attempt, "cput_ms", job->cput_ms);
    set_number(attempt, "peak_mem", job->peak_mem_bytes);
    set_number(attempt, "ncpus", job->ncpus);
    set_number(attempt, "node_count", job->node_count);
    json_array_append_new(attempts, attempt);
}

void list_attempts(struct call *call)
{
    const struct muster_record_filter filter = {.until_ms = INT64_MAX, .all_attempts = true};
    json_t *attempts = must(json_array());

    if (succeeded(call,
                  muster_list_records(call->muster, call->name, &filter, add_attempt, attempts)))
        answer(call, MHD_HTTP_OK, json_pack("{sO}", "attempts", attempts));
    json_decref(attempts);
}

static void add_step(void *steps, const struct muster_job_step *step)
{
    if (json_array_size(steps) == MAX_ROWS)
        return;

    json_t *row = must(json_pack("{so so ss si si}", "name", json_text(step->name), "nodes",
                                 json_text(step->nodes), "end", END_IN(step_ends, step->end),
                                 "exit_code", step->exit_code, "signal", step->signal));

    set_number(row, "number", step->number);
    set_number(row, "started", step->started_ms);
    set_number(row, "elapsed_ms", step->elapsed_ms);
    set_number(row, "cput_ms", step->cput_ms);
    set_number(row, "peak_mem", step->peak_mem_bytes);
    set_number(row, "ncpus", step->ncpus);
    set_number(row, "tasks", step->tasks);
    json_array_append_new(steps, row);
}

void list_steps(struct call *call)
{
    json_t *steps = must(json_array());

    if (succeeded(call, muster_list_steps(call->muster, call->name, add_step, steps)))
        answer(call, MHD_HTTP_OK, json_pack("{sO}", "steps", steps));
    json_decref(steps);
}
