/* slurm.h - a Slurm site's files as a policy. */

#pragma once

#include "base/file.h"
#include "base/tree.h"
#include "import/slurm_file.h"

/* `accounts` is ended by NULL. Each is the output of `sacctmgr dump` or `sacctmgr -P show qos`. */
bool import_slurm(struct old_site *site, const char *slurm_conf, const char *const *accounts,
                  struct error *error);

/* The rest is for the files of this importer. */

enum {
    MAX_EXPANDED_NAMES = 2000000 /* of nodes, in all lists together */
};

struct imported_node {
    const char *name;
    struct tree_link link;
    int64_t ngpus;
    bool has_gpu_types;      /* in slurm.conf */
    struct text listed_gpus; /* "a100:2,v100:1", from gres.conf */
    struct old_setting *type_source;
    bool has_switch;
};

struct slurm_import {
    struct old_site *site;
    struct path directory;
    struct conf_file conf;
    const struct conf_section *global;
    struct tree nodes; /* of struct imported_node */
    size_t names_expanded;
    bool enforces_limits, preempts_by_qos;
    const char *preempt_mode; /* of the cluster, in muster's word; NULL is none */
};

/* Reads a file that lies beside slurm.conf. One that is not there is as if it were empty. */
bool read_beside(struct slurm_import *import, const char *name, const char *heads,
                 struct conf_file *file, struct error *error);

/* Carries a setting that is a number of seconds, or a count, unless it is NULL or bad. */
void carry_number(struct old_site *site, struct old_setting *source, struct object_name object,
                  const char *attribute);

/* slurm_nodes.c. The first adds each name with a NUL; if it fails, the setting is not carried. */
bool expand_hosts(struct slurm_import *import, struct old_setting *setting, struct text *names);
void import_nodes(struct slurm_import *import);
void import_countable(struct old_site *site, struct old_setting *source, const char *name,
                      const char *flag);

/* slurm_hardware.c */
bool import_gres_conf(struct slurm_import *import, struct error *error);
bool import_topology_conf(struct slurm_import *import, struct error *error);

/* slurm_partitions.c. The first is for what the cluster and a partition can both set. */
void import_job_defaults(struct old_site *site, const struct conf_section *section,
                         struct object_name object);
void import_partitions(struct slurm_import *import);

/* The section's PreemptMode in muster's word, or "off", or NULL if it has none. */
const char *preempt_mode_in(const struct conf_section *section);

/* slurm_accounts.c */
bool import_accounts(struct slurm_import *import, const char *path, struct error *error);

/* slurm_rules.c */
extern const struct fate_rule slurm_rules[];
