#include "cli/muster/local.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "net/host.h"

enum {
    POLL_MS = 5,
    GRACE_MS = 10000,
};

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

bool local_is_meant(const char *given, struct path *directory)
{
    const char *socket = getenv("MUSTER_SOCKET");

    if (!given && socket && *socket) {
        *directory = local_directory(directory_of(directory_of(socket).text).text);
        return local_exists(directory->text);
    }
    *directory = local_directory(given);
    if (given)
        local_require(directory->text);
    return given || (!file_exists(DEFAULT_CONFIG) && local_exists(directory->text));
}

struct path daemon_file(const struct daemon *daemon, const char *name)
{
    return path_in(daemon->folder.text, name);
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

void daemon_await_start(const struct daemon *daemon)
{
    for (; !daemon_pid(daemon->folder.text); sleep_ms(POLL_MS)) {
        if (waitpid(daemon->pid, NULL, WNOHANG) != 0) {
            daemon_complain(daemon);
            exit(EXIT_FAILURE);
        }
    }
}

static void await_end(const struct daemon *daemon)
{
    int64_t start_ms = monotonic_ms();

    for (int pid; (pid = daemon_pid(daemon->folder.text)); sleep_ms(POLL_MS)) {
        if (monotonic_ms() - start_ms > 2 * (int64_t)GRACE_MS)
            die(EXIT_FAILURE, "%s, process %d, does not stop", daemon->name, pid);
        if (monotonic_ms() - start_ms > GRACE_MS)
            kill(pid, SIGKILL);
    }
}

/* SIGINT, because there is nobody for a leader to hand over to. */
void daemons_stop(const struct daemons *daemons, bool heads)
{
    for (const struct daemon *daemon = daemons->all; daemon < daemons->all + daemons->count;
         daemon++) {
        if (daemon->pid && role_speaks_raft(daemon->role) == heads) {
            kill(daemon->pid, SIGINT);
            kill(daemon->pid, SIGCONT);
        }
    }
    for (const struct daemon *daemon = daemons->all; daemon < daemons->all + daemons->count;
         daemon++)
        if (role_speaks_raft(daemon->role) == heads)
            await_end(daemon);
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
