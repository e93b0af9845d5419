#include "agent/hardware.h"

#include <hwloc.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/user.h"
#include "node/cgroup.h"

enum {
    DEFAULT_SCRIPT_TIMEOUT_S = 30,
    DEFAULT_UNKILLABLE_S = 60,
    RESERVED_PERCENT = 2, /* of the memory, and the next besides */
    RESERVED_MIB = 256,
};

/* Those that the agent itself may run on, in hwloc's order, which keeps neighbours together.
 * Returns how many sockets they are on. */
static int64_t list_processors(hwloc_topology_t topology, Launch *local)
{
    hwloc_obj_t last_socket = NULL;
    int64_t sockets = 0;
    cpu_set_t allowed;

    sched_getaffinity(0, sizeof allowed, &allowed);
    for (hwloc_obj_t unit = NULL;
         (unit = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, unit));) {
        if (!CPU_ISSET(unit->os_index, &allowed))
            continue;

        hwloc_obj_t socket = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, unit);

        APPEND(local->processors, local->n_processors, unit->os_index);
        sockets += socket != last_socket;
        last_socket = socket;
    }
    return MAX(sockets, 1);
}

/* A CPU is what the kernel schedules on, so a core with two threads counts twice, as under PBS. */
static bool detect(Machine *machine, Launch *local, struct error *error)
{
    hwloc_topology_t topology;

    setenv("HWLOC_PLUGINS_PATH", "",
           false); /* they find devices that we do not ask about, slowly */
    if (hwloc_topology_init(&topology) < 0)
        return fail(error, "cannot start hwloc: %m");

    bool ok = hwloc_topology_load(topology) == 0 || fail(error, "cannot read the hardware: %m");

    if (ok) {
        machine->mem_bytes = (int64_t)hwloc_get_root_obj(topology)->total_memory;
        machine->sockets = list_processors(topology, local);
        machine->ncpus = (int64_t)local->n_processors;
    }
    hwloc_topology_destroy(topology);
    return ok;
}

static void prefer(int64_t *detected, int64_t configured)
{
    if (configured)
        *detected = configured;
}

static void describe_site(const struct config *config, const char *delegated, Machine *machine,
                          Launch *local)
{
    struct error why;
    char *cgroup = cgroup_claim(delegated, &why);

    if (!cgroup)
        log_line("jobs are confined by affinity and sampling, since %s", why.text);
    wire_set(&machine->confinement, cgroup ? "cgroup" : "subreaper");
    wire_set(&local->cgroup, cgroup ? cgroup : "");
    local->may_filter_devices = cgroup && geteuid() == 0;
    wire_set(&local->socket, config->socket ? config->socket : "");
    wire_set(&local->prologue, config->prologue ? config->prologue : "");
    wire_set(&local->epilogue, config->epilogue ? config->epilogue : "");
    local->script_timeout_s = config->script_timeout_s
                                  ? MIN(config->script_timeout_s, DAY_MS / 1000)
                                  : DEFAULT_SCRIPT_TIMEOUT_S;
    wire_set(&local->scratch_parent, config->scratch ? config->scratch : "/tmp");
    local->unkillable_s =
        config->unkillable_timeout_s ? config->unkillable_timeout_s : DEFAULT_UNKILLABLE_S;
    free(cgroup);
}

static void reserve_memory(Machine *machine, int64_t configured_bytes)
{
    int64_t reserved_bytes = machine->mem_bytes / 100 * RESERVED_PERCENT + RESERVED_MIB * MIB;

    prefer(&reserved_bytes, configured_bytes);
    machine->mem_bytes = MAX((machine->mem_bytes - reserved_bytes) / MIB, 1) * MIB;
}

Machine *describe_machine(const struct host *host, const char *cgroup, Launch *local,
                          struct error *error)
{
    Machine *machine = WIRE_NEW(machine);

    if (!detect(machine, local, error)) {
        wire_free(machine);
        return NULL;
    }
    if (host->config.ncpus > machine->ncpus)
        log_line("ncpus is more than the %zu CPUs that the agent may use, so jobs will share them",
                 local->n_processors);
    reserve_memory(machine, host->config.reserved_mem_bytes);
    prefer(&machine->ncpus, host->config.ncpus);
    prefer(&machine->mem_bytes, host->config.mem_bytes);
    prefer(&machine->sockets, host->config.sockets);
    prefer(&machine->ngpus, host->config.ngpus);
    machine->pid = host->pid;
    describe_site(&host->config, cgroup, machine, local);
    if (geteuid() != 0)
        wire_set(&machine->sole_user, user_name(geteuid()).text);
    return machine;
}

/* In whole GiB, so that nodes of one make are alike. */
int64_t tmp_disk_bytes(const Launch *local)
{
    struct statvfs disk;

    return statvfs(local->scratch_parent, &disk) == 0
               ? (int64_t)(disk.f_blocks * disk.f_frsize) / GIB * GIB
               : 0;
}
