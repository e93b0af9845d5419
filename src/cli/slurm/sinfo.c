/* sinfo.c - partitions and their nodes. Nodes share a line if it would read the same for each. */
#include <stdio.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "cli/slurm/hosts.h"
#include "cli/slurm/json_listing.h"
#include "cli/slurm/listing.h"
#include "cli/slurm/node_fields.h"
#include "cli/slurm/reservations.h"
#include "cli/slurm/slurm.h"

/* Some are states that no node has here. */
#define STATES                                                                                     \
    "allocated,down,drain,drained,draining,drng,idle,mixed,no_respond,not_responding,powering_up," \
    "cloud,completing,fail,future,maint,npc,perfctrs,planned,power_down,powered_down,powering_"    \
    "down,reboot_issued,reboot_requested,reserved,resv,unknown"

/* clang-format off */
static const struct option_row rows[] = {
    {"partition", 'p', "NAME,...", WORKS, "only those partitions", "PARTITION"},
    {"nodes", 'n', "NODES", WORKS, "only those nodes"},
    {"states", 't', "STATE,...", WORKS, "only nodes in one of those states, or in all that are joined by &"},
    {"dead", 'd', NULL, WORKS, "only nodes that do not answer"},
    {"responding", 'r', NULL, WORKS, "only nodes that do"},
    {"Node", 'N', NULL, WORKS, "a line for each node of each partition"},
    {"summarize", 's', NULL, WORKS, "a line for each partition"},
    {"list-reasons", 'R', NULL, WORKS, "why nodes are out of service"},
    {"long", 'l', NULL, WORKS, "more fields"},
    {"exact", 'e', NULL, WORKS, "nodes of different sizes share no line"},
    {"format", 'o', "FORMAT", WORKS, "as in '%P %.6D', or %all", "FORMAT"},
    {"Format", 'O', "FIELD[:WIDTH],...", WORKS, "the same by names"},
    {"sort", 'S', "[-]LETTER,...", WORKS, "by those fields of --format", "SORT"},
    {"noheader", 'h', NULL, WORKS, "leave out the header"},
    {"noconvert", 0, NULL, WORKS, "sizes in megabytes, as they always are"},
    {"iterate", 'i', "SECONDS", WORKS, "list again and again"},
    {"reservation", 'T', NULL, WORKS, "list reservations"},
    JSON_ROWS,
    {"all", 'a', NULL, WORKS, NOTHING_HIDDEN, "ALL"},
    {"hide", 0, NULL, WORKS, NOTHING_HIDDEN},
    {"help", 0, NULL, WORKS, "print this", .heading = "Help options"},
    LISTING_ROWS,
};
/* clang-format on */

static bool names_one_of(const char *word, const char *names)
{
    EACH_ITEM (name, names)
        if (abbreviates(word, name.text))
            return true;
    return false;
}

static void check_states(const char *list)
{
    char *copy = copy_string(list);

    for (char *rest = copy, *word; (word = strsep(&rest, ",&"));)
        if (*trim(word) && !names_one_of(trim(word), "all," STATES))
            fatal(EXIT_FAILURE,
                  "Bad state string: \"%.32s\"; there are idle, mixed, allocated, drain and down",
                  word);
    free(copy);
}

static bool is_in_states(const struct slurm_node *node, const char *list)
{
    char *names = state_names_of(node), *copy = copy_string(list);
    bool is_in_one = false, is_in_all = true;

    for (char *rest = copy, *word; (word = strsep(&rest, ",&"));) {
        bool is_in = same_ignoring_case(word, "all") || names_one_of(trim(word), names);

        is_in_one |= is_in;
        is_in_all &= is_in;
    }
    free(copy);
    free(names);
    return strchr(list, '&') ? is_in_all : is_in_one;
}

static bool is_wanted(const struct options *options, const struct slurm_node *node)
{
    const char *states =
        given_or(options, "states", given(options, "list-reasons") ? "down,drain" : NULL);

    return (!states || is_in_states(node, states)) &&
           (!given(options, "nodes") || hosts_include(given(options, "nodes"), node->name)) &&
           !given(options, node->is_silent ? "responding" : "dead");
}

struct sinfo_line {
    char *key; /* how it reads without what is summed over its nodes */
    struct node_group group;
    struct tree_link link;
};

struct sinfo_lines {
    const struct options *options;
    const struct columns *columns;
    struct tree by_key;
    struct sinfo_line **all; /* in the order of their first nodes */
    size_t count;
};

static void add_to_line(struct sinfo_lines *lines, struct node_group own)
{
    const struct slurm_node *node = own.node;
    struct node_group alike = own;

    if (node && given(lines->options, "exact"))
        memcpy(alike.least, node->size, sizeof alike.least);

    char *text = columns_line(lines->columns, &alike);
    bool is_alone = node && given(lines->options, "Node");
    char *key = format_string("%s\n%s\n%s", is_alone ? own.partition->name : "",
                              is_alone ? node->name : "", text);
    struct sinfo_line *line = tree_find(&lines->by_key, &key);

    if (line) {
        free(key);
    } else {
        line = NEW(struct sinfo_line);
        *line = (struct sinfo_line){key, own};
        tree_insert(&lines->by_key, line);
        APPEND(lines->all, lines->count, line);
    }
    if (node && (!line->group.count || line->group.names[line->group.count - 1] != node->name))
        node_group_add(&line->group, node);
    free(text);
}

