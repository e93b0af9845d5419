#include "head/running_use.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "model/jobs/job.h"

/* The most that a node is believed; sums of it cannot overflow. */
#define MAX_CPUT_MS (INT64_C(1) << 44)

struct entry {
    uint64_t job_id;
    const char *node;
    Use use;
    struct tree_link link;
};

static int by_job_and_node(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;

    return a->job_id != b->job_id ? COMPARE(a->job_id, b->job_id) : strcmp(a->node, b->node);
}

struct uses uses_new(void)
{
    return (struct uses){TREE(struct entry, link, by_job_and_node)};
}

static void drop(struct uses *uses, struct entry *entry)
{
    tree_remove(&uses->all, entry);
    free((char *)entry->node);
    free(entry);
}

void uses_clear(struct uses *uses)
{
    while (tree_count(&uses->all) > 0)
        drop(uses, tree_first(&uses->all));
}

static struct entry *first_of(const struct uses *uses, uint64_t job_id)
{
    return tree_at_least(&uses->all, &(struct entry){job_id, ""});
}

void uses_forget(struct uses *uses, uint64_t job_id)
{
    for (struct entry *entry; (entry = first_of(uses, job_id)) && entry->job_id == job_id;)
        drop(uses, entry);
}

const struct job *uses_note(struct uses *uses, const struct state *state, const char *name,
                            const Use *use)
{
    const struct node *node = state_node(state, name);
    const struct allocation *allocation = node ? tree_find(&node->allocations, &use->job_id) : NULL;
    struct entry *entry = tree_find(&uses->all, &(struct entry){use->job_id, name});

    if (!allocation || allocation->job->record->attempt != use->attempt)
        return NULL;
    if (!entry) {
        entry = NEW(struct entry);
        *entry = (struct entry){use->job_id, copy_string(name)};
        tree_insert(&uses->all, entry);
    }
    if (entry->use.attempt != use->attempt)
        entry->use = (Use){.attempt = use->attempt};
    entry->use.cput_ms = MAX(entry->use.cput_ms, MIN(use->cput_ms, MAX_CPUT_MS));
    entry->use.mem_bytes = MAX(entry->use.mem_bytes, MIN(use->mem_bytes, MAX_SIZE_BYTES));
    entry->use.pid = use->pid;
    return allocation->job;
}

Use uses_sum(const struct uses *uses, const struct job *job, const char *except)
{
    Use sum = USE__INIT;

    for (const struct entry *entry = first_of(uses, job->id); entry && entry->job_id == job->id;
         entry = tree_after(&uses->all, entry)) {
        if (entry->use.attempt != job->record->attempt || (except && same(entry->node, except)))
            continue;
        sum.cput_ms += entry->use.cput_ms;
        sum.mem_bytes += entry->use.mem_bytes;
        if (job->allocation_count && same(entry->node, job->allocations[0].node->name))
            sum.pid = entry->use.pid;
    }
    return sum;
}
