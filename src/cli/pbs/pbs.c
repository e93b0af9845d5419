#include "cli/pbs/pbs.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/text.h"

static const struct pbs_error {
    enum muster_status status;
    int number;
    const char *phrase; /* that scripts look for */
} errors[] = {
    {MUSTER_OK, 0},
    {MUSTER_UNKNOWN_JOB, 15001, "Unknown Job Id"},
    {MUSTER_UNKNOWN_ATTRIBUTE, 15002, "Undefined attribute"},
    {MUSTER_READ_ONLY, 15003, "Cannot set attribute, read only or insufficient permission"},
    {MUSTER_BAD_REQUEST, 15004, "Invalid request"},
    {MUSTER_NOT_PERMITTED, 15007, "Unauthorized Request"},
    {MUSTER_BAD_VALUE, 15014, "Illegal attribute or resource value"},
    {MUSTER_BAD_STATE, 15016, "Request invalid for state of job"},
    {MUSTER_UNKNOWN_QUEUE, 15018, "Unknown queue"},
    {MUSTER_QUEUE_DISABLED, 15021, "Queue is not enabled"},
    {MUSTER_EXISTS, 15025},
    {MUSTER_BUSY, 15027, "Cannot delete busy object"},
    {MUSTER_UNREACHABLE, 15034},
    {MUSTER_OUTCOME_UNKNOWN, 15034},
    {MUSTER_UNKNOWN_RESOURCE, 15035, "Unknown resource"},
    {MUSTER_TOO_LARGE, 15036, "Job violates queue and/or server resource limits"},
    {MUSTER_NO_DEFAULT_QUEUE, 15037, "No default queue specified"},
    {MUSTER_UNKNOWN_NODE, 15062, "Unknown node"},
    {MUSTER_UNKNOWN_LIMITSET, 15014, "Illegal attribute or resource value"},
    {MUSTER_UNKNOWN_ACCOUNT, 15014, "Illegal attribute or resource value"},
    {MUSTER_UNKNOWN_QOS, 15014, "Illegal attribute or resource value"},
    {MUSTER_UNKNOWN_OBJECT, 15014, "Illegal attribute or resource value"},
    {MUSTER_FILTERED, 15136},
    {MUSTER_UNKNOWN_RESERVATION, 15085, "Unknown Reservation Id"},
    {MUSTER_NO_ROUTE, 15039, "Job rejected by all possible destinations"},
    {MUSTER_OVER_LIMIT, 15022, "Maximum number of jobs already in queue"},
    {MUSTER_JOB_FINISHED, 15139, "Job has finished"},
};

static const struct pbs_error *translate(enum muster_status status)
{
    static const struct pbs_error system_error = {.number = 15010};

    ARRAY_EACH (error, errors)
        if (error->status == status)
            return error;
    return &system_error;
}

int pbs_error_number(enum muster_status status)
{
    return translate(status)->number;
}

char *pbs_error_text(const struct muster *muster, enum muster_status status)
{
    const char *phrase = translate(status)->phrase;

    return format_string("%s%s%s", phrase ? phrase : "", phrase ? ": " : "",
                         muster_message(muster));
}

int report(const struct muster *muster, enum muster_status status)
{
    char *text = pbs_error_text(muster, status);

    if (*text)
        complain("%s%s", status == MUSTER_OK ? "warning: " : "", text);
    free(text);
    return pbs_error_number(status) & 0xff;
}

int report_job(const struct muster *muster, enum muster_status status, const char *job)
{
    if (status != MUSTER_UNKNOWN_JOB && status != MUSTER_JOB_FINISHED)
        return report(muster, status);
    complain("%s %s", translate(status)->phrase,
             *muster_job_id(muster) ? muster_job_id(muster) : job);
    return pbs_error_number(status) & 0xff;
}

const char *const *add_users(struct words *users, char *list)
{
    for (char *user; (user = strsep(&list, ","));)
        words_add(users, copy_string(strsep(&user, "@")));
    return (const char *const *)users->all;
}

bool check_job_id(const char *job)
{
    const char *rest = job + strspn(job, DIGITS);
    bool valid = rest > job && strchr(".@[", *rest);

    if (!valid)
        complain("illegally formed job identifier: %s", job);
    return valid;
}

struct job_batch {
    const struct muster *muster;
    char **unanswered;
    int exit_status;
};

static void note_answer(void *context, enum muster_status status)
{
    struct job_batch *batch = context;
    int result = report_job(batch->muster, status, *batch->unanswered++);

    if (result)
        batch->exit_status = result;
}

int for_each_job(struct muster *muster, char **jobs, job_action *act, const void *how)
{
    struct job_batch batch = {muster, jobs};
    enum muster_status status = MUSTER_OK;
    size_t count = 0;

    for (char **job = jobs; *job; job++) {
        if (check_job_id(*job))
            jobs[count++] = *job;
        else
            batch.exit_status = EXIT_FAILURE;
    }
    muster_pipeline(muster, note_answer, &batch);
    for (size_t i = 0; i < count && status == MUSTER_OK; i++)
        status = act(muster, jobs[i], how);
    if (status == MUSTER_OK)
        status = muster_drain(muster);
    return status == MUSTER_OK ? batch.exit_status : report(muster, status);
}

int strip_server(struct muster *muster, char *destination)
{
    char *at = strchr(destination, '@');

    if (!at)
        return 0;
    *at = '\0';
    return same(at + 1, "default")
               ? 0
               : report(muster, muster_list(muster, MUSTER_SERVER, at + 1, NULL, NULL, NULL));
}
