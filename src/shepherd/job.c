#include "shepherd/job.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/process.h"
#include "base/words.h"
#include "node/node_share.h"
#include "shepherd/environment.h"

enum {
    USUAL_OPEN_FILES = 1024
};

static const char *stdout_path(const LaunchedJob *job)
{
    return same(job->join, "eo") ? job->error_path : job->output_path;
}

static const char *stderr_path(const LaunchedJob *job)
{
    return same(job->join, "oe") ? job->output_path : job->error_path;
}

static bool redirect(int target, const char *path, int flags, struct error *error)
{
    int fd = open(path, flags | O_NOCTTY, 0666);

    if (fd < 0 || dup2(fd, target) < 0)
        return fail(error, "cannot %s %s: %m", target == STDIN_FILENO ? "read" : "write", path);
    close(fd);
    return true;
}

/* A later attempt adds to what the earlier ones wrote. */
static bool open_streams(const Launch *launch, struct error *error)
{
    const LaunchedJob *job = launch->job;
    int flags = O_WRONLY | O_CREAT | O_APPEND |
                (launched_run_count(job) == 1 && !job->appends ? O_TRUNC : 0);

    return redirect(STDIN_FILENO, "/dev/null", O_RDONLY, error) &&
           redirect(STDERR_FILENO, stderr_path(job), flags, error) &&
           redirect(STDOUT_FILENO, stdout_path(job), flags, error);
}

static bool write_nodefile(const LaunchedJob *job, const char *path, struct error *error)
{
    struct text lines = {0};

    for (size_t i = 0; i < job->n_shares; i++)
        for (int64_t part = 0;
             part < job->shares[i]->count * MAX(job->chunks[job->shares[i]->chunk]->mpiprocs, 1);
             part++)
            text_printf(&lines, "%s\n", job->shares[i]->node);

    bool ok = write_file(path, 0600, text_bytes(&lines), error);

    text_free(&lines);
    return ok;
}

/* Tasks that start together may all try. */
static bool make_own_folder(const char *path, struct error *error)
{
    struct stat status;

    return mkdir(path, 0700) == 0 ||
           (lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid()) ||
           fail(error, "cannot make %s: %m", path);
}

/* Nodes may share /tmp, as in a local cluster. Then the one that came first removes the folder. */
static struct path claim_on_scratch(const struct job_context *context)
{
    return path_in(context->scratch, "node");
}

static bool has_made_scratch(const struct job_context *context)
{
    struct path node = {""};

    return readlink(claim_on_scratch(context).text, node.text, sizeof node.text - 1) < 0 ||
           same(node.text, context->launch->node);
}

static bool make_scratch(const struct job_context *context, struct error *error)
{
    struct path nodefile = path_in(context->scratch, "nodes");

    return make_own_folder(context->scratch, error) &&
           (context->launch->job->n_shares == 1 ||
            symlink(context->launch->node, claim_on_scratch(context).text) == 0 ||
            errno == EEXIST || fail(error, "cannot write in %s: %m", context->scratch)) &&
           make_own_folder(path_in(context->scratch, "tmp").text, error) &&
           (file_exists(nodefile.text) ||
            write_nodefile(context->launch->job, nodefile.text, error) ||
            file_exists(nodefile.text));
}

struct path job_marker(const char *scratch)
{
    struct path marker;

    snprintf(marker.text, sizeof marker.text, "PBS_NODEFILE=%s/nodes", scratch);
    return marker;
}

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
static void exec_script(const struct job_context *context, const char *shell, struct error *error)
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

