#include "cli/muster/programs.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/user.h"
#include "net/config.h"

const char *program_for(enum role role)
{
    return role_speaks_raft(role) ? "musterd" : "muster-node";
}

static int open_or_die(const char *path, int flags)
{
    int fd = open(path, flags | O_CLOEXEC, 0600);

    if (fd < 0)
        die(EXIT_FAILURE, "cannot open %s: %m", path);
    return fd;
}

/* Closes the one descriptor that the program is given. */
static pid_t start(enum role role, const char *config, const char *const *arguments,
                   struct program program)
{
    bool is_fleet = file_exists(path_in(directory_of(config).text, FLEET_FILE).text);
    struct path file =
        path_in(programs_directory().text, is_fleet ? "muster-fleet" : program_for(role));
    const char *argv[7] = {file.text, "--config", config};

    for (size_t i = 0; arguments && arguments[i] && i < 3; i++)
        argv[3 + i] = arguments[i];
    program.argv = argv;

    pid_t pid = process_start(&program);

    if (pid < 0)
        die(EXIT_FAILURE, "cannot start %s for %s: %m", file.text, config);
    close(program.input < 0 ? program.output : program.input);
    return pid;
}

int program_start(enum role role, const char *config, const char *log)
{
    int output = open_or_die(log, O_WRONLY | O_CREAT | O_APPEND);

    return start(role, config, NULL, (struct program){NULL, -1, output, .directory = "/"});
}

void program_run(enum role role, const char *config, const char *const *arguments,
                 const char *input)
{
    struct program program = {NULL, open_or_die(input ? input : "/dev/null", O_RDONLY), -1,
                              .shares_session = true};
    int status;

    fflush(stdout);
    if (waitpid(start(role, config, arguments, program), &status, 0) < 0 || status != 0)
        exit(EXIT_FAILURE);
}

void program_found_cluster(const char *config, const char *manager, bool root_jobs)
{
    struct user_name self = user_name(geteuid());

    program_run(ROLE_HEAD, config,
                (const char *[]){"--found", manager ? manager : self.text,
                                 root_jobs ? "--root-jobs" : NULL, NULL},
                NULL);
}
