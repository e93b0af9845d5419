/* submission.h - what qsub's options come to, whether from #PBS lines or from the command line. */
#pragma once

#include "base/words.h"
#include "dialect/submitter.h"
#include "muster.h"

/* Starts out zeroed but for its submitter. A later option overrides an earlier one. */
struct submission {
    const struct submitter *submitter;
    struct words warnings;
    struct muster_setting *settings;
    size_t setting_count;
    struct words strings;   /* that the settings point at */
    struct words variables; /* NAME=VALUE, from -v */
    bool export_all;
    bool quiet;
    bool is_interactive;
    const char *keep;   /* from -k, or NULL */
    const char *prefix; /* of directives, from -C, or NULL */
    bool alters;        /* the options are qalter's */
    bool scouts;        /* only -C and -I are taken, which say how to read the script */
};

void submission_free(struct submission *submission);
void submission_set(struct submission *submission, const char *name, const char *value);
char *submission_get(const struct submission *submission, const char *name); /* NULL if unset */

/* Takes the options at the front of `words`, and stops at the first operand or "--". Returns how
 * many words it took, or -1. */
int submission_read_options(struct submission *submission, char *const *words, struct error *error);

/* Takes the #PBS lines that come before the script's first command, and warns of later ones. */
bool submission_read_directives(struct submission *submission, const char *script,
                                struct error *error);

/* The letter of the option that sets `attribute`, or 0. */
char option_for(const char *attribute);
