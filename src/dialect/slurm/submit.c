#include "dialect/slurm/submit.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "dialect/slurm/format1.h"
#include "dialect/values.h"

static void note_role(void *is_privileged, const struct muster_object *caller)
{
    *(bool *)is_privileged = !same(text_of(caller, "role", ""), "user");
}

bool is_operator(struct muster *muster)
{
    bool is_privileged = false;

    muster_list(muster, MUSTER_CALLER, NULL, NULL, note_role, &is_privileged);
    return is_privileged;
}

static void note_cap(void *cap, const struct muster_object *server)
{
    *(int64_t *)cap = number_of(server, "max_user_priority", INT64_MAX);
}

bool may_prioritize(struct muster *muster, int64_t priority, struct error *error)
{
    int64_t cap = 0;

    if (priority > cap &&
        muster_list(muster, MUSTER_SERVER, NULL, NULL, note_cap, &cap) != MUSTER_OK)
        return fail(error, "%s", muster_message(muster));
    return priority <= cap || is_operator(muster) ||
           fail(error, "only an operator may go below a nice value of %" PRId64, -cap);
}

enum muster_status slurm_submit(struct muster *muster, struct slurm_job *job,
                                struct muster_program program, const struct submitter *submitter)
{
    enum muster_status status = muster_submit_job(muster, &program, &job->spec);

    return status == MUSTER_UNKNOWN_ATTRIBUTE ? submit_in_format1(muster, job, program, submitter)
                                              : status;
}
