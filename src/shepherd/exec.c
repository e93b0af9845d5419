#include "shepherd/exec.h"

#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/process.h"

enum {
    CANNOT_RUN = 127 /* as from a shell */
};

/* From "PATH[@NODE],...": the entry for this node, or else the one for any. */
static const char *choose_shell(const LaunchedJob *job, const struct login *login)
{
    const char *shell = login->shell;

    for (char *rest = copy_string(job->shell); rest && *rest;) {
        char *node = strsep(&rest, ",");
        const char *path = strsep(&node, "@");

        if (!node)
            shell = path;
        else if (same(node, job->shares[0]->node))
            return path;
    }
    return shell;
}

/* What a login shell is to do before the job's own command: add to the PATH that its profile has
 * set. */
static void add_preamble(struct text *command, const char *shell)
{
    if (!list_has("sh,bash,dash,zsh,ksh,mksh", basename(shell)))
        return;
    text_printf(command, "PATH=${MUSTER_PATH:+$MUSTER_PATH:}$PATH:");
    text_add_quoted(command, programs_directory().text);
    text_printf(command, "; export PATH; unset MUSTER_PATH; ");
}

/* A script starts in a login shell, which either reads it or hands it to its interpreter. */
static void exec_in_login_shell(const struct job_context *context, const char *shell,
                                struct error *error)
{
    struct words interpreter = {0};
    struct path path = path_in(context->scratch, "script");
    char *login_name = format_string("-%s", basename(shell));
    struct text command = {0};

    add_preamble(&command, shell);

    bool is_bourne = command.size > 0;

    split_shebang(bytes_of(context->launch->script), &interpreter);
    for (size_t i = 0; i < interpreter.count; i++) {
        text_printf(&command, i ? " " : "exec ");
        text_add_quoted(&command, interpreter.all[i]);
    }
    if (interpreter.count || is_bourne)
        text_printf(&command, "%s %s", interpreter.count ? "" : ".", path.text);
    if (command.size)
        execl(shell, login_name, "-c", command.data, is_bourne ? path.text : NULL, NULL);
    else
        execl(shell, login_name, path.text, NULL);
    error_set(error, "cannot run the shell %s: %m", shell);
}

static void exec_command(struct bytes command, struct error *error)
{
    char **argv = NULL;
    size_t count = 0;

    EACH_WORD (word, command)
        APPEND(argv, count, lend(word));
    APPEND(argv, count, NULL);
    unsetenv("MUSTER_PATH");
    execvp((const char *)command.data, argv);
    error_set(error, "cannot run %s: %m", argv[0]);
}

/* Runs "STARTER script PATH ARGUMENT...". */
static void exec_starter(const struct job_context *context, const char *script, struct error *error)
{
    struct bytes words = bytes_of(context->launch->command);
    struct path starter = path_in(programs_directory().text, context->launch->job->starter);
    struct text command = {0};

    text_printf(&command, "%s%cscript%c%s%c", starter.text, '\0', '\0', script, '\0');
    if (words.size)
        text_add(&command, words.data, words.size);
    exec_command(text_bytes(&command), error);
    text_free(&command);
}

/* Slurm runs the interpreter that the script names, and a script that names none that works has
 * failed like any other. */
static void exec_interpreter(const Launch *launch, const char *path)
{
    struct words interpreter = {0};
    struct text command = {0};
    struct error error = {"the script does not begin with #!"};

    split_shebang(bytes_of(launch->script), &interpreter);
    for (size_t i = 0; i < interpreter.count; i++)
        text_printf(&command, "%s%c", interpreter.all[i], '\0');
    text_printf(&command, "%s%c", path, '\0');
    if (launch->command.len)
        text_add(&command, launch->command.data, launch->command.len);
    if (interpreter.count)
        exec_command(text_bytes(&command), &error);
    dprintf(STDERR_FILENO, "muster: error: %s\n", error.text);
    _exit(CANNOT_RUN);
}

void exec_job(const struct job_context *context, const char *path, const struct login *login,
              struct error *error)
{
    const Launch *launch = context->launch;

    if (launch->job->dialect == DIALECT__SLURM && launch->script.len)
        exec_interpreter(launch, path);
    else if (*launch->job->starter)
        exec_starter(context, path, error);
    else if (launch->command.len)
        exec_command(bytes_of(launch->command), error);
    else
        exec_in_login_shell(context, choose_shell(launch->job, login), error);
}

void exec_task(const struct job_context *context, const TaskProgram *task,
               const struct login *login, struct error *error)
{
    if (task->command.len) {
        exec_command(bytes_of(task->command), error);
        return;
    }

    const char *shell = choose_shell(context->launch->job, login);

    unsetenv("MUSTER_PATH");
    execl(shell, format_string("-%s", basename(shell)), NULL);
    error_set(error, "cannot run the shell %s: %m", shell);
}
