/* confine.h - holding a job to its CPUs and its memory: by a cgroup where the agent has one to
 * give, and else by affinity and by looking often. */
#pragma once

#include <sched.h>

#include "base/file.h"
#include "wire/wire.h"

struct confinement {
    const Launch *launch;
    struct path cgroup;      /* empty for none */
    int64_t mem_limit_bytes; /* 0 for none */
    cpu_set_t cpus;
    int64_t earlier_cput_ms; /* of the shepherd's earlier attempts */
    Use use;
    bool is_frozen;
};

struct confinement confinement_of(const Launch *launch);
bool confinement_open(struct confinement *confinement, const Terms *terms, struct error *error);

/* Kills whatever the cgroup still holds. It may be called without confinement_open(). */
void confinement_close(const struct confinement *confinement);

/* For a child, while it is still root. */
bool confinement_enter(const struct confinement *confinement, struct error *error);

void confinement_set_cpus(struct confinement *confinement, const Terms *terms);

/* Has the kernel keep all of its processes still, or no longer, if there is a cgroup. */
void confinement_freeze(struct confinement *confinement, bool frozen);

/* Brings `use` up to date. Returns false if the job has passed its memory. */
bool confinement_check(struct confinement *confinement);
