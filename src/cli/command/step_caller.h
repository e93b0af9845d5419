/* step_caller.h - what srun and pbsdsh share of starting a step and staying with it. */
#pragma once

#include <signal.h>

#include "step/channel.h"

struct step_caller {
    struct channels channels;
    struct channel *root;
    int signals; /* those that a user may send, which are blocked meanwhile */
    int guard;
    sigset_t mask_before;
};

/* From now on, whatever ends this process ends the step too. */
void step_caller_start(struct step_caller *caller, const char *job, StepSpec *spec);

/* A step that is not over is killed. If it has never begun, signals are as they were. */
void step_caller_end(struct step_caller *caller);
