/* selection.h - the jobs that a command's filters pick. Those are the options called state and
 * nodelist, and those in the table of selection.c. */
#pragma once

#include "base/words.h"
#include "dialect/slurm/options.h"
#include "muster_jobs.h"

#define UNKNOWN_JOB "slurm_load_jobs error: Invalid job id specified\n"

struct selection {
    const struct options *options;
    const char *ids;   /* joined by commas; NULL for all */
    const char *users; /* the same */
    bool history;
    bool splits_arrays; /* else the elements that wait are one job, and those that are over none */
    muster_visit_job *visit;
    void *context;
    bool with_estimates; /* of start times, which take long to make */
    bool is_literal;     /* a name must have the same letter case */
    bool takes_any_state;
};

/* Cuts at the commas that are outside brackets. */
struct words split_ids(const char *list);

/* Whether it begins as one does. */
bool is_job_id(const char *id);

/* Whether the option called state lets that one through. */
bool passes_state(const struct options *options, const char *name, const char *code);

/* Whether a finished job could be in one of those states. Exits if one is unknown. */
bool names_an_end(const char *states);

/* Returns how many of the ids name no job. Exits on any other failure. */
size_t select_jobs(struct muster *muster, const struct selection *selection);

/* The same in the order of their ids, from the heads' records where those are kept. The option
 * called duplicates adds the attempts after which a job was requeued. */
void select_attempts(struct muster *muster, int64_t from_ms, int64_t until_ms,
                     const struct selection *selection);
