#include "net/loop.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/pidfd.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>
#include <uv.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "net/timer.h"

#define THREADS "12"
enum {
    MAX_LOOKUPS = 4, /* of each kind */
    CROWD_MS = 2,    /* of each turn */
};

struct lookup_line {
    struct worker_task *waiting;
    int running;
};

struct loop {
    uv_loop_t uv;
    struct timers timers;
    uv_prepare_t before_poll;
    uv_check_t after_poll;
    uv_timer_t alarm;
    uv_idle_t spin;
    int64_t polled_ms;
    struct watch *crowd, *behind; /* that are ready, and wait for their turn */
    struct lookup_line lookups[OF_USERS + 1];
};

struct worker_task {
    uv_work_t uv;
    struct loop *loop;
    loop_fn *work, *done;
    void *context;
    struct lookup_line *line; /* NULL unless it is a lookup */
    struct worker_task *prev, *next;
};

struct watch {
    uv_poll_t uv;
    int fd;
    int events;
    loop_fn *ready;
    void *context;
    enum precedence precedence;
    struct watch **line; /* that it waits in, or NULL */
    struct watch *prev, *next;
};

struct signal_handler {
    uv_signal_t uv;
    loop_fn *handle;
    void *context;
};

struct child {
    exit_fn *exited;
    void *context;
    pid_t pid;
    struct watch *watch;
};

