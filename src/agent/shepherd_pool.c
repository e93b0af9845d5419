#include "agent/shepherd_pool.h"

#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/process.h"
#include "base/socket.h"
#include "net/timer.h"

enum {
    IDLE_MS = 5000
};

struct pool {
    struct loop *loop;
    int *idle;
    size_t idle_count;
    struct timer dismissal;
};

static void dismiss_all(void *context)
{
    struct pool *pool = context;

    while (pool->idle_count > 0)
        close(pool->idle[--pool->idle_count]);
}

struct pool *pool_new(struct loop *loop)
{
    struct pool *pool = NEW(struct pool);

    pool->loop = loop;
    timer_init(&pool->dismissal, loop, dismiss_all, pool);
    return pool;
}

static int assign_to_new(const struct pool *pool, const char *spool_record, int orders)
{
    struct path program = path_in(programs_directory().text, "muster-shepherd");
    const char *argv[] = {program.text, NULL};
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;

    bool ok = send_descriptor(ends[0], orders, spool_record) &&
              loop_spawn(pool->loop, &(struct program){argv, ends[1], -1}, NULL, NULL) > 0;

    close_keeping_errno(ends[1]);
    return ok ? ends[0] : close_keeping_errno(ends[0]);
}

int pool_assign(struct pool *pool, const char *spool_record, int orders)
{
    while (pool->idle_count > 0) {
        int shepherd = pool->idle[--pool->idle_count];

        if (send_descriptor(shepherd, orders, spool_record))
            return shepherd;
        close(shepherd);
    }
    return assign_to_new(pool, spool_record, orders);
}

void pool_take_back(struct pool *pool, int shepherd)
{
    APPEND(pool->idle, pool->idle_count, shepherd);
    timer_set(&pool->dismissal, IDLE_MS);
}
