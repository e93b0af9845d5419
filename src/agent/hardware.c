#include "agent/hardware.h"

#include <glob.h>
#include <hwloc.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/user.h"
#include "node/cgroup.h"
#include "node/spool_record.h"

enum {
    DEFAULT_SCRIPT_TIMEOUT_S = 30
};

static int64_t count_gpus(void)
{
    glob_t devices = {0};

    glob("/dev/nvidia[0-9]*", GLOB_NOSORT, NULL, &devices);

    size_t count = devices.gl_pathc;

    globfree(&devices);
    return (int64_t)count;
}

/* Those that the agent itself may run on, in hwloc's order, which keeps neighbours together. */
static void list_processors(hwloc_topology_t topology, Launch *local)
{
    cpu_set_t allowed;

    sched_getaffinity(0, sizeof allowed, &allowed);
    for (hwloc_obj_t unit = NULL;
         (unit = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, unit));)
        if (CPU_ISSET(unit->os_index, &allowed))
            APPEND(local->processors, local->n_processors, unit->os_index);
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
        int sockets = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE);

        machine->ncpus = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
        machine->mem_bytes = (int64_t)hwloc_get_root_obj(topology)->total_memory / MIB * MIB;
        machine->sockets = sockets > 0 ? sockets : 1;
        machine->ngpus = count_gpus();
        list_processors(topology, local);
    }
    hwloc_topology_destroy(topology);
    return ok;
}

static void prefer(int64_t *detected, int64_t configured)
{
    if (configured)
        *detected = configured;
}

static void describe_site(const struct config *config, Machine *machine, Launch *local)
{
    struct error why;
    char *cgroup = cgroup_claim(&why);

    if (!cgroup)
        log_line("jobs are confined by affinity and sampling, since %s", why.text);
    wire_set(&machine->confinement, cgroup ? "cgroup" : "subreaper");
    wire_set(&local->cgroup, cgroup ? cgroup : "");
    wire_set(&local->socket, config->socket ? config->socket : "");
    wire_set(&local->prologue, config->prologue ? config->prologue : "");
    wire_set(&local->epilogue, config->epilogue ? config->epilogue : "");
    local->script_timeout_s = config->script_timeout_s
                                  ? MIN(config->script_timeout_s, DAY_MS / 1000)
                                  : DEFAULT_SCRIPT_TIMEOUT_S;
    free(cgroup);
}

Machine *describe_machine(const struct host *host, Launch *local, struct error *error)
{
    Machine *machine = WIRE_NEW(machine);

    if (!detect(machine, local, error)) {
        wire_free(machine);
        return NULL;
    }
    prefer(&machine->ncpus, host->config.ncpus);
    prefer(&machine->mem_bytes, host->config.mem_bytes);
    prefer(&machine->sockets, host->config.sockets);
    prefer(&machine->ngpus, host->config.ngpus);
    machine->pid = host->pid;
    describe_site(&host->config, machine, local);
    if (geteuid() != 0)
        wire_set(&machine->sole_user, user_name(geteuid()).text);
    return machine;
}

/* In whole GiB, so that nodes of one make are alike. */
int64_t tmp_disk_bytes(void)
{
    struct statvfs disk;

    return statvfs(SCRATCH_PARENT, &disk) == 0
               ? (int64_t)(disk.f_blocks * disk.f_frsize) / GIB * GIB
               : 0;
}
