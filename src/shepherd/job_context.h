/* job_context.h - an attempt on one node, as the shepherd's children see it. */
#pragma once

#include "shepherd/confine.h"

struct job_context {
    const Launch *launch;
    const Terms *terms;
    const char *scratch; /* the folder of its own, made when first needed */
    const struct confinement *confinement;
    int prologue_output; /* what the prologue has printed, and later the epilogue */
    bool is_first;       /* of the job's nodes; on the others there are only tasks */
};
