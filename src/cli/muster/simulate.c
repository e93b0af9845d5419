/* simulate.c - try a policy on a workload log before setting it. */
#include <inttypes.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "cli/muster/command.h"
#include "cli/muster/local_filters.h"
#include "cli/muster/survey.h"
#include "cli/qmgr/script.h"
#include "replay/figures.h"

enum {
    MAX_NODES = 100000,
    TERMINAL_PROGRESS_MS = 100,
    LOGGED_PROGRESS_MS = 2000,
};

static const char *const skip_names[SKIP_COUNT][2] = {
    [NO_SUBMIT_TIME] = {"no_submit_time", "with no submit time"},
    [NO_RUN_TIME] = {"no_run_time", "with no run time"},
    [NO_PROCESSORS] = {"no_processors", "with no processors"},
    [TOO_MANY_PROCESSORS] = {"too_many_processors", "with more processors than the machine has"},
    [NOT_ADMITTED] = {"refused", "that the policy refuses"},
    [NEVER_STARTED] = {"never_started", "that the policy never lets run"},
};

static void show_progress(size_t done, size_t count)
{
    static int64_t shown_ms;
    static bool on_terminal;
    int64_t now_ms = monotonic_ms();

    if (!shown_ms) {
        on_terminal = isatty(STDERR_FILENO);
        shown_ms = now_ms - (on_terminal ? TERMINAL_PROGRESS_MS : 0);
    }
    if (done == count
            ? on_terminal
            : now_ms - shown_ms >= (on_terminal ? TERMINAL_PROGRESS_MS : LOGGED_PROGRESS_MS)) {
        fprintf(stderr, "replayed %zu of %zu jobs (%zu%%)%c", done, count, 100 * done / count,
                on_terminal && done < count ? '\r' : '\n');
        shown_ms = now_ms;
    }
}

static FilterVerdict *judge_job(void *filters, FilterCall call)
{
    return local_filters_ask(filters, call);
}

static struct replay_result replay_with_filters(struct replay *replay, struct trace *trace)
{
    struct local_filters filters = {WIRE_NEW(filter_call), -1};

    replay_filter(replay, filters.policy, judge_job, &filters);

    struct replay_result result = replay_run(replay, trace, show_progress);

    local_filters_stop(&filters);
    wire_free(filters.policy);
    return result;
}

static void load_policy(struct replay *replay, const char *path)
{
    struct policy_file file = policy_file_read(path);
    struct error error;

    for (size_t i = 0; i < file.count; i++) {
        bool ok = replay_configure(replay, &file.steps[i], &error);

        if (*error.text)
            policy_file_complain(&file, file.lines[i], ok ? "warning: " : "", error.text);
        file.errors += !ok;
    }
    if (file.errors)
        die(EXIT_FAILURE, "nothing was simulated; mend %s",
            file.errors == 1 ? "that line" : "those lines");
    policy_file_free(&file);
}

static FILE *create(const char *path)
{
    FILE *file = path ? fopen(path, "we") : NULL;

    if (path && !file)
        die(EXIT_FAILURE, "cannot write %s: %m", path);
    return file;
}

static void close_output(FILE *file, const char *path)
{
    if (ferror(file) | fclose(file))
        die(EXIT_FAILURE, "cannot write %s: %m", path);
}

static void write_jobs(FILE *to, const struct trace *trace)
{
    fputs("job,submit,start,end,ncpus\n", to);
    for (const struct trace_job *job = trace->jobs; job < trace->jobs + trace->count; job++)
        if (job->end_s >= 0)
            fprintf(to, "%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 "\n",
                    job->number, job->submit_s, job->start_s, job->end_s, job->ncpus);
}

static size_t count_skipped(const struct trace *trace)
{
    size_t count = 0;

    ARRAY_EACH (skipped, trace->skipped)
        count += *skipped;
    return count;
}

static void print_as_json(const struct figures *figures, const struct trace *trace,
                          double jobs_per_second)
{
    json_t *reasons = must(json_object());

    for (size_t i = 0; i < SKIP_COUNT; i++)
        json_object_set_new(reasons, skip_names[i][0], json_integer((json_int_t)trace->skipped[i]));

    json_t *json = must(
        json_pack("{sI sI so sf sf sI sI sf sI sf}", "jobs", (json_int_t)figures->jobs, "skipped",
                  (json_int_t)count_skipped(trace), "skipped_reasons", reasons, "utilization",
                  figures->utilization, "mean_wait", figures->mean_wait_s, "p95_wait",
                  (json_int_t)figures->p95_wait_s, "max_wait", (json_int_t)figures->max_wait_s,
                  "mean_bounded_slowdown", figures->mean_bounded_slowdown, "makespan",
                  (json_int_t)figures->makespan_s, "jobs_per_second", jobs_per_second));

    print_json(json);
    json_decref(json);
}

