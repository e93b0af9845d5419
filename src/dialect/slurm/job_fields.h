/* job_fields.h - a job as Slurm would describe it. The row of each field is a struct muster_job. */
#pragma once

#include "dialect/slurm/field.h"
#include "muster_jobs.h"

#define JOB_FIELD(function) DEFINE_FIELD(extern, function, struct muster_job, job)

/* These define one, from a text, from a number that is always there or is not if 0, and so on. */
#define JOB_TEXT(function, text)                                                                   \
    JOB_FIELD(function)                                                                            \
    {                                                                                              \
        text_append(to, text);                                                                     \
    }
#define JOB_NUMBER(function, number) JOB_TEXT(function, show_integer(number).text)
#define JOB_COUNT(function, count) JOB_TEXT(function, (count) ? show_integer(count).text : "")

/* job_fields.c: what it is, and how it stands. */
field_fn field_id;                            /* "7_3", or "7_[4-9]" */
field_fn field_number;                        /* an element's own */
field_fn field_parent_number, field_array_id; /* its array's; the first is else its own */
field_fn field_index; /* an element's, or those of an array that have yet to start */
field_fn field_element_index, field_pending_indices, field_throttle;
field_fn field_name, field_user, field_uid, field_group, field_gid, field_account, field_partition,
    field_dependency, field_comment, field_wckey, field_cluster, field_submit_host;
field_fn field_command, field_directory, field_stdin, field_stdout, field_stderr, field_is_batch;
field_fn field_state_name, field_state_code, field_reason, field_exit_code, field_wait_status;
field_fn field_qos, field_reservation, field_order, field_priority, field_priority_fraction,
    field_nice, field_requeue, field_restarts;
field_fn field_mail, field_turn;

/* time_fields.c */
field_fn field_submit_time, field_eligible_time, field_start_time, field_start_or_estimate,
    field_end_time, field_expected_end, field_deadline;
field_fn field_time_used, field_time_limit, field_time_left; /* as "3:04" */
field_fn field_elapsed, field_full_time_limit, field_least_time, field_cpu_time, field_suspended,
    field_waited, field_cpu_waited; /* as "00:03:04" */
field_fn field_total_cpu;           /* as "03:04.567" */
field_fn field_elapsed_seconds, field_cpu_seconds, field_waited_seconds, field_cpu_waited_seconds,
    field_limit_minutes;

/* size_fields.c: what it has got, or else asks for. */
field_fn field_nodes, field_first_node, field_nodes_or_reason, field_required_nodes,
    field_excluded_nodes, field_node_count, field_node_range, field_max_nodes;
field_fn field_cpus, field_requested_cpus, field_min_cpus, field_tasks, field_cpus_per_task,
    field_tasks_per_node, field_tasks_per_socket, field_sockets, field_cores, field_topology;
field_fn field_min_memory; /* whichever of the next two it has */
field_fn field_memory_per_cpu, field_memory_per_node, field_memory, field_peak_memory,
    field_tmp_disk;
field_fn field_features, field_preferred, field_licenses, field_oversubscribe;
field_fn field_gres_per_node, field_gres_per_job, field_gres_per_task, field_cpus_per_gres,
    field_memory_per_gres;
field_fn field_tres;

/* As sacct orders it, which has billing in a job's and not in a step's. */
void add_sorted_tres(struct text *to, const struct muster_job *job, bool has_billing,
                     const struct display *display);
