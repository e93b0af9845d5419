/* replay.h - a trace run through the real state machine and scheduler, on a clock that jumps from
 * one event to the next. The nodes are n1, n2 and so on, and users and groups go by their numbers.
 * A job is of the account that has its group's number for a name, if there is one.
 */
#pragma once

#include "muster.h"
#include "replay/trace.h"
#include "wire/wire.h"

/* How things stand from `time_s` until the next sample. */
struct sample {
    int64_t time_s;
    int64_t busy_cpus;
    int64_t waiting_jobs;
};

struct replay_result {
    struct sample *samples; /* the caller frees it */
    size_t sample_count;
    int64_t leaf_cpus;          /* of the largest leaf; 0 if there are none */
    int64_t maintained_s;       /* when its maintenance was over */
    struct error first_refusal; /* why the first job that was NOT_ADMITTED was */
};

/* With a `leaf_size`, each run of so many nodes is under a switch. Leaves are then counted so,
 * whatever the policy makes of the switches. */
struct replay *replay_new(int64_t nodes, int64_t ncpus, int64_t leaf_size);
void replay_free(struct replay *replay);

/* Takes a step of policy at time 0. Beside success, `error` holds a warning or "". */
bool replay_configure(struct replay *replay, const struct muster_step *step, struct error *error);

/* Brings up the nodes that the policy has created. Returns the CPUs of all nodes. */
int64_t replay_join_nodes(struct replay *replay);

/* From that time on, every node is taken out of service for so long. */
void replay_maintain(struct replay *replay, int64_t start_s, int64_t takes_s, int64_t at_most);

/* Adds the submit filters and the queues to the call. If it has any filter, each job is then put
 * to `judge`, whose verdict the replay frees. */
typedef FilterVerdict *judge_fn(void *context, FilterCall call);
void replay_filter(struct replay *replay, FilterCall *policy, judge_fn *judge, void *context);

/* Hears now and then how many jobs have been dealt with. */
typedef void progress_fn(size_t done, size_t count);

/* Fills in the jobs' starts and ends. `progress` may be NULL. */
struct replay_result replay_run(struct replay *replay, struct trace *trace, progress_fn *progress);
