#include "cli/muster/simulation.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "cli/muster/command.h"
#include "cli/muster/local_filters.h"
#include "cli/qmgr/script.h"

enum {
    TERMINAL_PROGRESS_MS = 100,
    LOGGED_PROGRESS_MS = 2000,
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

size_t count_skipped(const struct trace *trace)
{
    size_t count = 0;

    ARRAY_EACH (skipped, trace->skipped)
        count += *skipped;
    return count;
}

struct simulation simulation_new(const struct simulated_site *site, const char *policy)
{
    struct simulation simulation = {0};
    struct error error;

    simulation.replay = replay_new(site->nodes, site->ncpus, site->leaf_size);
    if (policy)
        load_policy(simulation.replay, policy);
    simulation.ncpus = replay_join_nodes(simulation.replay);
    if (!simulation.ncpus)
        die(EXIT_USAGE, "describe the machine with --nodes N and --ncpus C, the CPUs of each node, "
                        "or with a policy that creates nodes");
    if (!trace_read(site->log, simulation.ncpus, &simulation.trace, &error))
        die(EXIT_FAILURE, "%s", error.text);
    if (simulation.trace.count + count_skipped(&simulation.trace) == 0)
        die(EXIT_FAILURE,
            "%s has no rows; give a log in the Standard Workload Format, or from sacct", site->log);
    return simulation;
}

void simulation_run(struct simulation *simulation)
{
    struct trace *trace = &simulation->trace;

    simulation->result = replay_with_filters(simulation->replay, trace);
    simulation->figures = figures_of(trace, simulation->ncpus, simulation->result.leaf_cpus);
    if (trace->count)
        show_progress(trace->count, trace->count);
    if (trace->skipped[NOT_ADMITTED])
        complain("warning: the policy refuses jobs, the first of them %s",
                 simulation->result.first_refusal.text);
}

void simulation_free(struct simulation *simulation)
{
    replay_free(simulation->replay);
    free(simulation->result.samples);
    trace_free(&simulation->trace);
}
