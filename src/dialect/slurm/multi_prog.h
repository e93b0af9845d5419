/* multi_prog.h - the file of srun --multi-prog, whose lines are "RANKS PROGRAM [ARGUMENT...]". */
#pragma once

#include "base/error.h"
#include "wire/wire.h"

/* Adds its lines to an owned spec. It changes the text. */
bool read_multi_prog(struct text *content, StepSpec *spec, struct error *error);
