#include "base/clock.h"

#include <poll.h>
#include <stddef.h>
#include <time.h>

static int64_t read_us(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t monotonic_us(void)
{
    return read_us(CLOCK_MONOTONIC);
}

int64_t monotonic_ms(void)
{
    return monotonic_us() / 1000;
}

int64_t wall_ms(void)
{
    return read_us(CLOCK_REALTIME) / 1000;
}

void sleep_ms(int64_t duration_ms)
{
    int64_t end_ms = monotonic_ms() + duration_ms;

    for (int64_t left_ms = duration_ms; left_ms > 0; left_ms = end_ms - monotonic_ms())
        poll(NULL, 0, (int)left_ms);
}
