/* limit_reasons.c - the reasons that Slurm gives for the limits of associations and QOS. */
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "dialect/slurm/job_state.h"

static const char *const resources[] = {"",      "ncpus",    "mem",    "nodect",
                                        "ngpus", "walltime", "billing"};

enum {
    OF_GRES = 4 /* which stands for the site's own too */
};

/* clang-format off */
static const struct {
    const char *prefix;
    const char *reasons[COUNT(resources)];
} limits[] = {
    {"account.o.run.", {"AssocGrpJobsLimit", "AssocGrpCpuLimit", "AssocGrpMemLimit", "AssocGrpNodeLimit", "AssocGrpGRES"}},
    {"account.u.run.", {"AssocMaxJobsLimit", "AssocGrpCpuLimit", "AssocGrpMemLimit", "AssocGrpNodeLimit", "AssocGrpGRES"}},
    {"account.o.queued.", {"AssocGrpSubmitJobsLimit"}},
    {"account.u.queued.", {"AssocMaxSubmitJobLimit"}},
    {"account.o.max.", {"", "AssocMaxCpuPerJobLimit", "AssocMaxMemPerJob", "AssocMaxNodePerJobLimit", "AssocMaxGRESPerJob",
                        "AssocMaxWallDurationPerJobLimit"}},
    {"account.o.budget.", {"", "AssocGrpCPUMinutesLimit", "", "", "AssocGrpGRESMinutes", "", "AssocGrpBillingMinutes"}},
    {"qos.o.run.", {"QOSGrpJobsLimit", "QOSGrpCpuLimit", "QOSGrpMemLimit", "QOSGrpNodeLimit", "QOSGrpGRES"}},
    {"qos.u.run.", {"QOSMaxJobsPerUserLimit", "QOSMaxCpuPerUserLimit", "QOSMaxMemoryPerUser", "QOSMaxNodePerUserLimit",
                    "QOSMaxGRESPerUser"}},
    {"qos.a.run.", {"MaxJobsPerAccount", "MaxCpuPerAccount", "MaxMemoryPerAccount", "MaxNodePerAccount", "MaxGRESPerAccount"}},
    {"qos.o.queued.", {"QOSGrpSubmitJobsLimit"}},
    {"qos.u.queued.", {"QOSMaxSubmitJobPerUserLimit"}},
    {"qos.a.queued.", {"MaxSubmitJobsPerAccount"}},
    {"qos.o.max.", {"", "QOSMaxCpuPerJobLimit", "QOSMaxMemoryPerJob", "QOSMaxNodePerJobLimit", "QOSMaxGRESPerJob",
                    "QOSMaxWallDurationPerJobLimit"}},
    {"qos.o.min.", {"", "QOSMinCpuNotSatisfied", "QOSMinMemory", "QOSMinNode", "QOSMinGRES"}},
    {"qos.o.budget.", {"", "QOSGrpCPUMinutesLimit", "", "", "QOSGrpGRESMinutes", "", "QOSGrpBillingMinutes"}},
};
/* clang-format on */

const char *limit_reason(const char *limit)
{
    ARRAY_EACH (row, limits) {
        size_t column = OF_GRES;

        if (!starts_with(limit, row->prefix))
            continue;
        for (size_t i = 0; i < COUNT(resources); i++)
            if (same(resources[i], limit + strlen(row->prefix)))
                column = i;
        return row->reasons[column] ? row->reasons[column] : "";
    }
    return "";
}
