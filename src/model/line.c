#include "model/line.h"

#include <assert.h>
#include <string.h>

#include "base/alloc.h"

struct rank job_rank(const struct job *job)
{
    return (struct rank){job->queue->record->priority, job->record->priority, job->id};
}

int by_rank(const void *left, const void *right)
{
    const struct rank *a = left;
    const struct rank *b = right;

    if (a->queue_priority != b->queue_priority)
        return COMPARE(b->queue_priority, a->queue_priority);
    if (a->priority != b->priority)
        return COMPARE(b->priority, a->priority);
    return COMPARE(a->id, b->id);
}

static int jobs_by_rank(const void *left, const void *right)
{
    struct rank a = job_rank(left);
    struct rank b = job_rank(right);

    return by_rank(&a, &b);
}

static int compare_chunks(const Chunk *a, const Chunk *b)
{
    struct resources needs_a = chunk_needs(a);
    struct resources needs_b = chunk_needs(b);

    EACH_RESOURCE (r)
        if (needs_a.of[r] != needs_b.of[r])
            return COMPARE(needs_a.of[r], needs_b.of[r]);
    return COMPARE(a->count, b->count);
}

int shapes_by_kind(const void *left, const void *right)
{
    const JobRecord *a = ((const struct shape *)left)->first->record;
    const JobRecord *b = ((const struct shape *)right)->first->record;
    int order = COMPARE(a->walltime_s, b->walltime_s);

    if (!order)
        order = COMPARE(a->n_chunks, b->n_chunks);
    for (size_t i = 0; !order && i < a->n_chunks; i++)
        order = compare_chunks(a->chunks[i], b->chunks[i]);
    if (!order)
        order = strcmp(a->owner, b->owner);
    return order ? order : strcmp(a->queue, b->queue);
}

static struct shape *find_shape(const struct state *state, struct job *job)
{
    return tree_find(&state->shapes, &(struct shape){.first = job});
}

/* A shape stands in line where its first job does. */
static void take_place(struct state *state, struct shape *shape)
{
    shape->first = tree_first(&shape->jobs);
    shape->rank = job_rank(shape->first);
    tree_insert(&state->line, shape);
}

void line_enter(struct state *state, struct job *job)
{
    struct shape *shape = find_shape(state, job);

    if (shape) {
        tree_remove(&state->line, shape);
    } else {
        shape = NEW(struct shape);
        *shape = (struct shape){.first = job, .jobs = TREE(struct job, in_order, jobs_by_rank)};
        tree_insert(&state->shapes, shape);
    }
    tree_insert(&shape->jobs, job);
    take_place(state, shape);
}

void line_leave(struct state *state, struct job *job)
{
    struct shape *shape = find_shape(state, job);

    assert(shape);
    tree_remove(&state->line, shape);
    tree_remove(&shape->jobs, job);
    if (tree_count(&shape->jobs) > 0) {
        take_place(state, shape);
    } else {
        tree_remove(&state->shapes, shape);
        free(shape);
    }
}

void line_reorder(struct state *state, const struct queue *queue)
{
    TREE_EACH (struct shape, shape, &state->shapes) {
        if (shape->first->queue == queue) {
            tree_remove(&state->line, shape);
            take_place(state, shape);
        }
    }
}
