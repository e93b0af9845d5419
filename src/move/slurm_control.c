/* slurm_control.c - holding and cancelling Slurm's jobs, and draining its nodes. */

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "move/scheduler.h"

enum {
    MAX_ENVIRONMENT_BYTES = 16 << 20
};

/* No command shows a job's environment. The controller keeps it in a file, as a count in four
 * bytes and then the variables, each with a NUL. */
static bool read_files(struct scheduler *slurm, const MovedJob *job, struct job_files *files,
                       struct error *error)
{
    if (!slurm->state_directory)
        slurm->state_directory = slurm_setting(slurm, "StateSaveLocation");

    char *folder = format_string("%s/hash.%lld/job.%s", slurm->state_directory,
                                 strtoll(job->id, NULL, 10) % 10, job->id);
    struct text stored = {0};
    bool ok =
        read_file(path_in(folder, "script").text, MUSTER_MAX_SCRIPT_BYTES, &files->script, error) &&
        read_file(path_in(folder, "environment").text, MAX_ENVIRONMENT_BYTES, &stored, error);

    if (files->script.size && files->script.data[files->script.size - 1] == '\0')
        files->script.size--;
    if (stored.size >= sizeof(uint32_t))
        text_drop_front(&stored, sizeof(uint32_t));
    EACH_WORD (variable, text_bytes(&stored))
        if (ok && strchr(variable, '='))
            words_printf(&files->environment, "%s", variable);
    text_free(&stored);
    free(folder);
    return ok || fail(error, "%s; run this on the controller's host", error->text);
}

static void add_part_id(struct words *ids, const char *id, const MovedPart *part)
{
    words_printf(ids, *part->indices ? "%s_[%s]" : "%s%s", id, part->indices);
}

static void pin(struct scheduler *slurm, const MoveRound *round)
{
    struct words ids = {0};

    EACH_MOVED_JOB (job, round)
        words_printf(&ids, "%s", job->id);
    run_for_each(slurm, (const char *[]){"scontrol", "hold", NULL}, &ids);
    words_free(&ids);
}

static void cancel(struct scheduler *slurm, const MoveRound *round, bool by_new_ids)
{
    struct words ids = {0};

    EACH_MOVED_JOB (job, round)
        for (size_t i = 0; i < job->n_parts && *(by_new_ids ? job->new_id : job->id); i++)
            add_part_id(&ids, by_new_ids ? job->new_id : job->id, job->parts[i]);
    run_for_each(slurm, (const char *[]){"scancel", NULL}, &ids);
    words_free(&ids);
}

/* A job that has ended meanwhile is no failure. */
static void unpin(struct scheduler *slurm, const MovedJob *job, const char *id)
{
    for (size_t i = 0; i < job->n_parts; i++) {
        const char *holds = job->parts[i]->holds;
        struct words ids = {0};
        struct error error;

        add_part_id(&ids, id,
                    job->n_parts > 1 || job->has_started ? job->parts[i]
                                                         : &(MovedPart)MOVED_PART__INIT);
        if (!try_command(slurm,
                         (const char *[]){"scontrol",
                                          strchr(holds, 'o') ? "hold"
                                          : *holds           ? "uhold"
                                                             : "release",
                                          *ids.all, NULL},
                         NULL, &error))
            free(slurm_setting(slurm, "ClusterName")); /* which ends the program if Slurm is down */
        words_free(&ids);
    }
}

static void list_nodes(struct scheduler *slurm, struct tree *nodes)
{
    char *text = command_output(slurm, (const char *[]){"sinfo", "--all", "--noheader", "--Node",
                                                        "--format=%N|%T|%C|%E", NULL});

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, "|"), *state = strsep(&line, "|"),
                   *cpus = strsep(&line, "|");

        if (!line)
            continue;

        struct moved_node *node = node_named(nodes, name);

        node->is_up = !strchr(state, '*');
        node->is_busy =
            *cpus != '0' || starts_with(state, "draining") || starts_with(state, "completing");
        node->is_closed =
            starts_with(state, "drain") || starts_with(state, "down") || starts_with(state, "fail");
        node->is_closed_by_move = node->is_closed && same(line, MOVE_REASON);
    }
    free(text);
}

static void set_node(struct scheduler *slurm, const char *name, bool is_closed)
{
    char *node = format_string("NodeName=%s", name);

    free(command_output(slurm, (const char *[]){"scontrol", "update", node,
                                                is_closed ? "State=DRAIN" : "State=RESUME",
                                                is_closed ? "Reason=" MOVE_REASON : NULL, NULL}));
    free(node);
}

const struct control_calls slurm_control = {read_files, pin,      cancel,          unpin,
                                            list_nodes, set_node, carry_slurm_site};
