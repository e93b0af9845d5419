#include "model/placement/partition.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "model/placement/node_summary.h"
#include "model/policy/queue.h"
#include "model/resources/amount.h"

const struct queue *queue_partition(const struct queue *queue)
{
    return queue->node_count > 0 || queue->list || queue_is_elastic(queue) ? queue : NULL;
}

int64_t partition_cpus(const struct state *state, const struct queue *queue)
{
    return queue->list              ? queue->list->ncpus
           : queue_partition(queue) ? queue->node_cpus
                                    : state->common_cpus;
}

static const struct queue_set *overlaps_of(const struct state *state, const struct queue *partition)
{
    return partition ? &partition->overlaps : &state->common_overlaps;
}

bool queues_share_nodes(const struct state *state, const struct queue *a, const struct queue *b)
{
    if (queue_partition(a) == queue_partition(b))
        return true;
    node_summary_of(state);
    return queue_set_has(overlaps_of(state, queue_partition(a)), b) ||
           queue_set_has(overlaps_of(state, queue_partition(b)), a);
}

static void unite(struct queue_set *set, const struct queue_set *more)
{
    for (size_t i = 0; i < COUNT(set->words); i++)
        set->words[i] |= more->words[i];
}

void find_overlaps(const struct state *state)
{
    struct queue_set *common = (struct queue_set *)&state->common_overlaps;

    *common = (struct queue_set){0};
    TREE_EACH (struct queue, queue, &state->queues)
        queue->overlaps = *common;
    for (size_t i = 0; i < tree_count(&state->nodes); i++) {
        const struct node *node = state->roster[i];

        if (state->node_summary->repeats[i] ||
            memcmp(&node->listed_by, &(struct queue_set){0}, sizeof node->listed_by) == 0)
            continue;
        unite(node->queue ? &node->queue->overlaps : common, &node->listed_by);
        TREE_EACH (struct queue, queue, &state->queues)
            if (queue_set_has(&node->listed_by, queue))
                unite(&queue->overlaps, &node->listed_by);
    }
}

static bool has_name(const struct node_list *list, const char *name)
{
    return tree_find(&list->by_name, &name);
}

static bool lists(const struct queue *queue, const struct node *node)
{
    const struct node_list *list = queue->list;

    if (node->queue == queue || has_name(list, node->name) || has_name(list, "ALL"))
        return true;
    for (size_t i = 0; i < node->record->n_available; i++) {
        const Amount *amount = node->record->available[i];

        if (amount->type == TYPE__BOOLEAN && amount->number && has_name(list, amount->name))
            return true;
        EACH_ITEM (feature, same(amount->name, "features") ? amount->text : "")
            if (has_name(list, feature.text))
                return true;
    }
    return false;
}

static void count_in_list(const struct queue *queue, struct node *node, int64_t times)
{
    if (times > 0 ? !lists(queue, node) : !queue_set_has(&node->listed_by, queue))
        return;
    node->listed_by.words[queue->list->bit / 64] ^= UINT64_C(1) << queue->list->bit % 64;
    queue->list->ncpus += times * node->capacity.of[NCPUS];
}

void node_lists_count(struct state *state, struct node *node, int64_t times)
{
    TREE_EACH (const struct queue, queue, &state->queues)
        if (queue->list)
            count_in_list(queue, node, times);
}

size_t node_lists_left(const struct state *state)
{
    size_t left = MAX_LISTING_QUEUES;

    TREE_EACH (const struct queue, queue, &state->queues)
        left -= queue->list != NULL;
    return left;
}

static size_t free_bit(const struct state *state)
{
    bool is_taken[MAX_LISTING_QUEUES] = {false};
    size_t bit = 0;

    TREE_EACH (const struct queue, queue, &state->queues)
        if (queue->list)
            is_taken[queue->list->bit] = true;
    while (bit + 1 < MAX_LISTING_QUEUES && is_taken[bit])
        bit++;
    return bit;
}

static struct node_list *node_list_new(const struct state *state, const char *text)
{
    struct node_list *list = NEW(struct node_list);
    struct error unused;
    size_t count = 0;

    *list = (struct node_list){copy_string(text), .by_name = TREE(struct named, link, by_text),
                               free_bit(state)};
    hostlist_expand(text, &list->names, &unused);
    EACH_WORD (name, text_bytes(&list->names))
        APPEND(list->entries, count,
               ((struct named){same_ignoring_case(name, "ALL") ? "ALL" : name}));
    for (size_t i = 0; i < count; i++)
        if (!has_name(list, list->entries[i].name))
            tree_insert(&list->by_name, &list->entries[i]);
    return list;
}

void node_list_free(struct node_list *list)
{
    if (!list)
        return;
    free(list->text);
    text_free(&list->names);
    free(list->entries);
    free(list);
}

static void count_all_nodes(const struct state *state, const struct queue *queue, int64_t times)
{
    for (size_t i = 0; queue->list && i < tree_count(&state->nodes); i++)
        count_in_list(queue, state->roster[i], times);
}

void node_list_refresh(struct state *state, struct queue *queue, const char *text)
{
    if (same(text, queue->list ? queue->list->text : ""))
        return;
    count_all_nodes(state, queue, -1);
    node_list_free(queue->list);
    queue->list = NULL;
    queue->list = *text ? node_list_new(state, text) : NULL;
    count_all_nodes(state, queue, 1);
    state->node_summary->is_current = false;
}
