/* job_table.c - the attributes of a job. */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "model/attribute.h"
#include "model/blob.h"
#include "model/caller.h"
#include "model/comment.h"
#include "model/family.h"
#include "model/job.h"
#include "model/request_show.h"
#include "model/verbs.h"
#include "wire/object.h"

#define FIELD(name) .offset = offsetof(JobRecord, name)
#define ASKED                                                                                      \
    .offset = offsetof(JobRecord, asked), .variant = ~LEVEL(COUNTED) & ~NUMBERS_ONLY,              \
    .set = set_member

enum {
    MAX_PATH_BYTES = 4000
};

static const JobRecord *job_of(const struct subject *subject)
{
    return subject->record;
}

SET(set_holds)
{
    return holds_parse(edit->text, &((JobRecord *)edit->record)->holds);
}

SHOW(show_owner)
{
    struct text owner = {0};

    text_printf(&owner, "%s@%s", job_of(subject)->owner, job_of(subject)->submit_host);
    show_text(object, row, &owner);
}

SHOW(show_cput)
{
    const Ending *ending = job_of(subject)->ending;

    if (ending)
        show_number(object, row, ending->cput_ms / 1000);
}

SHOW(show_peak_mem)
{
    const Ending *ending = job_of(subject)->ending;

    if (ending)
        show_number(object, row, ending->mem_bytes);
}

SHOW(show_elapsed)
{
    const JobRecord *job = job_of(subject);

    if (job->ending)
        show_number(object, row, job->ending->walltime_ms / 1000);
    else if (job_holds_resources(job))
        show_number(object, row, job_elapsed_ms(job, subject->now_ms) / 1000);
}

SHOW(show_state)
{
    static const char *const letters[] = {
        [JOB_STATE__QUEUED] = "Q",  [JOB_STATE__HELD] = "H",      [JOB_STATE__RUNNING] = "R",
        [JOB_STATE__EXITING] = "E", [JOB_STATE__SUSPENDED] = "S", [JOB_STATE__FINISHED] = "F",
    };

    object_add_text(object, row->name, letters[job_of(subject)->state]);
}

SHOW(show_server)
{
    object_add_text(object, row->name, subject->state->server->name);
}

SHOW(show_path)
{
    const JobRecord *job = job_of(subject);
    const char *pattern = *(char *const *)((const char *)job + row->offset);
    char *path = job_expand_path(subject->state, job, pattern);
    struct text text = {0};

    text_printf(&text, "%s:%s", job->submit_host, path);
    show_text(object, row, &text);
    free(path);
}

/* "n1/0*2+n1/1*2+n2/0": each part's node, its number among the job's parts there, and its CPUs. */
SHOW(show_exec_host)
{
    const JobRecord *job = job_of(subject);
    struct text text = {0};
    int64_t slot = 0;

    for (size_t i = 0; i < job->n_shares; i++) {
        const Share *share = job->shares[i];
        int64_t ncpus = share->ncpus;

        if (i > 0 && !same(share->node, job->shares[i - 1]->node))
            slot = 0;
        for (int64_t part = 0; part < share->count; part++) {
            text_separate(&text, "+");
            text_printf(&text, "%s/%" PRId64, share->node, slot++);
            if (ncpus > 1)
                text_printf(&text, "*%" PRId64, ncpus);
        }
    }
    if (text.size)
        show_text(object, row, &text);
}

SHOW(show_holds)
{
    object_add_text(object, row->name, holds_letters(job_of(subject)->holds).text);
}

SHOW(show_exec_vnode)
{
    struct text text = {0};

    tell_shares(&text, job_of(subject), SIZE_MAX);
    if (text.size)
        show_text(object, row, &text);
}

SHOW(show_estimate)
{
    if (subject->outlook.why && subject->outlook.start_ms != NEVER)
        show_number(object, row, subject->outlook.start_ms);
}

SHOW(show_charge)
{
    if (job_of(subject)->ending)
        show_number(object, row, job_of(subject)->charged_core_seconds);
}

