/* received_file.c - sbcast's end on a node. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "launcher/launcher.h"

static bool fill(int fd, const BroadcastFile *file)
{
    static uint8_t buffer[256 << 10];
    const struct timespec times[] = {{file->accessed_s}, {file->modified_s}};
    int64_t size = 0;

    for (ssize_t count; (count = read(STDIN_FILENO, buffer, sizeof buffer)) > 0; size += count)
        if (!write_all(fd, (struct bytes){buffer, (size_t)count}))
            return false;
    if (size != file->size)
        errno = ENODATA;
    return size == file->size && fchmod(fd, file->mode & 0777) == 0 &&
           (!file->modified_s || futimens(fd, times) == 0) && close(fd) == 0;
}

/* It appears whole or not at all. */
int receive_file(const BroadcastFile *file)
{
    char *draft = format_string("%s.XXXXXX", file->path);
    int fd = mkstemp(draft);
    bool ok = fd >= 0 && fill(fd, file) &&
              (file->replaces ? rename(draft, file->path) : link(draft, file->path)) == 0;

    if (!ok)
        complain("error: %s cannot write %s: %m%s", getenv("SLURMD_NODENAME"), file->path,
                 errno == EEXIST ? "; --force replaces it" : "");
    if (fd >= 0)
        unlink(draft);
    free(draft);
    return !ok;
}
