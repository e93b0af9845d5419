/* job_spec.h - the options of sbatch, srun and salloc, and the job that they describe. */
#pragma once

#include "base/words.h"
#include "dialect/slurm/options.h"
#include "muster.h"

struct options job_options(void);

/* Starts out zeroed, and owns its strings. */
struct setting_list {
    struct muster_setting *all;
    size_t count;
    struct words strings;
};

void settings_add(struct setting_list *settings, const char *name, const char *value);
void settings_free(struct setting_list *settings);

/* Each adds one of Slurm's values under our name and in our form. */
void add_time_limit(struct setting_list *settings, const char *text);
void add_dependency(struct setting_list *settings, const char *text);
void add_begin(struct setting_list *settings, const char *text);
void add_nice(struct setting_list *settings, const char *text);

/* Whether the caller may give a job the settings' Priority. The heads would only lower one that is
 * too high, as PBS users expect, where Slurm refuses. */
bool may_prioritize(struct muster *muster, const struct setting_list *settings,
                    struct error *error);

/* Adds all that the three commands have in common, and sets the variables of this process that
 * follow from it. Exits on a mistake. */
void describe_job(struct setting_list *settings, const struct options *options, const char *name);

/* What --export lets through of this process's variables, and all of Slurm's. */
struct words exported_environment(const struct options *options);

/* Absolute. The caller frees it. */
char *working_directory(const struct options *options);

/* The least of "-N MIN[-MAX]", or 0. */
int64_t given_nodes(const struct options *options);

/* chunks.c: adds select and place. */
void add_chunks(struct setting_list *settings, const struct options *options);
