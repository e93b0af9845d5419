#include "dialect/slurm/submit.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "dialect/slurm/format1.h"
#include "dialect/values.h"

static void note_cap(void *cap, const struct muster_object *object)
{
    if (object->kind == MUSTER_SERVER)
        *(int64_t *)cap = number_of(object, "max_user_priority", INT64_MAX);
    else if (!same(text_of(object, "role", ""), "user"))
        *(int64_t *)cap = INT64_MAX;
}

bool may_prioritize(struct muster *muster, int64_t priority, struct error *error)
{
    static const enum muster_kind questions[] = {MUSTER_SERVER, MUSTER_CALLER};
    int64_t cap = 0;

    ARRAY_EACH (kind, questions)
        if (priority > cap && muster_list(muster, *kind, NULL, NULL, note_cap, &cap) != MUSTER_OK)
            return fail(error, "%s", muster_message(muster));
    return priority <= cap ||
           fail(error, "only an operator may go below a nice value of %" PRId64, -cap);
}

enum muster_status slurm_submit(struct muster *muster, struct slurm_job *job,
                                struct muster_program program, const struct submitter *submitter)
{
    enum muster_status status = muster_submit_job(muster, &program, &job->spec);

    return status == MUSTER_UNKNOWN_ATTRIBUTE ? submit_in_format1(muster, job, program, submitter)
                                              : status;
}