/* Environments and arguments may hold secrets. */
static void show_private_words(Object *object, const struct attribute *row,
                               const struct subject *subject, uint64_t blob, const char *separator)
{
    if (!blob || !caller_owns(subject->state, subject->caller, job_of(subject)))
        return;

    struct bytes words = blob_get(subject->state->records, blob);
    Value *value = show_text(object, row, &(struct text){0});

    EACH_WORD (word, words)
        value_add_item(value, word);
    value_join_items(value, separator);
}

SHOW(show_variables)
{
    show_private_words(object, row, subject, job_of(subject)->environment, ",");
}

SHOW(show_command)
{
    show_private_words(object, row, subject, job_of(subject)->command, " ");
}

SHOW(show_comment)
{
    struct text comment = {0};

    job_comment(&comment, subject->state, job_of(subject), subject->outlook.why);
    show_text(object, row, &comment);
}

SHOW(show_exit_status)
{
    const JobRecord *job = job_of(subject);

    if (job->ending)
        show_number(object, row, job->ending->exit_status);
}

/* clang-format off */
static const struct attribute rows[] = {
    {"Job_Name", TYPE__TEXT, BY_OWNER, "A name for people; it need not be unique.",
     FIELD(name), "STDIN", .max = 236, .detail = BRIEF},
    {"Job_Owner", TYPE__TEXT, BY_NOBODY, "USER@HOST that submitted it.",
     .detail = BRIEF, .show = show_owner},
    {"resources_used.cput", TYPE__DURATION, BY_NOBODY, "CPU time, once it has ended.",
     .detail = BRIEF, .show = show_cput},
    {"resources_used.mem", TYPE__SIZE, BY_NOBODY,
     "The most memory that any one of its processes had, once it has ended.",
     .show = show_peak_mem},
    {"resources_used.walltime", TYPE__DURATION, BY_NOBODY, "How long it has run.",
     .detail = BRIEF, .show = show_elapsed},
    {"job_state", TYPE__TEXT, BY_NOBODY, "Q queued, H held, R running, S suspended, E exiting or F finished.",
     .detail = BRIEF, .show = show_state},
    {"queue", TYPE__TEXT, BY_OWNER, "Its queue. Unset, it is the server's default_queue.",
     FIELD(queue), .detail = BRIEF},
    {"server", TYPE__TEXT, BY_NOBODY, "The cluster's name.",
     .show = show_server},
    {"Account_Name", TYPE__TEXT, BY_OWNER, "What its charge is booked to.",
     FIELD(account), .max = MAX_ACCOUNT_LENGTH},
    {"ctime", TYPE__TIME, BY_NOBODY, "When it was submitted.",
     FIELD(submitted_ms)},
    {"Error_Path", TYPE__TEXT, BY_OWNER, "Where its stderr goes; see Output_Path.",
     FIELD(error_path), "/dev/null", .max = MAX_PATH_BYTES, .show = show_path},
    {"exec_host", TYPE__TEXT, BY_NOBODY, "NODE/INDEX*NCPUS for each chunk; the script runs on the first.",
     .detail = WITH_REASONS, .show = show_exec_host},
    {"exec_vnode", TYPE__TEXT, BY_NOBODY, "What it holds on each node.",
     .show = show_exec_vnode},
    {"Hold_Types", TYPE__TEXT, BY_OWNER,
     "Its holds: u (user), for operators o (other), for managers s (system); n is none.",
     .set = set_holds, .show = show_holds},
    {"Join_Path", TYPE__TEXT, BY_OWNER, "oe sends stderr to stdout's file, and eo the reverse.",
     FIELD(join), "n", .choices = "n|oe|eo"},
    {"mtime", TYPE__TIME, BY_NOBODY, "When it last changed.",
     FIELD(changed_ms)},
    {"Output_Path", TYPE__TEXT, BY_OWNER,
     "Where its stdout goes: an absolute path, in which %j is the job's number, %J its id and %% "
     "a percent sign.",
     FIELD(output_path), "/dev/null", .max = MAX_PATH_BYTES, .show = show_path},
    {"Priority", TYPE__INTEGER, BY_OWNER, "Jobs with a higher one come first.",
     FIELD(priority), "0", -1024, 1023},
    {"qtime", TYPE__TIME, BY_NOBODY, "When it entered its queue.",
     FIELD(submitted_ms)},
    {"Rerunable", TYPE__BOOLEAN, BY_OWNER, "Whether it runs again if its node fails.",
     FIELD(rerunnable), "true"},
    {"Resource_List.mem", TYPE__SIZE, BY_OWNER,
     "The memory of all its chunks. It is reserved, not enforced. Set it only without select.",
     ASKED, .detail = BRIEF, .show = show_job_total},
    {"Resource_List.ncpus", TYPE__INTEGER, BY_OWNER,
     "The CPUs of all its chunks. They are reserved, not pinned. Set it only without select.",
     ASKED, .detail = BRIEF, .show = show_job_total},
    {"Resource_List.nodect", TYPE__INTEGER, BY_NOBODY, "The number of its chunks.",
     .detail = BRIEF, .show = show_job_parts},
    {"Resource_List.place", TYPE__TEXT, BY_OWNER,
     "How its chunks lie: free, pack (on one node) or scatter (one to a node); with :excl, alone.",
     ASKED, .show = show_job_place},
    {"Resource_List.select", TYPE__TEXT, BY_OWNER,
     "Its chunks, each of which lies on one node: [COUNT:]RESOURCE=VALUE:..., joined by +.",
     ASKED, .show = show_job_select},
    {"Resource_List.walltime", TYPE__DURATION, BY_OWNER,
     "How long it may run. Unset, it is its queue's default or maximum, or there is no limit.",
     ASKED, .detail = BRIEF, .show = show_job_time},
    {"Resource_List.cput", TYPE__DURATION, BY_OWNER,
     "How much CPU time its processes may use together.",
     ASKED, .show = show_job_time},
    {"Resource_List.*", TYPE__TEXT, BY_OWNER,
     "Any other resource: ngpus, host, nodes, cores, sockets, hosts, or one of the site's.",
     ASKED, .show = show_job_others},
    {"stime", TYPE__TIME, BY_NOBODY, "When it started.",
     FIELD(started_ms), .optional = true},
    {"obittime", TYPE__TIME, BY_NOBODY, "When the heads learned of its end.",
     FIELD(ended_ms), .optional = true},
    {"Shell_Path_List", TYPE__TEXT, BY_OWNER,
     "The shell that starts it: PATH[@NODE], joined by commas. Unset, it is the owner's.",
     FIELD(shell), .max = MAX_PATH_BYTES},
    {"Variable_List", TYPE__VARIABLES, BY_NOBODY,
     "The environment that it was given. Only its owner and operators see it.",
     .show = show_variables},
    {"euser", TYPE__TEXT, BY_NOBODY, "The user that it runs as.",
     FIELD(owner), .detail = BRIEF},
    {"egroup", TYPE__TEXT, BY_NOBODY, "The group that limits and charges count it against.",
     FIELD(group)},
    {"comment", TYPE__TEXT, BY_NOBODY, "Why it waits, where it runs, or how it ended.",
     .detail = WITH_REASONS, .show = show_comment},
    {"estimated.start_time", TYPE__TIME, BY_NOBODY,
     "When it would start if every job ran for its whole walltime, and none came ahead of it.",
     .detail = WITH_REASONS, .show = show_estimate},
    {"charged_core_seconds", TYPE__INTEGER, BY_NOBODY, "What it has cost, once it has ended.",
     .show = show_charge},
    {"run_count", TYPE__INTEGER, BY_NOBODY, "How many attempts have been started.",
     FIELD(attempt)},
    {"Exit_status", TYPE__INTEGER, BY_NOBODY,
     "The script's; 256 + N after signal N; -29 past its walltime, -28 its cput; -1 if it could not start; -4 "
     "if it was lost with its node.",
     .show = show_exit_status},
    {"argument_list", TYPE__LIST, BY_NOBODY,
     "The command that it runs in place of a script. Only its owner and operators see it.",
     .show = show_command},
};
/* clang-format on */

const struct table job_table = {KIND__JOB, "job", rows, COUNT(rows)};
