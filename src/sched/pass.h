/* pass.h - one walk down the line, shared by deciding and explaining so that they cannot differ. */
#pragma once

#include "model/placement/fit.h"
#include "model/policy/limit_check.h"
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
    const struct job **victims; /* by id */
    size_t victim_count;
    Choice *choice; /* NULL unless the pass decides */
    bool held_back; /* until the next cycle, and its room with it */
};

enum verdict {
    STARTS,
    QUEUE_STOPPED,
    OVER_LIMIT,
    NO_ROOM,
    CLAIMED,     /* by a suspended job that comes first */
    WOULD_DELAY, /* a reservation */
};

struct top_job {
    const struct job *job;
    enum verdict verdict; /* why it needs one */
    const struct job *blocking_job;
    bool preempts;    /* so the jobs of queues that yield are no obstacle */
    bool has_sure_time;     /* else it waits for jobs that overtook others and may never end */
    int64_t start_ms; /* NEVER if it waits for jobs that have no walltime */
    struct fit fit;
    struct room left; /* at that time, once all reservations have their part */
    int64_t spare_cpus;
};

struct top_jobs {
    struct top_job *all; /* in the order in which they were made */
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
    unsigned kinds; /* of start that it may make */
    bool decides;
    size_t depth; /* reservations to a partition */

    struct room room; /* now, after `starts` */
    int64_t free_cpus;
    struct room empty; /* made when first needed */
    struct limit_check
        limit_check; /* counts reserved jobs too, so that none is overtaken at its limit */
    struct standings standings;

    struct start *starts;
    size_t start_count;
    const struct job **resumes;
    size_t resume_count;
    struct top_jobs top_jobs;
    struct tree handled;      /* the jobs that have a start or a reservation */
    struct tree without_room; /* the footprints that have found no room */

    struct claim *claims; /* in the order in which they resume */
    size_t claim_count;
    struct preemptible *preemptibles; /* found when first needed; the first is the first to go */
    size_t preemptible_count;
    int64_t preemptible_cpus;
    bool knows_preemptibles;
    bool has_preemptible; /* some job has been put off because it could be preempted */

    int64_t work;
    int64_t planning_work;
};

/* pass.c */

void pass_begin(struct pass *pass, const struct state *state, int64_t now_ms, unsigned kinds);
void pass_end(struct pass *pass);

/* Fills in `starts`, `resumes` and `reserved`. Returns false if there is more to do. */
bool pass_decide(struct pass *pass, struct bookmark *bookmark);

/* The same up to the last reservation, however full the nodes are, as far as `work` allows. */
void pass_plan_top_jobs(struct pass *pass, int64_t work);

/* judge.c */

/* What the scheduler makes of one job. */
struct ruling {
    enum verdict verdict;
    struct start start;           /* for STARTS */
    struct top_jobs moved;        /* for STARTS, if the reservations have to be made again */
    struct breach breach;         /* for OVER_LIMIT */
    const struct job *blocking_job; /* for CLAIMED and WOULD_DELAY */
};

void judge(struct pass *pass, const struct job *job, struct ruling *ruling);
void ruling_free(struct ruling *ruling);
void start_free(struct start *start);
struct tree without_room_new(void);

/* Whether the jobs of that shape cannot start, as far as can be told without a record or a node. */
bool surely_cannot_start(struct pass *pass, const struct shape *shape);

/* Whether the job could be preempted once it ran. */
bool would_be_preemptible(struct pass *pass, const struct job *job);

/* Whether the nodes in service could hold the job if they were empty. */
bool could_ever_start(struct pass *pass, const struct job *job);
struct room *empty_room(struct pass *pass);
int64_t cost_of_fitting(const struct pass *pass, const Needs *needs);

/* reserve.c */

/* Finds the earliest time at which the job has room, given the reservations before it. */
void plan_top_job(struct pass *pass, const struct job *job, const struct ruling *ruling);
void top_jobs_free(struct top_jobs *top_jobs);
const struct top_job *top_job_of(const struct pass *pass, uint64_t id);

/* Whether the job competes with the reserved one, and whether it would still run at its time. */
bool competes(const struct job *job, const struct top_job *top);
bool overlaps(const struct pass *pass, const struct job *job, const struct top_job *top);

/* Makes all reservations again as they would be after `start`, and returns the first that would be
 * later, or else NULL and the new ones. */
const struct top_job *first_delayed(struct pass *pass, const struct start *start,
                                    struct top_jobs *moved);

/* victims.c */

void find_preemptibles(struct pass *pass);

/* Picks as few victims as make room for the job in `room`, and gives their part back to it. */
bool choose_victims(struct pass *pass, const struct fit_request *request, struct room *room,
                    struct start *start);

/* resume.c */

void find_claims(struct pass *pass);
bool claim_has_free_cpus(const struct claim *claim, const struct room *room);
bool claim_outranks(const struct claim *claim, const struct job *job, bool job_is_preemptible);

/* What keeps a suspended job from resuming, or STARTS. */
void judge_resume(struct pass *pass, const struct job *job, struct ruling *ruling);
void resume_jobs(struct pass *pass);

/* choice.c */

/* The record of why the job got its fit from `room`, which is the pass's or a part of it. */
Choice *describe_choice(const struct pass *pass, const struct fit_request *request, const struct room *room,
                        const struct start *start);
