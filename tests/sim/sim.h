/* sim.h - a whole cluster in one process, on a simulated clock, network and disk, from one seed.
 *
 * The files here stand in for loop.h, link.h, disk.h, spool.h, provider.h, sendmail.h and
 * filter_process.h at link time. All above those is the product's own code. Each seed runs in a
 * process of its own, so nothing needs to be torn down: a host that crashes is simply abandoned. */
#pragma once

#include <setjmp.h>

#include "base/alloc.h"
#include "head/head.h"
#include "net/timer.h"

enum {
    MAX_BOXES = 10,
    MAX_JOBS = 512,
    NODE_CPUS = 3,
    ARRAY_SIZE = 3,
    MOST_RUNNING = 2, /* in LIMITED_QUEUE */
};

#define LIMITED_QUEUE "limited"
#define REQUEUED_QUEUE "again"
#define ELASTIC_QUEUE "cloud"

/* A simulated machine. */
struct box {
    struct identity identity;
    struct host *host; /* NULL while its daemon is down */
    struct head *head;
    unsigned run; /* counts the daemon's lives; what an earlier one left undone stays so */
    bool powered_off, frozen, disk_full, write_failed, slow_disk, slow_cpu;
    bool cannot_launch, was_removed, disk_stalled;
    int64_t newest_format; /* of the release that is installed */

    int64_t monotonic_skew_ms, wall_skew_ms;
    bool cut_from[MAX_BOXES]; /* it hears nothing from those */

    struct door {
        const struct link_handlers *handlers;
        void *context;
    } for_users, for_hosts;
    bool is_firewalled; /* a node that other hosts cannot dial */
    struct link *links;
    struct spool *spool;
    uint64_t checked_index;
    struct text backup_draft;
};

struct sim {
    bool began_in_format_1;
    bool root_connects; /* in place of the user, for the next connection */
    uint64_t seed;
    bool verbose;
    int64_t now_ms;
    bool calm; /* the faults are over */
    struct box boxes[MAX_BOXES];
    size_t box_count, head_count; /* the heads come first */
    HeadRecord *heads[MAX_HEADS];
    struct box *current; /* whose code is running, or NULL */
    jmp_buf daemon_died;

    int64_t loss_percent, delay_ms; /* of the network */
    int64_t least_disk_delay_ms;
    bool nodes_may_fail; /* so that jobs may rightly be lost */
    bool launches_have_failed;
    bool loses_next_snapshot;
};

struct layout {
    const char *name;
    size_t heads;
    bool witness;
};

extern struct sim sim;

#define EACH_BOX(it) for (struct box *it = sim.boxes; it < sim.boxes + sim.box_count; it++)
#define EACH_HEAD(it) for (struct box *it = sim.boxes; it < sim.boxes + sim.head_count; it++)

/* main.c */
void cover(const char *what); /* counts it over all seeds; `what` is a literal */
__attribute__((format(printf, 1, 2))) void trace(const char *format, ...);
__attribute__((noreturn, format(printf, 1, 2))) void violation(const char *format, ...);

void run_until(int64_t end_ms);
/* Stops at the very step that makes it so. It is a violation if none does within the time. */
void await(bool (*is_so)(void), int64_t within_ms, const char *what);

/* scenarios.c */
void play_split_brain(void);
void play_checkpoint_during_snapshot(void);
void play_crash_on_slow_disks(void);
void play_crash_after_restart(void);

/* loop.c */
uint64_t random_bits(void);
int64_t between(int64_t least, int64_t most);
bool chance(int64_t percent);
void events_init(void);

/* With a box, it runs as that box's daemon: not while that is frozen, and never if it dies first.
 */
void later(struct box *box, int64_t delay_ms, loop_fn *call, void *context);

/* Runs the next event or timer. Returns the box that it ran as, or NULL. */
struct box *step(void);

/* network.c */
struct link *connect_user(struct box *relay, const struct link_handlers *handlers, void *context);
/* A link from the daemon that is running to a process of its own, which has those handlers. */
struct link *connect_process(const struct link_handlers *handlers, void *context,
                             const struct link_handlers *theirs);
void sever_links(struct box *box, bool silently);
void reset_some_link(void);

/* disk.c */
void wipe_disk(const struct box *box);

/* spool.c */
void reboot_node(struct box *box);
const Crew *crew_on(const struct box *box); /* of some job that runs there, or NULL */
bool has_had_steps(const JobRecord *job);
int64_t planned_status_of(uint64_t job_id);

/* cluster.c */
struct box *box_named(const char *name);
struct box *some_head(void);
struct box *some_box(enum role role);
struct box *leading_box(void); /* the one of the highest term, or NULL */
const struct layout *some_layout(void);
void build_cluster(const struct layout *layout);
void start_daemon(struct box *box);
void crash(struct box *box, bool power_loss);

/* users.c */
void start_users(void);
void write_register(void);
void request_head_change(ChangeHead__Action action, const char *name);
void request_takeover(const char *name);
bool head_change_is_pending(void);
size_t unanswered_requests(void);
void check_acknowledged_jobs(const struct box *leader);
void check_finished_jobs(const struct state *state);

void send_unawaited(struct box *relay, Request request,
                    void (*judge)(const Request *request, const Reply *reply));

/* It is sent until it is answered. `judge`, which may be NULL, is given `number` back. */
void ask_for_change(Change *change, void (*judge)(int64_t number, const Reply *reply),
                    int64_t number);

/* outcomes.c */
struct bill {
    int64_t jobs, core_seconds;
};

void check_finished_job(const struct state *state, const JobRecord *job, struct bill *bill);

/* slurm_users.c */
void add_settings(Setting ***all, size_t *count, const char *text); /* "NAME=VALUE NAME=VALUE" */
void add_slurm_settings(Submit *submit, const char *queue);
void meddle_with(uint64_t job, uint64_t other, bool is_unlimited);
void check_tasks(const Launch *launch);
void check_exclusive_jobs(const struct state *state);

/* accounts.c */

void apply_accounts(void);
void check_accounts(const struct state *state);
int64_t check_records(const struct state *state, const JobRecord *job);
void check_meters(const struct state *state);

/* closures.c */
void close_some_nodes(const struct box *leader);
void patch_node(void *agent, const MaintenanceOrder *order);
void check_closures(const struct state *state);
bool is_any_node_in_maintenance(const struct state *state);

/* scripts.c */
ProtobufCBinaryData script_of(int64_t submission); /* owned; mostly empty */
void check_script(const Launch *launch);

/* tasks.c */
void start_some_task(void);
StepBatch *steps_of(uint64_t job_id, int64_t attempt,
                    int64_t number); /* owned; NULL past the last */
void check_steps(const struct state *state, const JobRecord *job);

/* formats.c */
void choose_releases(void);
void upgrade_head(void);
void finish_upgrade(void);
void check_backup_draft(const char *path);
void corrupt_head(void);
bool is_corrupt(const struct box *box);

/* policy.c */
Reconfigure *some_policy(void); /* owned */
const char *some_queue(void);
void check_policy_is_whole(const struct state *state);
void check_queues_are_whole(const Reply *listing);
void check_charges(const struct state *state, int64_t jobs, int64_t core_seconds);

/* provider.c */
size_t count_machines(void);

/* faults.c */
void knock_out(struct box *box, bool power_loss); /* crashes it, and starts it again later */
void start_faults(void);
void provoke(void); /* something delicate is under way, so a fault may follow at once */
void end_faults(void);
bool cluster_is_whole(void);

/* invariants.c */
void check_head(struct box *box);
bool has_settled(void);
void trace_unfinished_jobs(void);
