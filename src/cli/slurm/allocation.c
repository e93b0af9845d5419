#include "cli/slurm/allocation.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/process.h"
#include "cli/command/await_start.h"
#include "cli/command/remote_task.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/submission.h"
#include "cli/slurm/warning.h"
#include "dialect/slurm/environment.h"
#include "dialect/slurm/format1.h"
#include "dialect/slurm/spelling.h"
#include "dialect/slurm/variables.h"

enum {
    LOOKS_IN_SILENCE = 5
};

static void copy_job(void *copy, const struct muster_job *job)
{
    if (job->state != MUSTER_RUNNING && job->state != MUSTER_SUSPENDED)
        fatal(EXIT_FAILURE, "job %s is not running: %s", slurm_id(job->id).text, job->comment);
    *(struct muster_job **)copy = must(muster_copy_job(job));
}

static void add_components(struct words *variables, const struct muster_job *job)
{
    int64_t component = 0;

    for (const struct muster_job_spec *spec = job->spec; job->node_components && spec;
         spec = spec->next_component, component++) {
        struct layout cpus = layout_of_component(job, component);

        add_component_variables(variables, component, job->id, &cpus, spec);
        layout_free(&cpus);
    }
}

struct muster_job *enter_job(struct muster *muster, const char *id)
{
    struct muster_job *job = NULL;
    char *name = muster_id(id);
    struct words variables = {0};

    require(muster, muster_list_jobs(muster, name, &(struct muster_filter){.history = true},
                                     copy_job, &job));
    if (!job)
        fatal(EXIT_FAILURE, "name one job, and not \"%.64s\"", id);

    struct layout cpus = layout_of_component(job, 0);

    add_allocation_variables(&variables,
                             &(struct allocated_job){job->id,
                                                     job->element_number,
                                                     &cpus,
                                                     {job->spec->tasks, job->spec->tasks_per_node,
                                                      number_in("SLURM_CPUS_PER_TASK", 1)}});
    words_printf(&variables, "SLURM_JOB_PARTITION=%s", job->spec->queue);
    if (job->mem_bytes_per_cpu)
        words_printf(&variables, "SLURM_MEM_PER_CPU=%s",
                     show_integer(job->mem_bytes_per_cpu / MIB).text);
    add_components(&variables, job);
    set_variables(&variables);
    layout_free(&cpus);
    free(name);
    return job;
}

struct node_wait {
    const struct options *options;
    int looks;
    int64_t give_up_ms; /* on the monotonic clock; 0 is never */
};

static void give_up(const char *job)
{
    struct muster *muster = must(muster_open(NULL)); /* the other is in the middle of a call */

    require(muster, muster_delete_job(muster, job, 0));
    fatal((int)number_in("SLURM_EXIT_IMMEDIATE", EXIT_FAILURE),
          "Unable to allocate resources: Requested nodes are busy");
}

static void look(void *context, const struct muster_object *job)
{
    struct node_wait *wait = context;

    if (strchr("REF", *text_of(job, "job_state", "")))
        return;
    if (wait->give_up_ms && monotonic_ms() > wait->give_up_ms)
        give_up(job->name);
    if (!wait->give_up_ms && ++wait->looks == LOOKS_IN_SILENCE && !given(wait->options, "quiet"))
        complain("job %s queued and waiting for resources", slurm_id(job->name).text);
}

static void await_nodes(struct muster *muster, const char *job, const struct options *options,
                        int64_t patience_s)
{
    struct node_wait wait = {options,
                             .give_up_ms = patience_s ? monotonic_ms() + 1000 * patience_s : 0};
    char *message_on_interrupt =
        format_string("Job allocation %s has been revoked", slurm_id(job).text);

    require(muster, await_start(muster, job, message_on_interrupt, look, &wait));
    if (wait.looks >= LOOKS_IN_SILENCE && !given(options, "quiet"))
        complain("job %s has been allocated resources", slurm_id(job).text);
    free(message_on_interrupt);
}

/* The job's own process waits for a line, or for the pipe to close when we die. Until it has
 * started, a faulty node may send the job back in line, and so its nodes are not settled. */
