/* job_spec.h - the job that the options of sbatch, srun or salloc describe. */
#pragma once

#include "dialect/slurm/options.h"
#include "muster_jobs.h"

/* Starts out zeroed, and must be freed even if reading it fails. It also points into the options.
 */
struct slurm_job {
    struct muster_job_spec spec;
    struct muster_amount *resources, *node_resources; /* the spec's, to add to */
    struct words strings;                             /* that the spec points at */
    struct findings *findings;                        /* those of its options */
    const char *other_user;                           /* from --uid, or NULL */
    struct slurm_job *next;                           /* its next component */
    bool is_in_format1;                               /* it had to be submitted as format1.h says */
};

void slurm_job_free(struct slurm_job *job);

/* Reads all that the three commands have in common, and notes its findings in the options. `name`
 * is for a job that is given none. */
void slurm_job_read(struct slurm_job *job, const struct options *options,
                    const struct submitter *submitter, const char *name);

/* Absolute, or NULL if it cannot be told. The caller frees it. */
char *working_directory(const struct options *options, const struct submitter *submitter);

/* How long after its start a job gets its --signal. */
int64_t warning_after_s(const struct muster_job_spec *spec);

/* Takes over the string, and returns it. */
const char *slurm_job_keep(struct slurm_job *job, char *string);

/* These copy their strings. */
void slurm_job_add_resource(struct slurm_job *job, const char *name, const char *amount);
void slurm_job_add_node_resource(struct slurm_job *job, const char *name, const char *amount);

/* tasks.c: the part of slurm_job_read() that is about nodes, tasks and memory. */
void read_tasks(struct slurm_job *job, const struct options *options,
                const struct submitter *submitter);

/* "-N MIN[-MAX]". What is not given is 0. */
struct node_range {
    int64_t least, most;
};

struct node_range given_nodes(const struct options *options);

/* Adds the names of a list such as "n[1-3]", or if it has a '/' of the lists in that file. */
bool read_hosts_or_file(const char *text, const struct submitter *submitter, struct words *names,
                        struct error *error);

/* The names that the option gives, itself or in a file. */
struct words given_hosts(const struct options *options, const char *name,
                         const struct submitter *submitter);

/* gres.c: the part that is about GPUs and the site's other resources of nodes. */
void read_generic_resources(struct slurm_job *job, const struct options *options);

/* The count that one of those options asks for. It gives the job their types. */
int64_t given_gpus(struct slurm_job *job, const struct options *options, const char *name);
