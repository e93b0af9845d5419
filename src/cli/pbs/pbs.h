/* pbs.h - what the PBS commands share: their entry points, and OpenPBS's words for what went wrong.
 */
#pragma once

#include "base/words.h"
#include "cli/command/command.h"

extern const struct command qsub, qstat, qdel, qhold, qrls, qmgr, pbsnodes, qalter, qmove, qrerun,
    qsig, qselect, tracejob, pbsdsh, pbs_tmrsh, qrun, qorder, qenable, qdisable, qstart, qstop,
    pbs_rsub, pbs_rstat, pbs_rdel;

/* OpenPBS's error number. Its low byte is what a command exits with. */
int pbs_error_number(enum muster_status status);

/* "OpenPBS's phrase: our reason". The caller frees it. */
char *pbs_error_text(const struct muster *muster, enum muster_status status);

/* Prints the last request's failure or warning, if any, and returns the exit status. The second is
 * for a request about `job`. */
int report(const struct muster *muster, enum muster_status status);
int report_job(const struct muster *muster, enum muster_status status, const char *job);

/* Adds the users of "USER[@HOST],...", which it cuts up, and returns them all as a filter's owners.
 */
const char *const *add_users(struct words *users, char *list);

/* Complains, and returns false, unless `job` has the form of a job id. */
bool check_job_id(const char *job);

/* Pipelines `act`, which is one change, for each job id. Returns the exit status. */
typedef enum muster_status job_action(struct muster *muster, const char *job, const void *how);
int for_each_job(struct muster *muster, char **jobs, job_action *act, const void *how);

/* Cuts "@server" off a destination, and checks it. Returns an exit status. */
int strip_server(struct muster *muster, char *destination);
