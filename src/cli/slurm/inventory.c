#include "cli/slurm/inventory.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "cli/slurm/slurm.h"

#define AVAILABLE "resources_available."
#define ASSIGNED "resources_assigned."

static const char *keep(struct inventory *inventory, char *string)
{
    words_add(&inventory->strings, string);
    return string;
}

static const char *keep_text(struct inventory *inventory, const struct muster_object *object,
                             const char *name, const char *otherwise)
{
    return keep(inventory, copy_string(text_of(object, name, otherwise)));
}

/* A resource that is true of the node counts as a feature too. */
static char *features_of(const struct muster_object *node)
{
    struct text features = {0};

    text_printf(&features, "%s", text_of(node, AVAILABLE "features", ""));
    for (const struct muster_value *value = node->values; value < node->values + node->value_count;
         value++) {
        if (value->type == MUSTER_BOOLEAN && value->number && starts_with(value->name, AVAILABLE)) {
            text_separate(&features, ",");
            text_printf(&features, "%s", value->name + strlen(AVAILABLE));
        }
    }
    return text_take(&features);
}

/* The heads count the GPUs that are in use by the node, and not by their types. */
static void add_gpus(struct text *to, const char *types, int64_t count, bool are_in_use)
{
    if (!strchr(types, ',') || are_in_use) {
        int length = strchr(types, ',') ? 0 : (int)strcspn(types, ":");

        text_printf(to, "gpu:%.*s%s%" PRId64, length, types, length ? ":" : "", count);
        return;
    }
    EACH_ITEM (type, types)
        text_printf(to, "%sgpu:%s", to->size ? "," : "", type.text);
}

/* GPUs, and then what else jobs use up. `prefix` is AVAILABLE or ASSIGNED. */
static char *gres_of(const struct muster_object *node, const char *prefix, int64_t gpus)
{
    struct text gres = {0};

    if (number_of(node, AVAILABLE "ngpus", 0))
        add_gpus(&gres, text_of(node, AVAILABLE "gpu_type", ""), gpus, same(prefix, ASSIGNED));
    for (const struct muster_value *value = node->values; value < node->values + node->value_count;
         value++) {
        if (!starts_with(value->name, ASSIGNED) ||
            list_has("ncpus,mem,ngpus", value->name + strlen(ASSIGNED)))
            continue;

        char *name = format_string("%s%s", prefix, value->name + strlen(ASSIGNED));

        text_separate(&gres, ",");
        text_printf(&gres, "%s:%s", name + strlen(prefix), text_of(node, name, "0"));
        free(name);
    }
    return text_take(&gres);
}

static void set_state(struct slurm_node *node, const char *ours)
{
    bool is_full = starts_with(ours, "job-") || node->used[CPUS] >= MAX(node->size[CPUS], 1);

    node->state = starts_with(ours, "down") ? NODE_DOWN
                  : is_full                 ? NODE_ALLOCATED
                  : node->used[CPUS]        ? NODE_MIXED
                                            : NODE_IDLE;
    node->is_drained = same(ours, "offline");
    node->is_silent = same(ours, "down");
    node->is_powering_up = same(ours, "provisioning");
}

