/* loop.c - simulated time: one queue of events for all boxes, beside each daemon's own timers. */
#include "sim/sim.h"

#define EPOCH_MS INT64_C(1900000000000)

enum {
    UPTIME_MS = 1000000,
    THAW_POLL_MS = 25
};

struct loop {
    struct box *box;
    struct timers timers;
};

struct event {
    int64_t due_ms;
    uint64_t serial;
    struct box *box;
    unsigned run;
    loop_fn *call;
    void *context;
    struct tree_link link;
};

struct task {
    struct box *box;
    loop_fn *work, *done;
    void *context;
};

static struct tree events;
static uint64_t last_serial;
static uint64_t random_state;

/* SplitMix64 */
uint64_t random_bits(void)
{
    uint64_t bits = random_state += 0x9e3779b97f4a7c15;

    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

int64_t between(int64_t least, int64_t most)
{
    return least + (int64_t)(random_bits() % (uint64_t)(most - least + 1));
}

bool chance(int64_t percent)
{
    return between(0, 99) < percent;
}

static int in_time_order(const void *left, const void *right)
{
    const struct event *a = left;
    const struct event *b = right;

    return a->due_ms != b->due_ms ? COMPARE(a->due_ms, b->due_ms) : COMPARE(a->serial, b->serial);
}

void events_init(void)
{
    events = TREE(struct event, link, in_time_order);
    random_state = sim.seed;
    random_state = random_bits();
}

void later(struct box *box, int64_t delay_ms, loop_fn *call, void *context)
{
    struct event *event = NEW(struct event);

    *event = (struct event){sim.now_ms + delay_ms, ++last_serial, box,
                            box ? box->run : 0,    call,          context};
    tree_insert(&events, event);
}

static struct box *run_event(void)
{
    struct event *popped = tree_pop(&events);
    struct event event = *popped;

    free(popped);
    sim.now_ms = event.due_ms;
    if (event.box && event.box->run != event.run)
        return NULL;
    if (event.box && event.box->frozen) {
        later(event.box, THAW_POLL_MS, event.call, event.context);
        return NULL;
    }
    sim.current = event.box;
    event.call(event.context);
    return event.box;
}

struct box *step(void)
{
    const struct event *event = tree_first(&events);
    int64_t due_ms = event ? event->due_ms : INT64_MAX;
    struct box *ringing = NULL;

    EACH_BOX (box) {
        if (!box->host || box->frozen)
            continue;

        int64_t timer_ms =
            timers_next_ms(&box->host->loop->timers) - UPTIME_MS - box->monotonic_skew_ms;

        if (timer_ms < due_ms) {
            due_ms = timer_ms;
            ringing = box;
        }
    }
    if (!ringing)
        return run_event();
    if (due_ms > sim.now_ms)
        sim.now_ms = due_ms;
    sim.current = ringing;
    timers_run(&ringing->host->loop->timers, loop_now_ms(ringing->host->loop));
    return ringing;
}

struct loop *loop_new(void)
{
    struct loop *loop = NEW(struct loop);

    loop->box = sim.current;
    timers_init(&loop->timers);
    return loop;
}

/* Time passes within a turn only on a slow CPU, which then applies an entry over several. */
int64_t loop_now_ms(struct loop *loop)
{
    if (loop->box->slow_cpu && chance(2))
        loop->box->monotonic_skew_ms += 8;
    return UPTIME_MS + sim.now_ms + loop->box->monotonic_skew_ms;
}

int64_t loop_wall_ms(struct loop *loop)
{
    return EPOCH_MS + sim.now_ms + loop->box->wall_skew_ms;
}

uint64_t loop_random(struct loop *loop)
{
    (void)loop;
    return random_bits();
}

struct timers *loop_timers(struct loop *loop)
{
    return &loop->timers;
}

static void end_task(void *context)
{
    struct task task = *(struct task *)context;

    free(context);
    task.done(task.context);
}

static int64_t disk_delay_ms(const struct box *box)
{
    return sim.least_disk_delay_ms + between(0, box->slow_disk ? 150 : 2);
}

/* A crash may come before the write, or between the write and the news of it. */
static void work_task(void *context)
{
    struct task *task = context;

    if (task->box->disk_stalled) {
        later(task->box, THAW_POLL_MS, work_task, task);
        return;
    }
    task->work(task->context);
    later(task->box, disk_delay_ms(task->box), end_task, task);
}

void loop_offload(struct loop *loop, loop_fn *work, loop_fn *then, void *context)
{
    struct task *task = NEW(struct task);

    *task = (struct task){loop->box, work, then, context};
    later(loop->box, disk_delay_ms(loop->box), work_task, task);
}

int loop_spawn(struct loop *loop, const struct program *program, exit_fn *exited, void *context)
{
    (void)loop, (void)program, (void)exited, (void)context;
    violation("a simulated daemon tried to run a program");
}
