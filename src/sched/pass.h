/* pass.h - one walk through the queued jobs. Deciding and explaining share it, so they cannot
 * differ. */
#pragma once

#include "model/jobs/likeness.h"
#include "model/placement/fit.h"
#include "model/policy/limit_check.h"
#include "model/reservations/reserved_room.h"
#include "sched/walk.h"

/* Work is counted in nodes looked at. A slice ends after this much: a few milliseconds. */
enum {
    SLICE_WORK = 400000,
    WORK_PER_STEP = 50,
};

/* A job that a pass has decided to start. */
struct start {
    const struct job *job;
    struct fit fit;
    uint64_t backfilled_past;
    int64_t walltime_s;         /* if it is shrunk to fit */
    const struct job **victims; /* by id */
    size_t victim_count;
    Choice *choice; /* NULL unless the pass decides */
    bool held_back; /* it waits for the next cycle, and its room is kept for it */
};

enum verdict {
    STARTS,
    QUEUE_STOPPED,
    OVER_LIMIT,
    SHUT_OUT, /* of its own reservation, which is not open */
    NO_ROOM,
    RESERVED,    /* the room that it would get is, or drains for maintenance */
    FAR_APART,   /* under more leaves than it waits for */
    CLAIMED,     /* its CPUs are kept for a suspended job that comes first */
    WOULD_DELAY, /* a top job */
};

struct top_job {
    const struct job *job;
    enum verdict verdict; /* why it cannot start now */
    const struct job *blocking_job;
    bool preempts;      /* it may preempt the jobs of preemptible queues */
    bool has_sure_time; /* false if backfilled jobs that have no walltime block it */
    int64_t start_ms;   /* NEVER if it waits for jobs that have no walltime */
    struct fit fit;
    struct room left; /* what is free at that time, once all top jobs have their room */
    int64_t spare_cpus;
};

struct top_jobs {
    struct top_job *all; /* in the order in which they were planned */
    size_t count;
};

/* A suspended job that could resume if its CPUs were free. */
struct claim {
    const struct job *job;
    bool is_preemptible;
};

/* A running job that could be preempted. */
struct preemptible {
    const struct job *job;
    bool above_soft_limit;
};

struct pass {
    const struct state *state;
    int64_t now_ms;
    unsigned kinds; /* STARTS_IN_ORDER, STARTS_BACKFILL or both */
    bool decides;
    size_t depth; /* top jobs to a partition */

    struct room room; /* now, after `starts` */
    int64_t free_cpus;
    struct room empty;              /* made when first needed */
    struct limit_check limit_check; /* counts top jobs too, so no later job uses up their limits */
    struct standings standings;

    struct start *starts;
    size_t start_count;
    const struct job **resumes;
    size_t resume_count;
    struct top_jobs top_jobs;
    struct tree handled;      /* the jobs that this pass has started or planned */
    struct tree without_room; /* the footprints that have found no room */

    struct claim *claims; /* in the order in which they resume */
    size_t claim_count;
    struct preemptible *preemptibles; /* found when first needed, in the order of preemption */
    size_t preemptible_count;
    int64_t preemptible_cpus;
    bool knows_preemptibles;
    bool has_preemptible; /* a preemptible job has been left for the later stages */

    int64_t wake_ms; /* when the first job stops waiting for its switches, or NEVER */
    int64_t work;
    int64_t planning_work;
};

/* pass.c */

void pass_begin(struct pass *pass, const struct state *state, int64_t now_ms, unsigned kinds);
void pass_end(struct pass *pass);

/* Fills in `starts`, `resumes` and `top_jobs`. Returns false if there is more to do. */
bool pass_decide(struct pass *pass, struct bookmark *bookmark);

/* Plans the top jobs even if no CPU is free, as far as `work` allows, and does not backfill. */
void pass_plan_top_jobs(struct pass *pass, int64_t work);

/* judge.c */

/* What the scheduler makes of one job. */
struct ruling {
    enum verdict verdict;
    struct start start;             /* for STARTS */
    struct top_jobs moved;          /* for STARTS, if it changes the plans of top jobs */
    struct breach breach;           /* for OVER_LIMIT */
    const struct job *blocking_job; /* for CLAIMED and WOULD_DELAY */
};

void judge(struct pass *pass, const struct job *job, struct ruling *ruling);

