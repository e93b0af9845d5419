/* slow_disk.c - preloaded, this makes each sync take 5 ms longer. */
#include <fcntl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static void await_disk(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
}

EXPORTED int fsync(int fd)
{
    await_disk();
    return (int)syscall(SYS_fsync, fd);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the other name is glibc's */
EXPORTED int fdatasync(int fd)
{
    await_disk();
    return (int)syscall(SYS_fdatasync, fd);
}

EXPORTED ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    if (fcntl(fd, F_GETFL) & O_DSYNC)
        await_disk();
    return syscall(SYS_pwrite64, fd, buf, n, offset);
}
