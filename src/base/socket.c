#include "base/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"

int close_keeping_errno(int fd)
{
    int cause = errno;

    if (fd >= 0)
        close(fd);
    errno = cause;
    return -1;
}

static int open_socket(const char *path, bool listening)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int room = sizeof address.sun_path;
    int directory = -1;

    /* An address holds 107 bytes. A longer path goes by way of its directory's descriptor. */
    if (snprintf(address.sun_path, sizeof address.sun_path, "%s", path) >= room) {
        directory = open(directory_of(path).text, O_PATH | O_CLOEXEC);
        if (directory < 0)
            return -1;
        snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", directory,
                 basename(path));
    }

    const struct sockaddr *name = (const void *)&address;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool ok = fd >= 0 &&
              (listening ? bind(fd, name, sizeof address) : connect(fd, name, sizeof address)) == 0;

    close_keeping_errno(directory);
    return ok ? fd : close_keeping_errno(fd);
}

int unix_listen(const char *path)
{
    /* A rename leaves no moment without a socket, which a command would take for no cluster. */
    struct path draft = path_with(path, ".new");

    unlink(draft.text);

    int fd = open_socket(draft.text, true);

    if (fd < 0 || chmod(draft.text, 0666) < 0 || listen(fd, SOMAXCONN) < 0 ||
        rename(draft.text, path) < 0)
        return close_keeping_errno(fd);
    return fd;
}

int unix_connect(const char *path)
{
    return open_socket(path, false);
}

union descriptor_space {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

bool send_descriptor(int socket, int fd, const char *text)
{
    union descriptor_space space = {.bytes = {0}};
    struct iovec part = {(void *)text, strlen(text) + 1};
    struct msghdr message = {.msg_iov = &part, 1, &space, sizeof space};

    space.header = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&space.header), &fd, sizeof fd);
    return sendmsg(socket, &message, MSG_NOSIGNAL) > 0;
}

int receive_descriptor(int socket, char *text, size_t size)
{
    union descriptor_space space;
    struct iovec part = {text, size};
    struct msghdr message = {.msg_iov = &part, 1, &space, sizeof space};
    int fd = -1;

    if (recvmsg(socket, &message, 0) > 0 && CMSG_FIRSTHDR(&message))
        memcpy(&fd, CMSG_DATA(&space.header), sizeof fd);
    return fd;
}
