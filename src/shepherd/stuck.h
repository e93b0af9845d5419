/* stuck.h - a process that SIGKILL does not end keeps its node out of service until it is gone. */
#pragma once

#include "shepherd/confine.h"

/* From now on the node's probes fail, for as long as this process lives. */
void note_stuck_process(const char *spool_record, const Launch *launch);

/* Call once the ending is saved. It lets the agent know of that. */
__attribute__((noreturn)) void outlast_stuck_processes(const struct confinement *confinement);

bool probe_stuck_processes(const char *spool, struct error *error);
