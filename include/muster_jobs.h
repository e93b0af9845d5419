/* muster_jobs.h - jobs in types: no attribute to name, and no text to take apart. The rules of
 * muster.h hold here too. Later releases add members only at the end of these structs. */
#pragma once

#include "muster.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum muster_dialect {
    MUSTER_PBS = 0,
    MUSTER_SLURM = 1,
};

enum muster_join {
    MUSTER_SEPARATE = 0,
    MUSTER_INTO_STDOUT = 1,
    MUSTER_INTO_STDERR = 2,
};

/* So much of a resource. */
struct muster_amount {
    const char *name;
    const char *text; /* as people write it, or NULL if `number` has it */
    int64_t number;
};

/* What is asked for. What is 0 or NULL is not said, and gets its default. Each member is an
 * attribute on the manual's page of those. */
struct muster_job_spec {
    size_t size; /* set it to sizeof(struct muster_job_spec) */
    const char *name, *queue, *group, *account, *project, *remark;
    int64_t walltime_s;
    const struct muster_amount *resources; /* the rest of Resource_List */
    size_t resource_count;

    int64_t tasks, tasks_per_node, nodes, cpus_per_task;
    int64_t mem_bytes_per_node, mem_bytes_per_cpu;
    int64_t gpus, gpus_per_node, gpus_per_task;
    bool all_mem, exclusive;
    const char *required_nodes, *excluded_nodes; /* names, joined by commas */
    const struct muster_amount *node_resources;
    size_t node_resource_count;

    int64_t priority;
    bool held, runs_once; /* the second is the opposite of Rerunable */
    const char *depend;
    int64_t not_before_ms;
    const char *array; /* "1-100:2%10" */

    enum muster_dialect dialect;
    const char *shell, *starter, *directory, *umask, *output_path, *error_path;
    enum muster_join join;
    bool appends, interactive;

    bool watched; /* the attribute "block" */
    const char *mail_points, *mail_users;
    int64_t warning_signal, warning_lead_s;
    bool warns_script;

    const char *queues; /* in place of `queue`, joined by commas */
    int64_t deadline_ms;
    bool outlives_dependency;

    int64_t max_nodes, tasks_per_socket, min_cpus, cpus_per_gpu, mem_bytes_per_gpu;
    bool fewest_nodes, overcommit;
    const char *gpu_types, *constraint, *preferred;
    int64_t min_sockets, min_cores_per_socket;

    const char *input_path, *script_path, *ulimits;
    bool login_environment;

    int64_t min_walltime_s;

    /* Makes it heterogeneous. Of that spec, only what says how large it is and on which nodes
     * counts. */
    const struct muster_job_spec *next_component;

    const char *qos;
    int64_t nice; /* it overrides `priority` */

    const char *reservation;
    int64_t max_leaves, switch_wait_s;
};

/* As muster_submit(). Before an upgrade is finished, what is new gets MUSTER_UNKNOWN_ATTRIBUTE; the
 * next change then has the same request id, so that it can ask for less. */
enum muster_status muster_submit_job(struct muster *muster, const struct muster_program *program,
                                     const struct muster_job_spec *spec);

/* Submits nothing, and is refused as muster_submit_job() would be. Visits one object, which has the
 * "number", "queue", "ncpus" and "nodes" that the job would get, and if that can be told its
 * "start". */
enum muster_status muster_try_job(struct muster *muster, const struct muster_job_spec *spec,
                                  muster_visit *visit, void *context);

enum muster_job_state {
    MUSTER_QUEUED = 0,
    MUSTER_HELD = 1,
    MUSTER_RUNNING = 2,
    MUSTER_EXITING = 3,
    MUSTER_SUSPENDED = 4,
    MUSTER_WAITING = 5, /* for its time or its dependencies, or as an array for its elements */
    MUSTER_FINISHED = 6,
};

enum {
    MUSTER_HOLD_USER = 1,
    MUSTER_HOLD_OTHER = 2,
    MUSTER_HOLD_SYSTEM = 4,
};

enum muster_end {
    MUSTER_NO_END = 0, /* it has not finished, or has finished without running */
    MUSTER_EXITED = 1, /* with an exit code, or by a signal */
    MUSTER_OUT_OF_WALLTIME = 2,
    MUSTER_NOT_STARTED = 3,
    MUSTER_NODE_FAILED = 4,
    MUSTER_OUT_OF_CPU_TIME = 5,
    MUSTER_OUT_OF_MEMORY = 6,
    MUSTER_PAST_DEADLINE = 7,
    MUSTER_PREEMPTED = 8,
    MUSTER_REQUEUED = 9,
};

struct muster_node_cpus {
    const char *node;
    int64_t ncpus;
};

struct muster_range {
    int64_t first, last, step;
};

struct muster_array {
    const struct muster_range *indices, *pending; /* the second have yet to start */
    size_t index_range_count, pending_range_count;
    int64_t max_running; /* 0 is any number */
};

/* No string of it is NULL. A time that has not come is 0. */
struct muster_job {
    const char *id;        /* as the other calls take it */
    int64_t number, index; /* the second is -1 but for an array's element */
    const char *owner;
    const struct muster_job_spec *spec; /* with the queue, walltime and paths that it got */
    const struct muster_array *array;   /* NULL but for an array as a whole */

