#include "cli/slurm/step_selection.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"

enum {
    NODE_TIMEOUT_S = 10
};

struct step_lines {
    const struct muster_job *job;
    step_line_fn *visit;
    void *context;
};

struct step_picker {
    const char *ids;
    step_line_fn *visit;
    void *context;
    size_t count;
};

int64_t step_in(const char *id)
{
    const char *dot = strchr(id, '.');
    int64_t number;

    if (dot && parse_integer(dot + 1, 0, INT64_MAX, &number, &(struct error){0}))
        return number;
    return dot && same(dot + 1, "batch") ? BATCH_STEP : ANY_STEP;
}

static bool names_job(const char *id, const struct muster_job *job)
{
    int64_t number = strtoll(id, NULL, 10);
    const char *index = strchr(id, '_');

    return (job->element_number && number == job->element_number && !index) ||
           (number == job->number &&
            (!index || index[1] == '[' || strtoll(index + 1, NULL, 10) == job->index));
}

bool passes_step(const char *ids, const struct sacct_row *line)
{
    struct words all = split_ids(ids ? ids : "");
    bool passes = all.count == 0;

    for (size_t i = 0; i < all.count && !passes; i++)
        passes = names_job(all.all[i], &line->job) &&
                 (step_in(all.all[i]) == ANY_STEP ||
                  step_in(all.all[i]) == (line->step      ? line->step->number
                                          : line->is_step ? BATCH_STEP
                                                          : ANY_STEP));
    words_free(&all);
    return passes;
}

static void visit_step(void *context, const struct muster_job_step *step)
{
    const struct step_lines *lines = context;
    struct sacct_row line = row_of_step(lines->job, step);

    lines->visit(lines->context, &line);
}

static void visit_script(const struct muster_job *job, step_line_fn *visit, void *context)
{
    if (!job->nodes || job->spec->interactive)
        return;

    struct sacct_row line = batch_step_of(job);

    visit(context, &line);
}

static struct muster *second_handle(void)
{
    static struct muster *muster;

    return muster ? muster : (muster = must(muster_open(NULL)));
}

void visit_recorded_steps(const struct muster_job *job, step_line_fn *visit, void *context)
{
    visit_script(job, visit, context);

    enum muster_status status = job->has_steps && job->nodes
                                    ? muster_list_steps(second_handle(), job->id, visit_step,
                                                        &(struct step_lines){job, visit, context})
                                    : MUSTER_OK;

    if (is_silence(status))
        require(second_handle(), status);
}

/* Any other failure is of a job that has just ended, or of a node of release 0.1.0. */
void visit_running_steps(const struct muster_job *job, step_line_fn *visit, void *context)
{
    if (!job->nodes || job->state == MUSTER_FINISHED)
        return;
    visit_script(job, visit, context);
    muster_set_timeout(second_handle(), NODE_TIMEOUT_S);

    enum muster_status status = muster_list_running_steps(
        second_handle(), job->id, visit_step, &(struct step_lines){job, visit, context});

    if (is_silence(status) || status == MUSTER_BUSY)
        complain("warning: the steps of job %s are left out: %s", slurm_id(job->id).text,
                 muster_message(second_handle()));
}

static void pick(void *context, const struct sacct_row *line)
{
    struct step_picker *picker = context;

    if (!passes_step(picker->ids, line))
        return;
    picker->count++;
    picker->visit(picker->context, line);
}

static void pick_of_job(void *picker, const struct muster_job *job)
{
    visit_running_steps(job, pick, picker);
}

size_t select_running_steps(struct muster *muster, struct selection selection, step_line_fn *visit,
                            void *context)
{
    struct step_picker picker = {NULL, visit, context};
    struct words ids = split_ids(selection.ids ? selection.ids : "");

    selection.visit = pick_of_job;
    selection.context = &picker;
    for (size_t i = 0; i < MAX(ids.count, 1); i++) {
        picker.ids = selection.ids = ids.count ? ids.all[i] : NULL;
        select_jobs(muster, &selection);
    }
    words_free(&ids);
    return picker.count;
}
