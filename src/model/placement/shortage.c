#include "model/placement/shortage.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/placement/node_state.h"
#include "model/resources/chunks.h"
#include "model/resources/needs.h"
#include "wire/object.h"

/* The nodes that one obstacle keeps a chunk off. */
struct obstacle_group {
    struct obstacle obstacle;
    int64_t nodes;
};

struct census {
    struct obstacle_group *groups; /* the largest first */
    size_t count;
    int64_t parts; /* that there is room for */
};

static int largest_first(const void *left, const void *right)
{
    const struct obstacle_group *a = left;
    const struct obstacle_group *b = right;

    return a->nodes != b->nodes ? COMPARE(b->nodes, a->nodes)
                                : COMPARE(b->obstacle.hindrance, a->obstacle.hindrance);
}

/* Node number `index`, or `previous` if the two are alike, since that one is in the processor's
 * cache. */
static const struct node *stand_in(const struct room *room, size_t index, bool are_apart,
                                   const struct node *previous)
{
    return room->repeats && room->repeats[index] && !are_apart ? previous : room->nodes[index];
}

static struct census take_census(const struct fit_request *request, size_t chunk,
                                 const struct room *room)
{
    struct census census = {.parts = parts_in(request, chunk, room, INT64_MAX)};
    bool are_apart = tells_nodes_apart(request, chunk);
    const struct node *node = NULL;

    for (size_t i = 0; i < room->count; i++) {
        node = stand_in(room, i, are_apart, node);

        struct obstacle obstacle =
            node_obstacle(request, chunk, node, room->cells + i * room->width);
        size_t g = 0;

        while (g < census.count && (census.groups[g].obstacle.hindrance != obstacle.hindrance ||
                                    census.groups[g].obstacle.resource != obstacle.resource))
            g++;
        if (g == census.count)
            APPEND(census.groups, census.count, ((struct obstacle_group){obstacle}));
        census.groups[g].nodes++;
    }
    if (census.count)
        qsort(census.groups, census.count, sizeof *census.groups, largest_first);
    return census;
}

/* The first chunk that does not fit even by itself, or else the job's first. */
static size_t hardest_chunk(const struct fit_request *request, const struct room *room)
{
    for (size_t chunk = 0; chunk < request->needs->n_chunks; chunk++)
        if (parts_in(request, chunk, room, parts_requested(request, chunk)) <
            parts_requested(request, chunk))
            return chunk;
    return 0;
}

static void tell_group(struct text *to, const struct obstacle_group *group)
{
    static const char *const phrases[][3] = {
        [UNHINDERED] = {"has room", "have room", ""},
        [OTHER_PARTITION] = {"is not for its queue", "are not for its queue", ""},
        [OUT_OF_SERVICE] = {"is down or offline", "are down or offline", ""},
        [OTHER_USER] = {"runs only another user's jobs", "run only another user's jobs", ""},
        [UNABLE] = {"has an agent that lacks its abilities", "have agents that lack its abilities",
                    ""},
        [MISMATCH] = {"does not match its ", "do not match its ", ""},
        [TOO_SMALL] = {"is too small in ", "are too small in ", ""},
        [TOO_FULL] = {"has too little ", "have too little ", " free"},
        [NOT_EMPTY] = {"is not empty", "are not empty", ""},
    };
    const char *const *phrase = phrases[group->obstacle.hindrance];

    text_printf(to, "%" PRId64 " %s%s%s", group->nodes, phrase[group->nodes != 1],
                group->obstacle.resource ? group->obstacle.resource : "", phrase[2]);
}

void tell_census(struct text *to, const struct fit_request *request, const struct room *room)
{
    struct census census = take_census(request, hardest_chunk(request, room), room);

    text_printf(to, "of %zu node%s", room->count, plural((int64_t)room->count));
    for (size_t i = 0; i < census.count; i++) {
        text_printf(to, i > 0 && i + 1 == census.count ? " and " : ", ");
        tell_group(to, &census.groups[i]);
    }
    free(census.groups);
}

void tell_obstacle(struct text *to, const struct node *node, struct obstacle obstacle)
{
    struct shown has = show_typed(obstacle.type, obstacle.has);
    struct shown needs = show_typed(obstacle.type, obstacle.needs);

    if (obstacle.hindrance == TOO_FULL || obstacle.hindrance == TOO_SMALL)
        text_printf(to, "had %s of %s %s, and a chunk needs %s", has.text, obstacle.resource,
                    obstacle.hindrance == TOO_FULL ? "free" : "in all", needs.text);
    else if (obstacle.hindrance == MISMATCH)
        text_printf(to, "did not match the job's %s", obstacle.resource);
    else if (obstacle.hindrance == UNABLE)
        text_printf(to, "had an agent that lacks the job's abilities");
    else if (obstacle.hindrance == OUT_OF_SERVICE)
        text_printf(to, "was %s", node_state_name(node));
    else
        text_printf(to, obstacle.hindrance == NOT_EMPTY ? "was not empty" : "was not for this job");
}

