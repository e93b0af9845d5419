/* ability.h - what an agent can do that some cannot, for their release or their host. A job goes
 * only to nodes whose agents have all the abilities that it needs. */
#pragma once

#include "base/error.h"
#include "wire/object.h"

enum ability {
    ABILITY_PROBE = 1 << 0,  /* it takes its node out of service when launches fail there */
    ABILITY_FREEZE = 1 << 1, /* the kernel keeps a suspended job still */
    ABILITY_SLURM = 1 << 2,  /* it runs a script in the slurm dialect with no starter */
    ABILITY_STAGE = 1 << 3,  /* it copies a job's files in and out */
    ABILITY_STEPS = 1 << 4,  /* it runs steps with no head */
};

/* Reads names joined by commas. */
bool abilities_parse(const char *names, int64_t *abilities, struct error *error);

/* Adds the list of their names, unless there are none. */
void object_add_abilities(Object *object, const char *name, int64_t abilities);
