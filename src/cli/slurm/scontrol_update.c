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

/* Default=YES is the server's to keep. */
static int change_partition(const struct scontrol_call *call, const char *subject, bool creates)
{
    const char *name = strchr(subject, '=') + 1;
    struct update update = {MUSTER_QUEUE};
    bool is_default = false, has_nodes = false;

    if (creates)
        update_read(&update, "State=UP");
    for (char **word = call->words; *word; word++) {
        has_nodes |= strncasecmp(*word, "Nodes=", strlen("Nodes=")) == 0;
        if (strncasecmp(*word, "Default=", strlen("Default=")) == 0)
            is_default = abbreviates(*word + strlen("Default="), "yes");
        else if (*word != subject && !(creates && same_ignoring_case(*word, "partition")))
            update_read(&update, *word);
    }
    if (creates && !has_nodes)
        complain("warning: with no Nodes=, its jobs run on the nodes that serve no one partition");

    int status =
        report(call->muster, (creates ? muster_create : muster_set)(
                                 call->muster, MUSTER_QUEUE, name, update.settings, update.count));

    update_free(&update);
    return status || !is_default
               ? status
               : report(call->muster,
                        muster_set(call->muster, MUSTER_SERVER, NULL,
                                   &(struct muster_setting){"default_queue", name}, 1));
}

static int update_nodes(const struct scontrol_call *call, const char *subject)
{
    struct update update = {MUSTER_NODE};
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

    if (!job && find_word(call->words, "ReservationName", 3))
        return scontrol_update_reservation(call);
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
    return node ? update_nodes(call, node) : change_partition(call, partition, false);
}

static char *require_partition(const struct scontrol_call *call)
{
    char *partition = find_word(call->words, "PartitionName", 1);

    if (!*call->words)
        usage_error(&scontrol);
    if (!partition)
        refuse_word(
            "Invalid entity; name a PartitionName or a ReservationName, or for nodes use qmgr",
            strsep(&(char *){*call->words}, "="));
    return partition;
}

int scontrol_create(const struct scontrol_call *call)
{
    if (find_word(call->words, "ReservationName", 3) ||
        (*call->words && abbreviates(*call->words, "reservation")))
        return scontrol_create_reservation(call);
    return change_partition(call, require_partition(call), true);
}

int scontrol_delete(const struct scontrol_call *call)
{
    const char *reservation = find_word(call->words, "ReservationName", 1);
    bool is_in_two_words = *call->words && call->words[1] && !strchr(*call->words, '=');
    enum muster_kind kind =
        reservation || (is_in_two_words && abbreviates(*call->words, "ReservationName"))
            ? MUSTER_RESERVATION
            : MUSTER_QUEUE;

    if (is_in_two_words &&
        (kind == MUSTER_RESERVATION || abbreviates(*call->words, "PartitionName")))
        return report(call->muster, muster_delete(call->muster, kind, call->words[1]));
    return report(
        call->muster,
        muster_delete(call->muster, kind,
                      strchr(reservation ? reservation : require_partition(call), '=') + 1));
}
