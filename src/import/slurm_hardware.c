/* slurm_hardware.c - the types of GPU in gres.conf, and the switches in topology.conf. */

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/units.h"
#include "import/slurm.h"

enum {
    MAX_SWITCH_DEPTH = 16,
    MAX_TYPES_BYTES = 1024
};

static int64_t count_devices(const struct conf_section *line)
{
    struct old_setting *files = conf_get(line, "File,Files");
    char *list = copy_string(files ? files->value : "");
    struct text names = {0};
    int64_t count = 0;

    /* Paths have ranges as hosts do, but a host's name has no slash. */
    for (char *slash = list; (slash = strchr(slash, '/'));)
        *slash = 'x';
    hostlist_expand(list, &names, &(struct error){0});
    free(list);
    EACH_WORD (name, text_bytes(&names))
        count++;
    text_free(&names);
    return conf_number(conf_get(line, "Count"), count ? count : 1);
}

static void list_gpus(struct imported_node *node, struct old_setting *type, int64_t count)
{
    if (!node || !node->ngpus || node->has_gpu_types || node->listed_gpus.size > MAX_TYPES_BYTES)
        return;
    node->type_source = type;
    text_separate(&node->listed_gpus, ",");
    text_printf(&node->listed_gpus, "%s:%s", type->value, show_integer(count).text);
}

/* A line that names no node is for every node that has a copy of the file. */
static void import_gres_line(struct slurm_import *import, const struct conf_section *line)
{
    struct old_setting *hosts = conf_get(line, "NodeName"), *type = conf_get(line, "Type");
    int64_t count = count_devices(line);
    struct text names = {0};

    for (size_t i = 0; i < line->count; i++)
        mark_needless(
            line->settings[i],
            "slurm.conf has the counts, and an agent finds its devices and their nearest CPUs");
    if (!type || !conf_is(conf_get(line, "Name"), "gpu"))
        return;
    if (hosts && expand_hosts(import, hosts, &names)) {
        EACH_WORD (name, text_bytes(&names))
            list_gpus(tree_find(&import->nodes, &name), type, count);
    } else if (!hosts &&
               (import->names_expanded += tree_count(&import->nodes)) < MAX_EXPANDED_NAMES) {
        TREE_EACH (struct imported_node, node, &import->nodes)
            list_gpus(node, type, count);
    }
    text_free(&names);
}

bool import_gres_conf(struct slurm_import *import, struct error *error)
{
    struct conf_file file = {0};
    bool ok = read_beside(import, "gres.conf", "NodeName,Name", &file, error);

    for (size_t i = 0; ok && i < file.line_count; i++)
        import_gres_line(import, &file.lines[i]);
    TREE_EACH (const struct imported_node, node, &import->nodes)
        if (node->listed_gpus.size)
            carry(import->site, node->type_source, (struct object_name){MUSTER_NODE, node->name},
                  "resources_available.gpu_type", node->listed_gpus.data);
    conf_file_free(&file);
    return ok;
}

struct uplink_to {
    const char *name; /* of the switch below */
    const char *parent;
    struct tree_link link;
};

/* In a fat tree a switch has several above it, which all reach the same nodes. The first counts. */
static void note_children(struct slurm_import *import, const struct conf_section *line,
                          struct tree *uplinks)
{
    struct old_setting *children = conf_get(line, "Switches");
    struct text names = {0};

    if (children && expand_hosts(import, children, &names))
        mark_carried(children);
    EACH_WORD (name, text_bytes(&names)) {
        if (tree_find(uplinks, &name))
            continue;

        struct uplink_to *uplink = NEW(struct uplink_to);

        *uplink = (struct uplink_to){copy_string(name), line->settings[0]->value};
        tree_insert(uplinks, uplink);
    }
    mark_carried(line->settings[0]);
    text_free(&names);
}

/* NULL if the switches above it go round in a circle. */
static char *path_of(const struct tree *uplinks, const char *leaf)
{
    char *path = copy_string(leaf);
    int depth = 0;

    for (const struct uplink_to *up = tree_find(uplinks, &leaf); up && path;
         up = tree_find(uplinks, &up->parent)) {
        char *longer = ++depth < MAX_SWITCH_DEPTH ? format_string("%s/%s", up->parent, path) : NULL;

        free(path);
        path = longer;
    }
    return path;
}

static void import_leaf(struct slurm_import *import, const struct conf_section *line,
                        const struct tree *uplinks)
{
    struct old_setting *hosts = conf_get(line, "Nodes");
    char *path = path_of(uplinks, line->settings[0]->value);
    struct text names = {0};

    if (!path)
        mark_not_carried(line->settings[0],
                         "the switches above it go round in a circle; mend topology.conf");
    if (hosts && path)
        expand_hosts(import, hosts, &names);
    mark_needless(hosts, "it names no node of slurm.conf that lacks a switch");
    EACH_WORD (name, text_bytes(&names)) {
        struct imported_node *node = tree_find(&import->nodes, &name);

        if (node && !node->has_switch) {
            node->has_switch = true;
            carry(import->site, hosts, (struct object_name){MUSTER_NODE, name}, "switch", path);
        }
    }
    text_free(&names);
    free(path);
}

bool import_topology_conf(struct slurm_import *import, struct error *error)
{
    struct old_setting *plugin = conf_get(import->global, "TopologyPlugin");
    struct tree uplinks = TREE(struct uplink_to, link, by_text);
    bool is_in_use = conf_is(plugin, "topology/tree,topology/block");
    struct conf_file file = {0};
    bool ok = read_beside(import, "topology.conf", "SwitchName,BlockName", &file, error);

    if (is_in_use && !file.line_count)
        mark_not_carried(plugin, "there is no topology.conf beside slurm.conf; put it there");
    else if (is_in_use)
        mark_carried(plugin);
    for (size_t i = 0; ok && i < file.line_count; i++) {
        for (size_t j = 0; !is_in_use && j < file.lines[i].count; j++)
            mark_needless(file.lines[i].settings[j], "Slurm reads it only with a TopologyPlugin");
        if (is_in_use)
            note_children(import, &file.lines[i], &uplinks);
    }
    for (size_t i = 0; ok && is_in_use && i < file.line_count; i++)
        import_leaf(import, &file.lines[i], &uplinks);
    for (struct uplink_to *uplink; (uplink = tree_unravel(&uplinks)); free(uplink))
        free((char *)uplink->name);
    conf_file_free(&file);
    return ok;
}
