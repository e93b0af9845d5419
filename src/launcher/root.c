/* root.c - what only the root of a step does: it ends the step, keeps its shepherd informed, and
 * serves srun and any sattach. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "base/socket.h"
#include "dialect/slurm/spelling.h"
#include "launcher/launcher.h"
#include "step/handover.h"

enum {
    MAX_WATCHERS = 16,
    RECENT_BYTES = 32 << 10, /* of output, at least, that sattach is shown first */
    MAX_LAG_BYTES = 8 << 20, /* one that is further behind is cut off */
    LONGEST_TURN_MS = 5000,  /* any more was spent suspended */
    FAREWELL_S = 2,
    ATTACH_TRIES = 500,
    RETRY_MS = 10,
};

struct watcher {
    struct launcher *launcher;
    int fd; /* -1 for a free place */
    struct text in, out;
};

struct step_root {
    struct launcher *launcher;
    struct step_progress progress;
    StepRecord__End end; /* if the step has been stopped */
    bool is_job_ending;
    int64_t run_ms, looked_ms;
    int door;              /* for sattach, or -1 */
    struct text greeting;  /* the layout, and the tasks that have ended */
    struct text recent[2]; /* the older first */
    struct watcher watchers[MAX_WATCHERS];
};

static struct path door_path(const StepLaunch *launch, int64_t number)
{
    char name[32];

    snprintf(name, sizeof name, "step.%" PRId64, number);
    return path_in(launch->scratch, name);
}

static void add_layout(struct text *to, const StepLaunch *launch)
{
    StepLaunch layout = STEP_LAUNCH__INIT;
    StepSpec spec = STEP_SPEC__INIT;

    spec.plane = launch->spec->plane;
    spec.terminal = launch->spec->terminal;
    layout.spec = &spec;
    layout.number = launch->number;
    layout.job = launch->spec->is_pbs ? launch->job : getenv("SLURM_JOB_ID");
    layout.nodes = launch->nodes;
    layout.n_nodes = launch->n_nodes;
    layout.task_counts = launch->task_counts;
    layout.n_task_counts = launch->n_task_counts;
    layout.rank_nodes = launch->rank_nodes;
    layout.n_rank_nodes = launch->n_rank_nodes;
    step_message_add(to, &STEP_MESSAGE(BEGUN, begun, &layout));
}

struct step_root *root_new(struct launcher *launcher)
{
    const StepLaunch *launch = launcher->launch;
    struct step_root *root = NEW(struct step_root);

    *root = (struct step_root){
        launcher, .looked_ms = monotonic_ms(),
        .door = launch->number < 0 ? -1 : unix_listen(door_path(launch, launch->number).text)};
    if (launch->number >= 0)
        fcntl(PROGRESS_FD, F_SETFD, FD_CLOEXEC);
    ARRAY_EACH (watcher, root->watchers)
        *watcher = (struct watcher){launcher, -1};
    add_layout(&root->greeting, launch);
    add_layout(&launcher->to_parent, launch);
    return root;
}

static void save_progress(const struct step_root *root)
{
    if (root->launcher->launch->number >= 0 &&
        pwrite(PROGRESS_FD, &root->progress, sizeof root->progress, 0) < 0)
        complain("cannot note what the step has used: %m");
}

static void tell_all(struct step_root *root, const StepMessage *message)
{
    struct text *to_srun = &root->launcher->to_parent;
    size_t before = to_srun->size;

    step_message_add(to_srun, message);

    struct bytes told = {(const uint8_t *)to_srun->data + before, to_srun->size - before};

    ARRAY_EACH (watcher, root->watchers)
        if (watcher->fd >= 0)
            text_add(&watcher->out, told.data, told.size);
    if (message->kind_case == STEP_MESSAGE__KIND_TASK_END)
        text_add(&root->greeting, told.data, told.size);
    if (message->kind_case != STEP_MESSAGE__KIND_OUTPUT)
        return;
    if (root->recent[1].size >= RECENT_BYTES) {
        struct text oldest = root->recent[0];

        root->recent[0] = root->recent[1];
        root->recent[1] = oldest;
        text_clear(&root->recent[1]);
    }
    text_add(&root->recent[1], told.data, told.size);
}

/* In Slurm's words, which scripts look for. */
static void announce_stop(struct step_root *root, const StepStop *stop)
{
    const StepLaunch *launch = root->launcher->launch;
    char *notice =
        format_string("muster: error: *** STEP %s.%" PRId64 " ON %s CANCELLED AT %s%s ***%s%s\n",
                      launch->spec->is_pbs ? slurm_id(launch->job).text : getenv("SLURM_JOB_ID"),
                      launch->number, launch->nodes[0], show_moment(wall_ms(), NULL).text,
                      stop->end == STEP_RECORD__END__TIMED_OUT ? " DUE TO TIME LIMIT" : "",
                      *stop->reason ? " " : "", stop->reason);

    tell_all(root, &STEP_MESSAGE(NOTICE, notice, launch->number < 0 ? stop->reason : notice));
    tell_all(root, &STEP_MESSAGE(STOP, stop, (StepStop *)stop));
    free(notice);
}

