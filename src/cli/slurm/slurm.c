#include "cli/slurm/slurm.h"

static const char *phrase_for(enum muster_status status)
{
    switch (status) {
    case MUSTER_UNKNOWN_JOB:
        return "Invalid job id specified: ";
    case MUSTER_JOB_FINISHED:
        return "Job/step already completing or completed: ";
    case MUSTER_UNKNOWN_QUEUE:
        return "Invalid partition name specified: ";
    case MUSTER_UNKNOWN_NODE:
        return "Invalid node name specified: ";
    case MUSTER_NOT_PERMITTED:
        return "Access/permission denied: ";
    case MUSTER_TOO_LARGE:
        return "Requested node configuration is not available: ";
    default:
        return "";
    }
}

int report(const struct muster *muster, enum muster_status status)
{
    if (status != MUSTER_OK || *muster_message(muster))
        complain("%s: %s%s", status == MUSTER_OK ? "warning" : "error", phrase_for(status),
                 muster_message(muster));
    return status != MUSTER_OK;
}

void require(const struct muster *muster, enum muster_status status)
{
    if (report(muster, status))
        exit(EXIT_FAILURE);
}
