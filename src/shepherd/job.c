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

static const char *stdout_path(const JobRecord *job)
{
    return same(job->join, "eo") ? job->error_path : job->output_path;
}

static const char *stderr_path(const JobRecord *job)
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
    const JobRecord *job = launch->job;
    int flags =
        O_WRONLY | O_CREAT | O_APPEND | (run_count(job) == 1 && !job->appends ? O_TRUNC : 0);

    return redirect(STDIN_FILENO, "/dev/null", O_RDONLY, error) &&
           redirect(STDERR_FILENO, stderr_path(job), flags, error) &&
           redirect(STDOUT_FILENO, stdout_path(job), flags, error);
}

static bool write_nodefile(const JobRecord *job, const char *path, struct error *error)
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
static struct path claim_on_scratch(const struct site *site)
{
    return path_in(site->scratch, "node");
}

static bool has_made_scratch(const struct site *site)
{
    struct path node = {""};

    return readlink(claim_on_scratch(site).text, node.text, sizeof node.text - 1) < 0 ||
           same(node.text, site->launch->node);
}

static bool make_scratch(const struct site *site, struct error *error)
{
    struct path nodefile = path_in(site->scratch, "nodes");

    return make_own_folder(site->scratch, error) &&
           (site->launch->job->n_shares == 1 ||
            symlink(site->launch->node, claim_on_scratch(site).text) == 0 || errno == EEXIST ||
            fail(error, "cannot write in %s: %m", site->scratch)) &&
           make_own_folder(path_in(site->scratch, "tmp").text, error) &&
           (file_exists(nodefile.text) || write_nodefile(site->launch->job, nodefile.text, error) ||
            file_exists(nodefile.text));
}

struct path job_marker(const char *scratch)
{
    struct path marker;

    snprintf(marker.text, sizeof marker.text, "PBS_NODEFILE=%s/nodes", scratch);
    return marker;
}

/* From "PATH[@NODE],...": the entry for this node, or else the one for any. */
static const char *choose_shell(const JobRecord *job, const struct account *account)
{
    const char *shell = account->shell;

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
static void exec_script(const struct site *site, const char *shell, struct error *error)
{
    struct words interpreter = {0};
    struct path path = path_in(site->scratch, "script");
    char *login_name = format_string("-%s", basename(shell));
    struct text command = {0};

    add_preamble(&command, shell);

    bool is_bourne = command.size > 0;

    split_shebang(bytes_of(site->launch->script), &interpreter);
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
static void exec_starter(const struct site *site, const char *script, struct error *error)
{
    struct bytes words = bytes_of(site->launch->command);
    struct path starter = path_in(programs_directory().text, site->launch->job->starter);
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

static void copy_logue_output(const struct site *site)
{
    char buffer[4096];
    ssize_t count;

    for (off_t offset = 0; (count = pread(site->logue_output, buffer, sizeof buffer, offset)) > 0;
         offset += count)
        write_all(STDOUT_FILENO, (struct bytes){(const uint8_t *)buffer, (size_t)count});
}

/* If it fails, *suspicion says whether the node may be to blame. */
static bool settle_in(const struct site *site, struct account *account, Suspicion *suspicion,
                      struct error *error)
{
    const JobRecord *job = site->launch->job;
    struct owner owner;

    reset_process();
    *suspicion = confinement_enter(site->confinement, error) ? find_owner(job, &owner, error)
                                                             : SUSPICION__NODE_FAILED;
    if (*suspicion || !become_found_owner(job, &owner, account, error))
        return false;
    *suspicion = make_scratch(site, error) ? SUSPICION__UNSUSPECTED : SUSPICION__NODE_FAILED;
    return !*suspicion;
}

static void enter_directory(const JobRecord *job, struct account *account)
{
    if (*job->directory && chdir(job->directory) == 0)
        return;
    if (*job->directory)
        dprintf(STDERR_FILENO, "muster: cannot enter %s (%m), so the job starts at home\n",
                job->directory);
    if (chdir(account->home) < 0) {
        dprintf(STDERR_FILENO, "muster: cannot enter %s (%m), so the job starts in /\n",
                account->home);
        account->home = "/";
    }
}

Suspicion become_job(const struct site *site, struct error *error)
{
    const Launch *launch = site->launch;
    struct account account;
    Suspicion suspicion;

    if (!settle_in(site, &account, &suspicion, error) || !open_streams(launch, error))
        return suspicion;
    copy_logue_output(site);
    enter_directory(launch->job, &account);
    set_environment(site, &account, NULL, 1);

    struct path script = path_in(site->scratch, "script");

    if (launch->script.len || !launch->command.len)
        if (!create_file(script.text, 0700, bytes_of(launch->script), error))
            return SUSPICION__NODE_FAILED;
    if (*launch->job->starter)
        exec_starter(site, script.text, error);
    else if (launch->command.len)
        exec_command(bytes_of(launch->command), error);
    else
        exec_script(site, choose_shell(launch->job, &account), error);
    return SUSPICION__UNSUSPECTED;
}

void become_task(const struct site *site, const TaskProgram *task, int64_t number,
                 struct error *error)
{
    struct account account;

    error_set(error, "the task is malformed");
    if (!are_words(bytes_of(task->command)) || !are_words(bytes_of(task->environment)) ||
        !settle_in(site, &account, &(Suspicion){0}, error))
        return;
    if (task->terminal)
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    if (task->is_job)
        copy_logue_output(site);
    enter_directory(site->launch->job, &account);
    set_environment(site, &account, task, number);
    if (task->command.len) {
        exec_command(bytes_of(task->command), error);
        return;
    }

    const char *shell = choose_shell(site->launch->job, &account);

    unsetenv("MUSTER_PATH");
    execl(shell, format_string("-%s", basename(shell)), NULL);
    error_set(error, "cannot run the shell %s: %m", shell);
}

void remove_scratch(const struct site *site)
{
    struct stat folder;

    if (lstat(site->scratch, &folder) < 0 || (folder.st_uid == 0 && site->launch->job->uid != 0))
        return;

    gid_t gid = (gid_t)setfsgid(folder.st_gid);
    uid_t uid = (uid_t)setfsuid(folder.st_uid);

    if (has_made_scratch(site))
        remove_tree(site->scratch);
    setfsuid(uid);
    setfsgid(gid);
}

static const char *reason_to_tell(const struct site *site, const Ending *ending)
{
    if (ending->cause != ENDING__CAUSE__EXITED)
        return ending->reason;
    return ending->stopped ? site->terms->farewell : "";
}

static bool has_logue_output(const struct site *site)
{
    return lseek(site->logue_output, 0, SEEK_END) > 0;
}

bool has_last_words(const struct site *site, const Ending *ending)
{
    return share_of(site->launch).node_number == 0 && !site->launch->job->interactive &&
           (has_logue_output(site) || *reason_to_tell(site, ending));
}

void write_last_words(const struct site *site, const Ending *ending)
{
    const JobRecord *job = site->launch->job;
    const char *reason = reason_to_tell(site, ending);
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK;
    struct account account;
    struct error unused;

    if (!become_owner(job, &account, &unused))
        return;
    if (has_logue_output(site) && redirect(STDOUT_FILENO, stdout_path(job), flags, &unused))
        copy_logue_output(site);
    if (*reason && redirect(STDERR_FILENO, stderr_path(job), flags, &unused))
        dprintf(STDERR_FILENO, "=>> PBS: job %s: %s\n",
                ending->cause == ENDING__CAUSE__UNSTARTED ? "not started" : "killed", reason);
}