static void start_keeper(struct muster *muster, struct allocation *allocation, const char *job)
{
    static const char *const command[] = {"/bin/sh", "-c", "read status; exit ${status:-1}", NULL};
    struct muster_task_program program = {command, .is_job = true};
    struct muster_task task = {job};
    int ends[2];

    muster_task_start(muster, &task, &program); /* if it fails, the job's state says why */
    fflush(stdout);
    if (pipe2(ends, O_CLOEXEC) < 0 || (allocation->keeper = fork()) < 0)
        fatal(EXIT_FAILURE, "cannot start a process: %m");
    if (allocation->keeper == 0) {
        setsid();
        dup2(ends[0], STDIN_FILENO);
        close(ends[1]);
        run_remote(must(muster_open(NULL)), &task, program, true);
        _exit(0);
    }
    close(ends[0]);
    allocation->release = ends[1];
}

void forget_job_variables(void)
{
    for (char **variable = environ; *variable;) {
        char *name = must(strndup(*variable, strcspn(*variable, "=")));

        if (!is_job_variable(*variable) || !getenv(name) || unsetenv(name) < 0)
            variable++;
        free(name);
    }
}

/* With --no-shell nothing holds the job, and so it has a script that waits. */
static struct muster_program program_for(struct muster_job_spec *spec,
                                         const struct options *options)
{
    static const char waits[] = "#!/bin/sh\nexec sleep infinity\n";

    spec->runs_once = true;
    if (given(options, "no-shell"))
        return (struct muster_program){waits, strlen(waits)};
    spec->interactive = spec->watched = true;
    return (struct muster_program){0};
}

/* Returns the job's id, for the caller to free. */
static char *submit(struct muster *muster, const struct options *options, const char *name)
{
    const struct submitter *submitter = this_submitter();
    struct slurm_job job = {0};
    struct words variables = {0};

    slurm_job_read(&job, options, submitter, name);
    settle(options);
    print_options(options);
    named_cluster(muster, options);
    if (given(options, "test-only"))
        exit(test_job(muster, &job));
    submit_job(muster, &job, program_for(&job.spec, options),
               same(options->command, "srun") ? "Unable to allocate resources"
                                              : "Job submit/allocate failed");
    add_submit_variables(&variables, options, submitter);
    add_request_variables(&variables, &job.spec, submitter_user(submitter).text);
    if (job.is_in_format1)
        add_format1_warning(&variables, &job.spec);
    forget_job_variables();
    set_variables(&variables);
    slurm_job_free(&job);
    return copy_string(muster_job_id(muster));
}

struct allocation allocate_job(struct muster *muster, const struct options *options,
                               const char *name)
{
    struct allocation allocation = {.steps = memfd_create("steps", MFD_CLOEXEC)};
    char *steps = format_string("/proc/%d/fd/%d", getpid(), allocation.steps);
    int64_t patience_s =
        same(given_or(options, "immediate", "0"), "") ? 1 : given_count(options, "immediate");
    char *id = submit(muster, options, name);

    await_nodes(muster, id, options, patience_s);
    if (!given(options, "no-shell"))
        start_keeper(muster, &allocation, id);
    allocation.job = enter_job(muster, id);
    if (given(options, "verbose"))
        complain("jobid %s: nodes(%s):`%s', cpu counts: %s", getenv("SLURM_JOB_ID"),
                 getenv("SLURM_NNODES"), getenv("SLURM_NODELIST"),
                 getenv("SLURM_JOB_CPUS_PER_NODE"));
    setenv("SLURM_STEPS_FILE", steps, true);
    start_format1_warning_clock();
    free(steps);
    free(id);
    return allocation;
}

void release_job(struct muster *muster, struct allocation *allocation, int exit_status)
{
    signal(SIGPIPE, SIG_IGN); /* the job may have ended, and its keeper with it */
    dprintf(allocation->release, "%d\n", exit_status);
    close(allocation->release);
    close(allocation->steps);
    waitpid(allocation->keeper, NULL, 0);
    report(muster, muster_await(muster, allocation->job->id, "F", NULL, NULL));
    muster_free_job(allocation->job);
}
