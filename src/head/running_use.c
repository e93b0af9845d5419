#include "head/running_use.h"

#include <sys/param.h>

#include "base/alloc.h"

/* The most that a node is believed; sums of it cannot overflow. */
#define MAX_CPUT_MS (INT64_C(1) << 44)

struct job_use {
    uint64_t job_id;
    const char *node;
    Use use;
    struct tree_link link;
};

static int by_job_and_node(const void *left, const void *right)
{
    const struct job_use *a = left;
    const struct job_use *b = right;

    return a->job_id != b->job_id ? COMPARE(a->job_id, b->job_id) : strcmp(a->node, b->node);
}

struct running_use running_use_new(void)
{
    return (struct running_use){TREE(struct job_use, link, by_job_and_node)};
}

static void drop(struct running_use *uses, struct job_use *entry)
{
    tree_remove(&uses->all, entry);
    free((char *)entry->node);
    free(entry);
}

void running_use_clear(struct running_use *uses)
{
    while (tree_count(&uses->all) > 0)
        drop(uses, tree_first(&uses->all));
}

static struct job_use *first_of(const struct running_use *uses, uint64_t job_id)
{
    return tree_at_least(&uses->all, &(struct job_use){job_id, ""});
}

void running_use_forget(struct running_use *uses, uint64_t job_id)
{
    for (struct job_use *entry; (entry = first_of(uses, job_id)) && entry->job_id == job_id;)
        drop(uses, entry);
}

const struct job *running_use_note(struct running_use *uses, const struct state *state,
                                   const char *name, const Use *use)
{
    const struct node *node = state_node(state, name);
    const struct node_job *allocation = node ? tree_find(&node->allocations, &use->job_id) : NULL;
    struct job_use *entry = tree_find(&uses->all, &(struct job_use){use->job_id, name});

    if (!allocation || record_of(allocation->job)->attempt->number != use->attempt)
        return NULL;
    if (!entry) {
        entry = NEW(struct job_use);
        *entry = (struct job_use){use->job_id, copy_string(name)};
        tree_insert(&uses->all, entry);
    }
    if (entry->use.attempt != use->attempt)
        entry->use = (Use){.attempt = use->attempt};
    entry->use.cput_ms = MAX(entry->use.cput_ms, MIN(use->cput_ms, MAX_CPUT_MS));
    entry->use.mem_bytes = MAX(entry->use.mem_bytes, MIN(use->mem_bytes, MAX_SIZE_BYTES));
    entry->use.pid = use->pid;
    return allocation->job;
}

Use running_use_sum(const struct running_use *uses, const struct job *job, const char *except)
{
    Use sum = USE__INIT;

    for (const struct job_use *entry = first_of(uses, job->id); entry && entry->job_id == job->id;
         entry = tree_after(&uses->all, entry)) {
        if (entry->use.attempt != record_of(job)->attempt->number ||
            (except && same(entry->node, except)))
            continue;
        sum.cput_ms += entry->use.cput_ms;
        sum.mem_bytes += entry->use.mem_bytes;
        if (job->allocation_count && same(entry->node, job->allocations[0].node->name))
            sum.pid = entry->use.pid;
    }
    return sum;
}
