/* kinds.c - whether any queued job could be backfilled, without a look at each shape.
 *
 * Under multifactor each user's jobs have shapes of their own, so there may be a million. Most
 * differ only in who has submitted them. Those of one kind, which is a footprint and a walltime,
 * all find room or all find none. */

#include <limits.h>

#include "model/state/record_cache.h"
#include "sched/pass.h"

enum {
    MAX_KINDS = 1024
};

static bool lacks_room(struct pass *pass, const struct shape *shape)
{
    struct ruling ruling = {.start = {shape->first}};

    if (shape->footprint->particular_shapes > 0)
        return false;
    if (surely_cannot_start(pass, shape))
        return true;

    enum verdict verdict = find_room(pass, shape->first, &ruling);
    bool has_met_limit = ruling.breach.on_node; /* which other users may not meet */

    ruling_free(&ruling);
    return !has_met_limit && (verdict == NO_ROOM || verdict == RESERVED || verdict == WOULD_DELAY);
}

bool no_kind_has_room(struct pass *pass)
{
    const struct tree *shapes = &pass->state->shapes;
    int kinds = 0;

    /* With any of these, the room that a job has goes by its owner too. */
    find_preemptibles(pass);
    if (pass->preemptible_count > 0 || pass->claim_count > 0 || pass->state->private_nodes > 0)
        return false;
    for (const struct shape *shape = tree_first(shapes);
         shape && shape->ncpus <= pass->free_cpus;) {
        if (++kinds > MAX_KINDS || !lacks_room(pass, shape))
            return false;
        shape = tree_after(shapes, &(struct shape){.footprint = shape->footprint,
                                                   .ncpus = shape->ncpus,
                                                   .walltime_s = shape->walltime_s,
                                                   .order = INT_MAX});
    }
    return true;
}
