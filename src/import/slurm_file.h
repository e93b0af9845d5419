/* slurm_file.h - the syntax that slurm.conf, gres.conf, topology.conf and cgroup.conf share. */

#pragma once

#include "import/site.h"

/* The settings of one line that begins with NodeName, PartitionName or the like, or else those of
 * all the other lines of a file. */
struct conf_section {
    struct old_setting **settings;
    size_t count;
};

struct conf_file {
    struct conf_section global;
    struct conf_section
        *lines; /* each has its own settings, after those of the DEFAULT lines before it */
    size_t line_count;
};

/* Follows Include. `heads` lists the keys that begin a line of its own. A list of flags, such as
 * SchedulerParameters, becomes a setting for each flag. Free the file even if this fails. */
bool conf_file_read(struct old_site *site, const char *path, const char *heads,
                    struct conf_file *file, struct error *error);
void conf_file_free(struct conf_file *file);

/* The last setting that has one of those keys, or NULL. Those that it overrides are needless. */
struct old_setting *conf_get(const struct conf_section *section, const char *keys);

/* The same for the flag of a list that is `flag`, or begins with `flag` and "=". */
struct old_setting *conf_flag(const struct conf_section *section, const char *key,
                              const char *flag);

/* Whether the setting is there, and its value is one of the list in any letter case. */
bool conf_is(const struct old_setting *setting, const char *values);

#define CONF_YES "yes,up,true,1"
#define CONF_NO_LIMIT "infinite,unlimited,0,-1"

/* Its number, or `otherwise` if it is NULL. A bad one gives that too, and is not carried. */
int64_t conf_number(struct old_setting *setting, int64_t otherwise);

/* The same for a time, in seconds. 0 is no limit. */
int64_t conf_seconds(struct old_setting *setting, int64_t otherwise);

/* Goes through the lines that begin with that key. */
#define EACH_CONF_LINE(line, file, key)                                                            \
    for (const struct conf_section *line = next_conf_line(file, NULL, key); line;                  \
         line = next_conf_line(file, line, key))

const struct conf_section *next_conf_line(const struct conf_file *file,
                                          const struct conf_section *last, const char *key);
