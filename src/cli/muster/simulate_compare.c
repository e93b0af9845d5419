/* simulate_compare.c - two policies side by side, and a maintenance beside a full window. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/tree.h"
#include "base/units.h"
#include "cli/muster/simulation.h"

/* Jobs of one size or account that ran under both policies. */
struct cohort {
    uint64_t number;
    int64_t jobs, waits_s[2];
    struct tree_link link;
};

static void print_figure(const char *name, int places, double first, double second)
{
    printf("%-26s %14.*f %14.*f", name, places, first, places, second);
    if (first > 0)
        printf(" %+7.0f%%", 100 * (second - first) / first);
    putchar('\n');
}

static void add_to_cohort(struct tree *cohorts, uint64_t number,
                          const struct trace_job *const jobs[2])
{
    struct cohort *cohort = tree_find(cohorts, &number);

    if (!cohort) {
        cohort = NEW(struct cohort);
        cohort->number = number;
        tree_insert(cohorts, cohort);
    }
    cohort->jobs++;
    for (int side = 0; side < 2; side++)
        cohort->waits_s[side] += jobs[side]->start_s - jobs[side]->submit_s;
}

/* Frees them too. */
static void print_cohorts(struct tree *cohorts, const char *heading, const char *before)
{
    printf("\nmean wait by %s, s\n", heading);
    for (struct cohort *cohort; (cohort = tree_pop(cohorts)); free(cohort)) {
        char *name = format_string("%s%" PRId64 " (%" PRId64 " job%s)", before,
                                   (int64_t)cohort->number, cohort->jobs, plural(cohort->jobs));

        print_figure(name, 0, (double)cohort->waits_s[0] / (double)cohort->jobs,
                     (double)cohort->waits_s[1] / (double)cohort->jobs);
        free(name);
    }
}

void compare_policies(const struct simulated_site *site, const char *first, const char *second)
{
    struct simulation sides[] = {simulation_new(site, first), simulation_new(site, second)};
    struct tree sizes = TREE(struct cohort, link, by_number), accounts = sizes;
    const struct figures *a = &sides[0].figures, *b = &sides[1].figures;

    ARRAY_EACH (side, sides)
        simulation_run(side);
    printf("%-26s %14s %14s\n", "", first, second);
    print_figure("jobs", 0, (double)a->jobs, (double)b->jobs);
    print_figure("utilization, %", 1, 100 * a->utilization, 100 * b->utilization);
    print_figure("mean wait, s", 0, a->mean_wait_s, b->mean_wait_s);
    print_figure("95th-percentile wait, s", 0, (double)a->p95_wait_s, (double)b->p95_wait_s);
    print_figure("longest wait, s", 0, (double)a->max_wait_s, (double)b->max_wait_s);
    print_figure("mean bounded slowdown", 1, a->mean_bounded_slowdown, b->mean_bounded_slowdown);
    if (a->mean_leaves > 0 && b->mean_leaves > 0)
        print_figure("mean leaves", 2, a->mean_leaves, b->mean_leaves);
    for (size_t i = 0; i < sides[0].trace.count; i++) {
        const struct trace_job *const jobs[] = {&sides[0].trace.jobs[i], &sides[1].trace.jobs[i]};
        int64_t size = 1;

        if (jobs[0]->end_s < 0 || jobs[1]->end_s < 0)
            continue;
        while (size < jobs[0]->ncpus)
            size *= 4;
        add_to_cohort(&sizes, (uint64_t)size, jobs);
        add_to_cohort(&accounts, (uint64_t)jobs[0]->group, jobs);
    }
    print_cohorts(&sizes, "CPUs", "up to ");
    print_cohorts(&accounts, "account", "");
    ARRAY_EACH (side, sides)
        simulation_free(side);
}

static void reserve_all(struct replay *replay, int64_t start_s, int64_t takes_s)
{
    struct shown start = show_integer(start_s), duration = show_integer(takes_s);
    const struct muster_setting settings[] = {{"start", start.text},
                                              {"duration", duration.text},
                                              {"nodes", "ALL"},
                                              {"maintenance", "true"}};
    struct error error;

    if (!replay_configure(replay,
                          &(struct muster_step){MUSTER_CREATE, MUSTER_RESERVATION, "window",
                                                settings, COUNT(settings)},
                          &error))
        die(EXIT_FAILURE, "%s", error.text);
}

void compare_maintenance(const struct simulated_site *site, const char *policy, int64_t start_s,
                         int64_t takes_s, int64_t at_most)
{
    struct simulation runs[] = {simulation_new(site, policy), simulation_new(site, policy),
                                simulation_new(site, policy)};
    const struct simulation *plain = &runs[0], *window = &runs[1], *rolling = &runs[2];

    reserve_all(window->replay, start_s, takes_s);
    replay_maintain(rolling->replay, start_s, takes_s, at_most);
    ARRAY_EACH (run, runs)
        simulation_run(run);
    printf("%-26s %14s %14s\n", "", "full window", "maintain");
    print_figure("core-hours lost", 0,
                 greatest_lag(&window->result, &plain->result, start_s + takes_s),
                 greatest_lag(&rolling->result, &plain->result, rolling->result.maintained_s));
    print_figure("hours until it is over", 1, (double)takes_s / 3600,
                 (double)(rolling->result.maintained_s - start_s) / 3600);
    print_figure("mean wait, s", 0, window->figures.mean_wait_s, rolling->figures.mean_wait_s);
    printf("With no maintenance the mean wait is %.0f s. What is lost is the most by which work "
           "lags behind that.\n",
           plain->figures.mean_wait_s);
    ARRAY_EACH (run, runs)
        simulation_free(run);
}
