/* cgroup.h - cgroup v2, only ever beneath the cgroup that the agent was started in. */
#pragma once

#include "base/file.h"

/* Moves the agent to a leaf, and turns on the controllers for its siblings. Returns their parent,
 * for the caller to free. If the cgroup is not the agent's alone to use, leaves it as it was, and
 * returns NULL with the reason. */
char *cgroup_claim(struct error *error);

/* Of a file in a cgroup. A number that is not there is 0. */
bool cgroup_write(const char *cgroup, const char *file, const char *text);
int64_t cgroup_number(const char *cgroup, const char *file, const char *label);

/* Kills all that is in it, and removes it. */
void cgroup_destroy(const char *cgroup);
