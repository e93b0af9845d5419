#include "dialect/slurm/layout.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hostlist.h"

struct laid_node {
    const char *name;
    size_t place;
    struct tree_link link;
};

void layout_add(struct layout *layout, const char *node, int64_t count)
{
    size_t place = layout->nodes.count;
    struct laid_node *known = place ? tree_find(&layout->added, &node) : NULL;

    if (known) {
        layout->counts[known->place] += count;
        return;
    }
    if (place == 0)
        layout->added = TREE(struct laid_node, link, by_text);
    words_add(&layout->nodes, copy_string(node));
    known = NEW(struct laid_node);
    *known = (struct laid_node){layout->nodes.all[place], place};
    tree_insert(&layout->added, known);
    APPEND(layout->counts, place, count);
}

struct layout layout_of_job(const struct muster_job *job)
{
    size_t count = job->nodes ? (size_t)job->node_count : 0;
    struct layout layout = {.counts = NEW_ARRAY(int64_t, count)};

    for (size_t i = 0; i < count; i++) {
        words_add(&layout.nodes, copy_string(job->nodes[i].node));
        layout.counts[i] = job->nodes[i].ncpus;
    }
    return layout;
}

struct layout layout_of_component(const struct muster_job *job, int64_t component)
{
    struct layout layout = {0};

    if (!job->node_components)
        return layout_of_job(job);
    for (int64_t i = 0; i < job->node_count; i++)
        if (job->node_components[i] == component)
            layout_add(&layout, job->nodes[i].node, job->nodes[i].ncpus);
    return layout;
}

struct layout layout_of_launch(const LaunchedJob *job, int64_t component)
{
    struct layout layout = {0};

    for (size_t i = 0; i < job->n_shares; i++)
        if (job->chunks[job->shares[i]->chunk]->component == component)
            layout_add(&layout, job->shares[i]->node,
                       job->shares[i]->count * job->shares[i]->ncpus);
    return layout;
}

void layout_free(struct layout *layout)
{
    for (struct laid_node *node; layout->added.root && (node = tree_unravel(&layout->added));)
        free(node);
    words_free(&layout->nodes);
    free(layout->counts);
    *layout = (struct layout){0};
}

int64_t layout_total(const struct layout *layout)
{
    int64_t total = 0;

    for (size_t i = 0; i < layout->nodes.count; i++)
        total += layout->counts[i];
    return total;
}

void deal_tasks(int64_t *counts, size_t node_count, struct task_counts asked)
{
    int64_t *room = NEW_ARRAY(int64_t, node_count);
    int64_t left = asked.tasks, all_room = 0;

    for (size_t i = 0; i < node_count; i++) {
        room[i] = asked.per_node ? asked.per_node : MAX(counts[i] / MAX(asked.cpus_per_task, 1), 1);
        counts[i] = asked.tasks && !asked.per_node ? 0 : room[i];
        left -= counts[i];
        all_room += room[i] - counts[i];
    }
    while (left > 0 && node_count > 0) {
        for (size_t i = 0; i < node_count && left > 0; i++) {
            if (counts[i] < room[i] || all_room <= 0) {
                counts[i]++;
                left--;
                all_room--;
            }
        }
    }
    free(room);
}

size_t layout_run(const struct layout *layout, size_t first)
{
    size_t end = first + 1;

    while (end < layout->nodes.count && layout->counts[end] == layout->counts[first])
        end++;
    return end - first;
}

void layout_print_nodes(struct text *to, const struct layout *layout)
{
    hostlist_compress(to, layout->nodes.all, layout->nodes.count);
}
