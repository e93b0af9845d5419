/* job_fields.h - a job as Slurm would describe it. Each of these is a field's `show`. Its row is a
 * struct muster_job, and its detail is what to show if the job has no such thing. */
#pragma once

#include "dialect/slurm/columns.h"

field_fn field_id, field_number, field_array_id;
field_fn field_index; /* an element's, or those of an array that have yet to start */
field_fn field_name, field_user, field_group, field_account, field_partition, field_dependency,
    field_comment, field_wckey, field_directory, field_stdout, field_stderr, field_cluster;
field_fn field_state_name, field_state_code, field_reason, field_exit_code;
field_fn field_priority, field_requeue, field_restarts;

field_fn field_submit_time, field_start_time, field_start_or_estimate, field_end_time,
    field_end_or_deadline;
field_fn field_time_used, field_time_limit, field_time_left;                    /* as "3:04" */
field_fn field_elapsed, field_full_time_limit, field_cpu_time, field_total_cpu; /* as "00:03:04" */
field_fn field_elapsed_seconds;

field_fn field_nodes, field_first_node, field_nodes_or_reason, field_node_count, field_cpus;
field_fn field_memory, field_gpus; /* on each node */
field_fn field_tres, field_peak_memory;

field_fn field_constant; /* always its detail */
