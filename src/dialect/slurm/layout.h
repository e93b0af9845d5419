/* layout.h - so many of something on each of some nodes, and the variables that tell a job of it.
 */
#pragma once

#include "base/words.h"

/* Starts out zeroed. */
struct layout {
    struct words nodes;
    int64_t *counts;
};

/* Reads "n1/0*2+n2/0", or a node file. Each part counts as its CPUs, or else as `each`. */
struct layout layout_parse(const char *text, int64_t each);
void layout_add(struct layout *layout, const char *node, int64_t count);
void layout_free(struct layout *layout);

int64_t layout_total(const struct layout *layout);

/* How many nodes in a row, from number `first` on, have the same count. */
size_t layout_run(const struct layout *layout, size_t first);

void layout_print_nodes(struct text *to, const struct layout *layout);

/* Whether the host list, as people write it, has the node. Exits if it is no host list. */
bool hosts_include(const char *hosts, const char *node);
struct words hosts_expand(const char *hosts);

void set_number(const char *variable, int64_t number);
int64_t number_in(const char *variable, int64_t otherwise);

/* These set variables of this process: to "n[1-3]", and to "4(x2),1" in units of `unit`. */
void set_nodes(const char *variable, const struct layout *layout);
void set_counts(const char *variable, const struct layout *layout, int64_t unit);

/* All those that follow from a job's id and CPUs. */
void set_job_variables(const char *id, const struct layout *cpus);
