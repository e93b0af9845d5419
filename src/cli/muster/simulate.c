/* simulate.c - try a policy on a workload log before setting it. */
#include <inttypes.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "cli/muster/command.h"
#include "cli/muster/simulation.h"
#include "cli/muster/survey.h"
#include "replay/figures.h"

enum {
    MAX_NODES = 100000
};

static const char *const skip_names[SKIP_COUNT][2] = {
    [NO_SUBMIT_TIME] = {"no_submit_time", "with no submit time"},
    [NO_RUN_TIME] = {"no_run_time", "with no run time"},
    [NO_PROCESSORS] = {"no_processors", "with no processors"},
    [TOO_MANY_PROCESSORS] = {"too_many_processors", "with more processors than the machine has"},
    [NOT_ADMITTED] = {"refused", "that the policy refuses"},
    [NEVER_STARTED] = {"never_started", "that the policy never lets run"},
};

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

    if (figures->mean_leaves > 0) {
        json_object_set_new(json, "mean_leaves", json_real(figures->mean_leaves));
        json_object_set_new(json, "mean_least_leaves", json_real(figures->mean_least_leaves));
    }
    add_real_waits(json, trace);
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
    if (figures->mean_leaves > 0)
        printf("mean leaves spanned    %.2f, where %.2f is the least possible\n",
               figures->mean_leaves, figures->mean_least_leaves);
    printf("replayed at             %.0f jobs a second\n", jobs_per_second);
    print_real_waits(trace);
}

static void simulate(const struct simulated_site *site, const char *config, const char *csv_path,
                     const char *svg_path, bool as_json)
{
    int64_t start_ms = monotonic_ms();
    struct simulation simulation = simulation_new(site, config);
    FILE *csv = create(csv_path), *svg = create(svg_path);

    simulation_run(&simulation);

    double jobs_per_second =
        1000 * (double)simulation.figures.jobs / (double)(monotonic_ms() - start_ms + 1);

    if (csv) {
        write_jobs(csv, &simulation.trace);
        close_output(csv, csv_path);
    }
    if (svg) {
        draw_replay(svg, &simulation.result, simulation.ncpus);
        close_output(svg, svg_path);
    }
    (as_json ? print_as_json : print_as_text)(&simulation.figures, &simulation.trace,
                                              jobs_per_second);
    simulation_free(&simulation);
}

static int64_t seconds_in(const char *option, const char *text)
{
    struct error error = {"it must be more than 0"};
    int64_t seconds = 0;

    if (!parse_duration(text, &seconds, &error) || seconds == 0)
        die(EXIT_USAGE, "%s: %s", option, error.text);
    return seconds;
}

static int run(int argc, char **argv)
{
    const char *config = NULL, *csv_path = NULL, *svg_path = NULL, *first = NULL, *start = NULL,
               *takes = "1:00:00";
    struct simulated_site site = {0};
    int64_t at_most = 1;
    bool as_json = false;
    const struct flag flags[] = {
        {"nodes", FLAG_NUMBER, &site.nodes, 1, MAX_NODES},
        {"ncpus", FLAG_NUMBER, &site.ncpus, 1, MAX_CPUS},
        {"leaf-size", FLAG_NUMBER, &site.leaf_size, 1, MAX_NODES},
        {"config", FLAG_TEXT, &config},
        {"compare", FLAG_TEXT, &first},
        {"maintain", FLAG_TEXT, &start},
        {"takes", FLAG_TEXT, &takes},
        {"at-most", FLAG_NUMBER, &at_most, 1, MAX_NODES},
        {"jobs", FLAG_TEXT, &csv_path},
        {"svg", FLAG_TEXT, &svg_path},
        {"json", FLAG_SWITCH, &as_json},
        {0},
    };
    char **operands = read_flags(&simulate_command, argc, argv, flags, 1, 2);
    bool is_log_last = operands[1] && (strstr(operands[1], ".swf") || strstr(operands[0], ".qmgr"));

    site.log = operands[is_log_last];
    if (!site.nodes != !site.ncpus)
        die(EXIT_USAGE, "describe the machine with --nodes N and --ncpus C, the CPUs of each node");
    if (!first != !operands[1] || (first && (config || start)))
        die(EXIT_USAGE, "give one log, and --compare A B in place of --config and --maintain");
    if ((first || start) && (csv_path || svg_path || as_json))
        die(EXIT_USAGE, "--jobs, --svg and --json are for one replay; leave them out");
    if (first)
        compare_policies(&site, first, operands[!is_log_last]);
    else if (start)
        compare_maintenance(&site, config, seconds_in("--maintain", start),
                            seconds_in("--takes", takes), at_most);
    else
        simulate(&site, config, csv_path, svg_path, as_json);
    return 0;
}

const struct subcommand simulate_command = {
    "simulate",
    "replay a workload log under a policy",
    "usage: muster simulate TRACE.swf --nodes N --ncpus C [--config FILE]\n"
    "                       [--jobs OUT.csv] [--svg OUT.svg] [--json] [--leaf-size N]\n"
    "       muster simulate TRACE.swf --nodes N --ncpus C --compare A.qmgr B.qmgr\n"
    "       muster simulate TRACE.swf --nodes N --ncpus C --maintain TIME [--takes TIME] "
    "[--at-most N]\n"
    "\n"
    "Runs a log in the Standard Workload Format through the real scheduler, on N nodes of C CPUs.\n"
    "It needs no cluster. `muster history --swf` writes such a log.\n"
    "It also reads Slurm's own accounting, and then sets its waits beside the real ones. With a "
    "policy\n"
    "from `muster import`, which has the site's nodes, leave out --nodes and --ncpus.\n"
    "\n"
    "  sacct -aXP -S 2030-01-01 -o "
    "JobID,User,Group,Account,Partition,QOS,Submit,Eligible,Start,End,\\\n"
    "Timelimit,NCPUS,NNodes,AllocTRES > jobs.sacct\n"
    "\n"
    "  --config  qmgr commands; nodes are n1, n2, ..., and users and groups go by their numbers;\n"
    "             a job is of the account that is named by its group's number, or else its user's "
    "default\n"
    "  --jobs    write job,submit,start,end,ncpus for each job\n"
    "  --svg     draw use and backlog over time\n"
    "  --leaf-size  put each run of so many nodes under a switch\n"
    "  --compare    set two policies side by side, with who gains and who loses\n"
    "  --maintain   set `muster maintain`, from so far into the log, beside a full window\n"
    "  --takes      how long each node is out; an hour by default\n"
    "\n"
    "example: echo 'set server job_order = small_first' > try.qmgr\n"
    "         muster simulate last-year.swf --nodes 64 --ncpus 32 --config try.qmgr\n",
    run,
};
