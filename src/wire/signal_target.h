/* signal_target.h - which of a job's processes a signal is for. */
#pragma once

/* A positive number N is step N - 1 alone. */
enum signal_target {
    TO_WHOLE_JOB = 0, /* all on its first node, and its steps on the others */
    TO_SCRIPT = -1,   /* and not its children */
    TO_STEPS = -2,
};
