/* skewed.c - preloaded into a head, this moves its time of day by the seconds in /run/skew.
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

#define EXPORTED __attribute__((visibility("default")))

static time_t read_skew_s(void)
{
    char digits[32] = "";
    int code = errno;
    int fd = open("/run/skew", O_RDONLY | O_CLOEXEC);
    time_t skew_s = read(fd, digits, sizeof digits - 1) > 0 ? strtol(digits, NULL, 10) : 0;

    close(fd);
    errno = code;
    return skew_s;
}

EXPORTED int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp);

    if (result == 0 && clock_id == CLOCK_REALTIME)
        tp->tv_sec += read_skew_s();
    return result;
}

EXPORTED int gettimeofday(struct timeval *tv, void *tz)
{
    int result = (int)syscall(SYS_gettimeofday, tv, tz);

    tv->tv_sec += read_skew_s();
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
