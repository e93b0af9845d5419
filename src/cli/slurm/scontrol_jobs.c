/* scontrol_jobs.c - what scontrol does to jobs, but for changing their attributes. */
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/tree.h"
#include "base/user.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/selection.h"
#include "dialect/slurm/job_state.h"
#include "dialect/slurm/spelling.h"
#include "dialect/slurm/submit.h"

struct namesakes {
    const char *name;
    struct words *ids;
};

static void note_namesake(void *context, const struct muster_job *job)
{
    const struct namesakes *namesakes = context;

    if (same(job->spec->name, namesakes->name))
        words_add(namesakes->ids, copy_string(slurm_id(job->id).text));
}

/* A name stands for the caller's own jobs, and an operator's for everybody's. */
static struct words ids_in(struct muster *muster, const char *word)
{
    const char *value = strchr(word, '=');
    struct words ids = {0};

    if (!value || strncasecmp(word, "JobId", (size_t)(value - word)) == 0)
        return split_ids(value ? value + 1 : word);
    if (!strcasestr(word, "name="))
        refuse_word("Invalid job id specified", value + 1);

    struct user_name me = user_name(geteuid());
    struct muster_filter filter = {is_operator(muster) ? NULL : (const char *[]){me.text, NULL},
                                   .search = value + 1, .without = "comment,estimated.start_time"};

    require(muster, muster_list_jobs(muster, NULL, &filter, note_namesake,
                                     &(struct namesakes){value + 1, &ids}));
    if (ids.count == 0)
        fatal(EXIT_FAILURE, "Invalid job id specified: no job is called %.64s", value + 1);
    return ids;
}

int for_each_job(const struct scontrol_call *call, char **words, job_action *act, void *context)
{
    int status = 0;

    if (!*words)
        fatal(EXIT_FAILURE, "too few arguments for keyword:%s; name a job", call->name);
    for (; *words; words++) {
        struct words ids = ids_in(call->muster, *words);

        for (size_t i = 0; i < ids.count; i++) {
            if (!is_job_id(ids.all[i]))
                refuse_word("Invalid job id specified", ids.all[i]);

            char *job = muster_id(ids.all[i]);

            status |= act(call, job, context);
            free(job);
        }
        words_free(&ids);
    }
    return status;
}

static void copy_first(void *context, const struct muster_job *job)
{
    struct muster_job **copy = context;

    *copy = *copy ? *copy : must(muster_copy_job(job));
}

struct muster_job *fetch_job(struct muster *muster, const char *id)
{
    struct muster_filter filter = {.history = true, .without = "comment,estimated.start_time"};
    struct muster_job *job = NULL;

    report(muster, muster_list_jobs(muster, id, &filter, copy_first, &job));
    return job;
}

/* An operator's hold is one that the owner cannot release. */
static const char *hold_of(const struct scontrol_call *call)
{
    return !list_has("uhold,holdu", call->name) && is_operator(call->muster) ? "o" : "u";
}

static int hold(const struct scontrol_call *call, const char *job, void *letter)
{
    return report(call->muster, muster_hold(call->muster, job, letter));
}

int scontrol_hold(const struct scontrol_call *call)
{
    return for_each_job(call, call->words, hold, (void *)hold_of(call));
}

static void note_holds(void *holds, const struct muster_job *job)
{
    *(unsigned *)holds |= job->holds;
}

static int release(const struct scontrol_call *call, const char *job, void *context)
{
    struct muster_filter filter = {.elements = true,
                                   .skips_pending = !strchr(job, '['),
                                   .without = "comment,estimated.start_time"};
    char letters[4] = "u";
    unsigned holds = 0;

    (void)context;
    muster_list_jobs(call->muster, job, &filter, note_holds,
                     &holds); /* if it fails, so does the release */
    snprintf(letters, sizeof letters, "u%s%s", holds & MUSTER_HOLD_OTHER ? "o" : "",
             holds & MUSTER_HOLD_SYSTEM ? "s" : "");
    return report(call->muster, muster_release(call->muster, job, letters));
}

int scontrol_release(const struct scontrol_call *call)
{
    return for_each_job(call, call->words, release, NULL);
}

/* The hold comes first, lest the job start again before it. */
static int requeue(const struct scontrol_call *call, const char *job, void *letter)
{
    struct muster *muster = call->muster;
    enum muster_status status = letter ? muster_hold(muster, job, letter) : MUSTER_OK;

    if (status != MUSTER_OK)
        return report(muster, status);
    if (!report(muster, muster_rerun(muster, job)))
        return 0;
    if (letter)
        muster_release(muster, job, letter);
    return EXIT_FAILURE;
}

