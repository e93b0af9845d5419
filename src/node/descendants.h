/* descendants.h - a job's or a step's processes: the descendants of its shepherd or its launcher,
 * which are subreapers, so that none can slip away. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

bool has_descendants(void);
pid_t first_descendant(void); /* 0 if there is none */

/* Each signal comes with the value TO_ALL_DESCENDANTS, so that none of them need pass it on. */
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

/* The same for that process and its descendants, with shared pages counted for each. */
int64_t family_mem_bytes(pid_t pid);

/* For a job whose shepherd has died: kills every process with `variable` in its environment. */
void kill_strays(const char *variable);