static void check(int code)
{
    if (code < 0)
        die(EXIT_FAILURE, "the event loop failed: %s", uv_strerror(code));
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void keep_awake(uv_idle_t *spin)
{
    (void)spin;
}

static void wake(uv_timer_t *alarm)
{
    (void)alarm;
}

static void prepare(uv_prepare_t *handle)
{
    struct loop *loop = handle->data;
    int64_t due_ms = timers_next_ms(&loop->timers);

    loop->polled_ms = monotonic_ms();
    uv_update_time(&loop->uv);
    uv_idle_stop(&loop->spin);
    uv_timer_stop(&loop->alarm);
    if (due_ms <= loop->polled_ms || loop->crowd || loop->behind)
        uv_idle_start(&loop->spin, keep_awake);
    else if (due_ms != INT64_MAX)
        uv_timer_start(&loop->alarm, wake, (uint64_t)(due_ms - loop->polled_ms), 0);
}

static void serve_first(struct watch **line)
{
    struct watch *watch = *line;

    DL_DELETE(*line, watch);
    watch->line = NULL;
    watch->ready(watch->context);
}

static void serve_crowd(struct loop *loop)
{
    if (loop->behind)
        serve_first(&loop->behind);
    for (int64_t end_ms = monotonic_ms() + CROWD_MS; loop->crowd && monotonic_ms() < end_ms;)
        serve_first(&loop->crowd);
}

/* A timer fires only after a poll that began once it was due. So a daemon that was frozen or
 * starved reads the heartbeats that have piled up before it concludes that there were none. */
static void run_timers(uv_check_t *handle)
{
    struct loop *loop = handle->data;

    timers_run(&loop->timers, loop->polled_ms);
    serve_crowd(loop);
}

struct loop *loop_new(void)
{
    struct loop *loop = NEW(struct loop);

    setenv("UV_THREADPOOL_SIZE", THREADS, true);
    timers_init(&loop->timers);
    check(uv_loop_init(&loop->uv));
    check(uv_timer_init(&loop->uv, &loop->alarm));
    check(uv_idle_init(&loop->uv, &loop->spin));
    check(uv_prepare_init(&loop->uv, &loop->before_poll));
    check(uv_check_init(&loop->uv, &loop->after_poll));
    loop->uv.data = loop->before_poll.data = loop->after_poll.data = loop;
    check(uv_prepare_start(&loop->before_poll, prepare));
    check(uv_check_start(&loop->after_poll, run_timers));
    return loop;
}

void loop_run(struct loop *loop)
{
    uv_run(&loop->uv, UV_RUN_DEFAULT);
}

void loop_stop(struct loop *loop)
{
    uv_stop(&loop->uv);
}

int64_t loop_now_ms(struct loop *loop)
{
    (void)loop;
    return monotonic_ms();
}

int64_t loop_wall_ms(struct loop *loop)
{
    (void)loop;
    return wall_ms();
}

uint64_t loop_random(struct loop *loop)
{
    uint64_t number;

    (void)loop;
    check(uv_random(NULL, NULL, &number, sizeof number, 0, NULL));
    return number;
}

struct timers *loop_timers(struct loop *loop)
{
    return &loop->timers;
}

static void start_lookups(struct lookup_line *line);

static void work_task(uv_work_t *request)
{
    struct worker_task *task = (struct worker_task *)request;

    task->work(task->context);
}

static void end_task(uv_work_t *request, int status)
{
    struct worker_task *task = (struct worker_task *)request;

    check(status);
    if (task->line) {
        task->line->running--;
        start_lookups(task->line);
    }
    task->done(task->context);
    free(task);
}

static void start_lookups(struct lookup_line *line)
{
    for (struct worker_task *task; line->running < MAX_LOOKUPS && (task = line->waiting);) {
        DL_DELETE(line->waiting, task);
        line->running++;
        check(uv_queue_work(&task->loop->uv, &task->uv, work_task, end_task));
    }
}

static struct worker_task *new_task(struct loop *loop, loop_fn *work, loop_fn *done, void *context)
{
    struct worker_task *task = NEW(struct worker_task);

    *task = (struct worker_task){.loop = loop, work, done, context};
    return task;
}

void loop_offload(struct loop *loop, loop_fn *work, loop_fn *then, void *context)
{
    check(uv_queue_work(&loop->uv, &new_task(loop, work, then, context)->uv, work_task, end_task));
}

void loop_look_up(struct loop *loop, enum lookup kind, loop_fn *work, loop_fn *then, void *context)
{
    struct worker_task *task = new_task(loop, work, then, context);

    task->line = &loop->lookups[kind];
    DL_APPEND(task->line->waiting, task);
    start_lookups(task->line);
}

static void on_signal(uv_signal_t *handle, int signal)
{
    struct signal_handler *handler = (struct signal_handler *)handle;

    (void)signal;
    handler->handle(handler->context);
}

void loop_on_signal(struct loop *loop, int signal, loop_fn *handle, void *context)
{
    struct signal_handler *handler = NEW(struct signal_handler);

    *handler = (struct signal_handler){.handle = handle, context};
    check(uv_signal_init(&loop->uv, &handler->uv));
    check(uv_signal_start(&handler->uv, on_signal, signal));
}

static void on_poll(uv_poll_t *handle, int status, int events)
{
    struct watch *watch = (struct watch *)handle;
    struct loop *loop = handle->loop->data;

    (void)events;
    if (status < 0)
        watch->events = 0; /* libuv has stopped it */
    if (watch->precedence == AT_ONCE) {
        watch->ready(watch->context);
    } else if (!watch->line && watch->precedence == IN_THE_CROWD) {
        watch->line = &loop->crowd;
        DL_APPEND(loop->crowd, watch);
    } else if (!watch->line) {
        watch->line = &loop->behind;
        DL_PREPEND(loop->behind, watch);
    } else { /* it has waited for a whole turn, and would be reported again in each */
        uv_poll_stop(handle);
        watch->events = 0;
    }
}

struct watch *watch_new(struct loop *loop, int fd, loop_fn *ready, void *context)
{
    struct watch *watch = NEW(struct watch);

    *watch = (struct watch){.fd = fd, .ready = ready, context};
    check(uv_poll_init(&loop->uv, &watch->uv, fd));
    return watch;
}

void watch_for(struct watch *watch, int events)
{
    _Static_assert(+WATCH_READ == UV_READABLE && +WATCH_WRITE == UV_WRITABLE &&
                       +WATCH_HANGUP == UV_DISCONNECT,
                   "the events are libuv's");

    if (events != watch->events)
        check(uv_poll_start(&watch->uv, events, on_poll));
    watch->events = events;
}

void watch_set_precedence(struct watch *watch, enum precedence precedence)
{
    watch->precedence = precedence;
}

void watch_close(struct watch *watch)
{
    if (!watch)
        return;
    if (watch->line)
        DL_DELETE(*watch->line, watch);
    uv_close((uv_handle_t *)&watch->uv, free_handle);
    close(watch->fd);
}

static void on_exit_of_child(void *context)
{
    struct child child = *(struct child *)context;
    int status = 0;

    free(context);
    watch_close(child.watch);
    waitpid(child.pid, &status, 0);
    if (child.exited)
        child.exited(child.context, exit_status_of(status));
}

int loop_spawn(struct loop *loop, const struct program *program, exit_fn *exited, void *context)
{
    pid_t pid = process_start(program);
    int fd = pid < 0 ? -1 : pidfd_open(pid, 0);
    int code = errno;

    if (fd < 0 && pid > 0) {
        kill(-pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    if (fd < 0)
        return errno = code, -1;

    struct child *child = NEW(struct child);

    *child = (struct child){exited, context, pid, watch_new(loop, fd, on_exit_of_child, child)};
    watch_for(child->watch, WATCH_READ);
    return pid;
}
