/* scontrol_config.c - the cluster as a slurm.conf would describe it, for tools that ask. */
#include <pwd.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "cli/slurm/scontrol.h"
#include "dialect/slurm/spelling.h"

/* A plugin's name stands for the one that muster is most like. */
/* clang-format off */
static const struct parameter {
    const char *name, *value; /* that it has unless the attribute is set */
    const char *attribute;    /* the server's */
    const char *unit;
} parameters[] = {
    {"AccountingStorageEnforce", "none"},
    {"AccountingStorageTRES", "cpu,mem,node,billing,gres/gpu"},
    {"AccountingStorageType", "accounting_storage/slurmdbd"},
    {"AccountingStoreFlags", "job_comment"},
    {"AcctGatherEnergyType", "acct_gather_energy/none"},
    {"AcctGatherProfileType", "acct_gather_profile/none"},
    {"AllowSpecResourcesUsage", "No"},
    {"BurstBufferType", "(null)"},
    {"ClusterName", NULL},
    {"CoreSpecPlugin", "core_spec/none"},
    {"CpuFreqGovernors", "(null)"},
    {"DefMemPerCPU", "UNLIMITED", "default_chunk.pmem"},
    {"DependencyParameters", "kill_invalid_depend"},
    {"EnforcePartLimits", "ANY"},
    {"FederationParameters", "(null)"},
    {"GresTypes", "gpu"},
    {"InactiveLimit", "0 sec"},
    {"JobAcctGatherType", "jobacct_gather/linux"},
    {"JobCompType", "jobcomp/none"},
    {"JobFileAppend", "0"},
    {"JobRequeue", "1"},
    {"JobSubmitPlugins", "(null)"},
    {"KillOnBadExit", "0"},
    {"LaunchParameters", "(null)"},
    {"MailProg", "sendmail", "mailer"},
    {"MaxArraySize", "4194304"},
    {"MaxMemPerNode", "UNLIMITED"},
    {"MaxTasksPerNode", "512"},
    {"MinJobAge", "0", "job_history_duration", " sec"},
    {"MpiDefault", "none"},
    {"NodeFeaturesPlugins", "(null)"},
    {"OverTimeLimit", "0 min"},
    {"PreemptMode", "OFF"},
    {"PreemptType", "preempt/partition_prio"},
    {"PriorityType", "priority/basic"},
    {"PrivateData", "none"},
    {"ProctrackType", "proctrack/linuxproc"},
    {"PrologFlags", "(null)"},
    {"PropagateResourceLimits", "ALL"},
    {"PropagateResourceLimitsExcept", "(null)"},
    {"ReturnToService", "2"},
    {"SchedulerParameters", "enable_user_top"},
    {"SchedulerType", "sched/backfill"},
    {"SelectType", "select/cons_tres"},
    {"SelectTypeParameters", "CR_CORE_MEMORY"},
    {"SlurmdParameters", "(null)"},
    {"SlurmdTimeout", "0", "node_down_after", " sec"},
    {"SlurmdUser", "root(0)"},
    {"SLURM_VERSION", "22.05.0"},
    {"SrunPortRange", "0-0"},
    {"SwitchType", "switch/none"},
    {"TaskPlugin", "task/cgroup"},
    {"TaskPluginParam", "(null type)"},
    {"TopologyPlugin", "topology/none"},
    {"TrackWCKey", "No"},
    {"WaitTime", "0 sec"},
};
/* clang-format on */

/* The nearest thing is the first manager besides root. */
static void print_slurm_user(const struct muster_object *server)
{
    const struct passwd *user = NULL;

    EACH_ITEM (manager, text_of(server, "managers", "")) {
        manager.text[strcspn(manager.text, "@")] = '\0';
        if (!user && !same(manager.text, "root"))
            user = getpwnam(manager.text);
    }
    printf("%-23s = %s(%u)\n", "SlurmUser", user ? user->pw_name : "root", user ? user->pw_uid : 0);
}

static void print_parameters(void *context, const struct muster_object *server)
{
    (void)context;
    ARRAY_EACH (parameter, parameters) {
        const struct muster_value *value =
            parameter->attribute ? muster_get(server, parameter->attribute) : NULL;
        struct shown number =
            show_integer(value ? value->number / (value->type == MUSTER_SIZE ? MIB : 1) : 0);

        printf("%-23s = %s%s\n", parameter->name,
               value              ? value->type == MUSTER_TEXT ? value->text : number.text
               : parameter->value ? parameter->value
                                  : server->name,
               parameter->unit ? parameter->unit : "");
    }
    print_slurm_user(server);
}

int scontrol_config(const struct scontrol_call *call)
{
    printf("Configuration data as of %s\n", show_moment(wall_ms(), NULL).text);
    require(call->muster,
            muster_list(call->muster, MUSTER_SERVER, NULL, NULL, print_parameters, NULL));
    putchar('\n');
    return scontrol_ping(call);
}

static void print_head(void *has_leader, const struct muster_object *object)
{
    if (object->kind == MUSTER_SERVER)
        *(bool *)has_leader = muster_get(object, "leader");
    if (object->kind == MUSTER_HEAD)
        printf("Slurmctld(%s) at %s is %s\n",
               same(text_of(object, "role", ""), "leader") ? "primary" : "backup", object->name,
               number_of(object, "reachable", false) ? "UP" : "DOWN");
}

int scontrol_ping(const struct scontrol_call *call)
{
    bool has_leader = false;

    return report(call->muster, muster_survey(call->muster, print_head, &has_leader)) ||
           !has_leader;
}
