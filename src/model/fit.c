#include "model/fit.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/select.h"

struct resources node_room(const struct node *node)
{
    struct resources room = node_capacity(node->record);

    resources_add(&room, node->used, -1);
    return room;
}

bool node_in_service(const struct node *node)
{
    return !node->record->down && !node->record->offline && !*node->record->machine->sickness;
}

bool node_serves(const struct node *node, const char *owner)
{
    const char *sole_user = node->record->machine->sole_user;

    return !*sole_user || same(sole_user, owner);
}

struct node_list list_nodes(const struct state *state, bool in_service_only)
{
    struct node_list list = {NEW_ARRAY(const struct node *, tree_count(&state->nodes)), 0};

    TREE_EACH (const struct node, node, &state->nodes)
        if (!in_service_only || node_in_service(node))
            list.nodes[list.count++] = node;
    return list;
}

struct resources *empty_room(struct node_list list)
{
    struct resources *room = NEW_ARRAY(struct resources, list.count);

    for (size_t i = 0; i < list.count; i++)
        room[i] = node_capacity(list.nodes[i]->record);
    return room;
}

static int compare_resources(struct resources a, struct resources b)
{
    EACH_RESOURCE (r)
        if (a.of[r] != b.of[r])
            return COMPARE(a.of[r], b.of[r]);
    return 0;
}

static int tightest_first(const void *left, const void *right, void *rooms)
{
    const struct resources *room = rooms;
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;
    int order = compare_resources(room[a], room[b]);

    return order ? order : COMPARE(a, b);
}

static int largest_first(const void *left, const void *right, void *chunks)
{
    Chunk *const *chunk = chunks;
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;
    int order = compare_resources(chunk_needs(chunk[b]), chunk_needs(chunk[a]));

    return order ? order : COMPARE(a, b);
}

static int in_chunk_order(const void *left, const void *right)
{
    const struct piece *a = left;
    const struct piece *b = right;

    return a->chunk != b->chunk ? COMPARE(a->chunk, b->chunk) : COMPARE(a->node, b->node);
}

/* Takes from `room` what it adds to `fit`. */
static bool fit_chunk(struct fit *fit, const JobRecord *job, size_t chunk, struct node_list list,
                      struct resources *room)
{
    struct resources part = chunk_needs(job->chunks[chunk]);
    int64_t missing = job->chunks[chunk]->count;
    size_t *candidates = NEW_ARRAY(size_t, list.count);
    size_t count = 0;
    size_t best = 0;

    for (size_t i = 0; i < list.count; i++) {
        if (resources_fit(room[i], part) == 0 || !node_serves(list.nodes[i], job->owner))
            continue;
        if (count == 0 || tightest_first(&i, &best, room) < 0)
            best = i;
        candidates[count++] = i;
    }
    /* Most jobs need one node, and so no sort. */
    if (count > 0 && resources_fit(room[best], part) >= missing)
        candidates[0] = best;
    else
        qsort_r(candidates, count, sizeof *candidates, tightest_first, room);

    for (size_t i = 0; i < count && missing > 0; i++) {
        size_t node = candidates[i];
        struct piece piece = {node, chunk, MIN(missing, resources_fit(room[node], part))};

        APPEND(fit->pieces, fit->count, piece);
        resources_add(&room[node], part, -piece.count);
        missing -= piece.count;
    }
    free(candidates);
    return missing == 0;
}

/* Best fit can leave no room for a later chunk where another choice would have. This tries the
 * other choices. Packing is hard in general, so it gives up after a while. */
struct search {
    struct fit *fit;
    const JobRecord *job;
    const size_t *order;
    struct node_list list;
    struct resources *room;
    int steps_left;
};

/* Places the `missing` parts of the chunk at `position` on `node` and later ones, then the chunks
 * after it. On success, their pieces are in the fit and taken from the room. */
static bool search_from(struct search *search, size_t position, size_t node, int64_t missing)
{
    const JobRecord *job = search->job;

    if (missing == 0)
        return ++position == job->n_chunks ||
               search_from(search, position, 0, job->chunks[search->order[position]]->count);

    size_t chunk = search->order[position];
    struct resources part = chunk_needs(job->chunks[chunk]);

    for (; node < search->list.count && search->steps_left-- > 0; node++) {
        struct resources *room = &search->room[node];
        int64_t most =
            node_serves(search->list.nodes[node], job->owner) ? resources_fit(*room, part) : 0;

        for (int64_t count = MIN(missing, most); count > 0 && search->steps_left-- > 0; count--) {
            resources_add(room, part, -count);
            if (search_from(search, position, node + 1, missing - count)) {
                APPEND(search->fit->pieces, search->fit->count,
                       ((struct piece){node, chunk, count}));
                return true;
            }
            resources_add(room, part, count);
        }
    }
    return false;
}

