/* cgroup.h - cgroup v2, only ever beneath one that has been delegated to the agent. */
#pragma once

#include "base/file.h"

#define CGROUP_LEAF "muster-agent" /* beside the jobs' cgroups, for their shepherds */

/* Moves what is in the cgroup to a leaf, and turns on the controllers for that one's siblings. It
 * is the one of that `name` under the mount point, or with NULL the agent's own. Returns its path,
 * for the caller to free. If it is not the agent's alone to use, leaves it as it was, and returns
 * NULL with the reason. */
char *cgroup_claim(const char *name, struct error *error);

/* Of a file in a cgroup. A number that is not there is 0. */
bool cgroup_write(const char *cgroup, const char *file, const char *text);
int64_t cgroup_number(const char *cgroup, const char *file, const char *label);

/* Kills all that is in it, and removes it. */
void cgroup_destroy(const char *cgroup);
