/* family.h - finding a job's processes without a cgroup. */
#pragma once

/* Signals every descendant of this process, which is a subreaper, so that none can slip away. */
void signal_descendants(int signal);

/* For a job whose shepherd has died: kills every process with `variable` in its environment. */
void kill_strays(const char *variable);
