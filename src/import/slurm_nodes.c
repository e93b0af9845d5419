/* slurm_nodes.c - the NodeName lines of slurm.conf. */

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/units.h"
#include "dialect/slurm/spelling.h"
#include "import/slurm.h"

struct node_weight {
    uint64_t weight;
    struct tree_link link;
};

bool expand_hosts(struct slurm_import *import, struct old_setting *setting, struct text *names)
{
    struct error error = {"the files name too many nodes; import a part of the site at a time"};
    bool ok = import->names_expanded < MAX_EXPANDED_NAMES &&
              hostlist_expand(setting->value, names, &error);

    EACH_WORD (name, text_bytes(names)) {
        import->names_expanded++;
        ok = ok && check_name(name, &error);
    }
    if (!ok) {
        mark_not_carried(setting, "%s", error.text);
        text_clear(names);
    }
    return ok && names->size;
}

void import_countable(struct old_site *site, struct old_setting *source, const char *name,
                      const char *flag)
{
    struct object_name resource = {MUSTER_RESOURCE, name};

    for (size_t i = 0; i < site->resources.count; i++)
        if (same(site->resources.all[i], name))
            return;
    if (site->resources.count < MAX_IMPORT_RESOURCES)
        words_add(&site->resources, copy_string(name));
    carry(site, source, resource, "type", "long");
    carry(site, source, resource, "flag", flag);
}

/* Reads a part of a node's shape, which its agent finds for itself. */
static int64_t count_of(const struct conf_section *line, const char *keys)
{
    struct old_setting *setting = conf_get(line, keys);

    mark_carried(setting);
    return MIN(MAX(conf_number(setting, 1), 1), 1 << 12);
}

static bool books_whole_cores(const struct slurm_import *import)
{
    return conf_flag(import->global, "SelectTypeParameters", "CR_Core") ||
           conf_flag(import->global, "SelectTypeParameters", "CR_Core_Memory");
}

static void import_size(struct slurm_import *import, const struct conf_section *line,
                        struct object_name nodes, bool whole_cores)
{
    struct old_setting *cpus = conf_get(line, "CPUs,Procs"), *memory = conf_get(line, "RealMemory");
    struct old_setting *spare_cores = conf_get(line, "CoreSpecCount"),
                       *spare_memory = conf_get(line, "MemSpecLimit");
    struct old_setting *disk = conf_get(line, "TmpDisk");
    int64_t boards = count_of(line, "Boards"), threads = count_of(line, "ThreadsPerCore");
    int64_t cores = (conf_get(line, "SocketsPerBoard") ? boards : 1) *
                    count_of(line, "Sockets,SocketsPerBoard") * count_of(line, "CoresPerSocket");
    int64_t ncpus = conf_number(cpus, cores * threads),
            cpus_to_a_core = ncpus == cores * threads ? threads : 1;

    if (whole_cores && cpus_to_a_core > 1)
        mark_not_carried(conf_get(line, "ThreadsPerCore"),
                         "Slurm rounds a job up to whole cores, and muster books single threads; "
                         "for one job to a core, "
                         "turn the threads off or halve resources_available.ncpus");
    carry(import->site, cpus, nodes, "resources_available.ncpus",
          show_integer(ncpus - conf_number(spare_cores, 0) * cpus_to_a_core).text);
    mark_carried(spare_cores);
    if (memory) {
        carry(import->site, memory, nodes, "resources_available.mem",
              show_size((conf_number(memory, 1) - conf_number(spare_memory, 0)) * MIB).text);
        mark_carried(spare_memory);
    }
    if (disk)
        carry(import->site, disk, nodes, "resources_available.tmp_disk",
              show_size(conf_number(disk, 0) * MIB).text);
}

/* NAME[:TYPE][:no_consume][:COUNT] */
struct node_gres {
    const char *name, *type;
    int64_t count;
    bool is_consumed;
};

static struct node_gres cut_gres(char *text)
{
    struct node_gres gres = {.type = "", .count = 1, .is_consumed = true};
    struct error unused;

    text[strcspn(text, "(")] = '\0'; /* the sockets, as scontrol shows them */
    gres.name = strsep(&text, ":");
    for (const char *part; (part = strsep(&text, ":"));) {
        if (same_ignoring_case(part, "no_consume"))
            gres.is_consumed = false;
        else if (text || !parse_size(part, &gres.count, &unused))
            gres.type = part;
    }
    gres.count = MIN(gres.count, MAX_SIZE_BYTES);
    return gres;
}

static void import_other_gres(struct old_site *site, struct old_setting *source,
                              struct object_name nodes, struct node_gres gres)
{
    char *attribute = format_string("resources_available.%s", gres.name);

