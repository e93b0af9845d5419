/* binding.h - --distribution, --cpu-bind and --gpu-bind. Each notes its findings in the options. */
#pragma once

#include "dialect/slurm/options.h"
#include "wire/wire.h"

struct distribution {
    int64_t plane; /* as in a StepSpec */
    bool is_arbitrary, deals_sockets, packs;
    char text[96]; /* as SLURM_DISTRIBUTION has it */
};

struct distribution given_distribution(const struct options *options,
                                       const struct submitter *submitter);

/* Owned, or NULL if the option was not given. */
Binding *given_cpu_binding(const struct options *options);
Binding *given_gpu_binding(const struct options *options);
