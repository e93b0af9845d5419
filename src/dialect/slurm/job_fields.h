/* job_fields.h - a job as Slurm would describe it. Each of these is a field's `show`, whose row is
 * a struct muster_object. */
#pragma once

#include "base/text.h"
#include "muster.h"

struct job_state {
    const char *name, *code; /* "PENDING" and "PD" */
};

const struct job_state *state_of(const struct muster_object *job);

/* Exits unless each in the list is a state's name or code, or "all". */
void check_states(const char *list);

/* Whether a finished job could be in one of them. */
bool names_an_end(const char *list);

#define JOB_FIELD(name) void name(struct text *to, const void *job, const char *detail)

/* For these, `detail` is "ATTRIBUTE", or "ATTRIBUTE=what to show without it". */
JOB_FIELD(job_text);
JOB_FIELD(job_path); /* without its host */
JOB_FIELD(job_number);
JOB_FIELD(job_moment);
JOB_FIELD(job_span);
JOB_FIELD(job_full_span);
JOB_FIELD(job_kilobytes);

/* For these, it is what to show if there is nothing. */
JOB_FIELD(job_nodes);
JOB_FIELD(job_first_node);
JOB_FIELD(job_index); /* an element's, or those of an array that wait */
JOB_FIELD(job_start); /* or its estimate */
JOB_FIELD(job_end);   /* or when its time will be up */
JOB_FIELD(job_gpus);

JOB_FIELD(job_constant); /* the detail itself */
JOB_FIELD(job_id);
JOB_FIELD(job_array_id);
JOB_FIELD(job_state_name);
JOB_FIELD(job_state_code);
JOB_FIELD(job_reason);
JOB_FIELD(job_nodes_or_reason);
JOB_FIELD(job_node_count);
JOB_FIELD(job_memory); /* on each node */
JOB_FIELD(job_time_left);
JOB_FIELD(job_cpu_time);
JOB_FIELD(job_priority);
JOB_FIELD(job_restarts);
JOB_FIELD(job_exit_code);
JOB_FIELD(job_resources);
