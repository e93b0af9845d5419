/* simulate_real.c - a replay's waits beside those that the jobs had under Slurm. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/json.h"
#include "base/tree.h"
#include "cli/muster/simulation.h"

struct wait_figures {
    double mean_s;
    int64_t median_s, p95_s, max_s;
};

struct wait_row {
    const char *queue; /* "" for all jobs */
    struct tree_link link;
    int64_t *waits[2]; /* the real ones, and the replay's */
    size_t count;
};

static void add_waits(struct tree *rows, const char *queue, const struct trace_job *job)
{
    struct wait_row *row = tree_find(rows, &queue);

    if (!row) {
        row = NEW(struct wait_row);
        row->queue = queue;
        tree_insert(rows, row);
    }

    size_t count = row->count;

    APPEND(row->waits[0], count, job->accounted->real_wait_s);
    APPEND(row->waits[1], row->count, job->start_s - job->submit_s);
}

/* Of the jobs that ran in both. */
static struct tree rows_of(const struct trace *trace)
{
    struct tree rows = TREE(struct wait_row, link, by_name);

    for (size_t i = 0; i < trace->count; i++) {
        const struct trace_job *job = &trace->jobs[i];

        if (job->accounted && job->end_s >= 0)
            add_waits(&rows, "", job);
        if (job->accounted && job->end_s >= 0 && *job->accounted->queue)
            add_waits(&rows, job->accounted->queue, job);
    }
    return rows;
}

/* Frees the waits. */
static struct wait_figures figures_from(int64_t *waits, size_t count)
{
    struct wait_figures figures = {0};

    qsort(waits, count, sizeof *waits, by_number);
    for (size_t i = 0; i < count; i++)
        figures.mean_s += (double)waits[i] / (double)count;
    figures.median_s = waits[(count - 1) / 2];
    figures.p95_s = waits[(95 * count + 99) / 100 - 1];
    figures.max_s = waits[count - 1];
    free(waits);
    return figures;
}

void print_real_waits(const struct trace *trace)
{
    struct tree rows = rows_of(trace);

    if (tree_count(&rows))
        printf("\n%-25s%20s%20s%20s\n%-16s%9s%10s%10s%10s%10s%10s%10s\n", "waits in seconds",
               "mean", "median", "95th percentile", "partition", "jobs", "real", "muster", "real",
               "muster", "real", "muster");
    for (struct wait_row *row; (row = tree_pop(&rows)); free(row)) {
        struct wait_figures real = figures_from(row->waits[0], row->count),
                            ours = figures_from(row->waits[1], row->count);
        char *name = copy_string(*row->queue ? row->queue : "(all)");

        printf("%-16s%9zu%10.0f%10.0f%10" PRId64 "%10" PRId64 "%10" PRId64 "%10" PRId64 "\n",
               make_printable(name), row->count, real.mean_s, ours.mean_s, real.median_s,
               ours.median_s, real.p95_s, ours.p95_s);
        free(name);
    }
}

static json_t *as_json(struct wait_figures figures)
{
    return json_pack("{sf sI sI sI}", "mean", figures.mean_s, "median",
                     (json_int_t)figures.median_s, "p95", (json_int_t)figures.p95_s, "max",
                     (json_int_t)figures.max_s);
}

void add_real_waits(json_t *to, const struct trace *trace)
{
    struct tree rows = rows_of(trace);

    if (tree_count(&rows))
        json_object_set_new(to, "waits", json_array());
    for (struct wait_row *row; (row = tree_pop(&rows)); free(row))
        json_array_append_new(json_object_get(to, "waits"),
                              json_pack("{so sI so so}", "partition",
                                        *row->queue ? json_text(row->queue) : json_null(), "jobs",
                                        (json_int_t)row->count, "real",
                                        as_json(figures_from(row->waits[0], row->count)), "muster",
                                        as_json(figures_from(row->waits[1], row->count))));
}
