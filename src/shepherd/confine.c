#include "shepherd/confine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/cpu_list.h"
#include "base/units.h"
#include "node/cgroup.h"
#include "node/descendants.h"
#include "node/node_share.h"
#include "shepherd/device_filter.h"

struct confinement confinement_of(const Launch *launch)
{
    struct confinement confinement = {launch, .mem_limit_bytes = node_share_of(launch).mem_bytes,
                                      .use = USE__INIT};
    char name[64];

    snprintf(name, sizeof name, "job-%s-%" PRId64, launch->job_name, launch->job->attempt);
    if (*launch->cgroup)
        confinement.cgroup = path_in(launch->cgroup, name);
    confinement.use.job_id = launch->job->id;
    confinement.use.attempt = launch->job->attempt;
    return confinement;
}

/* The kernel ends the whole job at once when it passes its memory. */
static bool limit_cgroup(const struct confinement *confinement)
{
    const char *cgroup = confinement->cgroup.text;
    char *cpus = show_cpu_list(&confinement->cpus);
    bool ok = cgroup_write(cgroup, "cpuset.cpus", cpus);

    free(cpus);
    if (!confinement->mem_limit_bytes)
        return ok;
    cgroup_write(cgroup, "memory.swap.max", "0"); /* which a kernel without swap lacks */
    return ok &&
           cgroup_write(cgroup, "memory.max", show_integer(confinement->mem_limit_bytes).text) &&
           cgroup_write(cgroup, "memory.oom.group", "1");
}

/* A node may be given more CPUs than it has, and then they come round again. */
cpu_set_t processors_of(const Launch *launch, const Terms *terms)
{
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    for (size_t i = 0; i < terms->n_cpus; i++)
        CPU_SET(launch->processors[terms->cpus[i] % launch->n_processors], &cpus);
    return cpus;
}

bool hides_other_gpus(const Launch *launch, const Terms *terms)
{
    return launch->may_filter_devices && (terms->n_found_gpus || terms->n_other_devices);
}

/* The shepherd leaves the agent's cgroup, whatever becomes of that. It moves once, since moving is
 * slow. */
static void move_beside_jobs(const char *parent)
{
    static bool has_moved;

    has_moved = has_moved || cgroup_write(path_in(parent, CGROUP_LEAF).text, "cgroup.procs", "0");
}

bool confinement_open(struct confinement *confinement, const Terms *terms, struct error *error)
{
    const char *cgroup = confinement->cgroup.text;

    confinement->cpus = processors_of(confinement->launch, terms);
    confinement->earlier_cput_ms = descendants_cput_ms();
    if (!*cgroup)
        return true;
    move_beside_jobs(confinement->launch->cgroup);
    if (mkdir(cgroup, 0755) < 0 || !limit_cgroup(confinement))
        return fail(error, "its node cannot set up the cgroup %s: %m", cgroup);
    return !hides_other_gpus(confinement->launch, terms) || filter_devices(cgroup, terms) ||
           fail(error, "its node cannot keep it from other jobs' GPUs: %m");
}

void confinement_close(const struct confinement *confinement)
{
    if (*confinement->cgroup.text)
        cgroup_destroy(confinement->cgroup.text);
}

bool confinement_enter(const struct confinement *confinement, pid_t pid, struct error *error)
{
    if (*confinement->cgroup.text &&
        !cgroup_write(confinement->cgroup.text, "cgroup.procs", show_integer(pid).text))
        return fail(error, "cannot enter the cgroup %s: %m", confinement->cgroup.text);
    return sched_setaffinity(pid, sizeof confinement->cpus, &confinement->cpus) == 0 ||
           fail(error, "cannot pin the job to its CPUs: %m");
}

void confinement_set_cpus(struct confinement *confinement, const Terms *terms)
{
    cpu_set_t cpus = processors_of(confinement->launch, terms);

    if (CPU_EQUAL(&cpus, &confinement->cpus))
        return;
    confinement->cpus = cpus;
    if (*confinement->cgroup.text)
        limit_cgroup(confinement);
    pin_descendants(&cpus, false);
}

void confinement_freeze(struct confinement *confinement, bool frozen)
{
    const char *cgroup = confinement->cgroup.text;

    confinement->is_frozen =
        *cgroup && cgroup_write(cgroup, "cgroup.freeze", frozen ? "1" : "0") && frozen;
}

/* "oom" counts only the times that the job has met its own limit, and "oom_kill" every kill. */
static enum memory_verdict check_cgroup(struct confinement *confinement)
{
    const char *cgroup = confinement->cgroup.text;

    /* An agent that has its jobs beneath its own cgroup restarts with the controllers off. */
    if (confinement->mem_limit_bytes && cgroup_number(cgroup, "memory.oom.group", "") == 0)
        limit_cgroup(confinement);
    confinement->use.cput_ms = cgroup_number(cgroup, "cpu.stat", "usage_usec ") / 1000;
    if (cgroup_number(cgroup, "memory.events", "oom_kill ") == 0)
        return WITHIN_MEMORY;
    if (cgroup_number(cgroup, "memory.events", "\noom ") == 0)
        return NODE_RAN_OUT;
    confinement->use.mem_bytes = MAX(confinement->use.mem_bytes, confinement->mem_limit_bytes);
    return PAST_ITS_LIMIT;
}

enum memory_verdict confinement_check(struct confinement *confinement)
{
    int64_t limit_bytes = confinement->mem_limit_bytes ? confinement->mem_limit_bytes : INT64_MAX;
    int64_t mem_bytes = descendants_mem_bytes(false);
    Use *use = &confinement->use;

    if (mem_bytes > limit_bytes)
        mem_bytes = descendants_mem_bytes(true);
    use->mem_bytes = MAX(use->mem_bytes, mem_bytes);
    if (*confinement->cgroup.text)
        return check_cgroup(confinement);

    int64_t cput_ms = descendants_cput_ms() - confinement->earlier_cput_ms;

    use->cput_ms = MAX(use->cput_ms, cput_ms);
    pin_descendants(&confinement->cpus, true);
    return mem_bytes <= limit_bytes ? WITHIN_MEMORY : PAST_ITS_LIMIT;
}
