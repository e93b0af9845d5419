/* foreign_directives.h - the #PBS and #BSUB lines that sbatch reads, as Slurm's does. */
#pragma once

#include "dialect/slurm/options.h"

/* If the line is one, adds the sbatch options that it stands for to `to`, and a warning of each
 * part that stands for none to the findings. */
void translate_directive(const char *line, size_t number, struct words *to,
                         struct findings *findings);
