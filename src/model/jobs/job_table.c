#include "model/jobs/job_table.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "model/attributes/attribute.h"
#include "model/attributes/resource_list.h"
#include "model/jobs/array.h"
#include "model/jobs/comment.h"
#include "model/jobs/dependency.h"
#include "model/jobs/job.h"
#include "model/jobs/resource_rows.h"
#include "model/policy/access.h"
#include "model/state/blob.h"
#include "wire/ability.h"
#include "wire/object.h"

#define FIELD(name) .offset = offsetof(JobRecord, name)
#define SPEC(name) .part = offsetof(JobRecord, spec), .offset = offsetof(JobSpec, name)
#define ASKED                                                                                      \
    SPEC(resources), .variant = ~LEVEL(COUNTED) & ~NUMBERS_ONLY, .set = set_listed_resource,       \
                     .readmits = true

enum {
    MAX_PATH_BYTES = 4000
};

const char *const join_path_words[] = {
    [JOIN__SEPARATE] = "n", [JOIN__INTO_STDOUT] = "oe", [JOIN__INTO_STDERR] = "eo", NULL};

static const JobRecord *job_of(const struct subject *subject)
{
    return subject->record;
}

SET(set_holds)
{
    return holds_parse(edit->text, &((JobRecord *)edit->record)->holds);
}

SET(set_array)
{
    return array_parse(edit->record, edit->text);
}

SET(set_throttle)
{
    const JobRecord *job = edit->record;
    struct error error;

    if (!job->array)
        return refuse(STATUS__BAD_VALUE, "%s is for arrays", row->name);
    return parse_integer(edit->text, 0, MAX_INDEX, &job->array->max_running, &error)
               ? done()
               : refuse(STATUS__BAD_VALUE, "%s: %s", row->name, error.text);
}

SET(set_depend)
{
    return depend_parse(edit->state, edit->record, edit->text);
}

SET(set_umask)
{
    if (!*edit->text || edit->text[strspn(edit->text, "01234567")] ||
        strtol(edit->text, NULL, 8) > 0777)
        return refuse(STATUS__BAD_VALUE, "umask: \"%.16s\" is not octal, like 022", edit->text);
    return set_field(row, edit);
}

SET(set_mail_points)
{
    if (!same(edit->text, "n") && (!*edit->text || edit->text[strspn(edit->text, "abefj")]))
        return refuse(STATUS__BAD_VALUE, "\"%.16s\" is neither n nor made of a, b, e, f and j",
                      edit->text);
    return set_field(row, edit);
}

/* A mailer would take some things for options, programs or files. */
SET(set_mail_users)
{
    EACH_ITEM (address, edit->text)
        if (strchr("-/", *address.text) || strpbrk(address.text, " |:;<>()\"\\"))
            return refuse(STATUS__BAD_VALUE, "\"%.64s\" is not an address like name@example.org",
                          address.text);
    return set_field(row, edit);
}

/* Of "GROUP[@HOST],...", the first; a job has one group on all its nodes. */
SET(set_group)
{
    size_t length = strcspn(edit->text, "@,");

    if (length == 0 || length > MAX_USER_LENGTH)
        return refuse(STATUS__BAD_VALUE, "%s names no group", row->name);
    wire_printf(&((JobRecord *)edit->record)->spec->group, "%.*s", (int)length, edit->text);
    return done();
}

SET(set_abilities)
{
    JobRecord *job = edit->record;
    struct error error;

    if (edit->operation > SETTING__OPERATION__UNSET)
        return refuse(STATUS__BAD_VALUE, "%s: name them all, and set it with =", row->name);
    return abilities_parse(edit->text, &job->spec->abilities, &error)
               ? done()
               : refuse(STATUS__BAD_VALUE, "%s: %s", row->name, error.text);
}

SHOW(show_abilities)
{
    object_add_abilities(object, row->name, job_of(subject)->spec->abilities);
}

