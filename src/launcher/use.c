/* use.c - what a step's tasks use. */
#include <sys/param.h>

#include "base/clock.h"
#include "base/units.h"
#include "launcher/launcher.h"
#include "node/descendants.h"

/* They grow further apart as the step grows older. */
enum {
    FIRST_SAMPLE_MS = 100,
    LAST_SAMPLE_MS = 2000,
};

static void add_use(StepUse *sum, StepUse part)
{
    sum->cput_ms += part.cput_ms;
    sum->all_peak_bytes += part.all_peak_bytes;
    if (part.peak_bytes <= sum->peak_bytes)
        return;
    sum->peak_bytes = part.peak_bytes;
    sum->peak_rank = part.peak_rank;
    sum->peak_node = part.peak_node;
}

static void enforce_memory(struct launcher *launcher, int64_t mem_bytes)
{
    int64_t limit_bytes = launcher->share ? launcher->share->mem_bytes : 0;

    if (!limit_bytes || mem_bytes <= limit_bytes || launcher->kill_ms ||
        (mem_bytes = descendants_mem_bytes(true)) <= limit_bytes)
        return;
    stop_step(launcher, STEP_RECORD__END__OUT_OF_MEMORY,
              "its memory on %s, %s, exceeded its limit of %s", launcher->launch->node,
              show_size(mem_bytes).text, show_size(limit_bytes).text);
    launcher->kill_ms = monotonic_ms();
}

void sample_use(struct launcher *launcher)
{
    int64_t now_ms = monotonic_ms(), mem_bytes = 0;
    StepUse sum = STEP_USE__INIT;

    sum.cput_ms = launcher->use.cput_ms = MAX(launcher->use.cput_ms, descendants_cput_ms());
    for (size_t i = 0; i < launcher->task_count; i++) {
        struct local_task *task = &launcher->tasks[i];
        int64_t own_bytes = task->pid ? family_mem_bytes(task->pid) : 0;

        mem_bytes += own_bytes;
        task->peak_bytes = MAX(task->peak_bytes, own_bytes);
        add_use(&sum, (StepUse){.peak_bytes = task->peak_bytes,
                                .peak_rank = task->rank,
                                .peak_node = launcher->share->node,
                                .all_peak_bytes = task->peak_bytes});
    }
    for (size_t i = 0; i < launcher->branch_count; i++)
        add_use(&sum, launcher->branches[i].use);
    enforce_memory(launcher, mem_bytes);
    if (!is_congested(launcher) || !launcher->sample_ms || launcher->root)
        send_up(launcher, &STEP_MESSAGE(USE, use, &sum));
    launcher->sample_ms =
        now_ms + MIN(MAX((now_ms - launcher->started_ms) / 8, FIRST_SAMPLE_MS), LAST_SAMPLE_MS);
}
