/* synced.c - preloaded into a head, this keeps beside each LMDB file a copy of only what has been
 * synced. To lose power is to be killed, and have the files replaced by those copies.
 *
 * LMDB writes its pages, calls fdatasync(), and then writes one more through a descriptor that has
 * O_DSYNC. A copy is named for its file's inode, so that it follows a rename. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
    PATH_BYTES = 512
};

static bool name_copy(int fd, char *copy)
{
    char link[32];
    char path[PATH_BYTES / 2] = "";
    struct stat status;

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof path - 1) < 0 || !strstr(path, ".mdb") ||
        fstat(fd, &status) < 0)
        return false;
    snprintf(copy, PATH_BYTES, "/var/lib/synced/%lu", (unsigned long)status.st_ino);
    return true;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the other name is glibc's */
EXPORTED int fdatasync(int fd)
{
    char copy[PATH_BYTES];
    char draft[PATH_BYTES + 8];

    if (!name_copy(fd, copy))
        return (int)syscall(SYS_fdatasync, fd);
    snprintf(draft, sizeof draft, "%s.new", copy);

    int out = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    ssize_t copied = out;

    for (off_t offset = 0; copied > 0;)
        copied = sendfile(out, fd, &offset, 1 << 30);
    close(out);
    return copied < 0 ? -1 : rename(draft, copy);
}

EXPORTED ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    ssize_t written = syscall(SYS_pwrite64, fd, buf, n, offset);
    char copy[PATH_BYTES];

    if (written > 0 && (fcntl(fd, F_GETFL) & O_DSYNC) && name_copy(fd, copy)) {
        int out = open(copy, O_WRONLY | O_CLOEXEC);

        written = syscall(SYS_pwrite64, out, buf, n, offset);
        close(out);
    }
    return written;
}
