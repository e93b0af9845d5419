#include "cli/slurm/node_fields.h"

#include <ctype.h>
#include <inttypes.h>
#include <pwd.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/units.h"

enum {
    BUSY,
    IDLE,
    OTHER,
};

enum {
    DRAIN_RANK = 0x200 /* Slurm's flag, which sorts a drained node before the others */
};

void node_group_add(struct node_group *group, const struct slurm_node *node)
{
    for (int i = 0; i < NODE_SIZES; i++) {
        group->least[i] = group->count ? MIN(group->least[i], node->size[i]) : node->size[i];
        group->most[i] = MAX(group->most[i], node->size[i]);
        group->total[i] += node->size[i];
    }
    group->nodes[node->used[CPUS] ? BUSY : takes_jobs(node) ? IDLE : OTHER]++;
    group->cpus[BUSY] += node->used[CPUS];
    group->cpus[takes_jobs(node) ? IDLE : OTHER] += node->size[CPUS] - node->used[CPUS];
    APPEND(group->names, group->count, (char *)node->name);
}

#define FIELD(function) DEFINE_FIELD(static, function, struct node_group, group)
#define PRINTED(function, ...)                                                                     \
    FIELD(function)                                                                                \
    {                                                                                              \
        text_printf(to, __VA_ARGS__);                                                              \
    }
