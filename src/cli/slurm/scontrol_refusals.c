/* scontrol_refusals.c - the subcommands, entities and keys of Slurm's scontrol that ours has not.
 */
#include <stdio.h>

#include "base/alloc.h"
#include "cli/slurm/scontrol.h"

/* clang-format off */
static const struct refusal {
    const char *words, *reason;
} refusals[] = {
    {"abort,shutdown", "stop the heads with systemctl"},
    {"takeover", "a follower takes over by itself; muster transfer picks one"},
    {"setdebug,setdebugflags,schedloglevel", "the logs have no levels; muster events and muster why say more"},
    {"token", "muster token issues them"},
    {"completing", "squeue -t COMPLETING lists them"},
    {"notify", "no message is passed to srun; use write or mail"},
    {"pidinfo,listpids,slurmd,daemons,aliases", "commands ask only the heads; see muster status, or ps on the node"},
    {"errnumstr", "errors have sentences, and no numbers"},
    {"fsdampeningfactor", "fair share has no such factor; qmgr sets fairshare_half_life"},
    {"StepId", "a step keeps the time limit that srun has given it"},
    {"assoc_mgr", "sacctmgr show, sshare and muster budget tell that"},
    {"MaxStartDelay,Watts,Skip", "a reservation has no such setting; change its StartTime or its size"},
    {"cluster,federation,Clusters,ClusterFeatures", "there are no federations"},
    {"bbstat,burstbuffer,dwstat", "there are no burst buffers"},
    {"frontend,FrontendName", "there are no front end nodes"},
    {"topology,Contiguous", "pbsnodes shows each node's switch, and a job may ask for Switches"},
    {"Incomplete,SpecialExit", "requeue takes only jobs; hold one with requeuehold"},
    {"AdminComment", "a job has one note; set Comment"},
    {"SiteFactor,ResetAccrueTime", "set Priority or Nice"},
    {"CoreSpec,ThreadSpec,ReqThreads", "a CPU is a whole core here, and none is kept for the system"},
    {"TresBind,TresFreq,CpuBind", "srun binds the tasks of each step, and no clock rate is set"},
    {"TresPerSocket", "set TresPerNode"},
    {"DelayBoot", "no node is rebooted for a job"},
    {"UserID", "a job stays its owner's; pick jobs by JobId or JobName"},
    {"Weight,NodeAddr,NodeHostname,Extra", "an agent reports its own address; qmgr sets a node's Priority and comment"},
    {"AllocNodes,Alternate,DisableRootJobs,ExclusiveUser,GraceTime,Hidden,JobDefaults,LLN,MaxCPUsPerNode,MaxMemPerCPU,"
     "MaxMemPerNode,OverTimeLimit,ReqResv,RootOnly", "qmgr sets the rest of a partition, as a queue"},
};
/* clang-format on */

void refuse_word(const char *complaint, const char *word)
{
    ARRAY_EACH (refusal, refusals)
        EACH_ITEM (name, refusal->words)
            if (strlen(word) > 2 && abbreviates(word, name.text))
                fatal(EXIT_FAILURE, "%s is not supported: %s", name.text, refusal->reason);
    fatal(EXIT_FAILURE, "%s: %.64s; --help lists what there is", complaint, word);
}

void print_scontrol_refusals(void)
{
    puts("\n| subcommand, entity or key | refused because |\n|---|---|");
    ARRAY_EACH (refusal, refusals) {
        putchar('|');
        EACH_ITEM (name, refusal->words)
            printf(" `%s`", name.text);
        printf(" | %s |\n", refusal->reason);
    }
}
