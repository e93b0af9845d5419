#include "shepherd/steps.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/hostlist.h"
#include "base/process.h"
#include "node/node_share.h"
#include "node/spool_record.h"
#include "step/handover.h"
#include "step/ledger.h"
#include "wire/step_limits.h"

enum {
    BRIEF_MS = 100, /* a step that ends sooner is noted only once */
    SUM_SAVED_MS = 60000,
};

/* The most that a launcher is believed, which is the user's own process. Sums cannot overflow. */
#define MAX_FIGURE (INT64_C(1) << 47)

struct job_steps {
    const char *spool_record;
    const struct job_context *context;
    struct ledger ledger; /* filled in for the first step */
    int64_t count;
    struct job_step *running; /* the oldest first */
    StepRecord__End end_of_job;
    StepRecord *sum;    /* of those past MAX_KEPT_STEPS, or NULL */
    int64_t sum_due_ms; /* 0 if it is saved */
};

struct job_step {
    StepLaunch *launch; /* only its spec, until it is granted */
    StepRecord *record; /* NULL unless it runs, and counts */
    int progress;
    int64_t started_ms;
    bool is_noted;
    struct job_step *prev, *next;
};

struct job_steps *steps_new(const char *spool_record, const struct job_context *context)
{
    struct job_steps *steps = NEW(struct job_steps);

    *steps = (struct job_steps){spool_record, context};
    return steps;
}

/* A full disk costs only the step's line in the accounts. */
static void save(const struct job_steps *steps, const StepRecord *record)
{
    StepRecord kept = *record, *all[] = {&kept};
    StepBatch batch = STEP_BATCH__INIT;

    kept.submit_host = "";
    kept.submit_pid = kept.plane = 0;
    batch.steps = all;
    batch.n_steps = 1;
    add_steps(steps->spool_record, &batch);
}

void steps_close(struct job_steps *steps)
{
    if (steps->sum_due_ms)
        save(steps, steps->sum);
    wire_free(steps->sum);
    ledger_free(&steps->ledger);
    free(steps);
}

static void open_ledger(struct job_steps *steps)
{
    const LaunchedJob *job = steps->context->launch->job;

    for (size_t i = 0; i < job->n_shares; i++) {
        const Share *share = job->shares[i];
        const Chunk *chunk = job->chunks[share->chunk];

        ledger_add(&steps->ledger, share->node,
                   (struct node_holding){chunk->component, share->count * share->ncpus,
                                         share->count * gpus_of_chunk(chunk),
                                         share->count * share->mem_bytes});
    }
}

bool steps_admit(struct job_steps *steps, const StepSpec *spec, struct error *error)
{
    if (steps->ledger.count == 0)
        open_ledger(steps);
    for (const struct job_step *step = steps->running; spec->attaches && step; step = step->next)
        if (step->record->number == spec->attached_step)
            return true;
    return spec->attaches
               ? fail(error, "Invalid job id specified: no such step runs; squeue -s lists them")
               : ledger_admits(&steps->ledger, spec, error);
}

struct job_step *step_new(const StepSpec *spec)
{
    struct job_step *step = NEW(struct job_step);

    *step = (struct job_step){WIRE_NEW(step_launch), .progress = -1};
    step->launch->spec = wire_copy(spec);
    return step;
}

static char *cut_to(const char *text, size_t length)
{
    return make_printable(must(strndup(text, length)));
}

/* Unless it is exact, a step may use all that its job has of its nodes. */
static void add_size(StepRecord *record, const struct ledger *ledger, const StepLaunch *launch)
{
    for (size_t i = 0; i < launch->n_shares; i++) {
        const StepShare *share = launch->shares[i];
        const StepWish *wish = launch->spec->wishes[share->wish];
        const struct ledger_node *node = &ledger->nodes[share->job_node];
        int64_t ncpus = wish->is_exact ? (int64_t)share->n_cpus : node->cpus.count;
        bool has_all_gpus = !wish->has_no_gpus && !wish->gpus && !share->n_gpus;

        record->tasks += launch->task_counts[share->node];
        record->ncpus += ncpus;
        record->ngpus += has_all_gpus ? node->gpus.count : (int64_t)share->n_gpus;
        record->mem_bytes += share->mem_bytes ? share->mem_bytes : node->mem_bytes;
    }
}

static StepRecord *new_record(const struct ledger *ledger, const StepLaunch *launch)
{
    StepRecord *record = WIRE_NEW(step_record);
    struct text nodes = {0};

    hostlist_compress(&nodes, launch->nodes, launch->n_nodes);
    record->number = launch->number;
    wire_adopt(&record->name, cut_to(launch->spec->name, MAX_STEP_NAME_LENGTH));
    wire_adopt(&record->nodes, cut_to(nodes.data, MAX_STEP_NODES_LENGTH));
    wire_adopt(&record->submit_host, cut_to(launch->spec->submit_host, MAX_STEP_NAME_LENGTH));
    record->submit_pid = launch->spec->submit_pid;
    record->plane = launch->spec->plane;
    record->node_count = (int64_t)launch->n_nodes;
    record->time_limit_s = MAX(launch->spec->time_limit_s, 0);
    record->started_ms = wall_ms();
    record->use = WIRE_NEW(step_use);
    add_size(record, ledger, launch);
    text_free(&nodes);
    return record;
}

