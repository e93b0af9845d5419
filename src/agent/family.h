/* family.h - finding a job's processes without a cgroup. */
#pragma once

#include <stdint.h>

/* Signals every descendant of this process, which is a subreaper, so that none can slip away. */
void signal_descendants(int signal);

/* Sends SIGSTOP until none is left that runs, since they may fork meanwhile. */
void stop_descendants(void);

/* Of those that live and those that have been reaped. */
int64_t descendants_cput_ms(void);

/* For a job whose shepherd has died: kills every process with `variable` in its environment. */
void kill_strays(const char *variable);
