#include "dialect/slurm/job_state.h"

#include "base/alloc.h"
#include "base/text.h"

enum {
    PENDING,
    RUNNING,
    SUSPENDED,
    COMPLETING,
    COMPLETED,
    CANCELLED,
    FAILED,
    TIMEOUT,
    NODE_FAIL,
    OUT_OF_MEMORY,
    DEADLINE,
    PREEMPTED,
    REQUEUED,
};

/* Those after REQUEUED never occur here, but scripts ask for them. */
static const struct slurm_state states[] = {{"PENDING", "PD"},       {"RUNNING", "R"},
                                            {"SUSPENDED", "S"},      {"COMPLETING", "CG"},
                                            {"COMPLETED", "CD"},     {"CANCELLED", "CA"},
                                            {"FAILED", "F"},         {"TIMEOUT", "TO"},
                                            {"NODE_FAIL", "NF"},     {"OUT_OF_MEMORY", "OOM"},
                                            {"DEADLINE", "DL"},      {"PREEMPTED", "PR"},
                                            {"REQUEUED", "RQ"},      {"CONFIGURING", "CF"},
                                            {"BOOT_FAIL", "BF"},     {"REQUEUE_FED", "RF"},
                                            {"REQUEUE_HOLD", "RH"},  {"RESIZING", "RS"},
                                            {"RESV_DEL_HOLD", "RD"}, {"REVOKED", "RV"},
                                            {"SIGNALING", "SI"},     {"SPECIAL_EXIT", "SE"},
                                            {"STAGE_OUT", "SO"},     {"STOPPED", "ST"},
                                            {"ALL", "ALL"}};

static int final_state(const struct muster_job *job)
{
    static const int by_end[] = {[MUSTER_NO_END] = CANCELLED,
                                 [MUSTER_EXITED] = FAILED,
                                 [MUSTER_OUT_OF_WALLTIME] = TIMEOUT,
                                 [MUSTER_NOT_STARTED] = FAILED,
                                 [MUSTER_NODE_FAILED] = NODE_FAIL,
                                 [MUSTER_OUT_OF_CPU_TIME] = TIMEOUT,
                                 [MUSTER_OUT_OF_MEMORY] = OUT_OF_MEMORY,
                                 [MUSTER_PAST_DEADLINE] = DEADLINE,
                                 [MUSTER_PREEMPTED] = PREEMPTED,
                                 [MUSTER_REQUEUED] = REQUEUED};

    if (job->deleted && job->end != MUSTER_PAST_DEADLINE)
        return CANCELLED;
    if (job->end == MUSTER_EXITED && !job->exit_code && !job->signal)
        return COMPLETED;
    return job->end < COUNT(by_end) ? by_end[job->end] : FAILED; /* one of a later release */
}

const struct slurm_state *state_of(const struct muster_job *job)
{
    switch (job->state) {
    case MUSTER_RUNNING:
        return &states[RUNNING];
    case MUSTER_SUSPENDED:
        return &states[SUSPENDED];
    case MUSTER_EXITING:
        return &states[COMPLETING];
    case MUSTER_FINISHED:
        return &states[final_state(job)];
    default:
        return &states[PENDING];
    }
}

bool is_pending(const struct muster_job *job)
{
    return state_of(job) == &states[PENDING];
}

const char *reason_of(const struct muster_job *job)
{
    static const char *const reasons[][2] = {
        {"resources", "Resources"},
        {"suspended_job", "Resources"},
        {"reservation", "Priority"},
        {"strict_order", "Priority"},
        {"own_reservation", "Reservation"},
        {"advance_reservation", "ReqNodeNotAvail, May be reserved for other job"},
        {"maintenance", "ReqNodeNotAvail, Reserved for maintenance"},
        {"switches", "Resources"},
        {"limit", "QOSResourceLimit"},
        {"nodes_out_of_service", "ReqNodeNotAvail"},
        {"provisioning", "Resources"},
        {"queue_stopped", "PartitionDown"},
        {"scheduling_off", "PartitionDown"},
        {"dependency", "Dependency"},
        {"start_time", "BeginTime"},
        {"array", "JobArrayTaskLimit"},
        {"failed_dependency", "DependencyNeverSatisfied"}};
    const struct slurm_state *state = state_of(job);

    if (job->state == MUSTER_HELD && job->holds)
        return job->holds == MUSTER_HOLD_USER ? "JobHeldUser" : "JobHeldAdmin";
    if (is_pending(job) && *limit_reason(job->limit))
        return limit_reason(job->limit);
    for (size_t i = 0; i < COUNT(reasons) && is_pending(job); i++)
        if (same(reasons[i][0], job->blocker))
            return reasons[i][1];
    return state == &states[FAILED]          ? "NonZeroExitCode"
           : state == &states[DEADLINE]      ? "DeadLine"
           : state == &states[TIMEOUT]       ? "TimeLimit"
           : state == &states[OUT_OF_MEMORY] ? "OutOfMemory"
                                             : "None";
}

bool check_states(const char *list, bool *names_an_end, struct error *error)
{
    *names_an_end = false;
    EACH_ITEM (item, list) {
        size_t i = 0;

        while (i < COUNT(states) && !same_ignoring_case(states[i].name, item.text) &&
               !same_ignoring_case(states[i].code, item.text))
            i++;
        if (i == COUNT(states))
            return fail(error, "Invalid job state specified: %s", item.text);
        *names_an_end |= i >= COMPLETED;
    }
    return true;
}
