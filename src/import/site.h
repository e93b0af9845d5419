/* site.h - another scheduler's settings, the policy that they come to, and the fate of each.
 *
 * A reader adds every setting that it finds. A converter then carries each into the policy, or
 * judges it. One that nobody has looked at is reported as not carried, so none can vanish. */

#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "muster.h"

enum {
    MAX_IMPORT_BYTES = 64 << 20, /* of all files together */
    MAX_IMPORT_FILES = 1000,
    MAX_IMPORT_RESOURCES = 1000,
    MAX_IMPORT_SETTINGS = 2000000,
};

/* A setting that is used twice keeps the later of its two fates in this list. */
enum setting_fate {
    UNJUDGED,
    NEEDLESS,
    CARRIED,
    NOT_CARRIED
};

struct old_setting {
    char *place; /* "slurm.conf:12" */
    char *key, *value;
    bool is_default; /* for the objects that follow, of which there may be none */
    enum setting_fate fate;
    char *note; /* why it is needless, or what to do about it */
};

/* The object that a line of policy is for. Nodes may be a host list. */
struct object_name {
    enum muster_kind kind;
    const char *name;
};

#define THE_SERVER ((struct object_name){MUSTER_SERVER, ""})

struct policy_line {
    enum muster_action action;
    enum muster_kind kind;
    char *name;
    struct muster_setting setting; /* with no name if the line only creates or deletes */
    struct old_setting *source;    /* NULL if it stands for a default of the old scheduler */
    size_t number;
    bool is_refused;
};

/* Starts out zeroed. */
struct old_site {
    struct old_setting **settings;
    size_t setting_count;
    struct policy_line *lines;
    size_t line_count;
    struct text node_config; /* what belongs under [node] in each node's muster.conf */
    struct words resources;  /* that have been created */
    size_t files_read, bytes_read;
};

void old_site_free(struct old_site *site);

/* Reads a regular file as text with LF for line ends, within the limits. */
bool read_site_file(struct old_site *site, const char *path, struct text *text,
                    struct error *error);

/* The setting belongs to the site. A password's value is not kept. */
struct old_setting *add_old_setting(struct old_site *site, const char *path, size_t line,
                                    const char *key, const char *value);
bool has_room_for_settings(const struct old_site *site, struct error *error);

/* In all of these, the setting may be NULL. */
void create_object_for(struct old_site *site, struct old_setting *source,
                       struct object_name object);
void carry_setting(struct old_site *site, struct old_setting *source, struct object_name object,
                   struct muster_setting setting);
void carry(struct old_site *site, struct old_setting *source, struct object_name object,
           const char *attribute, const char *value);
void carry_to_nodes(struct old_site *site, struct old_setting *source, const char *key,
                    const char *value);
void mark_carried(struct old_setting *setting);
void mark_needless(struct old_setting *setting, const char *why);
__attribute__((format(printf, 2, 3))) void mark_not_carried(struct old_setting *setting,
                                                            const char *format, ...);

/* A new cluster has the queue workq. This deletes it, unless the site has one. */
void drop_first_queue(struct old_site *site);

/* For the settings that need no more than a look at their text. */
struct fate_rule {
    const char *patterns; /* of KEY or KEY=VALUE, as a shell has them, between blanks */
    enum setting_fate fate;
    const char *note;
};

/* The first rule that matches, in any letter case, decides. The rules end with a zeroed one.
 * Returns whether any has matched. */
bool judge_by_rules(struct old_setting *setting, const struct fate_rule *rules);

/* Does that for all that are unjudged. */
void judge_the_rest(struct old_site *site, const struct fate_rule *rules);

/* policy_text.c: sorts the lines, and tries each on a new cluster. What that refuses is left out,
 * and its setting is not carried. */
void try_policy(struct old_site *site);

/* Returns how many directives `muster apply` will count in it. */
size_t print_policy(FILE *to, const struct old_site *site, const char *scheduler);
void print_summary(FILE *to, const struct old_site *site);
