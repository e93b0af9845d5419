/* scancel.c - end or signal jobs, by id or by what they are. */
#include <signal.h>
#include <unistd.h>

#include "base/user.h"
#include "base/words.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/job_fields.h"
#include "dialect/slurm/spelling.h"

static const struct option_row rows[] = {
    {"user", 'u', VALUE},
    {"me", 0, FLAG},
    {"account", 'A', VALUE},
    {"partition", 'p', VALUE},
    {"name", 'n', VALUE},
    {"jobname", 0, VALUE, .same_as = "name"},
    {"state", 't', VALUE},
    {"nodelist", 'w', VALUE},
    {"signal", 's', VALUE},
    {"full", 'f', FLAG},
    {"quiet", 'Q', FLAG},
    {"batch", 'b', FLAG, NULL, "a signal goes to all of the job's processes on its first node"}};

static void note(void *ids, const struct muster_job *job)
{
    struct text id = {0};

    field_id(&id, job, NULL);
    words_add(ids, text_take(&id));
}

static bool has_filter(const struct options *options)
{
    EACH_ITEM (name, "user,account,partition,name,state,nodelist")
        if (given(options, name.text))
            return true;
    return false;
}

struct cancellation {
    struct muster *muster;
    const struct options *options;
    int exit_status;
};

/* As in Slurm, a job that is gone already is no failure. */
static void note_answer(void *context, enum muster_status status)
{
    struct cancellation *batch = context;
    bool is_gone =
        status == MUSTER_JOB_FINISHED || (status == MUSTER_BAD_STATE && has_filter(batch->options));

    if (!is_gone && !(status == MUSTER_UNKNOWN_JOB && given(batch->options, "quiet")))
        batch->exit_status |= report(batch->muster, status);
}

static int act(struct cancellation batch, const struct words *ids, int signal)
{
    struct muster *muster = batch.muster;

    muster_pipeline(muster, note_answer, &batch);
    for (size_t i = 0; i < ids->count; i++) {
        char *job = muster_id(ids->all[i]);
        enum muster_status status = signal == SIGKILL ? muster_delete_job(muster, job, 0)
                                                      : muster_signal(muster, job, signal);

        free(job);
        if (status != MUSTER_OK)
            require(muster, status);
    }
    if (muster_drain(muster) != MUSTER_OK)
        fatal(EXIT_FAILURE, "%s", muster_message(muster));
    return batch.exit_status;
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options = OPTIONS(rows);
    struct user_name me = user_name(geteuid());
    struct text named = {0};
    struct words ids = {0};
    struct error error;
    int64_t signal;

    for (char **id = read_options(&options, argc, argv, false); *id; id++)
        text_printf(&named, "%s%s", named.size ? "," : "", *id);
    give(&options, "user", given(&options, "me") ? me.text : NULL);

    require_valid(parse_signal(given_or(&options, "signal", "KILL"), &signal, &error), EXIT_FAILURE,
                  "--signal", &error);

    if (has_filter(&options))
        select_jobs(muster,
                    &(struct selection){&options, named.data,
                                        given_or(&options, "user", geteuid() ? me.text : NULL),
                                        .visit = note, .context = &ids});
    else if (named.size)
        ids = split_ids(named.data);
    else
        fatal(EXIT_FAILURE, "No job identification provided");

    int status = act((struct cancellation){muster, &options}, &ids, (int)signal);

    words_free(&ids);
    text_free(&named);
    return status;
}

const struct command scancel = {
    "scancel",
    "usage: scancel [-s SIGNAL] [-u USER | --me] [-n NAME] [-t STATE] [-p PARTITION] [-A ACCOUNT]\n"
    "               [-w NODES] [JOB...]\n"
    "Ends the jobs that meet all the conditions, or only signals them.\n"
    "example: scancel 7 8_3 '9_[10-20]'\n",
    run,
};
