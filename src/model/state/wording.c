/* wording.c - the sentence for each code of a phrase. Changing one changes no state. */

#include "base/alloc.h"
#include "model/state/phrase.h"

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): a long sentence takes two lines */
static const char *const templates[] = {
    [PHRASE__CODE__VERBATIM] = "$1",
    [PHRASE__CODE__FOUNDED] = "the cluster $1 is founded",
    [PHRASE__CODE__RESTORED] =
        "restored to $1; $2 waiting ${2:job is|jobs are} held, and the next id is $3",
    [PHRASE__CODE__ELECTED] = "$1 is elected leader in term $2",
    [PHRASE__CODE__TOOK_OVER] = "$1 takes over alone, $2",
    [PHRASE__CODE__VOTE_GAINED] = "$1 is a member, and votes",
    [PHRASE__CODE__VOTE_LOST] = "$1 no longer votes",
    [PHRASE__CODE__FORMAT_RAISED] = "every head supports format $1, which is now in use",
    [PHRASE__CODE__MIGRATED] = "all records have been brought to format $1",
    [PHRASE__CODE__STATE_OUTVOTED] = "the state of $1 differs from the majority's at entry $2, so "
                                     "it stops serving and takes a fresh snapshot",
    [PHRASE__CODE__STATE_DISPUTED] = "the state of $1 differs from another head's at entry $2, and "
                                     "no majority says which is right",
    [PHRASE__CODE__HEAD_ADDED] = "$1@$2 added $3",
    [PHRASE__CODE__HEAD_REMOVED] = "$1@$2 removed $3",
    [PHRASE__CODE__HANDED_OVER] = "$1@$2 handed leadership to $3",
    [PHRASE__CODE__CRASH_REHEARSED] = "$1@$2 rehearsed a crash of $3",
    [PHRASE__CODE__FREEZE_REHEARSED] = "$1@$2 rehearsed a freeze of $3",
    [PHRASE__CODE__ISOLATION_REHEARSED] = "$1@$2 rehearsed the isolation of $3",
    [PHRASE__CODE__CERTIFICATES_REVOKED] = "$1@$2 revoked $3 ${3:certificate|certificates} of $4",
    [PHRASE__CODE__TOKEN_ISSUED] = "$1@$2 got the token $3",
    [PHRASE__CODE__TOKEN_REVOKED] = "$1@$2 revoked the token $3 of $4",
    [PHRASE__CODE__OBJECT_SET] = "$1@$2 set $3$4*",
    [PHRASE__CODE__OBJECT_CREATED] = "$1@$2 created $3$4*",
    [PHRASE__CODE__OBJECT_DELETED] = "$1@$2 deleted $3",
    [PHRASE__CODE__ASSIGNMENT] = "$1 = $2",
    [PHRASE__CODE__RESET] = "$1 to its default$2",
    [PHRASE__CODE__ADDITION] = "$1 += $2",
    [PHRASE__CODE__SUBTRACTION] = "$1 -= $2",
    [PHRASE__CODE__NODE_JOINED] = "$1 has joined",
    [PHRASE__CODE__NODE_REBOOTED] = "$1 is up after a reboot",
    [PHRASE__CODE__NODE_UP] = "$1 is up",
    [PHRASE__CODE__NODE_DOWN] = "$1 is down",
    [PHRASE__CODE__NODE_GIVEN_UP] = "$1 stays down, and its jobs are requeued or ended",
    [PHRASE__CODE__NODE_SICK] = "$1 fails its health check: $2",
    [PHRASE__CODE__NODE_HEALTHY] = "$1 passes its health check",
    [PHRASE__CODE__NODE_FAULTY] = "$1 cannot launch jobs, and is out of service: $2",
    [PHRASE__CODE__NODE_MENDED] = "$1 can launch jobs again",
    [PHRASE__CODE__NODE_ORDERED] = "$1 is ordered for queue $2",
    [PHRASE__CODE__NODE_NOT_PROVISIONED] = "$1 could not be provisioned: $2",
    [PHRASE__CODE__NODE_RETURNING] = "$1 $2, and is being returned",
    [PHRASE__CODE__NODE_RETURNED] = "$1 has been returned",
    [PHRASE__CODE__HAS_RESTARTED] = "has restarted",
    [PHRASE__CODE__STAYED_SILENT] = "stayed silent",
    [PHRASE__CODE__WAS_RECLAIMED] = "was reclaimed",
    [PHRASE__CODE__WAS_DELETED] = "was deleted",
    [PHRASE__CODE__HAS_NOT_COME] = "has not come",
    [PHRASE__CODE__IS_DOWN] = "is down",
    [PHRASE__CODE__IS_IDLE] = "is idle",
    [PHRASE__CODE__HELD_BY] = "held by $1@$2",
    [PHRASE__CODE__HOLDS_SET] = "Holds $1 set by $2@$3",
    [PHRASE__CODE__HOLDS_RELEASED] = "Holds $1 released by $2@$3",
    [PHRASE__CODE__HELD_AFTER_RESTORE] = "it may have run since the backup that was restored, so "
                                         "only a manager can release it (hold s)",
    [PHRASE__CODE__DELETED_BY] = "deleted by $1@$2",
    [PHRASE__CODE__DELETED_BY_FORCE] = "it was deleted by force",
    [PHRASE__CODE__MODIFIED] = "Job modified by $1@$2: $3",
    [PHRASE__CODE__SIGNALLED] = "Job sent signal $1 by $2@$3",
    [PHRASE__CODE__PAUSED] = "Job suspended by $1@$2",
    [PHRASE__CODE__UNPAUSED] = "Job released to resume by $1@$2",
    [PHRASE__CODE__SUSPENDED_FOR] = "Job suspended for job $1",
    [PHRASE__CODE__RESUMED] = "Job resumed",
    [PHRASE__CODE__PREEMPTED_BY] = "it was preempted by job $1",
    [PHRASE__CODE__RERUN_BY] = "it was rerun by $1@$2",
    [PHRASE__CODE__REQUEUED] = "Job requeued, having run on $1 since $2; $3",
    [PHRASE__CODE__ATTEMPT_ENDED] = "attempt $1 was ended: $2",
    [PHRASE__CODE__ATTEMPT_LOST] = "attempt $1 was lost: $2",
    [PHRASE__CODE__LAUNCH_FAILED] =
        "node $1 could not launch it, which does not count against the job: $2",
    [PHRASE__CODE__NODE_LOST] = "node $1 $2",
    [PHRASE__CODE__ON_NODE] = "on node $1, $2",
    [PHRASE__CODE__END_UNKNOWN] =
        "it was running at the time of the backup, and its end is not known",
    [PHRASE__CODE__DEPENDENCY_SUCCEEDED] = "its dependency $1 can never hold: that job succeeded",
    [PHRASE__CODE__DEPENDENCY_FAILED] = "its dependency $1 can never hold: that job failed",
    [PHRASE__CODE__DEPENDENCY_UNFINISHED] =
        "its dependency $1 can never hold: that job did not run to its end",
    [PHRASE__CODE__DEADLINE_MISSED] = "it could no longer have ended by its deadline, $1",
    [PHRASE__CODE__MOVED] = "Job moved to queue $1, where it can start sooner",
    [PHRASE__CODE__TRADED_PLACES] = "Job traded places with $1, at the wish of $2@$3",
    [PHRASE__CODE__RUN_BY] = "Job run out of turn by $1@$2",
    [PHRASE__CODE__WAS_SET_DOWN] = "was set down",
    [PHRASE__CODE__RESERVATION_OVER] =
        "reservation $1 is over, and $2 of its $3 core-hours went unused",
    [PHRASE__CODE__RESERVED_NODE_REPLACED] =
        "reservation $1 has $2 now, since a node of it has left service",
    [PHRASE__CODE__NODE_MAINTAINED] = "$1 is through maintenance $2",
    [PHRASE__CODE__MAINTENANCE_FAILED] = "$1 has failed in maintenance $2, and stays offline: $3",
    [PHRASE__CODE__MAINTENANCE_OVER] = "maintenance $1 is over, with $2 done and $3 failed",
    [PHRASE__CODE__MAIL_SUBJECT] = "PBS JOB $1",
    [PHRASE__CODE__MAIL_BEGUN] = "PBS Job Id: $1\nJob Name:   $2\nBegun execution\n",
    [PHRASE__CODE__MAIL_ENDED] = "PBS Job Id: $1\nJob Name:   $2\nExecution terminated\n$3",
    [PHRASE__CODE__MAIL_ABORTED] = "PBS Job Id: $1\nJob Name:   $2\nAborted by PBS Server\n$4\n$3",
    [PHRASE__CODE__BUDGET_SUBJECT] = "$1 has spent $2% of its budget",
    [PHRASE__CODE__BUDGET_WARNING] =
        "$1 has spent $2 of its $3 $4.\nA job starts only if what is left covers its whole "
        "walltime.\nmuster budget shows when it will run out at this pace.\n",
    [PHRASE__CODE__MAIL_RESULT] = "Exit_status=$1\nresources_used.cput=$2\nresources_used.mem=$"
                                  "3\nresources_used.walltime=$4\n",
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

const struct wording todays_wording = {templates, COUNT(templates)};