static void make_lines(struct sinfo_lines *lines, const struct inventory *inventory)
{
    const struct options *options = lines->options;
    bool *has_line = NEW_ARRAY(bool, inventory->partition_count);

    for (const struct slurm_node *node = inventory->nodes;
         node < inventory->nodes + inventory->node_count; node++) {
        for (size_t i = 0; i < inventory->partition_count; i++) {
            const struct partition *partition = &inventory->partitions[i];

            if (partition_has(partition, node) && passes(options, "partition", partition->name) &&
                is_wanted(options, node)) {
                add_to_line(lines, (struct node_group){inventory, partition, node});
                has_line[i] = true;
            }
        }
    }
    for (size_t i = 0; i < inventory->partition_count; i++)
        if (!has_line[i] && !given(options, "Node") && columns_have(lines->columns, "PR") &&
            passes(options, "partition", inventory->partitions[i].name))
            add_to_line(lines, (struct node_group){inventory, &inventory->partitions[i]});
    free(has_line);
}

static char *usual_format(const struct options *options, const struct inventory *inventory)
{
    bool is_long = given(options, "long");
    size_t partition_width = strlen("PARTITION"), node_width = strlen("NODELIST");

    for (size_t i = 0; i < inventory->partition_count; i++)
        partition_width = MAX(partition_width, strlen(inventory->partitions[i].name) + 1);
    for (size_t i = 0; i < inventory->node_count; i++)
        node_width = MAX(node_width, strlen(inventory->nodes[i].name));
    if (given(options, "summarize"))
        return format_string("%%%zuP %%.5a %%.10l %%.16F %%N", partition_width);
    if (given(options, "Node"))
        return format_string("%%%zuN %%.6D %%.%zuP %s", node_width + 1, partition_width,
                             is_long ? "%.11T %4c %.8z %.6m %.8d %.6w %.8f %20E" : "%6t");
    if (given(options, "list-reasons"))
        return copy_string(is_long ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N");
    return format_string("%%%zuP %%.5a %%.10l %s %%N", partition_width,
                         is_long ? "%.10s %.4r %.8h %.10g %.6D %.11T" : "%.6D %.6t");
}

static void list_lines(const struct options *options, const struct inventory *inventory,
                       const char *cluster)
{
    struct columns columns = {sinfo_fields, display_of(options)}, order = {sinfo_fields};
    struct sinfo_lines lines = {options, &columns, TREE(struct sinfo_line, link, by_text)};
    struct listing listing = listing_new(&columns, &order);
    char *usual = usual_format(options, inventory);

    read_columns(&columns, options, usual, "node");
    read_order(&order, given_or(options, "sort", given(options, "Node") ? "N,R" : "R,-t"));
    make_lines(&lines, inventory);
    for (size_t i = 0; i < lines.count; i++) {
        listing_add(&listing, &lines.all[i]->group);
        free(lines.all[i]->group.names);
        free(lines.all[i]->key);
        free(lines.all[i]);
    }
    print_header(&columns, options, cluster);
    listing_print(&listing);
    columns_free(&columns);
    columns_free(&order);
    free(lines.all);
    free(usual);
}

static void list_objects(const struct options *options, const struct inventory *inventory)
{
    struct json_listing listing = json_listing_begin(node_members, "nodes");

    for (const struct slurm_node *node = inventory->nodes;
         node < inventory->nodes + inventory->node_count; node++) {
        struct node_group group = {inventory, .node = node};

        node_group_add(&group, node);
        if (is_wanted(options, node))
            json_listing_add(&listing, &group);
        free(group.names);
    }
    json_listing_end();
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options;
    char **operands = read_options(&sinfo, &options, argc, argv);
    const char *cluster = named_cluster(muster, &options);

    if (given(&options, "reservation"))
        return list_reservations(muster, !given(&options, "noheader"));
    if (*operands)
        fatal(EXIT_FAILURE, "Unrecognized option: %.64s", *operands);
    check_states(given_or(&options, "states", ""));
    do {
        struct inventory inventory = take_inventory(muster);

        if (given(&options, "json") || given(&options, "yaml"))
            list_objects(&options, &inventory);
        else
            list_lines(&options, &inventory, cluster);
        inventory_free(&inventory);
    } while (await_repetition(&options));
    return 0;
}

const struct command sinfo = {
    "sinfo",
    "usage: sinfo [OPTION...]\n"
    "Lists the partitions and the states of their nodes.\n"
    "example: sinfo -o '%P %D %c %m %G %N'\n",
    run,
    &(struct option_table){rows, COUNT(rows)},
};