#define NUMBER(function, number) PRINTED(function, "%" PRId64, (int64_t)(number))
#define LIMIT(function, member) PRINTED(function, "%.0" PRId64, group->partition->member)
#define NODE_TEXT(function, member) PRINTED(function, "%s", group->node ? group->node->member : "")
#define COUNTS(function, of)                                                                       \
    PRINTED(function, "%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64, (of)[BUSY], (of)[IDLE],      \
            (of)[OTHER], (of)[BUSY] + (of)[IDLE] + (of)[OTHER])
#define RANGE(function, size)                                                                      \
    PRINTED(function, "%" PRId64 "%s", group->least[size],                                         \
            group->most[size] > group->least[size] ? "+" : "")
#define IN_CAPITALS(function, other)                                                               \
    FIELD(function)                                                                                \
    {                                                                                              \
        size_t i = to->size;                                                                       \
        for (other(to, group, display); i < to->size; i++)                                         \
            to->data[i] = (char)toupper(to->data[i]);                                              \
    }

/* Partitions */

PRINTED(partition_name, "%s", group->partition->name)
PRINTED(marked_partition, "%s%s", group->partition->name, group->partition->is_default ? "*" : "")
PRINTED(is_default, "%s", group->partition->is_default ? "YES" : "NO")
PRINTED(availability, "%s", group->partition->availability)
PRINTED(partition_state, "%s%s", group->partition->availability,
        same(group->partition->availability, "inact") ? "ive" : "")
PRINTED(groups, "%s", group->partition->groups)
PRINTED(preemption, "%s", group->partition->preemption)
IN_CAPITALS(capital_partition_state, partition_state)
IN_CAPITALS(preempt_mode, preemption)
NUMBER(priority, group->partition->priority)
NUMBER(priority_factor, group->partition->priority_factor)
PRINTED(partition_qos, "%s", group->partition->qos)
LIMIT(min_nodes, min_nodes)
LIMIT(max_nodes, max_nodes)

#define SPAN(function, member, in_full)                                                            \
    FIELD(function)                                                                                \
    {                                                                                              \
        if (group->partition->member)                                                              \
            display_span(to, group->partition->member, in_full, display);                          \
    }

SPAN(time_limit, time_limit_s, false)
SPAN(default_time, default_time_s, false)
SPAN(full_time_limit, time_limit_s, true)
SPAN(full_default_time, default_time_s, true)

FIELD(job_size)
{
    int64_t least = MAX(group->partition->min_nodes, 1), most = group->partition->max_nodes;

    text_printf(to, "%" PRId64, least);
    if (most != least)
        text_printf(to, "-%s", most ? show_integer(most).text : "infinite");
}

FIELD(default_memory)
{
    if (group->partition->default_mb_per_cpu)
        text_printf(to, "CPU=%" PRId64, group->partition->default_mb_per_cpu);
}

/* Nodes */

NUMBER(node_count, group->count)
NUMBER(total_cpus, group->total[CPUS])
NUMBER(used_cpus, group->cpus[BUSY])
NUMBER(idle_cpus, group->total[CPUS] - group->cpus[BUSY])
NUMBER(used_memory, group->node ? group->node->used[MEMORY_MB] : 0)
COUNTS(node_counts, group->nodes)
COUNTS(cpu_counts, group->cpus)
PRINTED(busy_and_idle, "%" PRId64 "/%" PRId64, group->nodes[BUSY], group->nodes[IDLE])
NODE_TEXT(host, name)
NODE_TEXT(features, features)
NODE_TEXT(gres, gres)
NODE_TEXT(used_gres, used_gres)
NODE_TEXT(version, version)
NODE_TEXT(reason, reason)
RANGE(cpus, CPUS)
RANGE(memory, MEMORY_MB)
RANGE(disk, DISK_MB)
RANGE(sockets, SOCKETS)
RANGE(cores, CORES)

FIELD(topology)
{
    sockets(to, group, display);
    text_printf(to, ":");
    cores(to, group, display);
    text_printf(to, ":1");
}

FIELD(node_list)
{
    hostlist_compress(to, group->names, display->is_raw ? MIN(group->count, 1) : group->count);
}

FIELD(partitions)
{
    for (size_t i = 0; i < group->inventory->partition_count; i++) {
        if (partition_has(&group->inventory->partitions[i], group->node)) {
            text_separate(to, ",");
            text_printf(to, "%s", group->inventory->partitions[i].name);
        }
    }
}

FIELD(reason_user)
{
    if (group->node)
        text_add(to, group->node->reason_by, strcspn(group->node->reason_by, "@"));
}

FIELD(reason_user_and_uid)
{
    reason_user(to, group, display);

    const struct passwd *user = to->size ? getpwnam(to->data) : NULL;

    if (user)
        text_printf(to, "(%u)", user->pw_uid);
}

FIELD(reason_time)
{
    if (group->node && group->node->reason_ms)
        display_moment(to, group->node->reason_ms, display);
}

FIELD(signed_reason)
{
    const struct slurm_node *node = group->node;

    if (!takes_jobs(node))
        text_printf(to, "%s", node->reason);
    if (to->size && node->reason_ms) {
        text_printf(to, " [%.*s@", (int)strcspn(node->reason_by, "@"), node->reason_by);
        reason_time(to, group, display);
        text_printf(to, "]");
    }
}

PRINTED(comment, "%s", group->node &&takes_jobs(group->node) ? group->node->reason : "")

/* States */

static const struct state_name {
    const char *full, *brief;
} state_names[] = {[NODE_DOWN] = {"down", "down"},
                   [NODE_IDLE] = {"idle", "idle"},
                   [NODE_ALLOCATED] = {"allocated", "alloc"},
                   [NODE_MIXED] = {"mixed", "mix"}};

static struct state_name shown_state(const struct slurm_node *node)
{
    if (!node->is_drained && node->state == NODE_IDLE && node->is_reserved)
        return node->is_in_maintenance ? (struct state_name){"maint", "maint"}
                                       : (struct state_name){"reserved", "resv"};
    if (!node->is_drained)
        return state_names[node->state];
    return node->used[CPUS] ? (struct state_name){"draining", "drng"}
                            : (struct state_name){"drained", "drain"};
}

static void add_state(struct text *to, const struct slurm_node *node, bool in_full,
                      const struct display *display)
{
    if (node && display->is_raw)
        text_printf(to, "%u", node->state + (node->is_drained ? DRAIN_RANK : 0));
    else if (node)
        text_printf(to, "%s%s", in_full ? shown_state(node).full : shown_state(node).brief,
                    node->is_silent        ? "*"
                    : node->is_powering_up ? "#"
                                           : "");
}

FIELD(long_state)
{
    add_state(to, group->node, true, display);
}

FIELD(short_state)
{
    add_state(to, group->node, false, display);
}

static const char *state_flag(const struct slurm_node *node)
{
    return node->is_drained          ? "drain"
           : node->is_silent         ? "not_responding"
           : node->is_powering_up    ? "powering_up"
           : node->is_in_maintenance ? "maint"
           : node->is_reserved       ? "reserved"
                                     : "";
}

PRINTED(base_state, "%s", state_names[group->node->state].full)
PRINTED(flag, "%s", state_flag(group->node))

FIELD(whole_state)
{
    if (group->node)
        text_printf(to, "%s%s%s", state_names[group->node->state].full,
                    *state_flag(group->node) ? "+" : "", state_flag(group->node));
}

IN_CAPITALS(capital_state, whole_state)
IN_CAPITALS(capital_flag, flag)

char *state_names_of(const struct slurm_node *node)
{
    return format_string("%s,%s,%s,%s%s%s", state_names[node->state].full, shown_state(node).full,
                         shown_state(node).brief, state_flag(node),
                         node->is_silent ? ",no_respond" : "",
                         node->used[CPUS] ? ",allocated" : "");
}

/* Trackable resources */

/* Slurm's lists either allow or deny. */
static void add_rule(struct text *to, const char *what, const char *list)
{
    const char *separator = "";

    text_printf(to, "%s%s=%s", *list == '-' ? "Deny" : "Allow", what, *list ? "" : "ALL");
    EACH_ITEM (item, list) {
        text_printf(to, "%s%s", separator, item.text + (*list == '-' && *item.text == '-'));
        separator = ",";
    }
}

FIELD(accounts_rule)
{
    add_rule(to, "Accounts", group->partition->accounts);
}

FIELD(qos_rule)
{
    add_rule(to, "Qos", group->partition->allowed_qos);
}

static void add_tres(struct text *to, const int64_t *size, size_t nodes, bool has_billing,
                     const struct display *display)
{
    text_printf(to, "cpu=%" PRId64 ",mem=", size[CPUS]);
    display_size(to, size[MEMORY_MB] * MIB, &(struct display){.unit = display->unit});
    if (nodes)
        text_printf(to, ",node=%zu", nodes);
    if (has_billing)
        text_printf(to, ",billing=%" PRId64, size[CPUS]);
    if (size[GPUS])
        text_printf(to, ",gres/gpu=%" PRId64, size[GPUS]);
}

FIELD(tres)
{
    add_tres(to, group->total, group->partition ? group->count : 0, true, display);
}

FIELD(used_tres)
{
    if (group->node->used[CPUS])
        add_tres(to, group->node->used, 0, false, display);
}

/* clang-format off */
const struct field sinfo_fields[] = {
    {"AllocMem", used_memory, NULL, "ALLOCMEM"},
    {"AllocNodes", NULL, "all", "ALLOCNODES", 'S'},
    {"Available", availability, NULL, "AVAIL", 'a'},
    {"Cluster", NULL, "N/A", "CLUSTER", 'V'},
    {"Comment", comment, "(null)", "COMMENT"},
    {"Cores", cores, NULL, "CORES", 'Y'},
    {"CPUs", cpus, NULL, "CPUS", 'c'},
    {"CPUsLoad", NULL, "N/A", "CPU_LOAD", 'O'},
    {"CPUsState", cpu_counts, NULL, "CPUS(A/I/O/T)", 'C'},
    {"DefaultTime", default_time, "n/a", "DEFAULTTIME", 'L'},
    {"Disk", disk, NULL, "TMP_DISK", 'd'},
    {"Extra", NULL, "(null)", "EXTRA"},
    {"Features", features, "(null)", "AVAIL_FEATURES", 'f'},
    {"Features_Act", features, "(null)", "ACTIVE_FEATURES", 'b'},
    {"FreeMem", NULL, "N/A", "FREE_MEM", 'e'},
    {"Gres", gres, "(null)", "GRES", 'G'},
    {"GresUsed", used_gres, "gpu:0", "GRES_USED"},
    {"Groups", groups, "all", "GROUPS", 'g'},
    {"MaxCPUsPerNode", NULL, "UNLIMITED", "MAX_CPUS_PER_NODE", 'B'},
    {"Memory", memory, NULL, "MEMORY", 'm'},
    {"NodeAddr", host, NULL, "NODE_ADDR", 'o'},
    {"NodeAI", busy_and_idle, NULL, "NODES(A/I)", 'A'},
    {"NodeAIOT", node_counts, NULL, "NODES(A/I/O/T)", 'F'},
    {"NodeHost", host, NULL, "HOSTNAMES", 'n'},
    {"NodeList", node_list, NULL, "NODELIST", 'N'},
    {"Nodes", node_count, NULL, "NODES", 'D'},
    {"OverSubscribe,Share", NULL, "NO", "OVERSUBSCRIBE", 'h'},
    {"Partition", marked_partition, NULL, "PARTITION", 'P'},
    {"PartitionName", partition_name, NULL, "PARTITION", 'R'},
    {"Port", NULL, "0", "PORT"},
    {"PreemptMode", preempt_mode, NULL, "PREEMPT_MODE", 'M'},
    {"PriorityJobFactor", priority_factor, NULL, "PRIO_JOB_FACTOR", 'I'},
    {"PriorityTier", priority, NULL, "PRIO_TIER", 'p'},
    {"Reason", reason, "none", "REASON", 'E'},
    {"Root", NULL, "no", "ROOT", 'r'},
    {"Size", job_size, NULL, "JOB_SIZE", 's'},
    {"SocketCoreThread", topology, NULL, "S:C:T", 'z'},
    {"Sockets", sockets, NULL, "SOCKETS", 'X'},
    {"StateCompact", short_state, "n/a", "STATE", 't'},
    {"StateComplete", whole_state, "n/a", "STATECOMPLETE"},
    {"StateLong", long_state, "n/a", "STATE", 'T'},
    {"Threads", NULL, "1", "THREADS", 'Z'},
    {"Time", time_limit, "infinite", "TIMELIMIT", 'l'},
    {"TimeStamp", reason_time, "Unknown", "TIMESTAMP", 'H'},
    {"User", reason_user, "Unknown", "USER", 'u'},
    {"UserLong", reason_user_and_uid, "Unknown", "USER", 'U'},
    {"Version", version, "N/A", "VERSION", 'v'},
    {"Weight", NULL, "1", "WEIGHT", 'w'},
    {0}};

const struct field node_record[] = {
    {"NodeName=", host},
    {" CoresPerSocket=", cores},
    {" \nCPUAlloc=", used_cpus},
    {" CPUEfctv=", cpus},
    {" CPUTot=", cpus},
    {" CPULoad=N/A\nAvailableFeatures=", features, "(null)"},
    {"\nActiveFeatures=", features, "(null)"},
    {"\nGres=", gres, "(null)"},
    {"\nNodeAddr=", host},
    {" NodeHostName=", host},
    {" Version=", version},
    {"\nRealMemory=", memory},
    {" AllocMem=", used_memory},
    {" FreeMem=N/A Sockets=", sockets},
    {" Boards=1\nState=", capital_state},
    {" ThreadsPerCore=1 TmpDisk=", disk},
    {" Weight=1 Owner=N/A MCS_label=N/A\nPartitions=", partitions, ""},
    {" \nBootTime=None SlurmdStartTime=None\nLastBusyTime=Unknown\nCfgTRES=", tres},
    {"\nAllocTRES=", used_tres, ""},
    {"\nCapWatts=n/a\nCurrentWatts=0 AveWatts=0\nExtSensorsJoules=n/s ExtSensorsWatts=0 ExtSensorsTemp=", NULL, "n/s"},
    {"\nReason=", signed_reason},
    {"\nComment=", comment},
    {0}};

const struct field partition_record[] = {
    {"PartitionName=", partition_name},
    {"\nAllowGroups=", groups, "ALL"},
    {" ", accounts_rule},
    {" ", qos_rule},
    {"\nAllocNodes=ALL Default=", is_default},
    {" QoS=", partition_qos, "N/A"},
    {"\nDefaultTime=", full_default_time, "NONE"},
    {" DisableRootJobs=NO ExclusiveUser=NO GraceTime=0 Hidden=NO\nMaxNodes=", max_nodes, "UNLIMITED"},
    {" MaxTime=", full_time_limit, "UNLIMITED"},
    {" MinNodes=", min_nodes, "0"},
    {" LLN=NO MaxCPUsPerNode=UNLIMITED\nNodes=", node_list, "(null)"},
    {"\nPriorityJobFactor=", priority_factor},
    {" PriorityTier=", priority},
    {" RootOnly=NO ReqResv=NO OverSubscribe=NO\nOverTimeLimit=NONE PreemptMode=", preempt_mode},
    {"\nState=", capital_partition_state},
    {" TotalCPUs=", total_cpus},
    {" TotalNodes=", node_count},
    {" SelectTypeParameters=NONE\nJobDefaults=(null)\nDefMemPer", default_memory, "Node=UNLIMITED"},
    {" MaxMemPerNode=UNLIMITED\nTRES=", tres},
    {0}};

const struct field node_members[] = {
    {"name", host},
    {"address", host},
    {"hostname", host},
    {"state", base_state},
    {"*state_flags", capital_flag},
    {"*partitions", partitions},
    {"features", features},
    {"active_features", features},
    {"gres", gres},
    {"gres_used", used_gres, "gpu:0"},
    {"#boards", NULL, "1"},
    {"#sockets", sockets},
    {"#cores", cores},
    {"#threads", NULL, "1"},
    {"#cpus", cpus},
    {"#alloc_cpus", used_cpus},
    {"#idle_cpus", idle_cpus},
    {"#real_memory", memory},
    {"#alloc_memory", used_memory},
    {"#temporary_disk", disk},
    {"#weight", NULL, "1"},
    {"tres", tres},
    {"tres_used", used_tres},
    {"comment", comment},
    {"reason", reason},
    {"#reason_changed_at", reason_time, "0"},
    {"reason_set_by_user", reason_user},
    {"slurmd_version", version},
    {0}};
/* clang-format on */