    if (list_names("mps,shard", "", gres.name)) {
        mark_not_carried(source, "its %s is left out, since a job gets whole GPUs or MIG slices",
                         gres.name);
    } else {
        import_countable(site, source, gres.name, gres.is_consumed ? "nh" : "h");
        carry(site, source, nodes, attribute, show_integer(gres.count).text);
    }
    if (*gres.type)
        mark_not_carried(source, "only GPUs have types; make %s:%s a resource of its own",
                         gres.name, gres.type);
    free(attribute);
}

/* Fills in what gres.conf needs to know. */
static void import_gres(struct old_site *site, struct old_setting *source, struct object_name nodes,
                        struct imported_node *model)
{
    struct text types = {0};

    EACH_ITEM (item, source ? source->value : "") {
        struct node_gres gres = cut_gres(item.text);

        if (!same_ignoring_case(gres.name, "gpu")) {
            import_other_gres(site, source, nodes, gres);
            continue;
        }
        model->ngpus += MIN(gres.count, MAX_CPUS);
        if (*gres.type)
            text_printf(&types, "%s%s:%s", types.size ? "," : "", gres.type,
                        show_integer(gres.count).text);
    }
    /* A GPU that Slurm does not give out stays so. */
    carry(site, source, nodes, "resources_available.ngpus", show_integer(model->ngpus).text);
    model->has_gpu_types = types.size;
    if (types.size)
        carry(site, source, nodes, "resources_available.gpu_type", types.data);
    text_free(&types);
}

static void import_node_line(struct slurm_import *import, const struct conf_section *line,
                             const struct tree *weights, bool whole_cores)
{
    struct old_setting *name = line->settings[0], *features = conf_get(line, "Feature,Features");
    struct old_setting *weight = conf_get(line, "Weight"), *state = conf_get(line, "State"),
                       *reason = conf_get(line, "Reason");
    size_t lighter = tree_count_before(weights, &(uint64_t){(uint64_t)conf_number(weight, 1)});
    struct object_name nodes = {MUSTER_NODE, name->value};
    struct imported_node model = {0};
    struct text names = {0};

    if (expand_hosts(import, name, &names)) {
        create_object_for(import->site, name, nodes);
        import_size(import, line, nodes, whole_cores);
        import_gres(import->site, conf_get(line, "Gres"), nodes, &model);
        if (features)
            carry(import->site, features, nodes, "resources_available.features", features->value);
        if (lighter)
            carry(import->site, weight, nodes, "Priority", show_integer(-(int64_t)lighter).text);
        mark_carried(weight);
        if (conf_is(state, "DOWN,DRAIN,FAIL,FAILING,FUTURE"))
            carry(import->site, state, nodes, "state", "offline");
        if (reason)
            carry(import->site, reason, nodes, "comment", reason->value);
    }
    EACH_WORD (host, text_bytes(&names)) {
        struct imported_node *node =
            tree_find(&import->nodes, &host) ? NULL : NEW(struct imported_node);

        if (node) {
            *node = model;
            node->name = copy_string(host);
            tree_insert(&import->nodes, node);
        }
    }
    text_free(&names);
}

static void import_down_nodes(struct slurm_import *import, const struct conf_section *line)
{
    struct old_setting *reason = conf_get(line, "Reason");
    struct object_name nodes = {MUSTER_NODE, line->settings[0]->value};
    struct text names = {0};

    if (expand_hosts(import, line->settings[0], &names)) {
        carry(import->site, line->settings[0], nodes, "state", "offline");
        mark_carried(conf_get(line, "State"));
        if (reason)
            carry(import->site, reason, nodes, "comment", reason->value);
    }
    text_free(&names);
}

/* Weights are any numbers, of which the lowest goes first. Each becomes its rank among them. */
void import_nodes(struct slurm_import *import)
{
    struct node_weight *all = NEW_ARRAY(struct node_weight, import->conf.line_count), *next = all;
    struct tree weights = TREE(struct node_weight, link, by_number);
    bool whole_cores = books_whole_cores(import);

    EACH_CONF_LINE (line, &import->conf, "NodeName") {
        next->weight = (uint64_t)conf_number(conf_get(line, "Weight"), 1);
        if (!tree_find(&weights, next))
            tree_insert(&weights, next++);
    }
    EACH_CONF_LINE (line, &import->conf, "NodeName")
        import_node_line(import, line, &weights, whole_cores);
    EACH_CONF_LINE (line, &import->conf, "DownNodes")
        import_down_nodes(import, line);
    free(all);
}
