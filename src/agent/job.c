#include "agent/job.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/account.h"
#include "base/alloc.h"
#include "base/units.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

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
static bool open_streams(const JobRecord *job, struct error *error)
{
    int flags = O_WRONLY | O_CREAT | O_APPEND | (job->attempt == 1 ? O_TRUNC : 0);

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

static bool make_scratch(const Launch *launch, const char *scratch, struct error *error)
{
    if (mkdir(scratch, 0700) < 0 || mkdir(path_in(scratch, "tmp").text, 0700) < 0)
        return fail(error, "cannot make %s: %m", scratch);
    return write_nodefile(launch->job, path_in(scratch, "nodes").text, error) &&
           write_file(path_in(scratch, "script").text, 0700, bytes_of(launch->script), error);
}

struct path job_marker(const char *scratch)
{
    struct path marker;

    snprintf(marker.text, sizeof marker.text, "PBS_NODEFILE=%s/nodes", scratch);
    return marker;
}

static void set_environment(const Launch *launch, const struct account *account,
                            const char *scratch)
{
    const JobRecord *job = launch->job;
    int64_t threads = job->chunks[job->shares[0]->chunk]->ompthreads;
    struct shown ncpus = show_integer(threads ? threads : job->shares[0]->ncpus);
    struct path tmpdir = path_in(scratch, "tmp");
    const struct {
        const char *name, *value;
        bool fixed; /* whatever the submission says */
    } variables[] = {
        {"HOME", account->home},
        {"SHELL", account->shell},
        {"PATH", DEFAULT_PATH},
        {"OMP_NUM_THREADS", ncpus.text, threads},
        {"USER", job->owner, true},
        {"LOGNAME", job->owner, true},
        {"TMPDIR", tmpdir.text, true},
        {"NCPUS", ncpus.text, true},
        {"ENVIRONMENT", "BATCH", true},
        {"PBS_ENVIRONMENT", "PBS_BATCH", true},
        {"PBS_JOBID", launch->job_name, true},
        {"PBS_JOBNAME", job->name, true},
        {"PBS_JOBDIR", account->home, true},
        {"PBS_QUEUE", job->queue, true},
        {"PBS_O_QUEUE", *job->first_queue ? job->first_queue : job->queue, true},
        {"PBS_NODENUM", "0", true},
        {"PBS_TASKNUM", "1", true},
        {"MUSTER_SOCKET", launch->socket, true},
    };

    clearenv();
    EACH_WORD (variable, bytes_of(launch->environment))
        putenv(lend(variable));
    ARRAY_EACH (variable, variables)
        if (*variable->value)
            setenv(variable->name, variable->value, variable->fixed);
    putenv(copy_string(job_marker(scratch).text));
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

/* Reads "#!INTERPRETER [ARGUMENT]" as the kernel would, which works where /tmp is noexec too. */
static char *shebang_command(struct bytes script, const char *script_path)
{
    const uint8_t *newline = memchr(script.data, '\n', script.size);
    size_t length = newline ? (size_t)(newline - script.data) : script.size;
    char *line = must(strndup((const char *)script.data + 2, length - 2));
    char *argument = trim(line);
    const char *interpreter = strsep(&argument, " \t");
    struct text command = {0};

    text_printf(&command, "exec ");
    text_add_quoted(&command, interpreter);
    if (argument) {
        text_separate(&command, " ");
        text_add_quoted(&command, trim(argument));
    }
    text_printf(&command, " %s", script_path);
    free(line);
    return command.data;
}

/* A script starts in a login shell, which either reads it or hands it to its interpreter. */
static void exec_script(const Launch *launch, const char *shell, const char *scratch,
                        struct error *error)
{
    struct bytes script = bytes_of(launch->script);
    struct path path = path_in(scratch, "script");
    char *login_name = format_string("-%s", basename(shell));

    if (script.size > 2 && memcmp(script.data, "#!", 2) == 0)
        execl(shell, login_name, "-c", shebang_command(script, path.text), NULL);
    else
        execl(shell, login_name, path.text, NULL);
    error_set(error, "cannot run the shell %s: %m", shell);
}

static void exec_command(const Launch *launch, struct error *error)
{
    char **argv = NULL;
    size_t count = 0;

    EACH_WORD (word, bytes_of(launch->command))
        APPEND(argv, count, lend(word));
    APPEND(argv, count, NULL);
    execvp((const char *)launch->command.data, argv);
    error_set(error, "cannot run %s: %m", argv[0]);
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

void become_job(const Launch *launch, const char *scratch, struct error *error)
{
    struct account account;

    reset_process();
    if (!become_owner(launch->job, &account, error) || !open_streams(launch->job, error) ||
        !make_scratch(launch, scratch, error))
        return;
    if (chdir(account.home) < 0) {
        dprintf(STDERR_FILENO, "muster: cannot enter %s (%m), so the job starts in /\n",
                account.home);
        account.home = "/";
    }
    set_environment(launch, &account, scratch);
    if (launch->command.len)
        exec_command(launch, error);
    else
        exec_script(launch, choose_shell(launch->job, &account), scratch, error);
}

void clear_up_job(const Launch *launch, const char *scratch, const Ending *ending)
{
    struct account account;
    struct error unused;

    if (!become_owner(launch->job, &account, &unused))
        return;
    remove_tree(scratch);
    if (ending->cause != ENDING__CAUSE__EXITED &&
        redirect(STDERR_FILENO, stderr_path(launch->job), O_WRONLY | O_APPEND | O_NONBLOCK,
                 &unused))
        dprintf(STDERR_FILENO, "=>> PBS: job %s: %s\n",
                ending->cause == ENDING__CAUSE__UNSTARTED ? "not started" : "killed",
                ending->reason);
}