static void print_as_text(const struct figures *figures, const struct trace *trace,
                          double jobs_per_second)
{
    printf("jobs                    %zu\n"
           "utilization             %.1f%%\n"
           "mean wait               %.0f s\n"
           "95th-percentile wait    %" PRId64 " s\n"
           "longest wait            %" PRId64 " s\n"
           "mean bounded slowdown   %.1f\n"
           "rows skipped            %zu\n",
           figures->jobs, 100 * figures->utilization, figures->mean_wait_s, figures->p95_wait_s,
           figures->max_wait_s, figures->mean_bounded_slowdown, count_skipped(trace));
    for (size_t i = 0; i < SKIP_COUNT; i++)
        if (trace->skipped[i])
            printf("  %zu %s\n", trace->skipped[i], skip_names[i][1]);
    printf("replayed at             %.0f jobs a second\n", jobs_per_second);
}

static int run(int argc, char **argv)
{
    const char *config = NULL, *csv_path = NULL, *svg_path = NULL;
    int64_t nodes = 0, ncpus = 0;
    bool as_json = false;
    const struct flag flags[] = {
        {"nodes", FLAG_NUMBER, &nodes, 1, MAX_NODES},
        {"ncpus", FLAG_NUMBER, &ncpus, 1, MAX_CPUS},
        {"config", FLAG_TEXT, &config},
        {"jobs", FLAG_TEXT, &csv_path},
        {"svg", FLAG_TEXT, &svg_path},
        {"json", FLAG_SWITCH, &as_json},
        {0},
    };
    const char *path = *read_flags(&simulate_command, argc, argv, flags, 1, 1);
    int64_t start_ms = monotonic_ms();
    struct trace trace;
    struct error error;

    if (!nodes || !ncpus)
        die(EXIT_USAGE, "describe the machine with --nodes N and --ncpus C, the CPUs of each node");
    if (!trace_read(path, nodes * ncpus, &trace, &error))
        die(EXIT_FAILURE, "%s", error.text);
    if (trace.count + count_skipped(&trace) == 0)
        die(EXIT_FAILURE, "%s has no rows; give a log in the Standard Workload Format", path);

    struct replay *replay = replay_new(nodes, ncpus);

    if (config)
        load_policy(replay, config);

    FILE *csv = create(csv_path), *svg = create(svg_path);
    struct replay_result result = replay_with_filters(replay, &trace);
    struct figures figures = figures_of(&trace, nodes * ncpus);
    double jobs_per_second = 1000 * (double)figures.jobs / (double)(monotonic_ms() - start_ms + 1);

    if (trace.count)
        show_progress(trace.count, trace.count);
    if (trace.skipped[NOT_ADMITTED])
        complain("warning: the policy refuses jobs, the first of them %s",
                 result.first_refusal.text);
    if (csv) {
        write_jobs(csv, &trace);
        close_output(csv, csv_path);
    }
    if (svg) {
        draw_replay(svg, &result, nodes * ncpus);
        close_output(svg, svg_path);
    }
    (as_json ? print_as_json : print_as_text)(&figures, &trace, jobs_per_second);
    replay_free(replay);
    free(result.samples);
    free(trace.jobs);
    return 0;
}

const struct subcommand simulate_command = {
    "simulate",
    "replay a workload log under a policy",
    "usage: muster simulate TRACE.swf --nodes N --ncpus C [--config FILE]\n"
    "                       [--jobs OUT.csv] [--svg OUT.svg] [--json]\n"
    "\n"
    "Runs a log in the Standard Workload Format through the real scheduler, on N nodes of C CPUs.\n"
    "It needs no cluster. `muster history --swf` writes such a log.\n"
    "\n"
    "  --config  qmgr commands; nodes are n1, n2, ..., and users and groups go by their numbers;\n"
    "             a job is of the account that is named by its group's number, or else its user's "
    "default\n"
    "  --jobs    write job,submit,start,end,ncpus for each job\n"
    "  --svg     draw use and backlog over time\n"
    "\n"
    "example: echo 'set server job_order = small_first' > try.qmgr\n"
    "         muster simulate last-year.swf --nodes 64 --ncpus 32 --config try.qmgr\n",
    run,
};