/* The longest walltime, of at least `least_s` and less than its own, with which the job could start
 * now; or 0. If there is one, the ruling becomes that start. */
int64_t shrink_to_start(struct pass *pass, const struct job *job, int64_t least_s,
                        struct ruling *ruling);

void ruling_free(struct ruling *ruling);
void start_free(struct start *start);
struct tree without_room_new(void);

/* Whether the shape's size alone shows that its jobs cannot start. It reads no record and no
 * node. */
bool surely_cannot_start(struct pass *pass, const struct shape *shape);

/* As judge(), but it takes for granted that the job's queue and its limits let it start. */
enum verdict find_room(struct pass *pass, const struct job *job, struct ruling *ruling);

/* kinds.c. If it returns false, there may still be none that has. */
bool no_kind_has_room(struct pass *pass);

/* Whether the job could be preempted once it ran. */
bool would_be_preemptible(struct pass *pass, const struct job *job);

/* Whether the nodes in service could hold the job if they were empty. */
bool could_ever_start(struct pass *pass, const struct job *job);
struct room *empty_room(struct pass *pass);
int64_t cost_of_fitting(const struct pass *pass, const Needs *needs);

/* closures.c */

/* When the job would run if it started now, with its own walltime or the one that it is shrunk to.
 */
struct span span_of_start(const struct pass *pass, const struct start *start);

/* A copy of `room` less what is closed to the job. If nothing can be, the result has no cells. */
struct room open_room(struct pass *pass, const struct room *room, const JobRecord *job,
                      struct span span);

/* The longest walltime under `below_s`, where 0 is none, that ends before something which may be in
 * a job's way. 0 if there is none. */
int64_t next_gap_s(const struct pass *pass, int64_t below_s);

/* For a job that is RESERVED: the one that keeps it out, or NULL if draining nodes do. */
const struct reservation *blame_reservation(struct pass *pass, const struct job *job);

/* Until when the job waits for its switches, or 0; and for how few leaves at that time, or 0. */
int64_t switch_wait_end_ms(const struct pass *pass, const struct job *job);
size_t most_leaves_at(struct pass *pass, const struct job *job, int64_t time_ms);

/* backfill.c */

/* Makes the job a top job: plans its earliest start that delays no earlier top job. */
void plan_top_job(struct pass *pass, const struct job *job, const struct ruling *ruling);
void top_jobs_free(struct top_jobs *top_jobs);
const struct top_job *top_job_of(const struct pass *pass, uint64_t id);

/* Whether the job and the top job use the same nodes or licences; and whether the job, if it
 * started now, would still run when the top job is to start. */
bool competes(const struct job *job, const struct top_job *top);
bool overlaps(const struct pass *pass, const struct start *start, const struct top_job *top);

/* Plans all top jobs again as if `start` had happened. Returns the first that would start later. If
 * none would, returns NULL and leaves the new plans in `moved`. */
const struct top_job *first_delayed(struct pass *pass, const struct start *start,
                                    struct top_jobs *moved);

/* preempt_victims.c */

void find_preemptibles(struct pass *pass);

/* Picks the fewest victims that make room for the job, and adds what they free to `room`. */
bool choose_victims(struct pass *pass, const struct fit_request *request, struct room *room,
                    struct start *start);

/* resume.c */

void find_claims(struct pass *pass);
bool claim_has_free_cpus(const struct claim *claim, const struct room *room);
bool claim_outranks(const struct claim *claim, const struct job *job, bool job_is_preemptible);

/* What keeps a suspended job from resuming, or STARTS. */
void judge_resume(struct pass *pass, const struct job *job, struct ruling *ruling);
void resume_jobs(struct pass *pass);

/* supposed.c */

/* A job that is in no queue, as the scheduler would see it if it were. */
struct supposed_job {
    struct job job;
    struct record_slot slot;
    struct shape shape;
    struct footprint footprint;
};

/* The record has been admitted, and stays the caller's. */
void suppose_job(struct supposed_job *supposed, const struct pass *pass, JobRecord *record);

/* For the end of a pass: another of the job's queues in which it could start now, or NULL. */
const struct queue *quicker_queue(struct pass *pass, const struct job *job);

/* choice.c */

/* The record of why the job got its fit from `room`, which is the pass's or a part of it. */
Choice *describe_choice(const struct pass *pass, const struct fit_request *request,
                        const struct room *room, const struct start *start);
