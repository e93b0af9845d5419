#include "move/scheduler.h"

#include <grp.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "wire/caller.h"
#include "wire/wire.h"

enum {
    IDS_AT_ONCE = 200,
    MAX_COMPLAINT_BYTES = 1 << 20
};

#define MAX_OUTPUT_BYTES ((size_t)8 << 30)

/* An admin's own SQUEUE_FORMAT and the like must not reach the commands. */
static struct words plain_environment(void)
{
    struct words variables = {0};

    EACH_ITEM (name,
               "PATH,TZ,SLURM_CONF,SLURM_CONF_SERVER,PBS_CONF_FILE,MUSTER_SOCKET,MUSTER_TIMEOUT")
        if (getenv(name.text))
            words_printf(&variables, "%s=%s", name.text, getenv(name.text));
    words_printf(&variables, "SLURM_TIME_FORMAT=%%s");
    words_printf(&variables, "SLURM_BITSTR_LEN=0");
    return variables;
}

/* sbatch and qsub note where they are run. */
static bool become(const MovedJob *job, char *const *environment)
{
    Caller *owner = caller_named(job->owner, "");
    const struct passwd *entry = getpwnam(owner->user);

    const char *directory = "/";

    for (; environment && *environment; environment++)
        if (starts_with(*environment, "SLURM_SUBMIT_DIR=") ||
            starts_with(*environment, "PBS_O_WORKDIR="))
            directory = strchr(*environment, '=') + 1;
    return entry && initgroups(owner->user, entry->pw_gid) == 0 && setgid(entry->pw_gid) == 0 &&
           setuid(entry->pw_uid) == 0 && (chdir(directory) == 0 || chdir("/") == 0);
}

/* The child keeps the journal's lock, so that a later run waits for one that this has left behind.
 * `job` is NULL for a command of our own. */
static bool run(const struct scheduler *scheduler, const char *const *argv,
                char *const *environment, const MovedJob *job, int output, struct error *error)
{
    struct path program = path_in(scheduler->bin.text, *argv);
    int complaints = memfd_create("complaints", MFD_CLOEXEC), status = 0;
    struct text said = {0};
    pid_t pid = fork();

    if (pid == 0) {
        setsid();
        dup2(output, STDOUT_FILENO);
        dup2(complaints, STDERR_FILENO);
        if (!job || become(job, environment))
            execve(program.text, (char *const *)argv, environment);
        dprintf(STDERR_FILENO, "cannot run %s: %m", program.text);
        _exit(EXIT_FAILURE);
    }
    if (pid < 0 || waitpid(pid, &status, 0) < 0)
        die(EXIT_FAILURE, "cannot run %s: %m", program.text);
    lseek(complaints, 0, SEEK_SET);
    read_all(complaints, MAX_COMPLAINT_BYTES, &said, error);
    close(complaints);
    error_set(error, "%s's %s has failed: %.500s", scheduler->name, *argv,
              said.size ? trim(said.data) : "it gives no reason");
    text_free(&said);
    return status == 0;
}

bool try_command(const struct scheduler *scheduler, const char *const *argv, struct text *output,
                 struct error *error)
{
    struct words environment = plain_environment();
    int printed = memfd_create("output", MFD_CLOEXEC);
    bool ok = run(scheduler, argv, environment.all, NULL, printed, error);

    lseek(printed, 0, SEEK_SET);
    ok = (!output || read_all(printed, MAX_OUTPUT_BYTES, output, error)) && ok;
    close(printed);
    words_free(&environment);
    return ok;
}

char *command_output(const struct scheduler *scheduler, const char *const *argv)
{
    struct text output = {0};
    struct error error;

    if (!try_command(scheduler, argv, &output, &error))
        die(EXIT_FAILURE, "%s; mend that, and run this again", error.text);
    return text_take(&output);
}

bool run_as_owner(const struct scheduler *scheduler, const MovedJob *job, const struct words *argv,
                  const struct job_files *files, int output, struct error *error)
{
    struct words environment = {0};

    EACH_ITEM (name, "SLURM_CONF,PBS_CONF_FILE,MUSTER_SOCKET")
        if (getenv(name.text) && !job_variable(files, name.text))
            words_printf(&environment, "%s=%s", name.text, getenv(name.text));
    for (size_t i = 0; i < files->environment.count; i++)
        words_printf(&environment, "%s", files->environment.all[i]);

    bool ok = run(scheduler, (const char *const *)argv->all, environment.all, job, output, error);

    words_free(&environment);
    return ok;
}

void run_for_each(const struct scheduler *scheduler, const char *const *command,
                  const struct words *ids)
{
    for (size_t next = 0; next < ids->count;) {
        struct words argv = {0};

        for (const char *const *word = command; *word; word++)
            words_printf(&argv, "%s", *word);
        while (next < ids->count && argv.count < IDS_AT_ONCE)
            words_printf(&argv, "%s", ids->all[next++]);
        try_command(scheduler, (const char *const *)argv.all, NULL, &(struct error){0});
        words_free(&argv);
    }
}

void require_muster(const struct muster *muster, enum muster_status status)
{
    if (status != MUSTER_OK)
        die(EXIT_FAILURE, "%s; mend that, and run this again", muster_message(muster));
}

struct moved_node *node_named(struct tree *nodes, const char *name)
{
    struct moved_node *node = tree_find(nodes, &name);

    if (!node) {
        node = NEW(struct moved_node);
        node->name = copy_string(name);
        tree_insert(nodes, node);
    }
    return node;
}

struct tree nodes_of(struct scheduler *scheduler)
{
    struct tree nodes = TREE(struct moved_node, link, by_name);

    scheduler->control->list_nodes(scheduler, &nodes);
    return nodes;
}

void nodes_free(struct tree *nodes)
{
    for (struct moved_node *node; (node = tree_unravel(nodes)); free(node))
        free((char *)node->name);
}

const char *job_variable(const struct job_files *files, const char *name)
{
    for (size_t i = 0; i < files->environment.count; i++)
        if (starts_with(files->environment.all[i], name) &&
            files->environment.all[i][strlen(name)] == '=')
            return files->environment.all[i] + strlen(name) + 1;
    return NULL;
}

void job_files_free(struct job_files *files)
{
    text_free(&files->script);
    words_free(&files->environment);
}

void add_job_option(MovedJob *job, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    APPEND(job->options, job->n_options, format_string_v(format, arguments));
    va_end(arguments);
}

void add_job_part(MovedJob *job, const char *indices, const char *holds)
{
    MovedPart *part = WIRE_NEW(moved_part);

    wire_set(&part->indices, indices);
    wire_set(&part->holds, holds);
    APPEND(job->parts, job->n_parts, part);
}

void set_dependencies(MovedJob *job, const char *depend)
{
    wire_set(&job->depend, depend);
    for (const char *id = strchr(depend, ':'); id; id = strchr(id + 1, ':'))
        APPEND(job->parents, job->n_parents, must(strndup(id + 1, strspn(id + 1, DIGITS))));
}

char *waiting_indices(const MovedJob *job)
{
    struct text indices = {0};

    for (size_t i = 0; i < job->n_parts; i++)
        text_printf(&indices, "%s%s", indices.size ? "," : "", job->parts[i]->indices);
    return text_take(&indices);
}

const char *common_holds(const MovedJob *job)
{
    for (size_t i = 1; i < job->n_parts; i++)
        if (!same(job->parts[i]->holds, job->parts[0]->holds))
            return "";
    return job->n_parts ? job->parts[0]->holds : "";
}
