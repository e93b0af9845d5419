/* scancel.c - end or signal jobs and steps, by id or by what they are. */
#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/user.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/job_fields.h"
#include "dialect/slurm/spelling.h"

#define FILTERS "user,account,partition,name,state,nodelist,qos,wckey,reservation"

/* clang-format off */
static const struct option_row rows[] = {
    {"signal", 's', "SIGNAL", WORKS, "send this to their steps, and do not end them"},
    {"batch", 'b', NULL, WORKS, "send it to the script alone", "BATCH"},
    {"full", 'f', NULL, WORKS, "send it to the script, its children and the steps", "FULL"},
    {"user", 'u', "USER", WORKS, "only that user's jobs", "USER"},
    {"me", 0, NULL, WORKS, "only yours"},
    {"account", 'A', "NAME", WORKS, "only of that account", "ACCOUNT"},
    {"partition", 'p', "NAME", WORKS, "only in that partition", "PARTITION"},
    {"name", 'n', "NAME", WORKS, "only of that name", "NAME"},
    {"jobname", 0, "NAME", ALIAS},
    {"state", 't', "STATE", WORKS, "only in that state", "STATE"},
    {"nodelist", 'w', "NODES", WORKS, "only on those nodes"},
    {"wckey", 0, "NAME", WORKS, "only with that label", "WCKEY"},
    {"qos", 'q', "NAME", WORKS, "only of that QOS", "QOS"},
    {"reservation", 'R', "NAME", WORKS, "only those in that reservation"},
    {"interactive", 'i', NULL, WORKS, "ask before each", "INTERACTIVE"},
    {"quiet", 'Q', NULL, WORKS, "do not complain of a job that is over"},
    {"verbose", 'v', NULL, WORKS, "name each job, and those that are over or unknown", "VERBOSE"},
    {"ctld", 0, NULL, WORKS, "changes nothing, since every signal goes by way of the heads", "CTLD"},
    {"hurry", 'H', NULL, WORKS, "changes nothing, since there are no burst buffers", "HURRY"},
    {"help", 0, NULL, WORKS, "print this", .heading = "Help options"},
    COMMON_ROWS,
    {"sibling", 0, "CLUSTER", REFUSED, "there are no federations"},
};
/* clang-format on */

enum {
    WHOLE_JOB = MUSTER_ALL_STEPS - 1
};

struct cancellation {
    struct muster *muster;
    const struct options *options;
    int signal;
    struct words ids;
    const char *step; /* of the id that is being looked up: ".0", or "" */
    int exit_status;
};

static void note_job(void *context, const struct muster_job *job)
{
    struct cancellation *batch = context;
    struct text id = {0};

    field_id(&id, job, NULL);
    text_printf(&id, "%s", batch->step);
    words_add(&batch->ids, text_take(&id));
}

static bool has_filter(const struct options *options)
{
    EACH_ITEM (name, FILTERS)
        if (given(options, name.text))
            return true;
    return false;
}

/* With no `id`, all that pass. */
static void add_if_passing(struct cancellation *batch, const char *id, const char *owner)
{
    batch->step = id ? strchrnul(id, '.') : "";
    select_jobs(batch->muster, &(struct selection){batch->options, id, owner, .visit = note_job,
                                                   batch, .is_literal = true});
}

/* As in Slurm, a job that is gone already is no failure. */
static void note_answer(void *context, enum muster_status status)
{
    struct cancellation *batch = context;
    bool is_gone = status == MUSTER_JOB_FINISHED || status == MUSTER_UNKNOWN_JOB ||
                   (status == MUSTER_BAD_STATE && has_filter(batch->options));

    if (!is_gone)
        batch->exit_status |= report(batch->muster, status);
    else if (given(batch->options, "verbose"))
        complain("error: Kill job error on job id %s: %s",
                 slurm_id(muster_job_id(batch->muster)).text, muster_message(batch->muster));
}

static void describe(void *text, const struct muster_job *job)
{
    if (!((struct text *)text)->size && job->state != MUSTER_FINISHED && !job->deleted)
        text_printf(text, "name=%s partition=%s", job->spec->name, job->spec->queue);
}

/* Nobody is asked about a job that is gone. It has a handle of its own, since the other may be in a
 * pipeline. */
static bool is_confirmed(const struct cancellation *batch, const char *id, const char *job)
{
    struct muster *muster = must(muster_open(NULL));
    struct text facts = {0};
    char answer[64] = "";

    muster_list_jobs(muster, job, &(struct muster_filter){.without = "comment"}, describe, &facts);
    while (facts.size && strspn(answer, "ynYN") == 0) {
        const char *verb = batch->signal == SIGKILL ? "Cancel" : "Signal";

        printf("%s %s_id=%s %s [y/n]? ", verb, strchr(id, '.') ? "step" : "job", id,
               make_printable(facts.data));
        fflush(stdout);
        if (!fgets(answer, sizeof answer, stdin))
            *answer = 'n';
    }

    bool says_yes = tolower(*answer) == 'y';

    if (facts.size == 0)
        complain("error: Kill job error on job id %s: it is unknown, ending or over", id);
    text_free(&facts);
    muster_close(muster);
    return says_yes;
}

