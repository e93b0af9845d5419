#include "cli/slurm/scontrol_show.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "cli/slurm/hosts.h"
#include "cli/slurm/inventory.h"
#include "cli/slurm/selection.h"
#include "dialect/slurm/job_tables.h"
#include "dialect/slurm/layout.h"
#include "dialect/slurm/spelling.h"

static const char *line_break(bool on_one_line)
{
    return on_one_line ? " " : "\n   ";
}

static void print_job(void *context, const struct muster_job *job)
{
    bool on_one_line = *(bool *)context;
    struct text text = {0};

    describe_job(&text, job, line_break(on_one_line));
    printf("%s\n%s", text.data, on_one_line ? "" : "\n");
    text_free(&text);
}

int show_jobs(struct muster *muster, const char *names, bool on_one_line)
{
    struct selection selection = {&(struct options){0},    names,
                                  .history = names,        .visit = print_job,
                                  .context = &on_one_line, .with_estimates = true};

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
