#include "cli/slurm/inventory.h"

#include "base/alloc.h"
#include "base/text.h"
#include "cli/slurm/slurm.h"

static void note_server(void *context, const struct muster_object *server)
{
    replace_string(&((struct inventory *)context)->default_queue,
                   text_of(server, "default_queue", ""));
}

static char *features_of(const struct muster_object *node)
{
    static const char prefix[] = "resources_available.";
    struct text features = {0};

    for (size_t i = 0; i < node->value_count; i++) {
        const struct muster_value *value = &node->values[i];

        if (value->type == MUSTER_BOOLEAN && value->number && starts_with(value->name, prefix))
            text_printf(&features, "%s%s", features.size ? "," : "", value->name + strlen(prefix));
    }
    return features.size ? text_take(&features) : copy_string("(null)");
}

static void set_state(struct slurm_node *node, const char *ours)
{
    const char *const *names = strstr(ours, "down")         ? (const char *[]){"down", "down"}
                               : same(ours, "provisioning") ? (const char *[]){"idle#", "idle#"}
                               : same(ours, "offline")
                                   ? (const char *[]){node->used_cpus ? "draining" : "drained",
                                                      node->used_cpus ? "drng" : "drain"}
                               : starts_with(ours, "job-") ? (const char *[]){"allocated", "alloc"}
                               : node->used_cpus           ? (const char *[]){"mixed", "mix"}
                                                           : (const char *[]){"idle", "idle"};

    node->state = names[0];
    node->short_state = names[1];
    node->is_usable = same(ours, "free") || starts_with(ours, "job-");
}

static void note_node(void *context, const struct muster_object *object)
{
    struct inventory *inventory = context;
    struct slurm_node node = {copy_string(object->name),
                              copy_string(text_of(object, "queue", "")),
                              copy_string(text_of(object, "comment", "none")),
                              features_of(object),
                              .cpus = number_of(object, "resources_available.ncpus", 0),
                              .used_cpus = number_of(object, "resources_assigned.ncpus", 0),
                              .mem_bytes = number_of(object, "resources_available.mem", 0),
                              .used_mem_bytes = number_of(object, "resources_assigned.mem", 0),
                              .gpus = number_of(object, "resources_available.ngpus", 0)};

    set_state(&node, text_of(object, "state", ""));
    APPEND(inventory->nodes, inventory->node_count, node);
}

static void note_queue(void *context, const struct muster_object *queue)
{
    static const char *const availability[2][2] = {{"inact", "drain"}, {"down", "up"}};
    struct inventory *inventory = context;
    struct partition partition = {
        copy_string(queue->name),
        availability[number_of(queue, "enabled", 0) != 0][number_of(queue, "started", 0) != 0],
        number_of(queue, "resources_max.walltime", 0),
        number_of(queue, "resources_default.walltime", 0),
        same(queue->name, inventory->default_queue)};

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
    for (size_t i = 0; i < inventory->node_count; i++) {
        free(inventory->nodes[i].name);
        free(inventory->nodes[i].queue);
        free(inventory->nodes[i].comment);
        free(inventory->nodes[i].features);
    }
    for (size_t i = 0; i < inventory->partition_count; i++)
        free(inventory->partitions[i].name);
    free(inventory->nodes);
    free(inventory->partitions);
    free(inventory->default_queue);
}

bool partition_has(const struct partition *partition, const struct slurm_node *node)
{
    return same(node->queue, partition->has_own_nodes ? partition->name : "");
}
