/* task_news.h - how a step's tasks stand, in the words that Slurm's srun uses. */
#pragma once

#include "base/units.h"
#include "step/ranks.h"

struct task_news {
    StepLaunch *layout; /* owned; NULL until the step has begun */
    struct ranks ranks;
    int64_t *exit_statuses; /* -1 while it runs */
    uint32_t *untold;       /* the ranks that have failed since news_tell_failures() */
    size_t untold_count, ended;
    int worst; /* as a shell has it */
};

void news_begin(struct task_news *news, const StepLaunch *layout);
void news_note_end(struct task_news *news, const TaskEnd *end);
void news_free(struct task_news *news);

/* "7.0". */
struct shown news_step_id(const struct task_news *news);

void news_tell_failures(struct task_news *news);
void news_tell_states(const struct task_news *news);
void news_tell_launch(const struct task_news *news);
void news_print_layout(const struct task_news *news);
