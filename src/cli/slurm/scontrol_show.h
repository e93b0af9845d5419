/* scontrol_show.h - what `scontrol show` prints. Each returns the exit status; `names` may be NULL.
 */
#pragma once

#include "muster.h"

int show_jobs(struct muster *muster, const char *names, bool on_one_line);
int show_nodes(struct muster *muster, const char *names, bool on_one_line);
int show_partitions(struct muster *muster, const char *names, bool on_one_line);
