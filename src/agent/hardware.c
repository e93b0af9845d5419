#include "agent/hardware.h"

#include <glob.h>
#include <hwloc.h>
#include <unistd.h>

#include "base/account.h"

static int64_t count_gpus(void)
{
    glob_t devices = {0};

    glob("/dev/nvidia[0-9]*", GLOB_NOSORT, NULL, &devices);

    size_t count = devices.gl_pathc;

    globfree(&devices);
    return (int64_t)count;
}

/* A CPU is what the kernel schedules on, so a core with two threads counts twice, as under PBS. */
static bool detect(Machine *machine, struct error *error)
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
    }
    hwloc_topology_destroy(topology);
    return ok;
}

static void prefer(int64_t *detected, int64_t configured)
{
    if (configured)
        *detected = configured;
}

Machine *describe_machine(const struct host *host, struct error *error)
{
    Machine *machine = WIRE_NEW(machine);

    if (!detect(machine, error)) {
        wire_free(machine);
        return NULL;
    }
    prefer(&machine->ncpus, host->config.ncpus);
    prefer(&machine->mem_bytes, host->config.mem_bytes);
    prefer(&machine->sockets, host->config.sockets);
    prefer(&machine->ngpus, host->config.ngpus);
    machine->pid = host->pid;
    wire_set(&machine->confinement, "subreaper");
    if (geteuid() != 0)
        wire_set(&machine->sole_user, user_name(geteuid()).text);
    return machine;
}
