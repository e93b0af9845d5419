#include "cli/muster/local.h"

#include <dirent.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "net/host.h"

struct path local_directory(const char *given)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    struct path here = {"."};

    /* Root's is where every user can reach its socket. */
    if (!given && geteuid() == 0)
        return path_in("/var/lib", "muster-local");
    if (!given && state && *state == '/')
        return path_in(state, "muster");
    if (!given)
        return path_in(home ? home : "/", ".local/state/muster");
    if (*given != '/' && !getcwd(here.text, sizeof here.text))
        die(EXIT_FAILURE, "cannot tell the current directory: %m");
    return path_in(here.text, given);
}

struct path local_socket(const char *directory)
{
    return path_in(directory, LOGIN_NAME "/socket");
}

bool local_exists(const char *directory)
{
    return file_exists(path_in(directory, MARKER_FILE).text);
}

void local_require(const char *directory)
{
    if (!local_exists(directory))
        die(EXIT_FAILURE,
            "there is no cluster in %s; `muster up` makes one, and --dir names another", directory);
}

void local_lock(const char *directory)
{
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0 || flock(fd, LOCK_EX) < 0)
        die(EXIT_FAILURE, "cannot lock %s: %m", directory);
}

struct daemons local_daemons(const char *directory)
{
    struct daemons daemons = {0};
    struct dirent **entries;
    int count = scandir(directory, &entries, NULL, versionsort);

    if (count < 0)
        die(EXIT_FAILURE, "cannot read %s: %m", directory);
    for (int i = 0; i < count; free(entries[i++])) {
        struct daemon daemon = {.folder = path_in(directory, entries[i]->d_name)};
        struct identity identity;
        struct error error;

        if (*entries[i]->d_name == '.' ||
            !file_exists(path_in(daemon.folder.text, CONFIG_FILE).text))
            continue;
        if (!credentials_identify(path_in(daemon.folder.text, CREDENTIALS_FILE).text, &identity,
                                  &error))
            die(EXIT_FAILURE, "%s", error.text);
        memcpy(daemon.name, identity.name, MAX_NAME_LENGTH);
        daemon.role = identity.role;
        daemon.pid = daemon_pid(daemon.folder.text);
        APPEND(daemons.all, daemons.count, daemon);
    }
    free(entries);
    return daemons;
}

struct path programs_directory(void)
{
    struct path self = {""};

    if (readlink("/proc/self/exe", self.text, sizeof self.text - 1) < 0)
        die(EXIT_FAILURE, "cannot find this program: %m; is /proc mounted?");
    return directory_of(self.text);
}

int daemon_spawn(const struct daemon *daemon, const char *const *arguments)
{
    struct path program = path_in(programs_directory().text,
                                  role_speaks_raft(daemon->role) ? "musterd" : "muster-node");
    struct path config = path_in(daemon->folder.text, CONFIG_FILE);
    struct path log = path_in(daemon->folder.text, "log");
    const char *argv[7] = {program.text, "--config", config.text};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    pid_t pid;

    for (size_t i = 0; arguments && arguments[i] && i < 3; i++)
        argv[3 + i] = arguments[i];
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.text, O_WRONLY | O_CREAT | O_APPEND,
                                     0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawn_file_actions_addchdir_np(&files, "/");
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

    int code = posix_spawn(&pid, program.text, &files, &attributes, (char *const *)argv, environ);

    if (code)
        die(EXIT_FAILURE, "cannot start %s for %s: %s", program.text, daemon->name, strerror(code));
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return pid;
}

void daemon_run(const struct daemon *daemon, const char *const *arguments)
{
    int status;

    if (waitpid(daemon_spawn(daemon, arguments), &status, 0) < 0 || status != 0) {
        daemon_complain(daemon);
        exit(EXIT_FAILURE);
    }
}

void daemon_complain(const struct daemon *daemon)
{
    struct path log = path_in(daemon->folder.text, "log");
    char tail[2048] = "";
    int fd = open(log.text, O_RDONLY | O_CLOEXEC);

    if (fd >= 0) {
        lseek(fd, 1 - (off_t)sizeof tail, SEEK_END);
        if (read(fd, tail, sizeof tail - 1) < 0)
            tail[0] = '\0';
        close(fd);
    }

    const char *lines = trim(tail);
    const char *newline = strrchr(lines, '\n');

    complain("%s has stopped; %s ends: %s", daemon->name, log.text, newline ? newline + 1 : lines);
}
