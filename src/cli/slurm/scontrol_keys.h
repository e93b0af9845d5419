/* scontrol_keys.h - the KEY=VALUE words of `scontrol update`, as settings of attributes. */
#pragma once

#include "base/words.h"
#include "muster_jobs.h"

/* Starts out zeroed but for its first two. */
struct update {
    enum muster_kind kind;
    const struct muster_job *job; /* as it is now, if it is one */
    struct muster_setting *settings;
    size_t count;
    struct words strings; /* that they point at */
    int64_t priority;     /* if they set one */
    bool holds, releases; /* as Priority=0 does, and any other */
};

void update_read(struct update *update, const char *word); /* or exits */

/* An empty value unsets it. It returns true, for a converter to pass on. */
bool update_set(struct update *update, const char *name, const char *value);

void update_free(struct update *update);
