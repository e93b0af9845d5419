#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"

static void arrange_files(posix_spawn_file_actions_t *files, const struct program *program)
{
    posix_spawn_file_actions_init(files);
    if (program->input < 0)
        posix_spawn_file_actions_addopen(files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    else
        posix_spawn_file_actions_adddup2(files, program->input, STDIN_FILENO);
    if (program->output >= 0) {
        posix_spawn_file_actions_adddup2(files, program->output, STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(files, program->output, STDERR_FILENO);
    }
    posix_spawn_file_actions_addclosefrom_np(files, STDERR_FILENO + 1);
    if (program->directory)
        posix_spawn_file_actions_addchdir_np(files, program->directory);
}

/* Not by fork(): copying a large head's page tables would hold its loop for tens of milliseconds.
 */
pid_t process_start(const struct program *program)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    pid_t pid;

    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              (program->shares_session ? 0 : POSIX_SPAWN_SETSID));
    arrange_files(&files, program);

    int code = posix_spawnp(&pid, program->file ? program->file : program->argv[0], &files,
                            &attributes, (char *const *)program->argv,
                            program->environment ? (char *const *)program->environment : environ);

    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    errno = code;
    return code ? -1 : pid;
}

int exit_status_of(int wait_status)
{
    return WIFSIGNALED(wait_status) ? BY_SIGNAL + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int shell_status(long long exit_status)
{
    return (int)(exit_status >= BY_SIGNAL ? exit_status - BY_SIGNAL + 128 : exit_status) & 0xff;
}

struct path programs_directory(void)
{
    struct path self = {""};

    if (readlink("/proc/self/exe", self.text, sizeof self.text - 1) < 0)
        die(EXIT_FAILURE, "cannot find this program: %m; is /proc mounted?");
    return directory_of(self.text);
}

void set_variables(struct words *variables)
{
    for (size_t i = 0; i < variables->count; i++) {
        char *value = variables->all[i];
        const char *name = strsep(&value, "=");

        setenv(name, value, true);
    }
    words_free(variables);
}

int signal_named(const char *name)
{
    name += strncasecmp(name, "SIG", 3) == 0 ? 3 : 0;
    for (int signal = 1; signal < NSIG; signal++)
        if (sigabbrev_np(signal) && same_ignoring_case(sigabbrev_np(signal), name))
            return signal;
    return 0;
}

void set_number(const char *variable, int64_t number)
{
    setenv(variable, show_integer(number).text, true);
}

int64_t number_in(const char *variable, int64_t otherwise)
{
    const char *text = getenv(variable);
    int64_t number = text ? strtoll(text, NULL, 10) : 0;

    return number > 0 ? number : otherwise;
}