/* Undoes what the daemons did to themselves. */
static void reset_process(void)
{
    struct rlimit files;
    sigset_t none;

    setsid();
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = MIN(files.rlim_cur, USUAL_OPEN_FILES);
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static void copy_prologue_output(const struct job_context *context)
{
    char buffer[4096];
    ssize_t count;

    for (off_t offset = 0;
         (count = pread(context->prologue_output, buffer, sizeof buffer, offset)) > 0;
         offset += count)
        write_all(STDOUT_FILENO, (struct bytes){(const uint8_t *)buffer, (size_t)count});
}

/* If it fails, *suspicion says whether the node may be to blame. */
static bool settle_in(const struct job_context *context, struct login *login, Suspicion *suspicion,
                      struct error *error)
{
    const LaunchedJob *job = context->launch->job;
    struct owner owner;

    reset_process();
    *suspicion = confinement_enter(context->confinement, error) ? find_owner(job, &owner, error)
                                                                : SUSPICION__NODE_FAILED;
    if (*suspicion || !become_found_owner(job, &owner, login, error))
        return false;
    *suspicion = make_scratch(context, error) ? SUSPICION__UNSUSPECTED : SUSPICION__NODE_FAILED;
    return !*suspicion;
}

static void enter_directory(const LaunchedJob *job, struct login *login)
{
    if (*job->directory && chdir(job->directory) == 0)
        return;
    if (*job->directory)
        dprintf(STDERR_FILENO, "muster: cannot enter %s (%m), so the job starts at home\n",
                job->directory);
    if (chdir(login->home) < 0) {
        dprintf(STDERR_FILENO, "muster: cannot enter %s (%m), so the job starts in /\n",
                login->home);
        login->home = "/";
    }
}

Suspicion become_job(const struct job_context *context, struct error *error)
{
    const Launch *launch = context->launch;
    struct login login;
    Suspicion suspicion;

    if (!settle_in(context, &login, &suspicion, error) || !open_streams(launch, error))
        return suspicion;
    copy_prologue_output(context);
    enter_directory(launch->job, &login);
    set_environment(context, &login, NULL, 1);

    struct path script = path_in(context->scratch, "script");

    if (launch->script.len || !launch->command.len)
        if (!create_file(script.text, 0700, bytes_of(launch->script), error))
            return SUSPICION__NODE_FAILED;
    if (*launch->job->starter)
        exec_starter(context, script.text, error);
    else if (launch->command.len)
        exec_command(bytes_of(launch->command), error);
    else
        exec_script(context, choose_shell(launch->job, &login), error);
    return SUSPICION__UNSUSPECTED;
}

void become_task(const struct job_context *context, const TaskProgram *task, int64_t number,
                 struct error *error)
{
    struct login login;

    error_set(error, "the task is malformed");
    if (!are_words(bytes_of(task->command)) || !are_words(bytes_of(task->environment)) ||
        !settle_in(context, &login, &(Suspicion){0}, error))
        return;
    if (task->terminal)
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    if (task->is_job)
        copy_prologue_output(context);
    enter_directory(context->launch->job, &login);
    set_environment(context, &login, task, number);
    if (task->command.len) {
        exec_command(bytes_of(task->command), error);
        return;
    }

    const char *shell = choose_shell(context->launch->job, &login);

    unsetenv("MUSTER_PATH");
    execl(shell, format_string("-%s", basename(shell)), NULL);
    error_set(error, "cannot run the shell %s: %m", shell);
}

void remove_scratch(const struct job_context *context)
{
    struct stat folder;

    if (lstat(context->scratch, &folder) < 0 ||
        (folder.st_uid == 0 && context->launch->job->uid != 0))
        return;

    gid_t gid = (gid_t)setfsgid(folder.st_gid);
    uid_t uid = (uid_t)setfsuid(folder.st_uid);

    if (has_made_scratch(context))
        remove_tree(context->scratch);
    setfsuid(uid);
    setfsgid(gid);
}

static const char *reason_to_tell(const struct job_context *context, const Ending *ending)
{
    if (ending->cause != ENDING__CAUSE__EXITED)
        return ending->reason;
    return ending->stopped ? context->terms->farewell : "";
}

static bool has_prologue_output(const struct job_context *context)
{
    return lseek(context->prologue_output, 0, SEEK_END) > 0;
}

bool has_end_notice(const struct job_context *context, const Ending *ending)
{
    return node_share_of(context->launch).node_number == 0 && !context->launch->job->interactive &&
           (has_prologue_output(context) || *reason_to_tell(context, ending));
}

void write_end_notice(const struct job_context *context, const Ending *ending)
{
    const LaunchedJob *job = context->launch->job;
    const char *reason = reason_to_tell(context, ending);
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK;
    struct login login;
    struct error unused;

    if (!become_owner(job, &login, &unused))
        return;
    if (has_prologue_output(context) && redirect(STDOUT_FILENO, stdout_path(job), flags, &unused))
        copy_prologue_output(context);
    if (*reason && redirect(STDERR_FILENO, stderr_path(job), flags, &unused))
        dprintf(STDERR_FILENO, "=>> PBS: job %s: %s\n",
                ending->cause == ENDING__CAUSE__UNSTARTED ? "not started" : "killed", reason);
}
