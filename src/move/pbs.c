/* pbs.c - reading, holding and cancelling jobs through PBS's commands, and submitting them again.
 */

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/units.h"
#include "client/adoption.h"
#include "client/handle.h"
#include "dialect/pbs/paths.h"
#include "dialect/pbs/submission.h"
#include "move/scheduler.h"

static MoveRound *list_jobs(struct scheduler *scheduler)
{
    char *text = command_output(scheduler, (const char *[]){"qstat", "-f", "-F", "json", NULL});
    struct error error;
    MoveRound *round = read_qstat(text, &error);

    if (!round)
        die(EXIT_FAILURE, "%s; alter or delete the job that it is about", error.text);
    free(text);
    return round;
}

static void add_options(struct words *to, const char *indices, const char *depend)
{
    if (*indices) {
        words_printf(to, "-J");
        words_printf(to, "%s", indices);
    }
    if (*depend) {
        words_printf(to, "-W");
        words_printf(to, "depend=%s", depend);
    }
}

static bool adopt(struct muster *muster, const MovedJob *job, char **options,
                  struct job_files *files, bool is_trial, struct error *error)
{
    const char *directory = job_variable(files, "PBS_O_WORKDIR"),
               *home = job_variable(files, "PBS_O_HOME");
    const Caller *owner = muster->adoption->owner;
    struct submitter submitter = {owner->user, owner->host, directory ? directory : "/",
                                  home ? home : "/"};
    struct muster_program program = {files->script.data, files->script.size,
                                     .environment = (const char *const *)files->environment.all};
    struct submission submission = {&submitter};

    (void)job;
    submission_set(&submission, "Job_Name", "STDIN");

    bool ok = submission_read_options(&submission, options + 1, error) >= 0;

    complete_paths(&submission, false);
    ok = ok &&
         ((is_trial
               ? try_submission(muster, submission.settings, submission.setting_count, NULL, NULL)
               : muster_submit(muster, &program, submission.settings, submission.setting_count)) ==
              MUSTER_OK ||
          fail(error, "%s", muster_message(muster)));
    if (ok)
        error_set(error, "%s", submission.warnings.count ? submission.warnings.all[0] : "");
    submission_free(&submission);
    return ok;
}

/* With an empty prefix, qsub reads no directives. */
static void submit_command(struct words *to, const MovedJob *job, char *const *options,
                           struct job_files *files, const char *path)
{
    (void)job, (void)files;
    EACH_ITEM (word, "qsub,-h,-V,-C")
        words_printf(to, "%s", word.text);
    words_printf(to, "%s", "");
    while (*++options)
        words_printf(to, "%s", *options);
    words_printf(to, "%s", path);
}

const struct dialect_calls pbs_dialect = {list_jobs, NULL, add_options, adopt, submit_command};

static bool is_an_array(const MovedJob *job)
{
    return job->n_parts && *job->parts[0]->indices;
}

static json_t *ask_for_json(const struct scheduler *pbs, const char *const *argv,
                            struct error *error)
{
    struct text text = {0};
    json_t *document =
        try_command(pbs, argv, &text, error) ? json_loads(text_string(&text), 0, NULL) : NULL;

    text_free(&text);
    return document;
}

static bool read_files(struct scheduler *pbs, const MovedJob *job, struct job_files *files,
                       struct error *error)
{
    char *id = format_string("%s%s", job->id, is_an_array(job) ? "[]" : "");
    json_t *document =
               ask_for_json(pbs, (const char *[]){"qstat", "-f", "-F", "json", id, NULL}, error),
           *value;
    void *only = json_object_iter(json_object_get(document, "Jobs"));
    bool ok = only &&
              try_command(pbs, (const char *[]){"printjob", "-s", json_object_iter_key(only), NULL},
                          &files->script, error);
    const char *name;

    json_object_foreach (json_object_get(json_object_iter_value(only), "Variable_List"), name,
                         value) {
        char *number = json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY);

        words_printf(&files->environment, "%s=%s", name,
                     number ? number : json_string_value(value));
        free(number);
    }
    json_decref(document);
    free(id);
    return ok;
}

