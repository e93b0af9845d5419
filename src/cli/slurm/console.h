/* console.h - this process's end of a step: its streams, its signals, and the news of its tasks.
 * srun, sattach and sbcast each are one. */
#pragma once

#include "wire/wire.h"

enum {
    NO_STEPS_THERE = -1 /* see format1_srun.h */
};

struct console_settings {
    const char *job; /* as libmuster names it */
    StepSpec *spec;  /* owned by the caller, and changed here */
    int input;       /* -1 for none */
    bool is_quiet, is_verbose;
    bool kills_on_failure, passes_interrupts;
    int64_t wait_s;     /* for the other tasks once one has ended; 0 is for ever */
    int64_t patience_s; /* for room; the same */

    /* For sattach. */
    bool shows_only_layout;
    int64_t only_ranks[2]; /* whose stdout and stderr are shown, plus 1; 0 is all */
};

/* Returns the exit status, or NO_STEPS_THERE. Exits if the step is refused. */
int run_console(const struct console_settings *settings);
