/* probe.h - try what any launch needs of the node, for no job and no user. It runs as a process of
 * its own, since a file system or a name service may hang. */
#pragma once

/* The arguments are the spool, the cgroup, the prologue, its timeout and the status by which it
 * would fail. Prints what is wrong, if anything is, and returns the exit status. */
int probe_main(char **arguments);
