/* scontrol_update.c - change jobs, nodes and partitions. */
#include "base/alloc.h"
#include "cli/slurm/hosts.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/scontrol_keys.h"
#include "dialect/slurm/spelling.h"
#include "dialect/slurm/submit.h"

/* All the words but the one that names the `subject`. */
static void read_keys(struct update *update, char **words, const char *subject)
{
    for (; *words; words++)
        if (*words != subject)
            update_read(update, *words);
}

static int update_job(const struct scontrol_call *call, const char *id, void *subject)
{
    struct muster *muster = call->muster;
    struct muster_job *job = fetch_job(muster, id);
    struct update update = {MUSTER_JOB, job};
    struct scontrol_call then = {muster, call->options, "hold", (char *[]){(char *)id, NULL}};
    struct error error;
    int status = 0;

    if (!job)
        return EXIT_FAILURE;
    read_keys(&update, call->words, subject);
    if (!may_prioritize(muster, update.priority, &error))
        fatal(EXIT_FAILURE, "Access/permission denied for job %s: %s", slurm_id(id).text,
              error.text);
    if (update.count)
        status = report(muster, muster_alter(muster, id, update.settings, update.count));
    if (!status && (update.holds || (update.releases && is_operator(muster))))
        status = update.holds ? scontrol_hold(&then) : scontrol_release(&then);
    update_free(&update);
    muster_free_job(job);
    return status;
}

/* Before an upgrade is finished, a node can only be drained. */
static enum muster_status set_object(struct muster *muster, struct update *update, const char *name)
{
    enum muster_status status =
        muster_set(muster, update->kind, name, update->settings, update->count);

    for (size_t i = 0; i < update->count && status == MUSTER_BAD_VALUE; i++) {
        if (same(update->settings[i].name, "state") && same(update->settings[i].value, "down") &&
            same(muster_attribute(muster), "state")) {
            complain("warning: State=DOWN only drains, until the cluster's upgrade is finished");
            update->settings[i].value = "offline";
            status = muster_set(muster, update->kind, name, update->settings, update->count);
        }
    }
    return status;
}

static int update_objects(const struct scontrol_call *call, enum muster_kind kind,
                          const char *subject)
{
    struct update update = {kind};
    struct words names = hosts_expand(strchr(subject, '=') + 1);
    int status = 0;

    read_keys(&update, call->words, subject);
    for (size_t i = 0; i < names.count; i++)
        status |= report(call->muster, set_object(call->muster, &update, names.all[i]));
    words_free(&names);
    update_free(&update);
    return status;
}

/* The word that has that key, or at least `least` letters of it. */
static char *find_word(char **words, const char *key, size_t least)
{
    for (; *words; words++) {
        size_t length = strcspn(*words, "=");

        if ((*words)[length] && length >= least && strncasecmp(*words, key, length) == 0)
            return *words;
    }
    return NULL;
}

int scontrol_update(const struct scontrol_call *call)
{
    char *job = find_word(call->words, "JobId", 1), *node = find_word(call->words, "NodeName", 1);
    char *partition = find_word(call->words, "PartitionName", 1);

    if (!job && !node) {
        job = find_word(call->words, "JobName", 4);
        job = job ? job : find_word(call->words, "Name", 4);
    }
    if (!job && !node && !partition && *call->words)
        refuse_word("No valid entity in update command", strsep(&(char *){*call->words}, "="));
    if (!*call->words || !call->words[1])
        usage_error(&scontrol);
    if (job)
        return for_each_job(call, (char *[]){job, NULL}, update_job, job);
    return update_objects(call, node ? MUSTER_NODE : MUSTER_QUEUE, node ? node : partition);
}
