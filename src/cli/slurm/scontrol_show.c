#include "cli/slurm/scontrol_show.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "dialect/slurm/columns.h"
#include "cli/slurm/inventory.h"
#include "dialect/slurm/job_fields.h"
#include "dialect/slurm/layout.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"

static JOB_FIELD(array_if_any)
{
    if (strchr(((const struct muster_object *)job)->name, '['))
        job_array_id(to, job, detail);
}

/* Each letter is what comes before the field. One that shows nothing is left out. */
static const struct field job_record[] = {
    {0, "JobId", NULL, job_id},
    {' ', "ArrayJobId", NULL, array_if_any},
    {' ', "ArrayTaskId", NULL, job_index, ""},
    {' ', "JobName", NULL, job_text, "Job_Name"},
    {'\n', "UserId", NULL, job_text, "euser"},
    {' ', "GroupId", NULL, job_text, "egroup"},
    {'\n', "Priority", NULL, job_priority},
    {' ', "Account", NULL, job_text, "Account_Name=(null)"},
    {'\n', "JobState", NULL, job_state_name},
    {' ', "Reason", NULL, job_reason},
    {' ', "Dependency", NULL, job_text, "depend=(null)"},
    {'\n', "Requeue", NULL, job_number, "Rerunable"},
    {' ', "Restarts", NULL, job_restarts},
    {' ', "ExitCode", NULL, job_exit_code},
    {'\n', "RunTime", NULL, job_full_span, "resources_used.walltime=00:00:00"},
    {' ', "TimeLimit", NULL, job_full_span, "Resource_List.walltime=UNLIMITED"},
    {'\n', "SubmitTime", NULL, job_moment, "ctime"},
    {'\n', "StartTime", NULL, job_start, "Unknown"},
    {' ', "EndTime", NULL, job_end, "Unknown"},
    {'\n', "Partition", NULL, job_text, "queue"},
    {'\n', "NodeList", NULL, job_nodes, "(null)"},
    {'\n', "BatchHost", NULL, job_first_node, ""},
    {'\n', "NumNodes", NULL, job_node_count},
    {' ', "NumCPUs", NULL, job_number, "Resource_List.ncpus"},
    {'\n', "TRES", NULL, job_resources},
    {'\n', "MinMemoryNode", NULL, job_memory},
    {'\n', "WorkDir", NULL, job_text, "directory"},
    {'\n', "Comment", NULL, job_text, "remark"},
    {'\n', "StdErr", NULL, job_path, "Error_Path"},
    {'\n', "StdOut", NULL, job_path, "Output_Path"},
    {0}};

static const char *line_break(bool on_one_line)
{
    return on_one_line ? " " : "\n   ";
}

static void print_job(void *context, const struct muster_object *job)
{
    bool on_one_line = *(bool *)context;

    for (const struct field *field = job_record; field->names; field++) {
        struct text value = {0};

        field->show(&value, job, field->detail);
        if (value.size)
            printf("%s%s=%s", field->letter ? line_break(on_one_line || field->letter == ' ') : "",
                   field->names, make_printable(value.data));
        text_free(&value);
    }
    puts(on_one_line ? "" : "\n");
}

int show_jobs(struct muster *muster, const char *names, bool on_one_line)
{
    struct selection selection = {&(struct options){0}, names, .history = names, .visit = print_job,
                                  .context = &on_one_line};

    return select_jobs(muster, &selection) && fputs(UNKNOWN_JOB, stderr) >= 0;
}

static void print_in_capitals(const char *text)
{
    while (*text)
        putchar(toupper(*text++));
}

static void print_node(const struct inventory *inventory, const struct slurm_node *node,
                       const char *next)
{
    const char *separator = "";

    printf("NodeName=%s%sCPUAlloc=%" PRId64 " CPUTot=%" PRId64
           "%sAvailableFeatures=%s%sGres=%s%.0" PRId64 "%sRealMemory=%" PRId64 " AllocMem=%" PRId64
           "%sState=",
           node->name, next, node->used_cpus, node->cpus, next, node->features, next,
           node->gpus ? "gpu:" : "(null)", node->gpus, next, node->mem_bytes / MIB,
           node->used_mem_bytes / MIB, next);
    print_in_capitals(same(node->state, "drained")    ? "idle+drain"
                      : same(node->state, "draining") ? "mixed+drain"
                                                      : node->state);
    printf("%sPartitions=", next);
    for (size_t i = 0; i < inventory->partition_count; i++) {
        if (partition_has(&inventory->partitions[i], node)) {
            printf("%s%s", separator, inventory->partitions[i].name);
            separator = ",";
        }
    }
    if (!node->is_usable)
        printf("%sReason=%s", next, make_printable(node->comment));
}

int show_nodes(struct muster *muster, const char *names, bool on_one_line)
{
    struct inventory inventory = take_inventory(muster);
    bool is_found = !names;

    for (size_t i = 0; i < inventory.node_count; i++) {
        if (names && !hosts_include(names, inventory.nodes[i].name))
            continue;
        print_node(&inventory, &inventory.nodes[i], line_break(on_one_line));
        puts(on_one_line ? "" : "\n");
        is_found = true;
    }
    if (!is_found)
        printf("Node %s not found\n", names);
    inventory_free(&inventory);
    return !is_found;
}

static void print_partition(const struct inventory *inventory, const struct partition *partition,
                            const char *next)
{
    struct layout cpus = {0};
    struct text nodes = {0};

    for (size_t i = 0; i < inventory->node_count; i++)
        if (partition_has(partition, &inventory->nodes[i]))
            layout_add(&cpus, inventory->nodes[i].name, inventory->nodes[i].cpus);
    layout_print_nodes(&nodes, &cpus);
    printf("PartitionName=%s%sDefault=%s%sDefaultTime=%s MaxTime=%s%sNodes=%s%sState=",
           partition->name, next, partition->is_default ? "YES" : "NO", next,
           partition->default_time_s ? show_span(partition->default_time_s, true).text : "NONE",
           partition->time_limit_s ? show_span(partition->time_limit_s, true).text : "UNLIMITED",
           next, text_string(&nodes), next);
    print_in_capitals(partition->availability);
    printf(" TotalCPUs=%" PRId64 " TotalNodes=%zu", layout_total(&cpus), cpus.nodes.count);
    text_free(&nodes);
    layout_free(&cpus);
}

int show_partitions(struct muster *muster, const char *names, bool on_one_line)
{
    struct inventory inventory = take_inventory(muster);
    bool is_found = !names;

    for (size_t i = 0; i < inventory.partition_count; i++) {
        if (names && !list_has(names, inventory.partitions[i].name))
            continue;
        print_partition(&inventory, &inventory.partitions[i], line_break(on_one_line));
        puts(on_one_line ? "" : "\n");
        is_found = true;
    }
    if (!is_found)
        printf("Partition %s not found\n", names);
    inventory_free(&inventory);
    return !is_found;
}
