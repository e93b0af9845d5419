/* api.h - the handlers of the routes. pages/openapi.json says what each takes and gives. */
#pragma once

#include "web/call.h"

/* objects.c */
handler_fn get_object, set_object, create_object, delete_object, list_collection, list_queues,
    list_nodes, list_attributes;

/* search.c */
handler_fn list_jobs, count_jobs, list_elements;

/* attempts.c */
handler_fn list_attempts, list_steps;

/* jobs.c */
handler_fn get_reason, get_output, delete_job, hold_job, release_job, rerun_job, signal_job;

/* submit.c */
handler_fn submit_job;

/* schedule.c */
handler_fn get_schedule;

/* reports.c */
handler_fn get_status, list_events, get_usage, get_account_usage;

/* Adds the "heads" and the number of "nodes" in each state to what a survey says of the cluster. */
json_t *take_survey(struct call *call);

/* bearers.c */
handler_fn get_caller, sign_out;

/* For the answers that need no leader, which is who checks tokens. While there is none, a token
 * passes if it has done so in the last quarter of an hour. Refuses the call if it does not. */
bool admit_bearer(struct call *call, bool has_leader);

/* metrics.c */
void get_metrics(struct call *call, bool needs_token);
