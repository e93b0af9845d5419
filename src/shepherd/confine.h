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
cpu_set_t processors_of(const Launch *launch, const Terms *terms);
bool confinement_open(struct confinement *confinement, const Terms *terms, struct error *error);

/* Kills whatever the cgroup still holds. It may be called without confinement_open(). */
void confinement_close(const struct confinement *confinement);

/* With 0 it is for a child, while that is still root. */
bool confinement_enter(const struct confinement *confinement, pid_t pid, struct error *error);

/* Whether the job can open no GPU but its own. */
bool hides_other_gpus(const Launch *launch, const Terms *terms);

void confinement_set_cpus(struct confinement *confinement, const Terms *terms);

/* Has the kernel keep all of its processes still, or no longer, if there is a cgroup. */
void confinement_freeze(struct confinement *confinement, bool frozen);

enum memory_verdict {
    WITHIN_MEMORY,
    PAST_ITS_LIMIT,
    NODE_RAN_OUT, /* so the kernel has killed some of the job */
};

/* Brings `use` up to date. */
enum memory_verdict confinement_check(struct confinement *confinement);
