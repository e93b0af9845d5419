/* slurm_rules.c - the fate of each setting that no converter has taken, old spellings included. */

#include "import/slurm.h"

#define FILTER "a submit filter can do that; see `muster filter --help`"
#define SAME "muster does that anyway"

/* clang-format off */
const struct fate_rule slurm_rules[] = {
    /* Those that mean something even when they say no. */
    {"ConstrainCores=no ConstrainRAMSpace=no ConstrainDevices=no", NOT_CARRIED,
     "an agent with cgroups always holds jobs to their CPUs, memory and GPUs; tell users to ask for what they use"},
    {"JobRequeue=0", NOT_CARRIED, "a job is requeued if its node fails, unless it has --no-requeue; " FILTER},
    {"PropagateResourceLimits=!(ALL) PropagateResourceLimitsExcept=!(NONE|)", NOT_CARRIED,
     "a job gets all the soft limits of its sbatch, as far as its node allows; raise those on the login hosts, or have users give --propagate"},
    {"ReturnToService=0", NOT_CARRIED, "a node that comes back returns to service; give it a health_check that keeps it out"},
    {"EnforcePartLimits=!(ALL)", NEEDLESS, "a job that no partition of its own could ever run is refused at once"},
    {"*=@(|0|no|none|off|false|*/none|00:00:00)", NEEDLESS, "it is switched off"},

    {"ClusterName Control* Backup* Slurmctld@(Host|Addr|Port|Timeout|Primary*) StateSaveLocation ReconfigFlags "
     "SlurmctldParameters=@(enable_configless|no_backup*|reconfig_on_restart|cloud_dns|cloud_reg_addrs|rl_*|conmgr_*|enable_rpc_queue)",
     NEEDLESS, "the heads take the controllers' place, and `muster init` names them and the cluster"},
    {"Auth* Cred* Crypto* JobCredential* Certmgr* Certgen* TLS* HashPlugin SchedulerAuth",
     NEEDLESS, "hosts prove themselves by certificates, and users through the kernel"},
    {"AccountingStorage!(Enforce) AccountingStore* DefaultStorage* JobAcctGather* MaxDBDMsgs JobComp@(Host|Port|User|Pass|Params) "
     "JobCompType=*/@(filetxt|mysql|slurmdbd) JobCompLoc MinJobAge",
     NEEDLESS, "the heads keep all accounting, and sacct reads it"},
    {"Slurm?(d)@(User|Group|UID|GID) *PidFile *SpoolDir JobCheckpointDir PluginDir *Debug DebugFlags *LogFile *LogLevel LogTimeFormat SlurmdPort Port "
     "SchedulerPort SrunPortRange NodeAddr NodeHostname BcastAddr MpiParams CommunicationParameters DataParserParameters",
     NEEDLESS, "muster has its own files, ports and logs"},
    {"@(Message|TCP|Eio|BatchStart|GetEnv)Timeout KeepAliveTime EpilogMsgTime CompleteWait TreeWidth RoutePlugin GroupUpdate* CacheGroups "
     "FastSchedule InactiveLimit PriorityCalcPeriod SchedulerRootFilter SlurmdParameters=config_overrides ?(S)bcast* "
     "SchedulerParameters=@(bf_*|sched_*|defer*|default_queue_depth*|partition_job_depth*|batch_sched_delay*|max_rpc_cnt*|max_sched_time*|"
     "interval*|max_depend_depth*|build_queue_timeout*)",
     NEEDLESS, "it tunes Slurm's own workings"},
    {"MaxJobCount MaxJobId MaxArraySize MaxStepCount MaxTasksPerNode MaxNodeCount SchedulerParameters=@(max_array_tasks|max_script_size)*",
     NEEDLESS, "muster's limits are higher, and max_queued sets one for users"},
    {"KillWait", NEEDLESS, "there is no partition for it to hold in"},
    {"FirstJobId", NEEDLESS, "`muster move` carries over the next job id"},
    {"ProctrackType TaskPlugin* Cgroup* Constrain* Allowed@(RAM|Swap|Kmem)Space AllowedDevicesFile @(Max|Min)@(RAM|Swap|Kmem)* MemorySwappiness "
     "TaskAffinity IgnoreSystemd* EnableControllers MemLimitEnforce LaunchType AutoDetect GresTypes LinkSpeed BlockSizes",
     NEEDLESS, "an agent finds its hardware, and confines jobs, by itself"},
    {"MpiDefault JobRequeue ReturnToService PropagateResourceLimits* SelectType=*/cons_?(t)res SelectType=*/linear "
     "SelectTypeParameters=CR_@(CPU|Core|Memory|CPU_Memory|Core_Memory|ONE_TASK_PER_CORE|CORE_DEFAULT_DIST_BLOCK|Pack_Nodes) "
     "DependencyParameters=kill_invalid_depend SchedulerParameters=@(kill_invalid_depend|nohold_on_prolog_fail) "
     "PrologFlags=@(Alloc|Contain) LaunchParameters=@(use_interactive_step|enable_nss_slurm|send_gids|test_exec) "
     "HealthCheckNodeState=@(ANY|CYCLE|ANY,CYCLE|CYCLE,ANY) PriorityFlags=@(FAIR_TREE|CALCULATE_RUNNING) State=@(UNKNOWN|IDLE) "
     "AllocNodes=ALL MaxCPUsPerNode=@(UNLIMITED|INFINITE) MailProg=*/@(mail|mailx|s-nail|smail) PreemptParameters=@(youngest_first|reorder_count*|strict_order) "
     "TopologyParam=TopoOptional FairShareDampeningFactor=1 TopologyPlugin=*/@(default|flat)",
     NEEDLESS, SAME},

    {"EnforcePartLimits", NOT_CARRIED, "a job for several partitions is taken if any of them allows it"},
    {"SelectTypeParameters=CR_Socket*", NOT_CARRIED, "jobs get single CPUs, and not whole sockets; " FILTER},
    {"OverSubscribe Shared PreemptMode=gang SchedulerTimeSlice", NOT_CARRIED,
     "a CPU has one job at a time; to overbook, raise the nodes' resources_available.ncpus"},
    {"ExclusiveUser ExclusiveTopo MCS*", NOT_CARRIED, "users share nodes; set the queue's tasks_default.exclusive to keep them apart"},
    {"MaxCPUsPer@(Node|Socket) RestrictedCoresPerGPU CPUSpecList MemSpecLimit AllowSpecResourcesUsage CoreSpecPlugin", NOT_CARRIED,
     "a queue may use all of its nodes; lower their resources_available, or limit the queue with max_run_res"},
    {"Hidden PrivateData=!(cloud)", NOT_CARRIED, "every user sees all queues and jobs, but not their scripts or environments"},
    {"AllocNodes", NOT_CARRIED, "limit who submits from where with the queue's acl_users, as *@HOST"},
    {"ReqResv Alternate JobSubmitPlugins CliFilterPlugins JobFileAppend AccountingStorageEnforce=wckeys TrackWCKey", NOT_CARRIED, FILTER},
    {"GraceTime PreemptExemptTime PreemptParameters SchedulerParameters=preempt*", NOT_CARRIED,
     "a job can be preempted at any time, and then has its queue's kill_delay"},
    {"OverTimeLimit ResvOverRun", NOT_CARRIED, "a job ends at its time limit; raise kill_delay to give it longer"},
    {"PriorityWeight@(TRES|Assoc) TRESWeights Priority@(Flags|Parameters|SiteFactor*) FairShareDampeningFactor", NOT_CARRIED,
     "priority has five factors, and fair share is always Fair Tree; compare the order with `muster simulate`"},
    {"PriorityUsageResetPeriod", NOT_CARRIED, "usage only decays; to renew budgets, set each account's budget_period"},
    {"Resume* Suspend* Power* State=CLOUD PrivateData=cloud SlurmctldParameters=@(idle_on_node_suspend|power_save*)", NOT_CARRIED,
     "muster powers no node down; for nodes that come and go, make an elastic queue with a provision_command"},
    {"@(Prolog|Epilog)Slurmctld @(Task|Srun|Resv)@(Prolog|Epilog) PrEp* *PlugStack* UnkillableStepProgram PrologFlags ResumeFailProgram "
     "JobCompType JobContainerType NamespaceType SlurmEventHandler", NOT_CARRIED,
     "the only hooks are a node's prologue, epilogue and health_check, and submit filters; move the work into those"},
    {"MailProg MailDomain", NOT_CARRIED, "mail goes to the server's mailer, which is called as sendmail is; set that"},
    {"HealthCheckNodeState", NOT_CARRIED, "the health check runs on busy and idle nodes alike; have it look for itself"},
    {"UsePAM", NOT_CARRIED, "a job opens no PAM session; set its limits in the agent's systemd unit, and guard ssh with pam_muster"},
    {"KillOnBadExit WaitTime CpuBind", NOT_CARRIED, "set srun's own variable for it in the users' profile"},
    {"RequeueExit* MaxBatchRequeue", NOT_CARRIED, "an exit code requeues no job; have the script call scontrol requeue"},
    {"CpuFreq* GpuFreqDef AcctGather* ExtSensors*", NOT_CARRIED, "muster neither sets frequencies nor measures energy; use the node's prologue"},
    {"Checkpoint* PreemptType PreemptMode BurstBuffer* Federation* Scron* X11* NodeFeaturesPlugins Switch@(Type|Parameters) FrontendName "
     "VSizeFactor PropagatePrioProcess SallocDefaultCommand InteractiveStepOptions SelectType* Topology* *Parameters AccountingStorageEnforce",
     NOT_CARRIED, "muster has nothing like it; check whether the site needs it"},
    {0},
};
/* clang-format on */
