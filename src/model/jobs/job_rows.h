/* job_rows.h - the functions that the rows of job_table.c name. */
#pragma once

#include "model/attributes/attribute.h"

/* job_set.c */
set_fn set_job_holds, set_job_priority, set_job_nice, set_job_array, set_job_throttle,
    set_job_depend, set_job_umask, set_job_ulimits, set_job_mail_points, set_job_mail_users,
    set_job_group, set_job_abilities, set_job_component, set_job_task_field;

/* job_show.c */
show_fn show_job_abilities, show_job_qos, show_job_run_count, show_job_nothing, show_job_session,
    show_job_owner, show_job_used, show_job_elapsed, show_job_state, show_job_array,
    show_job_throttle, show_job_server, show_job_path, show_job_exec_host, show_job_holds,
    show_job_exec_vnode, show_job_estimate, show_job_blocker, show_job_deleted, show_job_charge,
    show_job_variables, show_job_command, show_job_comment, show_job_exit_status,
    show_job_component, show_job_task_field;

/* job_show_resources.c */
show_fn show_job_total, show_job_parts, show_job_place, show_job_select, show_job_time,
    show_job_others;

/* What the job holds, or if it has not been placed the least that it would. */
struct resources job_total(const JobRecord *job);
bool job_has_size(const JobRecord *job); /* if not, that total is not known yet */

/* What keeps the job waiting, in a word, or "". */
const char *job_blocker(const struct subject *subject);