static void note_node(void *context, const struct muster_object *object)
{
    struct inventory *inventory = context;
    struct slurm_node node = {
        .name = keep(inventory, copy_string(object->name)),
        .queue = keep_text(inventory, object, "queue", ""),
        .listed_by = keep_text(inventory, object, "listed_by", ""),
        .features = keep(inventory, features_of(object)),
        .version = keep_text(inventory, object, "pbs_version", ""),
        .reason_by = keep_text(inventory, object, "offline_by", ""),
        .reason_ms = number_of(object, "offline_since", 0),
        .size = {[CPUS] = number_of(object, AVAILABLE "ncpus", 0),
                 [MEMORY_MB] = number_of(object, AVAILABLE "mem", 0) / MIB,
                 [DISK_MB] = number_of(object, AVAILABLE "tmp_disk", 0) / MIB,
                 [SOCKETS] = MAX(number_of(object, AVAILABLE "sockets", 1), 1),
                 [GPUS] = number_of(object, AVAILABLE "ngpus", 0)},
        .used = {[CPUS] = number_of(object, ASSIGNED "ncpus", 0),
                 [MEMORY_MB] = number_of(object, ASSIGNED "mem", 0) / MIB,
                 [GPUS] = number_of(object, ASSIGNED "ngpus", 0)}};

    set_state(&node, text_of(object, "state", ""));
    node.is_reserved = muster_get(object, "resv");
    node.is_in_maintenance = muster_get(object, "maintenance_resv");
    node.size[CORES] = node.size[CPUS] / node.size[SOCKETS];
    node.reason = keep_text(inventory, object, "comment", node.is_silent ? "Not responding" : "");
    if (!*node.reason && node.is_drained)
        node.reason = keep_text(inventory, object, "maintenance", "");
    node.gres = keep(inventory, gres_of(object, AVAILABLE, node.size[GPUS]));
    node.used_gres = keep(inventory, gres_of(object, ASSIGNED, node.used[GPUS]));
    APPEND(inventory->nodes, inventory->node_count, node);
}

/* What a queue does not set, it has from the server. */
static struct partition limits_of(const struct muster_object *object,
                                  const struct partition *server)
{
    return (struct partition){
        .time_limit_s = number_of(object, "resources_max.walltime", server->time_limit_s),
        .default_time_s = number_of(object, "resources_default.walltime", server->default_time_s),
        .min_nodes = number_of(object, "resources_min.nodect", server->min_nodes),
        .max_nodes = number_of(object, "resources_max.nodect", server->max_nodes),
        .default_mb_per_cpu = number_of(object, "default_chunk.pmem", 0) / MIB};
}

static void note_server(void *context, const struct muster_object *server)
{
    struct inventory *inventory = context;

    inventory->server = limits_of(server, &(struct partition){0});
    inventory->server.name = keep_text(inventory, server, "default_queue", "");
}

static void note_queue(void *context, const struct muster_object *queue)
{
    static const char *const availability[2][2] = {{"inact", "drain"}, {"down", "up"}};
    struct inventory *inventory = context;
    struct partition partition = limits_of(queue, &inventory->server);

    partition.name = keep(inventory, copy_string(queue->name));
    partition.availability =
        availability[number_of(queue, "enabled", 0) != 0][number_of(queue, "started", 0) != 0];
    partition.groups = number_of(queue, "acl_group_enable", 0)
                           ? keep_text(inventory, queue, "acl_groups", "")
                           : "";
    partition.preemption = keep_text(inventory, queue, "preempt", "off");
    partition.priority = number_of(queue, "Priority", 0) + 1;
    partition.priority_factor = number_of(queue, "priority_factor", 1);
    partition.accounts = keep_text(inventory, queue, "acl_accounts", "");
    partition.allowed_qos = keep_text(inventory, queue, "acl_qos", "");
    partition.qos = keep_text(inventory, queue, "qos", "");
    partition.has_own_nodes = muster_get(queue, "nodes");
    partition.is_default = same(queue->name, inventory->server.name);
    for (size_t i = 0; i < inventory->node_count; i++)
        partition.has_own_nodes |= same(inventory->nodes[i].queue, queue->name);
    APPEND(inventory->partitions, inventory->partition_count, partition);
}

struct inventory take_inventory(struct muster *muster)
{
    struct inventory inventory = {0};

    require(muster, muster_list(muster, MUSTER_SERVER, NULL, NULL, note_server, &inventory));
    require(muster, muster_list(muster, MUSTER_NODE, NULL, NULL, note_node, &inventory));
    require(muster, muster_list(muster, MUSTER_QUEUE, NULL, NULL, note_queue, &inventory));
    return inventory;
}

void inventory_free(struct inventory *inventory)
{
    free(inventory->nodes);
    free(inventory->partitions);
    words_free(&inventory->strings);
}

bool partition_has(const struct partition *partition, const struct slurm_node *node)
{
    return same(node->queue, partition->has_own_nodes ? partition->name : "") ||
           list_has(node->listed_by, partition->name);
}

bool takes_jobs(const struct slurm_node *node)
{
    return node->state != NODE_DOWN && !node->is_drained && !node->is_powering_up;
}
