#include "net/host.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"

/* The lock goes when the daemon does, so the file cannot name a process that has died. */
static bool claim_directory(const char *directory, struct error *error)
{
    struct flock lock = {.l_type = F_WRLCK};
    struct path path = path_in(directory, "lock");

    if (!make_directory(directory, 0755, error))
        return false;

    int fd = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    if (fd < 0)
        return fail(error, "cannot open %s: %m", path.text);
    if (fcntl(fd, F_SETLK, &lock) < 0)
        return fail(error, "process %d is using %s; stop it first", daemon_pid(directory),
                    directory);
    return true;
}

int daemon_pid(const char *directory)
{
    struct flock lock = {.l_type = F_WRLCK};
    int fd = open(path_in(directory, "lock").text, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return 0;
    fcntl(fd, F_GETLK, &lock);
    close(fd);
    return lock.l_type == F_UNLCK ? 0 : lock.l_pid;
}

static void allow_many_links(void)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

struct host *host_start(const char *config_path)
{
    static struct host host;
    struct error error;

    if (!config_load(&host.config, config_path, &error) ||
        !(host.credentials = credentials_load(host.config.credentials, &error)) ||
        !claim_directory(host.config.directory, &error) ||
        (host.config.socket &&
         !make_directory(directory_of(host.config.socket).text, 0755, &error)))
        die(EXIT_NEEDS_ADMIN, "%s", error.text);

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    allow_many_links();
    host.identity = credentials_identity(host.credentials);
    host.pid = getpid();
    host.loop = loop_new();
    return &host;
}

void host_announce_ready(void)
{
    static const char ready[] = "READY=1";
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (!path || strlen(path) >= sizeof address.sun_path)
        return;
    memcpy(address.sun_path, path, strlen(path));
    if (*path == '@')
        address.sun_path[0] = '\0';

    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    sendto(fd, ready, strlen(ready), 0, (const void *)&address,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path)));
    close(fd);
    unsetenv("NOTIFY_SOCKET");
}
