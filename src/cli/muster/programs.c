#include "cli/muster/programs.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/account.h"
#include "base/log.h"

struct path programs_directory(void)
{
    struct path self = {""};

    if (readlink("/proc/self/exe", self.text, sizeof self.text - 1) < 0)
        die(EXIT_FAILURE, "cannot find this program: %m; is /proc mounted?");
    return directory_of(self.text);
}

const char *program_for(enum role role)
{
    return role_speaks_raft(role) ? "musterd" : "muster-node";
}

static pid_t spawn(enum role role, const char *config, const char *const *arguments,
                   const char *input, const char *log)
{
    struct path program = path_in(programs_directory().text, program_for(role));
    const char *argv[7] = {program.text, "--config", config};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    pid_t pid;

    for (size_t i = 0; arguments && arguments[i] && i < 3; i++)
        argv[3 + i] = arguments[i];
    posix_spawnattr_init(&attributes);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, input ? input : "/dev/null", O_RDONLY,
                                     0);
    if (log) {
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
        posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_APPEND,
                                         0600);
        posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
        posix_spawn_file_actions_addchdir_np(&files, "/");
    }
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    int code = posix_spawn(&pid, program.text, &files, &attributes, (char *const *)argv, environ);

    if (code)
        die(EXIT_FAILURE, "cannot start %s for %s: %s", program.text, config, strerror(code));
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return pid;
}

int program_start(enum role role, const char *config, const char *log)
{
    return spawn(role, config, NULL, NULL, log);
}

void program_run(enum role role, const char *config, const char *const *arguments,
                 const char *input)
{
    int status;

    fflush(stdout);
    if (waitpid(spawn(role, config, arguments, input, NULL), &status, 0) < 0 || status != 0)
        exit(EXIT_FAILURE);
}

void program_found_cluster(const char *config, const char *manager, bool root_jobs)
{
    struct account_name self = user_name(geteuid());

    program_run(ROLE_HEAD, config,
                (const char *[]){"--found", manager ? manager : self.text,
                                 root_jobs ? "--root-jobs" : NULL, NULL},
                NULL);
}
