#include "shepherd/confine.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/units.h"
#include "node/cgroup.h"
#include "node/node_share.h"
#include "node/descendants.h"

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
    struct text cpus = {0};

    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &confinement->cpus))
            text_printf(&cpus, "%s%zu", cpus.size ? "," : "", cpu);

    bool ok = cgroup_write(cgroup, "cpuset.cpus", text_string(&cpus));

    text_free(&cpus);
    if (!confinement->mem_limit_bytes)
        return ok;
    cgroup_write(cgroup, "memory.swap.max", "0"); /* which a kernel without swap lacks */
    return ok &&
           cgroup_write(cgroup, "memory.max", show_integer(confinement->mem_limit_bytes).text) &&
           cgroup_write(cgroup, "memory.oom.group", "1");
}

/* A node may be given more CPUs than it has, and then they come round again. */
static cpu_set_t processors_of(const Launch *launch, const Terms *terms)
{
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    for (size_t i = 0; i < terms->n_cpus; i++)
        CPU_SET(launch->processors[terms->cpus[i] % launch->n_processors], &cpus);
    return cpus;
}

bool confinement_open(struct confinement *confinement, const Terms *terms, struct error *error)
{
    const char *cgroup = confinement->cgroup.text;

    confinement->cpus = processors_of(confinement->launch, terms);
    confinement->earlier_cput_ms = descendants_cput_ms();
    return !*cgroup || (mkdir(cgroup, 0755) == 0 && limit_cgroup(confinement)) ||
           fail(error, "its node cannot set up the cgroup %s: %m", cgroup);
}

void confinement_close(const struct confinement *confinement)
{
    if (*confinement->cgroup.text)
        cgroup_destroy(confinement->cgroup.text);
}

bool confinement_enter(const struct confinement *confinement, struct error *error)
{
    if (*confinement->cgroup.text && !cgroup_write(confinement->cgroup.text, "cgroup.procs", "0"))
        return fail(error, "cannot enter the cgroup %s: %m", confinement->cgroup.text);
    return sched_setaffinity(0, sizeof confinement->cpus, &confinement->cpus) == 0 ||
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

static bool check_cgroup(struct confinement *confinement)
{
    const char *cgroup = confinement->cgroup.text;
    bool was_killed = cgroup_number(cgroup, "memory.events", "oom_kill ") > 0;

    /* The controllers are off while the agent restarts, which forgets the limits. */
    if (cgroup_number(cgroup, "memory.oom.group", "") == 0)
        limit_cgroup(confinement);
    confinement->use.cput_ms = cgroup_number(cgroup, "cpu.stat", "usage_usec ") / 1000;
    if (was_killed)
        confinement->use.mem_bytes = MAX(confinement->use.mem_bytes, confinement->mem_limit_bytes);
    return !was_killed;
}

bool confinement_check(struct confinement *confinement)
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
    return mem_bytes <= limit_bytes;
}
