/* making.c - make one job in the scheduler that it goes to, held, and at most once. */

#include <fcntl.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/units.h"
#include "client/adoption.h"
#include "move/move.h"
#include "wire/caller.h"
#include "wire/wire.h"

/* For a job that was cancelled while it was pinned. It is made all the same, since an earlier run
 * may have made it, and is cancelled before it could start. */
#define NO_SCRIPT "#!/bin/sh\nexit 1\n"

static char *with_new_ids(const char *depend, struct job_index index)
{
    struct text result = {0};

    for (const char *at = depend; *at;) {
        size_t digits = *at == ':' ? strspn(at + 1, DIGITS) : 0;
        char *id = must(strndup(at + 1, digits));

        text_printf(&result, "%c%s", *at, digits ? job_with_id(index, id)->new_id : "");
        at += 1 + digits;
        free(id);
    }
    return text_take(&result);
}

/* The first word stands for the command. */
static struct words options_of(const struct site_move *move, const MovedJob *job,
                               const char *depend)
{
    char *waiting = waiting_indices(job);
    char *indices = format_string("%s%s", waiting, job->throttle);
    struct words options = {0};

    words_printf(&options, "move");
    for (size_t i = 0; i < job->n_options; i++)
        words_printf(&options, "%s", job->options[i]);
    move->to->calls->add_options(&options, indices, depend);
    free(waiting);
    free(indices);
    return options;
}

static Caller *owner_of(const MovedJob *job, const struct job_files *files)
{
    const char *host = job_variable(files, "SLURM_SUBMIT_HOST");
    const struct group *group = *job->group ? getgrgid((gid_t)strtoul(job->group, NULL, 10)) : NULL;

    host = host ? host : job_variable(files, "PBS_O_HOST");

    char *group_name = group ? copy_string(group->gr_name) : NULL;
    Caller *owner =
        caller_named(job->owner, host && check_name(host, &(struct error){0}) ? host : "unknown");

    if (group_name && !same(group_name, owner->group)) {
        APPEND(owner->groups, owner->n_groups, copy_string(owner->group));
        wire_set(&owner->group, group_name);
    }
    free(group_name);
    return owner;
}

static bool adopt(struct site_move *move, const MovedJob *job, const char *depend,
                  struct job_files *files, bool is_trial, struct error *error)
{
    struct words options = options_of(move, job, depend);
    char *holds = format_string("s%s", common_holds(job));
    AdoptJob adoption = ADOPT_JOB__INIT;

    adoption.owner = owner_of(job, files);
    adoption.submitted_ms = job->submitted_ms ? job->submitted_ms : 1;
    adoption.turn_ms = job->turn_ms;
    adoption.holds = holds;
    submit_as(move->submitter, &adoption);

    bool ok = move->to->calls->adopt(move->submitter, job, options.all, files, is_trial, error);

    submit_as(move->submitter, NULL);
    wire_free(adoption.owner);
    words_free(&options);
    free(holds);
    return ok;
}

/* Slurm and PBS are not asked ahead. */
bool try_making(struct site_move *move, MovedJob *job, struct job_files *files, struct error *error)
{
    *error = (struct error){""};
    return !move->to->muster || adopt(move, job, "", files, true, error);
}

static void take_id(MovedJob *job, const char *printed)
{
    wire_printf(&job->new_id, "%.*s", (int)strspn(printed, DIGITS), printed);
}

/* The command prints the new id into the journal, so that is kept even if this program is killed.
 */
static bool submit_by_command(struct site_move *move, const char *answer, MovedJob *job,
                              const char *depend, struct job_files *files, struct error *error)
{
    struct words options = options_of(move, job, depend), argv = {0};
    int script = memfd_create("script", 0),
        output = open(answer, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_DSYNC, 0600);

    move->to->calls->submit_command(&argv, job, options.all, files,
                                    path_in("/dev/fd", show_integer(script).text).text);
    if (output < 0 || !write_all(script, text_bytes(&files->script)))
        die(EXIT_FAILURE, "cannot write %s: %m", answer);

    bool ok = run_as_owner(move->to, job, &argv, files, output, error);

    close(script);
    close(output);
    words_free(&options);
    words_free(&argv);
    return ok;
}

static bool read_answer(const char *path, MovedJob *job)
{
    struct text printed = {0};

    read_file(path, MIB, &printed, &(struct error){0});
    take_id(job, text_string(&printed));
    text_free(&printed);
    return *job->new_id;
}

static void require_gone(struct site_move *move, const MovedJob *job, const struct error *why)
{
    MoveRound *listed = move->from->calls->list_jobs(move->from);

    EACH_MOVED_JOB (other, listed)
        if (same(other->id, job->id) && other->n_parts)
            die(EXIT_FAILURE, "job %s: %s", job->id, why->text);
    wire_free(listed);
}

bool make_job(struct site_move *move, const MoveRound *round, struct job_index index, MovedJob *job,
              struct error *error)
{
    char *depend = with_new_ids(job->depend, index),
         *request = format_string("%s-%s", round->request_id, job->id);
    struct path answer = path_in(move->journal.text, request);
    struct job_files files = {0};
    bool ok;

    if (!move->from->control->read_files(move->from, job, &files, error)) {
        require_gone(move, job, error);
        text_clear(&files.script);
        text_printf(&files.script, NO_SCRIPT);
    }
    if (move->to->muster) {
        muster_set_request_id(move->submitter, request);
        ok = adopt(move, job, depend, &files, false, error);
        take_id(job, ok ? muster_job_id(move->submitter) : "");
    } else {
        ok = read_answer(answer.text, job) ||
             (submit_by_command(move, answer.text, job, depend, &files, error) &&
              read_answer(answer.text, job));
    }
    if (ok)
        journal_note_made(move, job);
    unlink(answer.text);
    job_files_free(&files);
    free(depend);
    free(request);
    return ok;
}