int scontrol_requeue(const struct scontrol_call *call)
{
    return for_each_job(call, call->words, requeue, same(call->name, "requeuehold") ? "u" : NULL);
}

static int suspend(const struct scontrol_call *call, const char *job, void *context)
{
    (void)context;
    return report(call->muster,
                  muster_signal(call->muster, job,
                                same(call->name, "resume") ? MUSTER_RESUME : MUSTER_SUSPEND));
}

int scontrol_suspend(const struct scontrol_call *call)
{
    return for_each_job(call, call->words, suspend, NULL);
}

/* The waiting jobs of one owner and partition that stand before one of them. */
struct jobs_ahead {
    const struct muster_job *of;
    struct muster_job **all;
    size_t count;
};

static int by_turn(const void *left, const void *right)
{
    const struct muster_job *a = *(struct muster_job *const *)left,
                            *b = *(struct muster_job *const *)right;

    if (a->spec->priority != b->spec->priority)
        return COMPARE(b->spec->priority, a->spec->priority);
    return a->turn_ms != b->turn_ms ? COMPARE(a->turn_ms, b->turn_ms)
                                    : COMPARE(a->number, b->number);
}

static void note_if_ahead(void *context, const struct muster_job *job)
{
    struct jobs_ahead *ahead = context;

    if (is_pending(job) && by_turn(&job, &ahead->of) < 0)
        APPEND(ahead->all, ahead->count, must(muster_copy_job(job)));
}

/* The job trades places with each in turn, so the others keep their order, and nobody else's job
 * moves. It stops behind the *placed that have been put on top before it. */
static int put_on_top(const struct scontrol_call *call, const char *id, void *placed)
{
    struct muster *muster = call->muster;
    struct muster_job *job = fetch_job(muster, id);

    if (!job)
        return EXIT_FAILURE;

    struct jobs_ahead ahead = {job};
    struct muster_filter filter = {(const char *[]){job->owner, NULL}, job->spec->queue,
                                   .without = "comment,estimated.start_time"};
    int status = report(muster, muster_list_jobs(muster, NULL, &filter, note_if_ahead, &ahead));

    if (!is_pending(job))
        fatal(EXIT_FAILURE, "Job is no longer pending execution for job %s", slurm_id(id).text);
    if (ahead.count)
        qsort(ahead.all, ahead.count, sizeof(struct muster_job *), by_turn);
    for (size_t i = ahead.count; i-- > 0; muster_free_job(ahead.all[i]))
        if (i >= *(size_t *)placed && !status)
            status = report(muster, muster_order(muster, job->id, ahead.all[i]->id));
    ++*(size_t *)placed;
    free(ahead.all);
    muster_free_job(job);
    return status;
}

int scontrol_top(const struct scontrol_call *call)
{
    return for_each_job(call, call->words, put_on_top, &(size_t){0});
}

static int await_nodes(const struct scontrol_call *call, const char *job, void *context)
{
    (void)context;
    be_patient(call->muster);
    if (report(call->muster, muster_await(call->muster, job, "RSEBFX", NULL, NULL)))
        return EXIT_FAILURE;
    if (!given(call->options, "quiet"))
        complain("Nodes are ready for job %s", slurm_id(job).text);
    return 0;
}

int scontrol_wait(const struct scontrol_call *call)
{
    return for_each_job(call, call->words, await_nodes, NULL);
}

static void add_output(void *script, int stream, const void *data, size_t size)
{
    (void)stream;
    text_add(script, data, size);
}

static int write_script(const struct scontrol_call *call, const char *job, void *chosen)
{
    char *path = chosen ? copy_string(chosen) : format_string("slurm-%s.sh", slurm_id(job).text);
    struct text script = {0};
    FILE *file;

    require(call->muster, muster_read_script(call->muster, job, add_output, &script));
    file = same(path, "-") ? stdout : fopen(path, "w");
    if (!file || fwrite(text_string(&script), 1, script.size, file) < script.size ||
        fflush(file) != 0)
        fatal(EXIT_FAILURE, "cannot write %s: %m", path);
    if (file != stdout) {
        fclose(file);
        printf("batch script for job %s written to %s\n", slurm_id(job).text, path);
    }
    text_free(&script);
    free(path);
    return 0;
}

int scontrol_write(const struct scontrol_call *call)
{
    char **words = call->words;

    if (!abbreviates(*words, "batch_script"))
        fatal(
            EXIT_FAILURE,
            "write takes batch_script and a job; qmgr -c 'print server' prints the configuration");
    return for_each_job(call, (char *[]){words[1], NULL}, write_script, words[1] ? words[2] : NULL);
}