static void pin(struct scheduler *pbs, const MoveRound *round)
{
    struct words ids = {0};

    EACH_MOVED_JOB (job, round)
        words_printf(&ids, "%s%s", job->id, is_an_array(job) ? "[]" : "");
    run_for_each(pbs, (const char *[]){"qhold", "-h", "o", NULL}, &ids);
    words_free(&ids);
}

/* Of an array that has begun, only the subjobs that wait. */
static void cancel(struct scheduler *pbs, const MoveRound *round, bool by_new_ids)
{
    struct words ids = {0};

    EACH_MOVED_JOB (job, round) {
        const char *id = by_new_ids ? job->new_id : job->id;
        bool by_ranges = is_an_array(job) && job->has_started && !by_new_ids;
        char *ranges = copy_string(by_ranges ? job->parts[0]->indices : "");

        for (char *rest = ranges; *id && rest;)
            words_printf(&ids, is_an_array(job) ? "%s[%s]" : "%s%s", id, strsep(&rest, ","));
        free(ranges);
    }
    run_for_each(pbs, (const char *[]){"qdel", NULL}, &ids);
    words_free(&ids);
}

/* A job that has ended meanwhile is no failure, but a server that is down is. */
static void unpin(struct scheduler *pbs, const MovedJob *job, const char *id)
{
    char *name = format_string("%s%s", id, is_an_array(job) ? "[]" : "");

    EACH_ITEM (hold, "o,u")
        if (!try_command(pbs,
                         (const char *[]){strstr(common_holds(job), hold.text) ? "qhold" : "qrls",
                                          "-h", hold.text, name, NULL},
                         NULL, &(struct error){0}))
            free(command_output(pbs, (const char *[]){"qstat", "-B", NULL}));
    free(name);
}

/* The vnodes of a host, such as n1[0], count as the host. */
static void list_nodes(struct scheduler *pbs, struct tree *nodes)
{
    char *text = command_output(pbs, (const char *[]){"pbsnodes", "-av", NULL});
    struct moved_node *node = NULL;

    for (char *rest = text, *value; (value = strsep(&rest, "\n"));) {
        char *key = trim(strsep(&value, "="));

        if (*key && !value) {
            node = node_named(nodes, strsep(&key, "["));
        } else if (node && same(key, "state")) {
            node->is_up |= !strstr(value, "down") && !strstr(value, "unknown");
            node->is_closed |= strstr(value, "offline") != NULL;
        } else if (node) {
            node->is_busy |= same(key, "jobs");
            node->is_closed_by_move |= same(key, "comment") && strstr(value, MOVE_REASON);
        }
    }
    free(text);
}

static void set_node(struct scheduler *pbs, const char *name, bool is_closed)
{
    free(command_output(pbs, (const char *[]){"pbsnodes", is_closed ? "-o" : "-r", "-C",
                                              is_closed ? MOVE_REASON : "", name, NULL}));
}

/* PBS tells nobody its next id, so that is one more than the highest that it remembers. */
static void carry_site(struct scheduler *pbs, struct scheduler *to, bool is_dry_run)
{
    struct text ids = {0}, reservations = {0};
    struct error unused;
    int64_t highest = 0;

    if (!try_command(pbs, (const char *[]){"qselect", "-x", NULL}, &ids, &unused))
        try_command(pbs, (const char *[]){"qselect", NULL}, &ids, &unused);
    for (char *rest = ids.data; rest;) {
        int64_t id = strtoll(strsep(&rest, "\n"), NULL, 10);

        highest = MAX(highest, MIN(id, UINT32_MAX - 1));
    }
    carry_next_id(to, show_integer(highest + 1).text, is_dry_run);
    try_command(pbs, (const char *[]){"pbs_rstat", NULL}, &reservations, &unused);
    if (reservations.size)
        complain("warning: PBS's reservations are not carried over; make them again with pbs_rsub");
    complain("warning: PBS's past usage is not carried over, so fair shares start afresh");
    text_free(&ids);
    text_free(&reservations);
}

const struct control_calls pbs_control = {read_files, pin,      cancel,    unpin,
                                          list_nodes, set_node, carry_site};
