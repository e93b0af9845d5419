/* sinfo.c - partitions and their nodes. Nodes share a line if it would read the same for each. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "cli/slurm/hosts.h"
#include "cli/slurm/inventory.h"
#include "cli/slurm/listing.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/columns.h"
#include "dialect/slurm/options.h"
#include "dialect/slurm/spelling.h"

enum {
    BUSY,
    IDLE,
    OTHER,
};

/* With no names yet, it reads the same as every group that its node could join. */
struct node_group {
    const struct partition *partition;
    const struct slurm_node *node; /* the first */
    char *key;
    struct words names;
    int64_t nodes[3], cpus[3];
};

#define FIELD(name, ...)                                                                           \
    static void name(struct text *to, const void *row, const char *detail)                         \
    {                                                                                              \
        const struct node_group *group = row;                                                      \
        (void)detail;                                                                              \
        text_printf(to, __VA_ARGS__);                                                              \
    }
#define COUNTS(of)                                                                                 \
    "%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64, of[BUSY], of[IDLE], of[OTHER],                 \
        of[BUSY] + of[IDLE] + of[OTHER]

FIELD(partition, "%s%s", group->partition->name, group->partition->is_default ? detail : "")
FIELD(availability, "%s", group->partition->availability)
FIELD(time_limit, "%s",
      group->partition->time_limit_s ? show_span(group->partition->time_limit_s, false).text
                                     : "infinite")
FIELD(node_count, "%zu", group->names.count)
FIELD(node_counts, COUNTS(group->nodes))
FIELD(busy_and_idle, "%" PRId64 "/%" PRId64, group->nodes[BUSY], group->nodes[IDLE])
FIELD(cpu_counts, COUNTS(group->cpus))
FIELD(host, "%s", group->node->name)
FIELD(state, "%s", group->node->state)
FIELD(short_state, "%s", group->node->short_state)
FIELD(cpus, "%" PRId64, group->node->cpus)
FIELD(memory, "%" PRId64, group->node->mem_bytes / MIB)
FIELD(used_memory, "%" PRId64, group->node->used_mem_bytes / MIB)
FIELD(gpus, "%s%.0" PRId64, group->node->gpus ? "gpu:" : "(null)", group->node->gpus)
FIELD(features, "%s", group->node->features)
FIELD(reason, "%s", group->node->comment)

static void node_list(struct text *to, const void *row, const char *detail)
{
    const struct node_group *group = row;

    (void)detail;
    hostlist_compress(to, group->names.all, group->names.count);
}

static const struct field fields[] = {{'P', "Partition", "PARTITION", partition, "*"},
                                      {'R', "PartitionName", "PARTITION", partition, ""},
                                      {'a', "Available", "AVAIL", availability},
                                      {'l', "Time", "TIMELIMIT", time_limit},
                                      {'D', "Nodes", "NODES", node_count},
                                      {'F', "NodeAIOT", "NODES(A/I/O/T)", node_counts},
                                      {'A', "NodeAI", "NODES(A/I)", busy_and_idle},
                                      {'C', "CPUsState", "CPUS(A/I/O/T)", cpu_counts},
                                      {'N', "NodeList", "NODELIST", node_list},
                                      {'n', "NodeHost", "HOSTNAMES", host},
                                      {'T', "StateLong", "STATE", state},
                                      {'t', "StateCompact", "STATE", short_state},
                                      {'c', "CPUs", "CPUS", cpus},
                                      {'m', "Memory", "MEMORY", memory},
                                      {0, "AllocMem", "ALLOCMEM", used_memory},
                                      {'G', "Gres", "GRES", gpus},
                                      {'f', "Features", "AVAIL_FEATURES", features},
                                      {'E', "Reason", "REASON", reason},
                                      {0}};

static const struct option_row rows[] = {
    {"partition", 'p', VALUE}, {"nodes", 'n', VALUE},    {"states", 't', VALUE},
    {"Node", 'N', FLAG},       {"summarize", 's', FLAG}, {"list-reasons", 'R', FLAG},
    {"long", 'l', FLAG},       {"format", 'o', VALUE},   {"Format", 'O', VALUE},
    {"noheader", 'h', FLAG},   {"sort", 'S', VALUE},     {"all", 'a', FLAG},
    {"exact", 'e', FLAG}};