SHOW(show_run_count)
{
    show_number(object, row, run_count(job_of(subject)));
}

SHOW(show_nothing)
{
    (void)object, (void)row, (void)subject;
}

SHOW(show_session)
{
    if (subject->use && subject->use->pid)
        show_number(object, row, subject->use->pid);
}

SHOW(show_owner)
{
    struct text owner = {0};

    text_printf(&owner, "%s@%s", job_of(subject)->owner, job_of(subject)->submit_host);
    show_text(object, row, &owner);
}

SHOW(show_used)
{
    const Ending *ending = job_of(subject)->attempt->ending;
    const Use *use = subject->use;

    if (job_of(subject)->array || (!ending && !use))
        return;
    if (row->type == TYPE__SIZE)
        show_number(object, row, ending ? ending->mem_bytes : use->mem_bytes);
    else
        show_number(object, row, (ending ? ending->cput_ms : use->cput_ms) / 1000);
}

SHOW(show_elapsed)
{
    const JobRecord *job = job_of(subject);

    if (job->attempt->ending)
        show_number(object, row, job->attempt->ending->walltime_ms / 1000);
    else if (job_holds_resources(job))
        show_number(object, row, job_elapsed_ms(job, subject->now_ms) / 1000);
}

SHOW(show_state)
{
    object_add_text(object, row->name, job_state_letter(subject->state, job_of(subject)));
}

SHOW(show_array)
{
    const JobRecord *job = job_of(subject);
    const Array *array = job->array;
    struct text text = {0};

    if (is_element(job->id)) {
        object_add_text(object, "array_id", job_name(subject->state, job_number(job->id)).text);
        object_add_number(object, "array_index", TYPE__INTEGER, element_index(job->id));
    }
    if (!array)
        return;

    int64_t pending = job_weight(job);

    object_add_number(object, "array", TYPE__BOOLEAN, true);
    text_printf(&text, "Queued:%" PRId64 " Running:%" PRId64 " Exiting:0 Expired:%" PRId64, pending,
                array->live, ranges_count(RANGES(array, indices)) - pending - array->live);
    object_add_text(object, "array_state_count", text.data);
    text_clear(&text);
    ranges_print(&text, RANGES(array, pending));
    object_add_text(object, "array_indices_remaining", text.size ? text.data : "-");
    text_clear(&text);
    ranges_print(&text, RANGES(array, indices));
    show_text(object, row, &text);
}

SHOW(show_throttle)
{
    if (job_of(subject)->array && job_of(subject)->array->max_running)
        show_number(object, row, job_of(subject)->array->max_running);
}

SHOW(show_server)
{
    object_add_text(object, row->name, subject->state->server->name);
}