    enum muster_job_state state;
    unsigned holds;
    const char *blocker; /* what keeps it waiting, in the word of `muster why` */
    const char *comment;
    int64_t submitted_ms, estimated_start_ms;

    /* What it has got, or until then the least that it would. */
    int64_t ncpus, mem_bytes, ngpus, node_count;
    const struct muster_node_cpus *nodes; /* NULL until then; its script runs on the first */

    /* Its present attempt, or its last. */
    int64_t run_count, started_ms, elapsed_ms, cput_ms, peak_mem_bytes, ended_ms;
    enum muster_end end;
    bool deleted;
    int exit_code, signal;

    int64_t element_number; /* its own job number, if its array is in the slurm dialect; else 0 */
    unsigned uid;
    const char *submit_host, *deleted_by;
    const char *unmet;         /* of its dependencies, as `depend` has them */
    int64_t suspended_ms;      /* for how long, in all */
    int64_t mem_bytes_per_cpu; /* if its memory goes by that, as it asked or by default */
    int64_t turn_ms; /* its place in line among jobs of its priority: at first, its submission */
    const int64_t *node_components; /* for each of `nodes`; NULL but for a heterogeneous job */
    bool has_steps;                 /* if not, muster_list_steps() need not be asked */

    const char *limit; /* that blocks it, as in "qos.u.run.ncpus"; see `muster why` in the manual */
    int64_t priority;  /* under multifactor; else 0 */
    const char *order_key; /* sorts the jobs of one queue in the scheduler's order */
    int64_t billing;       /* of what it holds, in millionths; 0 until then */
    int64_t charged_core_seconds;
    bool is_superseded; /* this is an attempt after which the job was requeued */
};

/* As muster_list() for jobs. Leaving out "comment" and "estimated.start_time" saves time. */
typedef void muster_visit_job(void *context, const struct muster_job *job);
enum muster_status muster_list_jobs(struct muster *muster, const char *id,
                                    const struct muster_filter *filter, muster_visit_job *visit,
                                    void *context);

struct muster_record_filter {
    const char *const *owners; /* ended by NULL; NULL for all */
    int64_t from_ms, until_ms; /* that the time from submission to end must overlap */
    bool all_attempts;         /* and not only each job's last */
};

/* Visits attempts that are over, of all jobs or of one, in no order and with only their own charge.
 * Once a job's history has expired, its spec has little but its names. It gets MUSTER_BAD_REQUEST
 * if the heads keep no records, or until an upgrade from release 0.1.0 is finished. */
enum muster_status muster_list_records(struct muster *muster, const char *id,
                                       const struct muster_record_filter *filter,
                                       muster_visit_job *visit, void *context);

/* For a job that the library has handed out, a copy that outlasts the visit. NULL for lack of
 * memory. */
struct muster_job *muster_copy_job(const struct muster_job *job);
void muster_free_job(struct muster_job *copy);

enum muster_step_end {
    MUSTER_STEP_RUNS, /* or has ended with its job, unheard of */
    MUSTER_STEP_EXITED,
    MUSTER_STEP_CANCELLED,
    MUSTER_STEP_TIMED_OUT,
    MUSTER_STEP_OUT_OF_MEMORY,
};

/* What one srun has started. Later releases may add fields at the end. */
struct muster_job_step {
    int64_t number;
    int64_t count; /* 0, unless it is the sum of so many from that number on */
    const char *name;
    const char *nodes; /* as in "n[1-4]" */
    int64_t node_count, tasks, ncpus, mem_bytes, ngpus, time_limit_s;

    int64_t started_ms, elapsed_ms;
    enum muster_step_end end;
    int exit_code, signal;
    int64_t cput_ms;
    int64_t peak_mem_bytes, peak_task; /* of the task that has had most */
    const char *peak_node;
    int64_t all_peak_mem_bytes; /* the sum over its tasks */

    /* These only from muster_list_running_steps(). */
    const char *submit_host;
    int64_t submit_pid, plane;
};

/* The first lists what the heads have heard of the job's last attempt, which lags by up to a
 * second. The second asks the job's first node. */
typedef void muster_visit_step(void *context, const struct muster_job_step *step);
enum muster_status muster_list_steps(struct muster *muster, const char *job,
                                     muster_visit_step *visit, void *context);
enum muster_status muster_list_running_steps(struct muster *muster, const char *job,
                                             muster_visit_step *visit, void *context);

/* Passes on the script of a job that has not finished. It is for its owner and for operators. */
enum muster_status muster_read_script(struct muster *muster, const char *job, muster_output *output,
                                      void *context);

/* These three get MUSTER_BAD_REQUEST until an upgrade from release 0.1.0 is finished. */

enum {
    MUSTER_SCRIPT = -1, /* in place of a step's number: the script, and not its children */
    MUSTER_ALL_STEPS = -2,
};

/* As muster_signal(), for a step of the job on all its nodes. */
enum muster_status muster_signal_step(struct muster *muster, const char *job, int64_t step,
                                      int signal);

/* Two waiting jobs of one queue trade their places in line, and their priorities. */
enum muster_status muster_order(struct muster *muster, const char *job, const char *other);

/* For operators: starts a queued job now, whatever its turn and its limits but budgets. `nodes` are
 * those that it may have, joined by commas, or NULL for all. */
enum muster_status muster_run(struct muster *muster, const char *job, const char *nodes);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