static bool is_wanted(const struct options *options, const struct slurm_node *node)
{
    return (passes(options, "states", node->state) ||
            passes(options, "states", node->short_state)) &&
           (!given(options, "nodes") || hosts_include(given(options, "nodes"), node->name)) &&
           (!given(options, "list-reasons") || !node->is_usable);
}

static void join(struct node_group *group, const struct slurm_node *node)
{
    words_add(&group->names, copy_string(node->name));
    group->nodes[node->used_cpus ? BUSY : node->is_usable ? IDLE : OTHER]++;
    group->cpus[BUSY] += node->used_cpus;
    group->cpus[node->is_usable ? IDLE : OTHER] += node->cpus - node->used_cpus;
}

static void list_partition(struct listing *listing, const struct options *options,
                           const struct inventory *inventory, const struct partition *partition)
{
    struct node_group *groups = NULL;
    size_t count = 0;

    for (const struct slurm_node *node = inventory->nodes;
         node < inventory->nodes + inventory->node_count; node++) {
        if (!partition_has(partition, node) || !is_wanted(options, node))
            continue;

        struct node_group own = {partition, node};
        size_t i = given(options, "Node") ? count : 0;

        own.key = columns_line(listing->columns, &own);
        while (i < count && !same(groups[i].key, own.key))
            i++;
        if (i == count)
            APPEND(groups, count, own);
        else
            free(own.key);
        join(&groups[i], node);
    }
    for (size_t i = 0; i < count; i++) {
        listing_add(listing, &groups[i]);
        words_free(&groups[i].names);
        free(groups[i].key);
    }
    free(groups);
}

static char *usual_format(const struct options *options, const struct inventory *inventory)
{
    const char *more = given(options, "long") ? " %.4c %.6m %.8f %E" : "";
    size_t partition_width = strlen("PARTITION"), node_width = strlen("NODELIST");

    for (size_t i = 0; i < inventory->partition_count; i++)
        partition_width = MAX(partition_width, strlen(inventory->partitions[i].name) + 1);
    for (size_t i = 0; i < inventory->node_count; i++)
        node_width = MAX(node_width, strlen(inventory->nodes[i].name));
    if (given(options, "list-reasons"))
        return copy_string("%20E %N");
    if (given(options, "Node"))
        return format_string("%%%zuN %%.6D %%.%zuP %%6t%s", node_width + 1, partition_width, more);
    return format_string("%%%zuP %%.5a %%.10l %s%s %%N", partition_width,
                         given(options, "summarize") ? "%.16F" : "%.6D %.6t", more);
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options = OPTIONS(rows);
    struct columns columns = {0}, order = {0};
    struct listing listing = listing_new(&columns, &order);

    if (*read_options(&options, argc, argv, false))
        usage_error(&sinfo);

    struct inventory inventory = take_inventory(muster);
    char *usual = usual_format(&options, &inventory);

    read_columns(&columns, fields, &options, usual);
    read_order(&order, fields, given_or(&options, "sort", given(&options, "Node") ? "N,R" : "R,t"));
    if (!given(&options, "noheader"))
        columns_print(&columns, NULL);
    for (size_t i = 0; i < inventory.partition_count; i++)
        if (passes(&options, "partition", inventory.partitions[i].name))
            list_partition(&listing, &options, &inventory, &inventory.partitions[i]);
    listing_print(&listing);
    columns_free(&columns);
    columns_free(&order);
    inventory_free(&inventory);
    free(usual);
    return 0;
}

const struct command sinfo = {
    "sinfo",
    "usage: sinfo [-p PARTITION,...] [-n NODES] [-t STATE,...] [-N | -s | -R] [-l] [-o FORMAT | -O "
    "FIELDS]\n"
    "             [-h] [-S ORDER]\n"
    "-N gives each node a line, -s each partition one, and -R says why nodes are out of service.\n"
    "example: sinfo -o '%P %D %c %m %G %N'\n",
    run,
};