/* The shepherds end the tasks, and give them the job's time to do so. */
void root_announce_end_of_job(struct step_root *root)
{
    StepStop stop = STEP_STOP__INIT;

    stop.end = STEP_RECORD__END__CANCELLED;
    if (!root->end && !root->launcher->spec->is_pbs)
        announce_stop(root, &stop);
    root->end = root->end ? root->end : stop.end;
    root->is_job_ending = true;
}

/* The first cause counts. */
static void take_stop(struct step_root *root, const StepMessage *message)
{
    if (!root->end) {
        root->end = message->stop->end ? message->stop->end : STEP_RECORD__END__CANCELLED;
        announce_stop(root, message->stop);
    }
    take_from_above(root->launcher, message);
}

void root_take(struct step_root *root, const StepMessage *message)
{
    struct step_progress *progress = &root->progress;

    switch (message->kind_case) {
    case STEP_MESSAGE__KIND_RANK_DATA:
        take_from_above(root->launcher, message);
        return;
    case STEP_MESSAGE__KIND_STOP:
        if (!root->is_job_ending || !*message->stop->reason) /* a rank that dies then is no news */
            take_stop(root, message);
        return;
    case STEP_MESSAGE__KIND_USE:
        *progress = (struct step_progress){0,
                                           progress->exit_status,
                                           message->use->cput_ms,
                                           message->use->peak_bytes,
                                           message->use->peak_rank,
                                           message->use->peak_node,
                                           message->use->all_peak_bytes};
        save_progress(root);
        return;
    case STEP_MESSAGE__KIND_TASK_END:
        progress->exit_status = MAX(progress->exit_status, message->task_end->exit_status);
        break;
    default:
        break;
    }
    tell_all(root, message);
}

void take_order(void *launcher, const StepMessage *message)
{
    if (message->kind_case == STEP_MESSAGE__KIND_STOP)
        send_up(launcher, message);
    else
        take_from_above(launcher, message);
}

static void drop_watcher(struct watcher *watcher)
{
    watcher->fd = close_keeping_errno(watcher->fd);
    text_free(&watcher->in);
    text_free(&watcher->out);
}

static void serve_watcher(void *context)
{
    struct watcher *watcher = context;
    bool is_there = read_some(watcher->fd, &watcher->in) && write_some(watcher->fd, &watcher->out);

    step_messages_take(&watcher->in, take_order, watcher->launcher);
    if (!is_there)
        drop_watcher(watcher);
}

static void admit_watcher(void *context)
{
    struct step_root *root = context;
    int fd = accept4(root->door, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    const struct text *known[] = {&root->greeting, &root->recent[0], &root->recent[1]};

    ARRAY_EACH (watcher, root->watchers) {
        if (watcher->fd >= 0 || fd < 0)
            continue;
        watcher->fd = fd;
        ARRAY_EACH (text, known)
            text_add(&watcher->out, text_string(*text), (*text)->size);
        return;
    }
    close_keeping_errno(fd);
}

void root_watch(struct step_root *root, struct readiness *turn)
{
    int64_t limit_ms = 1000 * root->launcher->spec->time_limit_s, now_ms = monotonic_ms();

    root->run_ms += MIN(now_ms - root->looked_ms, LONGEST_TURN_MS);
    root->looked_ms = now_ms;
    if (limit_ms && !root->end && root->run_ms >= limit_ms)
        stop_step(root->launcher, STEP_RECORD__END__TIMED_OUT, "%s", "");
    if (limit_ms && !root->end)
        wake_by(turn, now_ms + limit_ms - root->run_ms);
    when_ready(turn, root->door, POLLIN, admit_watcher, root);
    ARRAY_EACH (watcher, root->watchers) {
        if (watcher->out.size > MAX_LAG_BYTES)
            drop_watcher(watcher);
        when_ready(turn, watcher->fd, POLLIN | (watcher->out.size ? POLLOUT : 0), serve_watcher,
                   watcher);
    }
}

void root_finish(struct step_root *root)
{
    const StepLaunch *launch = root->launcher->launch;

    root->progress.end = root->end ? root->end : STEP_RECORD__END__TASKS_EXITED;
    save_progress(root);
    if (root->door >= 0)
        unlink(door_path(launch, launch->number).text);
    ARRAY_EACH (watcher, root->watchers) {
        if (watcher->fd < 0)
            continue;
        fcntl(watcher->fd, F_SETFL, 0);
        setsockopt(watcher->fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){FAREWELL_S},
                   sizeof(struct timeval));
        write_all(watcher->fd, text_bytes(&watcher->out));
    }
}

int attach_to_step(const StepLaunch *launch)
{
    struct path door = door_path(launch, launch->spec->attached_step);
    sigset_t none;
    int root;

    sigemptyset(&none); /* so that a signal for the step ends only us */
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int try = 0; (root = unix_connect(door.text)) < 0; try++, sleep_ms(RETRY_MS))
        if (try == ATTACH_TRIES)
            die(EXIT_FAILURE, "the step has ended");
    join_streams(STDIN_FILENO, STDOUT_FILENO, root);
    return 0;
}
