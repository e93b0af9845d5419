#include "net/host.h"

#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "net/link.h"
#include "wire/frame.h"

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

/* Files that root made there would lock the head's own user out. */
static bool become_directory_owner(const char *directory, struct error *error)
{
    struct stat status;

    if (geteuid() != 0 || stat(directory, &status) < 0 || status.st_uid == 0)
        return true;
    return (setgroups(0, NULL) == 0 && setgid(status.st_gid) == 0 && setuid(status.st_uid) == 0) ||
           fail(error, "cannot become the owner of %s: %m", directory);
}

static void renew(void *context)
{
    struct host *host = context;
    struct error error;

    if (!credentials_reload(host->credentials, host->config.credentials, &error)) {
        log_line("keeping the old certificate: %s", error.text);
        return;
    }
    log_line("the certificate now in use expires at %s", show_utc(host->identity->expires_ms).text);
    links_renew(host->credentials);
}

void host_remember(const struct host *host, const char *name, const void *message)
{
    struct text packed = {0};
    struct error error;

    wire_pack(message, &packed);
    if (!write_file(path_in(host->config.directory, name).text, 0600, text_bytes(&packed), &error))
        log_line("%s", error.text);
    text_free(&packed);
}

void *host_recall(const struct host *host, const char *name, const ProtobufCMessageDescriptor *type)
{
    struct text packed = {0};
    struct error unused;
    bool found =
        read_file(path_in(host->config.directory, name).text, MAX_FRAME_BYTES, &packed, &unused);
    void *message = found ? wire_unpack(type, text_bytes(&packed)) : NULL;

    text_free(&packed);
    return message;
}

struct host *host_start(const char *config_path)
{
    static struct host host;
    struct error error;

    if (!config_load(&host.config, config_path, &error) ||
        !(host.credentials = credentials_load(host.config.credentials, &error)) ||
        (role_speaks_raft(credentials_identity(host.credentials)->role) &&
         !become_directory_owner(host.config.directory, &error)) ||
        !claim_directory(host.config.directory, &error))
        die(EXIT_NEEDS_ADMIN, "%s", error.text);

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    allow_many_links();
    host.identity = credentials_identity(host.credentials);
    host.pid = getpid();
    host.newest_format = FORMAT_VERSION;
    host.config_path = config_path;
    host.loop = loop_new();
    loop_on_signal(host.loop, SIGHUP, renew, &host);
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
