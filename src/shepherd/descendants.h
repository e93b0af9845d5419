/* descendants.h - a job's processes: the descendants of its shepherd, which is a subreaper, so that
 * none can slip away. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

bool has_descendants(void);
void signal_descendants(int signal);

/* Sends SIGSTOP until none is left that runs, since they may fork meanwhile. */
void stop_descendants(void);

/* Whether any of their threads has been continued since. */
bool any_descendant_is_awake(void);

/* Puts each of their threads on those CPUs: all of them, or only those that have left them. */
void pin_descendants(const cpu_set_t *cpus, bool strays_only);

/* Of those that live, and of all that this process has ever reaped. */
int64_t descendants_cput_ms(void);

/* The memory that cannot be dropped and read again. `exactly` counts pages that they share once,
 * and is much slower. */
int64_t descendants_mem_bytes(bool exactly);

/* For a job whose shepherd has died: kills every process with `variable` in its environment. */
void kill_strays(const char *variable);