SHOW(show_path)
{
    const JobRecord *job = job_of(subject);
    const char *pattern = *(char *const *)attribute_field(row, job);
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
    uint64_t slot = 0;

    for (size_t i = 0; i < job->attempt->n_shares; i++) {
        const Share *share = job->attempt->shares[i];
        struct text cpus = {0}, between = {0};

        if (i > 0 && !same(share->node, job->attempt->shares[i - 1]->node))
            slot = 0;
        if (share->ncpus > 1)
            text_printf(&cpus, "*%" PRId64, share->ncpus);
        text_printf(&between, "%s+%s/", text_string(&cpus), share->node);
        text_reserve(&text, (size_t)share->count * (between.size + sizeof "1048575"));
        text_separate(&text, "+");
        text_printf(&text, "%s/", share->node);
        for (int64_t left = share->count; left > 0; left--) {
            text_add_count(&text, slot++);
            text_add(&text, between.data, left > 1 ? between.size : cpus.size);
        }
        text_free(&cpus);
        text_free(&between);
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

SHOW(show_blocker)
{
    const JobRecord *job = job_of(subject);

    if (subject->outlook.blocker)
        object_add_text(object, row->name, subject->outlook.blocker);
    else if (job->state == JOB_STATE__HELD || job->state == JOB_STATE__WAITING)
        object_add_text(object, row->name, ineligibility(job));
}

SHOW(show_deleted)
{
    if (job_of(subject)->deleted)
        show_number(object, row, true);
}

SHOW(show_charge)
{
    if (job_of(subject)->attempt->ending && !job_of(subject)->array)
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
    show_private_words(object, row, subject, job_of(subject)->spec->environment, ",");
}

SHOW(show_command)
{
    show_private_words(object, row, subject, job_of(subject)->spec->command, " ");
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

    if (job->attempt->ending)
        show_number(object, row, job->attempt->ending->exit_status);
}

/* clang-format off */
static const struct attribute rows[] = {
    {"Job_Name", TYPE__TEXT, BY_OWNER, "A name for people; it need not be unique.",
     SPEC(name), "STDIN", .max = 236, .detail = BRIEF, .alterable = AT_ANY_TIME},
    {"Job_Owner", TYPE__TEXT, BY_NOBODY, "USER@HOST that submitted it.",
     .detail = BRIEF, .show = show_owner},
    {"resources_used.cput", TYPE__DURATION, BY_NOBODY, "CPU time, on all its nodes.",
     .detail = BRIEF, .show = show_used},
    {"resources_used.mem", TYPE__SIZE, BY_NOBODY,
     "The most memory that it has had on each node, summed.",
     .show = show_used},
    {"resources_used.walltime", TYPE__DURATION, BY_NOBODY, "How long it has run.",
     .detail = BRIEF, .show = show_elapsed},
    {"job_state", TYPE__TEXT, BY_NOBODY, 
     "Q queued, H held or dependent, W waiting for its time, R running, S suspended, E exiting, F "
     "finished; B an array that has begun, X a finished element of one.",
     .detail = BRIEF, .show = show_state},
    {"queue", TYPE__TEXT, BY_OWNER, "Its queue. Unset, it is the server's default_queue.",
     FIELD(queue), .detail = BRIEF, .readmits = true},
    {"server", TYPE__TEXT, BY_NOBODY, "The cluster's name.",
     .show = show_server},
    {"Account_Name", TYPE__TEXT, BY_OWNER, "What its charge is booked to.",
     SPEC(account), .max = MAX_USER_LENGTH, .alterable = AT_ANY_TIME},
    {"ctime", TYPE__TIME, BY_NOBODY, "When it was submitted.",
     FIELD(submitted_ms)},
    {"depend", TYPE__TEXT, BY_OWNER,
     "The jobs that it waits for: after, afterok, afternotok or afterany, then :JOB:JOB...",
     SPEC(depend), .set = set_depend, .alterable = UNTIL_FIRST_START},
    {"Execution_Time", TYPE__TIME, BY_OWNER, "It starts no sooner. Set it in seconds since 1970.",
     SPEC(not_before_ms), .optional = true},
    {"Error_Path", TYPE__TEXT, BY_OWNER, "Where its stderr goes; see Output_Path.",
     SPEC(error_path), "/dev/null", .max = MAX_PATH_BYTES, .show = show_path,
     .owner_only = true},
    {"exec_host", TYPE__TEXT, BY_NOBODY, "NODE/INDEX*NCPUS for each chunk; the script runs on the first.",
     .detail = WITH_REASONS, .show = show_exec_host},
    {"exec_vnode", TYPE__TEXT, BY_NOBODY, "What it holds on each node.",
     .show = show_exec_vnode},
    {"Hold_Types", TYPE__TEXT, BY_OWNER,
     "Its holds: u (user), for operators o (other), for managers s (system); n is none.",
     .set = set_holds, .show = show_holds},
    {"Join_Path", TYPE__TEXT, BY_OWNER, "oe sends stderr to stdout's file, and eo the reverse.",
     SPEC(join), "n", .choices = join_path_words, .is_enum = true},
    {"Mail_Points", TYPE__TEXT, BY_OWNER,
     "When mail is sent: a (aborted), b (begun), e (ended), f (failed), with j for each element too; n is never.",
     SPEC(mail_points), "a", .max = 8, .set = set_mail_points, .alterable = AT_ANY_TIME},
    {"Mail_Users", TYPE__LIST, BY_OWNER, "Who gets it. Unset, its owner.",
     SPEC(mail_users), .set = set_mail_users, .alterable = AT_ANY_TIME},
    {"mtime", TYPE__TIME, BY_NOBODY, "When it last changed.",
     FIELD(changed_ms)},
    {"Output_Path", TYPE__TEXT, BY_OWNER,
     "Where its stdout goes: an absolute path, in which %j is the job's number, %J its id, %a "
     "its index, %N its first node and %% a percent sign. %4j pads with zeros.",
     SPEC(output_path), "/dev/null", .max = MAX_PATH_BYTES, .show = show_path,
     .owner_only = true},
    {"Priority", TYPE__INTEGER, BY_OWNER, "Jobs with a higher one come first. See max_user_priority.",
     SPEC(priority), "0", -1024, 1023, .alterable = AT_ANY_TIME},
    {"qtime", TYPE__TIME, BY_NOBODY, "When it entered its queue.",
     FIELD(submitted_ms)},
    {"Rerunable", TYPE__BOOLEAN, BY_OWNER, "Whether it runs again if its node fails.",
     SPEC(rerunnable), "true", .alterable = AT_ANY_TIME},
    {"Resource_List.mem", TYPE__SIZE, BY_OWNER,
     "The memory of all its chunks. Set it only without select.",
     ASKED, .detail = BRIEF, .show = show_job_total},
    {"Resource_List.ncpus", TYPE__INTEGER, BY_OWNER,
     "The CPUs of all its chunks. Set it only without select.",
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
     ASKED, .detail = BRIEF, .show = show_job_time, .alterable = AT_ANY_TIME},
    {"Resource_List.cput", TYPE__DURATION, BY_OWNER,
     "How much CPU time its processes may use together.",
     ASKED, .show = show_job_time, .alterable = AT_ANY_TIME},
    {"Resource_List.*", TYPE__TEXT, BY_OWNER,
     "Any other resource: ngpus, host, nodes, cores, sockets, hosts, or one of the site's.",
     ASKED, .show = show_job_others},
    {"stime", TYPE__TIME, BY_NOBODY, "When it started.",
     .part = offsetof(JobRecord, attempt), .offset = offsetof(Attempt, started_ms), .optional = true},
    {"obittime", TYPE__TIME, BY_NOBODY, "When the heads learned of its end.",
     FIELD(ended_ms), .optional = true},
    {"session_id", TYPE__INTEGER, BY_NOBODY, "The pid of its script, while that runs.",
     .detail = BRIEF, .show = show_session},
    {"Shell_Path_List", TYPE__TEXT, BY_OWNER,
     "The shell that starts it: PATH[@NODE], joined by commas. Unset, it is the owner's.",
     SPEC(shell), .max = MAX_PATH_BYTES, .owner_only = true},
    {"Variable_List", TYPE__VARIABLES, BY_NOBODY,
     "The environment that it was given. Only its owner and operators see it.",
     .show = show_variables},
    {"euser", TYPE__TEXT, BY_NOBODY, "The user that it runs as.",
     FIELD(owner), .detail = BRIEF},
    {"egroup", TYPE__TEXT, BY_NOBODY, "The group that it runs in, and is counted against.",
     SPEC(group)},
    {"comment", TYPE__TEXT, BY_NOBODY, "Why it waits, where it runs, or how it ended.",
     .detail = WITH_REASONS, .show = show_comment},
    {"estimated.start_time", TYPE__TIME, BY_NOBODY,
     "When it would start if every job ran for its whole walltime, and none came ahead of it.",
     .detail = WITH_REASONS, .show = show_estimate},
    {"blocker", TYPE__TEXT, BY_NOBODY, "What keeps it waiting, in the word of muster why.",
     .detail = WITH_REASONS, .show = show_blocker},
    {"deleted", TYPE__BOOLEAN, BY_NOBODY, "Whether somebody has deleted it.",
     .show = show_deleted},
    {"directory", TYPE__TEXT, BY_OWNER, "Where it starts. Unset, in its owner's home.",
     SPEC(directory), .max = MAX_PATH_BYTES, .owner_only = true},
    {"starter", TYPE__TEXT, BY_OWNER,
     "One of muster's programs, which is given its script and arguments in place of a login shell.",
     SPEC(starter), .max = MAX_NAME_LENGTH, .alterable = NEVER_AGAIN},
    {"append_output", TYPE__BOOLEAN, BY_OWNER, "Whether it adds to output files that exist.",
     SPEC(appends), .optional = true, .owner_only = true},
    {"remark", TYPE__TEXT, BY_OWNER, "Its owner's own note on it.",
     SPEC(remark), .max = MAX_PATH_BYTES, .alterable = AT_ANY_TIME},
    {"charged_core_seconds", TYPE__INTEGER, BY_NOBODY, "What it has cost, once it has ended.",
     .show = show_charge},
    {"group_list", TYPE__TEXT, BY_OWNER, "Sets egroup to another of its owner's groups.",
     .set = set_group, .show = show_nothing, .owner_only = true, .readmits = true},
    {"umask", TYPE__TEXT, BY_OWNER, "The umask that it starts with. Unset, 077.",
     SPEC(umask), .max = 8, .set = set_umask, .owner_only = true},
    {"project", TYPE__TEXT, BY_OWNER, "A label for people.",
     SPEC(project), .max = MAX_USER_LENGTH, .alterable = AT_ANY_TIME},
    {"interactive", TYPE__BOOLEAN, BY_OWNER, "Whether it is a terminal session.",
     SPEC(interactive), .optional = true, .alterable = NEVER_AGAIN},
    {"block", TYPE__BOOLEAN, BY_OWNER,
     "Whether its submitter waits for it. If so it is kept for ten minutes, even with history off.",
     SPEC(watched), .optional = true, .alterable = NEVER_AGAIN},
    {"array_indices_submitted", TYPE__TEXT, BY_OWNER,
     "Makes it an array: FIRST-LAST[:STEP],...[%MOST]. An array also shows array, array_state_count "
     "and array_indices_remaining, and an element array_id and array_index.",
     .detail = BRIEF, .set = set_array, .show = show_array, .alterable = NEVER_AGAIN},
    {"max_run_subjobs", TYPE__INTEGER, BY_OWNER, "The most of an array's elements at once; 0 is any.",
     .set = set_throttle, .show = show_throttle},
    {"abilities", TYPE__LIST, BY_OWNER, "What its nodes' agents must be able to do; see a node's abilities.",
     .since = 2, .set = set_abilities, .show = show_abilities, .readmits = true},
    {"run_count", TYPE__INTEGER, BY_NOBODY,
     "How many attempts have been started, but for those that a faulty node could not launch.",
     .show = show_run_count},
    {"Exit_status", TYPE__INTEGER, BY_NOBODY,
     "The script's; 256 + N after signal N; -29 past its walltime, -28 its cput, -27 its mem; -1 if it could not start; -4 "
     "if it was lost with its node.",
     .detail = BRIEF, .show = show_exit_status},
    {"argument_list", TYPE__LIST, BY_NOBODY,
     "The command that it runs in place of a script. Only its owner and operators see it.",
     .show = show_command},
};
/* clang-format on */

const struct table job_table = {KIND__JOB, "job", rows, COUNT(rows)};
