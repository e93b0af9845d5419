#include "model/placement/fit_near.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/placement/node_score.h"
#include "model/placement/node_summary.h"

struct leaf_room {
    size_t leaf;
    int64_t units; /* parts; or nodes, for a job whose parts differ */
    int64_t free_cpus;
};

struct gathering {
    const struct topology *topology;
    struct leaf_room *leaves; /* by number */
    struct leaf_room *chosen;
    size_t chosen_count;
};

static bool has_equal_parts(const Needs *needs)
{
    return needs->n_chunks == 1 && needs->unit != UNIT__NODE_OF_TASKS;
}

static int64_t count_nodes(const struct fit *fit)
{
    int64_t count = 0;

    EACH_PIECE (piece, fit)
        count += piece->opens;
    return count;
}

static struct node_score worst_of(const struct fit *fit, const struct fit_request *request,
                                  const struct room *room, struct memory_baseline plain)
{
    struct node_score worst = {0};

    EACH_PIECE (piece, fit) {
        struct node_score score =
            node_score_of(request, 0, piece->node, room_on(room, piece->node), plain);

        worst = !worst.node || by_node_score(&score, &worst) > 0 ? score : worst;
    }
    return worst;
}

enum choosiness {
    ANY_NODE,
    AS_PLAIN,
    AS_GOOD,
};

/* A stretch lies under one leaf, since nodes that differ in their switch are not alike. */
static void measure_leaves(struct gathering *gathering, const struct fit *fit,
                           const struct fit_request *request, const struct room *room,
                           enum choosiness choosiness)
{
    struct memory_baseline plain = memory_baseline_for(request, room);
    struct node_score worst = worst_of(fit, request, room, plain);

    for (size_t i = 0; i < gathering->topology->leaf_count; i++)
        gathering->leaves[i] = (struct leaf_room){i};
    for (size_t i = room_next_with(room, 0, 1), count; i < room->count;
         i = room_next_with(room, i + count, 1)) {
        const struct node *node = room->nodes[i];
        struct node_score score = node_score_of(request, 0, node, room_on(room, node), plain);
        int64_t parts = 0;

        count = room_run(room, i, tells_nodes_apart(request, 0) ? 1 : SIZE_MAX);
        for (size_t chunk = 0; chunk < request->needs->n_chunks && parts == 0; chunk++)
            parts = parts_on(request, chunk, node, room_on(room, node), false);
        gathering->leaves[node->leaf].free_cpus +=
            node->in_service ? (int64_t)count * room_on(room, node)[NCPUS] : 0;
        if (choosiness == AS_GOOD ? memcmp(score.of, worst.of, sizeof score.of) == 0
                                  : choosiness == ANY_NODE || by_node_class(&score, &worst) <= 0)
            gathering->leaves[node->leaf].units +=
                (int64_t)count * (has_equal_parts(request->needs) ? parts : parts > 0);
    }
}

static int roomiest_first(const void *left, const void *right)
{
    const struct leaf_room *a = left;
    const struct leaf_room *b = right;

    if (a->units != b->units)
        return COMPARE(b->units, a->units);
    return COMPARE(a->leaf, b->leaf);
}

/* Sorts the leaves so that those which it takes come first, and returns how many they are; or 0.
 * It takes the roomiest, but for what is then left the fullest that will do. */
static size_t take_leaves(struct leaf_room *leaves, size_t count, int64_t units)
{
    size_t last = 0;

    qsort(leaves, count, sizeof *leaves, roomiest_first);
    for (; last < count && leaves[last].units < units; last++)
        units -= leaves[last].units;
    for (size_t i = last + 1; i < count && leaves[i].units >= units; i++)
        leaves[last] = leaves[i].free_cpus < leaves[last].free_cpus ? leaves[i] : leaves[last];
    return last < count ? last + 1 : 0;
}

/* Among switches of one depth: the one where it needs the fewest leaves, and then the fullest. */
static bool choose_leaves(struct gathering *gathering, int64_t units)
{
    const struct topology *topology = gathering->topology;
    struct leaf_room *tried = NEW_ARRAY(struct leaf_room, topology->leaf_count);
    int64_t least_cpus = 0;

    gathering->chosen_count = 0;
    for (const struct network_switch *each = topology->switches;
         each < topology->switches + topology->switch_count; each++) {
        if (gathering->chosen_count && each->depth < each[-1].depth)
            break;
        memcpy(tried, gathering->leaves + each->first_leaf, each->leaf_count * sizeof *tried);

        size_t count = take_leaves(tried, each->leaf_count, units);
        int64_t free_cpus = 0;

        for (size_t i = 0; i < each->leaf_count; i++)
            free_cpus += gathering->leaves[each->first_leaf + i].free_cpus;
        if (count && (!gathering->chosen_count || count < gathering->chosen_count ||
                      (count == gathering->chosen_count && free_cpus < least_cpus))) {
            memcpy(gathering->chosen, tried, count * sizeof *tried);
            gathering->chosen_count = count;
            least_cpus = free_cpus;
        }
    }
    free(tried);
    return gathering->chosen_count > 0;
}

/* Replaces the fit with a closer one, if there is one. Where the count of nodes has misled, it asks
 * for more of them. */
static void gather(struct fit *fit, const struct fit_request *request, struct room *room,
                   enum choosiness choosiness)
{
    const struct topology *topology = &node_summary_of(request->state)->topology;
    struct gathering gathering = {topology, NEW_ARRAY(struct leaf_room, topology->leaf_count),
                                  NEW_ARRAY(struct leaf_room, topology->leaf_count)};
    bool *is_chosen = NEW_ARRAY(bool, topology->leaf_count);
    struct fit_request nearer = *request;
    struct fit near = {0};
    int64_t nodes = count_nodes(fit);

    nearer.leaves = is_chosen;
    measure_leaves(&gathering, fit, request, room, choosiness);
    for (int64_t units = has_equal_parts(request->needs) ? parts_requested(request, 0) : nodes;
         choose_leaves(&gathering, units); units += units / 4 + 1) {
        memset(is_chosen, 0, topology->leaf_count);
        for (size_t i = 0; i < gathering.chosen_count; i++)
            is_chosen[gathering.chosen[i].leaf] = true;
        if (fit_job(&near, &nearer, room) &&
            (has_equal_parts(request->needs) || count_nodes(&near) <= nodes ||
             choosiness == ANY_NODE)) {
            fit_free(fit);
            *fit = near;
            near = (struct fit){0};
            break;
        }
    }
    fit_free(&near);
    free(is_chosen);
    free(gathering.leaves);
    free(gathering.chosen);
}

bool fit_near(struct fit *fit, const struct fit_request *request, struct room *room,
              size_t most_leaves)
{
    const struct topology *topology = &node_summary_of(request->state)->topology;

    if (!fit_job(fit, request, room))
        return false;
    if (topology->leaf_count > 1 && !request->familiar)
        gather(fit, request, room, count_nodes(fit) == 1 ? AS_GOOD : AS_PLAIN);
    if (most_leaves && count_leaves(topology, fit) > most_leaves)
        gather(fit, request, room, ANY_NODE);
    return !most_leaves || count_leaves(topology, fit) <= most_leaves;
}