const StepLaunch *step_grant(struct job_steps *steps, struct job_step *step)
{
    StepSpec *spec = step->launch->spec;
    const Crew *crew = steps->context->launch->crew;
    StepLaunch *launch =
        spec->attaches ? WIRE_NEW(step_launch) : ledger_grant(&steps->ledger, spec);

    if (!launch)
        return NULL;
    step->launch->spec = NULL;
    wire_free(step->launch);
    step->launch = launch;
    launch->spec = spec;
    launch->is_root = true;
    launch->number = spec->attaches || spec->file ? -1 : steps->count++;
    wire_set(&launch->first_address, crew->n_addresses ? crew->addresses[0] : "");
    if (launch->number < 0)
        return launch;
    step->record = new_record(&steps->ledger, launch);
    step->progress = memfd_create("progress", MFD_CLOEXEC);
    step->started_ms = monotonic_ms();
    DL_APPEND(steps->running, step);
    return launch;
}

int64_t step_number(const struct job_step *step)
{
    return step->record ? step->record->number : -1;
}

int step_progress_file(const struct job_step *step)
{
    return step->progress;
}

static int64_t believed(int64_t figure)
{
    return MIN(MAX(figure, 0), MAX_FIGURE);
}

/* Brings the record's use up to date. */
static struct step_progress read_progress(const struct job_step *step)
{
    StepRecord *record = step->record;
    struct step_progress progress;

    if (pread(step->progress, &progress, sizeof progress, 0) != sizeof progress)
        progress = (struct step_progress){0};
    record->elapsed_ms = monotonic_ms() - step->started_ms;
    record->use->cput_ms = believed(progress.cput_ms);
    record->use->peak_bytes = believed(progress.peak_bytes);
    record->use->all_peak_bytes = believed(progress.all_peak_bytes);
    record->use->peak_rank = believed(progress.peak_rank);
    wire_set(&record->peak_node,
             step->launch->nodes[(size_t)believed(progress.peak_node) % step->launch->n_nodes]);
    return progress;
}

static void add_to_sum(struct job_steps *steps, const StepRecord *record)
{
    StepRecord *sum = steps->sum;

    if (!sum) {
        sum = steps->sum = wire_copy(record);
        sum->number = MAX_KEPT_STEPS;
        sum->use->cput_ms = 0;
    }
    sum->count++;
    sum->elapsed_ms =
        MAX(sum->elapsed_ms, record->started_ms + record->elapsed_ms - sum->started_ms);
    sum->exit_status = MAX(sum->exit_status, record->exit_status);
    sum->end = MAX(sum->end, record->end);
    sum->use->cput_ms = believed(sum->use->cput_ms + record->use->cput_ms);
    sum->use->peak_bytes = MAX(sum->use->peak_bytes, record->use->peak_bytes);
    if (!steps->sum_due_ms)
        steps->sum_due_ms = monotonic_ms() + SUM_SAVED_MS;
}

/* A root that has not said how the step has ended was killed, or could not start. */
static void conclude(struct job_steps *steps, const struct job_step *step, int64_t exit_status)
{
    struct step_progress progress = read_progress(step);
    StepRecord *record = step->record;
    bool has_said = progress.end > STEP_RECORD__END__STILL_RUNNING &&
                    progress.end <= STEP_RECORD__END__OUT_OF_MEMORY;

    record->end = has_said ? (StepRecord__End)progress.end : STEP_RECORD__END__TASKS_EXITED;
    record->exit_status =
        has_said ? believed(progress.exit_status) % (2 * (int64_t)BY_SIGNAL) : exit_status;
    if (record->end == STEP_RECORD__END__TASKS_EXITED && record->exit_status >= BY_SIGNAL)
        record->end = steps->end_of_job ? steps->end_of_job : STEP_RECORD__END__CANCELLED;
    if (record->number < MAX_KEPT_STEPS)
        save(steps, record);
    else
        add_to_sum(steps, record);
}

void step_end(struct job_steps *steps, struct job_step *step, int64_t exit_status)
{
    ledger_release(&steps->ledger, step->launch->spec, step->launch);
    if (step->record) {
        conclude(steps, step, exit_status);
        DL_DELETE(steps->running, step);
        close(step->progress);
    }
    wire_free(step->record);
    wire_free(step->launch);
    free(step);
}

void steps_wind_up(struct job_steps *steps, StepRecord__End why)
{
    if (!steps->end_of_job)
        steps->end_of_job = why;
}

void steps_list(const struct job_steps *steps, TaskAnswer *answer)
{
    for (const struct job_step *step = steps->running; step; step = step->next) {
        read_progress(step);
        APPEND(answer->steps, answer->n_steps, wire_copy(step->record));
    }
}

void steps_save(struct job_steps *steps)
{
    int64_t now_ms = monotonic_ms();

    for (struct job_step *step = steps->running; step && now_ms - step->started_ms >= BRIEF_MS;
         step = step->next) {
        if (!step->is_noted && step->record->number < MAX_KEPT_STEPS)
            save(steps, step->record);
        step->is_noted = true;
    }
    if (steps->sum_due_ms && now_ms >= steps->sum_due_ms) {
        save(steps, steps->sum);
        steps->sum_due_ms = 0;
    }
}