bool fit_job(struct fit *fit, const JobRecord *job, struct node_list list, struct resources *room)
{
    size_t *order = NEW_ARRAY(size_t, job->n_chunks);
    size_t placed = 0;

    for (size_t i = 0; i < job->n_chunks; i++)
        order[i] = i;
    qsort_r(order, job->n_chunks, sizeof *order, largest_first, job->chunks);

    fit_free(fit);
    while (placed < job->n_chunks && fit_chunk(fit, job, order[placed], list, room))
        placed++;

    bool fits = placed == job->n_chunks;

    if (!fits && placed > 0) {
        struct search search = {fit, job, order, list, room, SEARCH_STEPS};

        fit_adjust(fit, job, room, 1);
        fit_free(fit);
        fits = search_from(&search, 0, 0, job->chunks[order[0]]->count);
    }
    fit_adjust(fit, job, room, 1);
    if (fit->count > 1)
        qsort(fit->pieces, fit->count, sizeof *fit->pieces, in_chunk_order);
    free(order);
    return fits;
}

void fit_adjust(const struct fit *fit, const JobRecord *job, struct resources *room, int64_t times)
{
    for (size_t i = 0; i < fit->count; i++) {
        const struct piece *piece = &fit->pieces[i];

        resources_add(&room[piece->node], chunk_needs(job->chunks[piece->chunk]),
                      times * piece->count);
    }
}

void fit_free(struct fit *fit)
{
    free(fit->pieces);
    *fit = (struct fit){0};
}

static bool explain_amounts(struct text *why, struct resources needs, struct resources room,
                            const char *of_whom, const char *where)
{
    EACH_RESOURCE (r) {
        if (needs.of[r] > room.of[r]) {
            text_printf(why, "%s (%s needs %s, %s %s)", resource_name(r), of_whom,
                        show_amount(r, needs.of[r]).text, where, show_amount(r, room.of[r]).text);
            return true;
        }
    }
    return false;
}

static bool explain_count(struct text *why, const JobRecord *job, const Chunk *chunk,
                          struct node_list list, const struct resources *room)
{
    struct resources part = chunk_needs(chunk);
    int64_t fitting = 0;
    int64_t by_cpus_alone = 0;

    for (size_t i = 0; i < list.count; i++) {
        if (node_serves(list.nodes[i], job->owner)) {
            fitting += resources_fit(room[i], part);
            by_cpus_alone += MAX(room[i].of[NCPUS], 0) / part.of[NCPUS];
        }
    }
    if (fitting >= chunk->count)
        return false;
    text_printf(why, "%s (the job needs ",
                resource_name(by_cpus_alone < chunk->count ? NCPUS : MEM));
    select_print_chunk(why, chunk);
    text_printf(why, ", and the nodes have room for %" PRId64 ")", fitting);
    return true;
}

void explain_misfit(struct text *why, const JobRecord *job, struct node_list list,
                    const struct resources *room)
{
    struct resources most = {0};
    struct resources total = {0};
    bool served = false;

    for (size_t i = 0; i < list.count; i++) {
        if (!node_serves(list.nodes[i], job->owner))
            continue;
        served = true;
        EACH_RESOURCE (r) {
            most.of[r] = MAX(most.of[r], room[i].of[r]);
            total.of[r] += MAX(room[i].of[r], 0);
        }
    }
    if (!served) {
        text_printf(why, "nodes (none can run jobs as %s)", job->owner);
        return;
    }
    for (size_t i = 0; i < job->n_chunks; i++)
        if (explain_amounts(why, chunk_needs(job->chunks[i]), most, "a chunk",
                            "the most on one node is"))
            return;
    if (explain_amounts(why, job_needs(job), total, "the job", "all nodes together have"))
        return;
    for (size_t i = 0; i < job->n_chunks; i++)
        if (explain_count(why, job, job->chunks[i], list, room))
            return;
    text_printf(why, "nodes (each chunk fits alone, but not all of them together)");
}
