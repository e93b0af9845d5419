/* handover.h - what a shepherd and a launcher share. */
#pragma once

#include <signal.h>
#include <stdint.h>

#define LAUNCHER_NAME "muster-step"

/* Its value is a signal for the step's tasks, on all their nodes. */
#define RELAYED_SIGNAL SIGRTMIN

enum {
    JOB_IS_ENDING = -1, /* in place of that signal */
    LAUNCH_FD = 3,      /* a file with a StepLaunch */
    PROGRESS_FD = 4,    /* a file in which the root of a step keeps the next up to date */
};

struct step_progress {
    int64_t end; /* a StepRecord.End; STILL_RUNNING until the launcher is done */
    int64_t exit_status;
    int64_t cput_ms, peak_bytes, peak_rank, peak_node, all_peak_bytes;
};
