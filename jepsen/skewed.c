/* skewed.c - preloaded into a head, this moves its time of day by the seconds in /run/skew.
 * Its monotonic clock moves by those in the file that $UPTIME_SKEW names, if any.
 *
 * It looks up no symbol and allocates nothing, since jemalloc and the sanitizers ask for the time
 * while they start. That is why libfaketime hangs them. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define SKEW_FILE "/run/skew"
#define EXPORTED __attribute__((visibility("default")))

static time_t read_skew_s(const char *path)
{
    char digits[32] = "";
    int code = errno;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    time_t skew_s = read(fd, digits, sizeof digits - 1) > 0 ? strtol(digits, NULL, 10) : 0;

    close(fd);
    errno = code;
    return skew_s;
}

EXPORTED int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    const char *uptime_file = getenv("UPTIME_SKEW");
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp);

    if (result == 0 && clock_id == CLOCK_REALTIME)
        tp->tv_sec += read_skew_s(SKEW_FILE);
    if (result == 0 && clock_id == CLOCK_MONOTONIC && uptime_file)
        tp->tv_sec += read_skew_s(uptime_file);
    return result;
}

EXPORTED int gettimeofday(struct timeval *tv, void *tz)
{
    int result = (int)syscall(SYS_gettimeofday, tv, tz);

    tv->tv_sec += read_skew_s(SKEW_FILE);
    return result;
}

EXPORTED time_t time(time_t *timer)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_REALTIME, &now);
    if (timer)
        *timer = now.tv_sec;
    return now.tv_sec;
}
