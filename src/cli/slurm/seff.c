/* seff.c - how much of its CPUs and memory a job has used. */
#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/job_state.h"
#include "dialect/slurm/spelling.h"
#include "muster_jobs.h"

static const struct option_row rows[] = {
    {"help", 'h', NULL, WORKS, "print this", .heading = "Help options"},
    {"version", 'v', NULL, WORKS, "print the version"},
    {"debug", 'd', NULL, IGNORED, "sacct -l shows what the figures come from"},
};

static struct shown show_amount(int64_t bytes)
{
    double amount = (double)bytes / MIB;
    const char *unit = "MGT";
    struct shown shown;

    for (; amount >= KIB && unit[1]; unit++)
        amount /= KIB;
    snprintf(shown.text, sizeof shown.text, "%.2f %cB", amount, *unit);
    return shown;
}

static double percent(int64_t part, int64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

static void print_use(const struct muster_job *job)
{
    int64_t elapsed_s = job->elapsed_ms / 1000;

    printf("CPU Utilized: %s\n", show_span(job->cput_ms / 1000, true).text);
    printf("CPU Efficiency: %.2f%% of %s core-walltime\n",
           percent(job->cput_ms, job->elapsed_ms * job->ncpus),
           show_span(elapsed_s * job->ncpus, true).text);
    printf("Job Wall-clock time: %s\n", show_span(elapsed_s, true).text);
    printf("Memory Utilized: %s\n", show_amount(job->peak_mem_bytes).text);
    printf("Memory Efficiency: %.2f%% of %s\n", percent(job->peak_mem_bytes, job->mem_bytes),
           show_amount(job->mem_bytes).text);
    if (job->state != MUSTER_FINISHED)
        printf("WARNING: Efficiency statistics may be misleading for %s jobs.\n",
               state_of(job)->name);
}

static void print_job(void *context, const struct muster_job *job)
{
    (void)context;
    if (job->array)
        fatal(EXIT_FAILURE,
              "job %" PRId64 " is an array; name an element, as in %" PRId64 "_%" PRId64,
              job->number, job->number, job->array->indices[0].first);
    printf("Job ID: %" PRId64 "\n", job->element_number ? job->element_number : job->number);
    if (job->index >= 0)
        printf("Array Job ID: %s\n", slurm_id(job->id).text);
    printf("Cluster: %s\nUser/Group: %s/%s\nState: %s", strchr(job->id, '.') + 1, job->owner,
           job->spec->group, state_of(job)->name);
    if (job->state == MUSTER_FINISHED)
        printf(" (exit code %d)", job->exit_code);
    if (job->ncpus > 1)
        printf("\nNodes: %" PRId64 "\nCores per node: %" PRId64 "\n", job->node_count,
               job->ncpus / job->node_count);
    else
        printf("\nCores: 1\n");
    if (job->nodes)
        print_use(job);
    else
        printf("Efficiency not available for jobs in the %s state.\n", state_of(job)->name);
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options;
    char **operands = read_options(&seff, &options, argc, argv);

    if (!operands[0] || operands[1])
        usage_error(&seff);

    char *id = muster_id(*operands);
    enum muster_status status =
        muster_list_jobs(muster, id, &(struct muster_filter){.history = true}, print_job, NULL);

    free(id);
    if (status == MUSTER_UNKNOWN_JOB)
        die(EXIT_USAGE, "Job not found.");
    return report(muster, status);
}

const struct command seff = {
    "seff",
    "usage: seff JOB\n"
    "Shows how much of its CPUs and memory a job has used.\n"
    "example: seff 7\n",
    run,
    &(struct option_table){rows, COUNT(rows)},
};
