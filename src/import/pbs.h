/* pbs.h - an OpenPBS site's settings as a policy. */

#pragma once

#include "import/site.h"

/* The paths of what `qmgr -c 'p s'` and `pbsnodes -av` have printed, and of sched_config. The last
 * two may be NULL. */
struct pbs_files {
    const char *server, *nodes, *sched_config;
};

bool import_pbs(struct old_site *site, struct pbs_files files, struct error *error);

/* The rest is for the files of this importer. */

struct pbs_queue {
    char *name;
    int64_t priority;
    bool routes;
};

struct pbs_import {
    struct old_site *site;
    struct pbs_queue *queues;
    size_t queue_count;
    struct old_setting *node_group_key, *express_priority, *preempt_order; /* each may be NULL */
    bool has_default_memory;
};

/* Calls `take` for each line that is neither blank nor a comment, with its blanks at the start. */
typedef bool pbs_line_fn(void *context, char *line, const char *path, size_t number,
                         struct error *error);
bool read_pbs_lines(struct old_site *site, const char *path, pbs_line_fn *take, void *context,
                    struct error *error);

bool import_pbs_nodes(struct pbs_import *import, const char *path, struct error *error);
bool import_sched_config(struct pbs_import *import, const char *path, struct error *error);

/* A setting that these do not judge is carried as it is, if muster takes it. */
extern const struct fate_rule pbs_rules[];