static bool explain_amounts(struct text *to, const struct fit_request *request,
                            const struct resources *needs, const struct resources *has,
                            const char *of_whom, const char *where)
{
    for (uint32_t slot = 0; slot < request->state->node_slots; slot++) {
        if (needs->of[slot] > has->of[slot]) {
            struct resource resource = resource_in(request->state, slot);

            text_printf(to, "%s (%s needs %s, %s %s)", resource.name, of_whom,
                        show_typed(resource.type, needs->of[slot]).text, where,
                        show_typed(resource.type, has->of[slot]).text);
            return true;
        }
    }
    return false;
}

static const char *part_name(const Needs *needs)
{
    if (!needs->tasks)
        return "a chunk";
    return needs->arrangement == ARRANGEMENT__FREE && needs->chunks[0]->count > 1
               ? "a task"
               : "a node of the job";
}

/* The plain cases: no node suits, or there is too little of one resource on any or on all. */
static bool explain_simply(struct text *to, const struct fit_request *request, size_t chunk,
                           const struct room *room)
{
    const Needs *needs = request->needs;
    const Chunk *wanted = needs->chunks[chunk];
    struct resources part = {{[NCPUS] = wanted->ncpus, [MEM] = wanted->mem_bytes}};
    struct resources whole = needs_total(needs, NULL);
    struct resources most = {0};
    struct resources total = {0};
    bool are_apart = tells_nodes_apart(request, chunk);
    bool any_suits = false;
    const struct node *node = NULL;

    for (size_t i = 0; i < room->count; i++) {
        node = stand_in(room, i, are_apart, node);

        const int64_t *slots = room->cells + i * room->width;
        enum hindrance hindrance = node_mismatch(request, chunk, node).hindrance;
        bool suits_others = hindrance == MISMATCH && needs->n_chunks > 1;

        any_suits |= !hindrance;
        for (size_t slot = 0; slot < room->width; slot++) {
            most.of[slot] = MAX(most.of[slot], hindrance ? 0 : slots[slot]);
            total.of[slot] += hindrance && !suits_others ? 0 : MAX(slots[slot], 0);
        }
    }
    if (!any_suits) {
        text_printf(to, "nodes (");
        tell_census(to, request, room);
        text_printf(to, ")");
        return true;
    }
    amounts_count(AMOUNTS(wanted, amounts), part.of, 1);
    return explain_amounts(to, request, &part, &most, part_name(needs),
                           "the most on one node is") ||
           (needs->arrangement == ARRANGEMENT__PACK &&
            explain_amounts(to, request, &whole, &most, "the packed job",
                            "the most on one node is")) ||
           explain_amounts(to, request, &whole, &total, "the job", "all nodes together have");
}

static void explain_cluster(struct text *to, const struct fit_request *request, const Amount *asked,
                            const struct room *room)
{
    const Amount *there = amounts_find(AMOUNTS(request->state->server, available), asked->name);
    struct shown buffer;

    text_printf(to, "%s (the job needs %s, ", asked->name, amount_text(asked, &buffer));
    text_printf(to, "the cluster has %s)",
                asked->consumable
                    ? show_typed(asked->type, MAX(room->cluster.of[asked->slot], 0)).text
                    : amount_text(there, &buffer));
}

static void explain_tasks(struct text *to, const struct fit_request *request,
                          const struct room *room)
{
    const TaskRequest *tasks = request->needs->tasks;

    text_printf(to, "nodes (the job needs %" PRId64 " or more%s%s%s; ", tasks->nodes,
                tasks->exclusive ? " empty ones" : "",
                *tasks->required_nodes ? ", among them those that it names" : "",
                tasks->count > tasks->nodes ? ", with room for all its tasks" : "");
    tell_census(to, request, room);
    text_printf(to, ")");
}

void explain_shortage(struct text *to, const struct fit_request *request, const struct room *room)
{
    static const char *const units[] = {
        [UNIT__CORE] = "cores", [UNIT__SOCKET] = "sockets", [UNIT__HOST] = "hosts"};
    const Amount *of_cluster = cluster_obstacle(request, &room->cluster);
    size_t chunk = hardest_chunk(request, room);
    const Needs *needs = request->needs;

    if (of_cluster) {
        explain_cluster(to, request, of_cluster, room);
        return;
    }
    if ((needs->unit <= UNIT__CORE || needs->tasks) && explain_simply(to, request, chunk, room))
        return;
    if (needs->tasks && needs->unit == UNIT__NODE_OF_TASKS) {
        explain_tasks(to, request, room);
        return;
    }

    struct census census = take_census(request, chunk, room);

    if (census.parts >= parts_requested(request, chunk)) {
        text_printf(to, "nodes (each chunk fits alone, but not all of them together)");
    } else {
        text_printf(to, "%s (the job needs ", needs->unit ? units[needs->unit] : "nodes");
        if (needs->unit)
            text_printf(to, "%" PRId64, parts_requested(request, chunk));
        else
            print_chunk(to, needs->chunks[chunk]);
        text_printf(to, "%s%s, and the nodes have room for %" PRId64 ")",
                    needs->arrangement == ARRANGEMENT__SCATTER ? ", one to a node" : "",
                    needs->exclusive && !needs->unit ? ", on empty nodes" : "", census.parts);
    }
    free(census.groups);
}