/* `name` is what follows the dot of an id, or NULL. */
static int64_t target_of(const struct cancellation *batch, const char *name)
{
    struct error error;
    int64_t step;

    if (name && parse_integer(name, 0, INT32_MAX, &step, &error))
        return step;
    if (name && !same(name, "batch"))
        return WHOLE_JOB; /* it is a cluster's name */
    if (!name && (batch->signal == SIGKILL || given(batch->options, "full")))
        return WHOLE_JOB;
    return name || given(batch->options, "batch") ? MUSTER_SCRIPT : MUSTER_ALL_STEPS;
}

/* The answer comes at once, since a cluster that is not upgraded yet must be asked for less. */
static void signal_part(struct cancellation *batch, const char *job, int64_t target)
{
    enum muster_status status = muster_signal_step(batch->muster, job, target, batch->signal);

    if (status == MUSTER_BAD_REQUEST && target < 0) {
        complain("warning: the signal goes to all of the job, since %s",
                 muster_message(batch->muster));
        status = muster_signal(batch->muster, job, batch->signal);
    }
    if (is_silence(status))
        require(batch->muster, status);
    note_answer(batch, status);
}

static enum muster_status act_on(struct cancellation *batch, const char *id, const char *job,
                                 int64_t target)
{
    if (given(batch->options, "verbose") && batch->signal == SIGKILL)
        complain("Terminating job %s", id);
    else if (given(batch->options, "verbose"))
        complain("Signal %d to %sjob %s", batch->signal, target == MUSTER_SCRIPT ? "batch " : "",
                 id);
    if (target == WHOLE_JOB)
        return batch->signal == SIGKILL ? muster_delete_job(batch->muster, job, 0)
                                        : muster_signal(batch->muster, job, batch->signal);
    signal_part(batch, job, target);
    return MUSTER_OK;
}

static void act(struct cancellation *batch, bool on_whole_jobs)
{
    for (size_t i = 0; i < batch->ids.count; i++) {
        const char *id = batch->ids.all[i], *dot = strchr(id, '.');
        int64_t target = target_of(batch, dot ? dot + 1 : NULL);

        if ((target == WHOLE_JOB) != on_whole_jobs)
            continue;

        char *bare = must(strndup(id, on_whole_jobs ? strlen(id) : strcspn(id, ".")));
        char *job = muster_id(bare);
        enum muster_status status =
            !given(batch->options, "interactive") || is_confirmed(batch, id, job)
                ? act_on(batch, id, job, target)
                : MUSTER_OK;

        free(job);
        free(bare);
        if (status != MUSTER_OK)
            require(batch->muster, status);
    }
}

static void choose(struct cancellation *batch, char **operands)
{
    const struct options *options = batch->options;
    struct user_name me = has_filter(options) ? user_name(geteuid()) : (struct user_name){""};
    const char *owner = given_or(options, "user", geteuid() ? me.text : NULL);

    if (!*operands && !has_filter(options))
        fatal(EXIT_FAILURE, "No job identification provided");
    if (!*operands)
        add_if_passing(batch, NULL, owner);
    for (; *operands; operands++) {
        struct words ids = split_ids(*operands);

        for (size_t i = 0; i < ids.count; i++) {
            if (!is_job_id(ids.all[i]) || same(ids.all[i], "0"))
                fatal(EXIT_FAILURE, "Invalid job id %.64s", ids.all[i]);
            if (has_filter(options))
                add_if_passing(batch, ids.all[i], given(options, "user"));
            else
                words_add(&batch->ids, copy_string(ids.all[i]));
        }
        words_free(&ids);
    }
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options;
    char **operands = read_options(&scancel, &options, argc, argv);
    struct user_name me = given(&options, "me") ? user_name(geteuid()) : (struct user_name){""};
    struct error error;
    int64_t signal;

    give(&options, "user", *me.text ? me.text : NULL);
    require_valid(parse_signal(given_or(&options, "signal", "KILL"), &signal, &error),
                  "Unknown job signal", &error);
    named_cluster(muster, &options);

    struct cancellation batch = {muster, &options, (int)signal};

    choose(&batch, operands);
    if (!batch.ids.count && given(&options, "verbose"))
        complain("error: No active jobs match ALL job filters");
    act(&batch, false);
    muster_pipeline(muster, note_answer, &batch); /* those for whole jobs travel together */
    act(&batch, true);
    if (muster_drain(muster) != MUSTER_OK)
        fatal(EXIT_FAILURE, "%s", muster_message(muster));
    words_free(&batch.ids);
    return batch.exit_status;
}

const struct command scancel = {
    "scancel",
    "usage: scancel [OPTION...] [JOB[.STEP]...]\n"
    "Ends the jobs or steps that meet all the conditions, or only signals them.\n"
    "example: scancel 7 8_3 '9_[10-20]' 10.0\n",
    run,
    &(struct option_table){rows, COUNT(rows)},
};
