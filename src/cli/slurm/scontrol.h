/* scontrol.h - the parts of scontrol. Each takes the words that follow its own, and returns the
 * exit status. */
#pragma once

#include "cli/slurm/slurm.h"
#include "muster_jobs.h"

struct scontrol_call {
    struct muster *muster;
    const struct options *options;
    const char *name; /* of the subcommand, in full */
    char **words;
};

typedef int scontrol_fn(const struct scontrol_call *call);

/* A table of them ends with a zeroed one. */
struct scontrol_word {
    const char *name;
    scontrol_fn *run;
};

/* The first whose name begins with `word`. If there is none it exits, as refuse_word() does. */
const struct scontrol_word *find_scontrol_word(const struct scontrol_word *table, const char *word,
                                               const char *complaint);

scontrol_fn scontrol_show, scontrol_config, scontrol_ping, scontrol_update, scontrol_create,
    scontrol_delete;
scontrol_fn scontrol_create_reservation, scontrol_update_reservation, scontrol_reboot,
    scontrol_cancel_reboot;
scontrol_fn scontrol_hold, scontrol_release, scontrol_requeue, scontrol_suspend, scontrol_top,
    scontrol_wait, scontrol_write;

/* scontrol_jobs.c: calls `act` with each job that the words name, as libmuster names it. A word is
 * a list of ids, or "name=NAME". */
typedef int job_action(const struct scontrol_call *call, const char *job, void *context);
int for_each_job(const struct scontrol_call *call, char **words, job_action *act, void *context);

/* For muster_free_job(). NULL, after a complaint, if there is no such job. */
struct muster_job *fetch_job(struct muster *muster, const char *id);

/* scontrol_refusals.c: exits with the `complaint` and the word, and if Slurm knows that word with
 * the reason why it means nothing here. */
__attribute__((noreturn)) void refuse_word(const char *complaint, const char *word);
void print_scontrol_refusals(void); /* for the page of differences */
