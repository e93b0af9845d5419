#include "model/placement/fit.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "model/placement/fit_tasks.h"
#include "model/placement/node_score.h"
#include "model/resources/chunks.h"
#include "model/resources/needs.h"

struct fitting {
    const struct fit_request *request;
    struct room *room; /* less the pieces of the fit, while this lasts */
    struct fit *fit;
    struct memory_baseline plain;
    int32_t *ours; /* how many pieces the job has on each node; NULL if it has one chunk */
    size_t order[MAX_CHUNKS];
    int steps_left;
};

struct candidate {
    struct node_score score;
    int64_t parts; /* that it has room for */
    int64_t taken;
    struct tree_link link;
};

void fit_free(struct fit *fit)
{
    free(fit->pieces);
    *fit = (struct fit){0};
}

static int64_t parts_there(const struct fitting *fitting, size_t chunk, const struct node *node)
{
    return parts_on(fitting->request, chunk, node, room_on(fitting->room, node),
                    fitting->ours && fitting->ours[node->index]);
}

/* By what the parts use, even for an exclusive job, whose other parts may still go there. */
static void adjust(const struct fitting *fitting, const struct piece *piece, int64_t times)
{
    room_on(fitting->room, piece->node)[NCPUS] += times * piece->count * piece->ncpus;
    room_adjust_piece(fitting->room, fitting->request->needs, piece, HOLDS_REST, times);
}

static void add_piece(const struct fitting *fitting, size_t chunk, const struct node *node,
                      int64_t count)
{
    struct piece piece = part_on(fitting->request->needs, chunk, node);

    piece.count = count;
    piece.opens = !fitting->ours || fitting->ours[node->index]++ == 0;
    adjust(fitting, &piece, -1);
    APPEND(fitting->fit->pieces, fitting->fit->count, piece);
}

static void drop_pieces(const struct fitting *fitting, size_t kept)
{
    while (fitting->fit->count > kept) {
        const struct piece *piece = &fitting->fit->pieces[--fitting->fit->count];

        adjust(fitting, piece, 1);
        if (fitting->ours)
            fitting->ours[piece->node->index]--;
    }
}

static struct node_score score_there(const struct fitting *fitting, size_t chunk,
                                     const struct node *node)
{
    return node_score_of(fitting->request, chunk, node, room_on(fitting->room, node),
                         fitting->plain);
}

/* One part at a time, each to the node that is least loaded once the earlier ones are counted. */
static void spread(const struct fitting *fitting, size_t chunk, struct candidate *candidates,
                   size_t count)
{
    struct tree best = TREE(struct candidate, link, by_node_score);

    for (size_t i = 0; i < count; i++)
        tree_insert(&best, &candidates[i]);
    for (int64_t missing = parts_requested(fitting->request, chunk); missing > 0; missing--) {
        struct candidate *next = tree_pop(&best);
        struct piece piece = part_on(fitting->request->needs, chunk, next->score.node);

        piece.count = ++next->taken;
        adjust(fitting, &piece, -1);
        next->score = score_there(fitting, chunk, piece.node);
        adjust(fitting, &piece, 1);
        if (next->taken < next->parts)
            tree_insert(&best, next);
    }
}

static void fill(struct candidate *candidates, size_t count, int64_t missing)
{
    qsort(candidates, count, sizeof *candidates, by_node_score);
    for (size_t i = 0; missing > 0; missing -= candidates[i++].taken)
        candidates[i].taken = MIN(missing, candidates[i].parts);
}

static bool fit_chunk(const struct fitting *fitting, size_t chunk)
{
    const struct fit_request *request = fitting->request;
    const struct room *room = fitting->room;
    int64_t missing = parts_requested(request, chunk);
    bool spreads = request->order == ORDER_SPREAD && missing > 1 &&
                   request->needs->unit <= UNIT__CORE && !request->needs->exclusive &&
                   !request->familiar;
    struct candidate *candidates = NULL;
    size_t count = 0;
    size_t best = 0;
    int64_t parts = 0;

    EACH_STRETCH (alike, request, chunk, room) {
        int64_t there = parts_there(fitting, chunk, room->nodes[alike.first]);

        if (there == 0)
            continue;

        struct node_score score = score_there(fitting, chunk, room->nodes[alike.first]);

        best = count == 0 || by_node_score(&score, &candidates[best]) < 0 ? count : best;
        parts += there * (int64_t)alike.count;
        /* Nodes that tie are taken by name, so at most as many of them matter as there are
         * parts. */
        for (size_t i = 0; i < MIN(alike.count, (size_t)missing); i++) {
            score.node = room->nodes[alike.first + i];
            APPEND(candidates, count, ((struct candidate){score, there}));
        }
    }
    if (count > 0 && parts >= missing) {
        if (spreads)
            spread(fitting, chunk, candidates, count);
        else if (candidates[best].parts >= missing)
            candidates[best].taken = missing; /* most jobs need one node, and so no sort */
        else
            fill(candidates, count, missing);
    }
    for (size_t i = 0; i < count; i++)
        if (candidates[i].taken)
            add_piece(fitting, chunk, candidates[i].score.node, candidates[i].taken);
    free(candidates);
    return parts >= missing;
}

/* The best nodes for one chunk can leave no room for a later one where another choice would have.
 * This tries the other choices: it places the `missing` parts of the chunk at `position` on node
 * number `index` and later ones, then the chunks after it. Packing is hard in general, so it gives
 * up after a while. */
static bool search_from(struct fitting *fitting, size_t position, size_t index, int64_t missing)
{
    const Needs *needs = fitting->request->needs;
    size_t kept = fitting->fit->count;

    if (missing == 0)
        return ++position == needs->n_chunks ||
               search_from(fitting, position, 0, needs->chunks[fitting->order[position]]->count);
    for (; index < fitting->room->count && fitting->steps_left-- > 0; index++) {
        const struct node *node = fitting->room->nodes[index];
        int64_t most = parts_there(fitting, fitting->order[position], node);

        for (int64_t count = MIN(missing, most); count > 0 && fitting->steps_left-- > 0; count--) {
            add_piece(fitting, fitting->order[position], node, count);
            if (search_from(fitting, position, index + 1, missing - count))
                return true;
            drop_pieces(fitting, kept);
        }
    }
    return false;
}

static bool put_all_on(const struct fitting *fitting, const struct node *node)
{
    for (size_t chunk = 0; chunk < fitting->request->needs->n_chunks; chunk++) {
        if (parts_there(fitting, chunk, node) == 0)
            return false;
        add_piece(fitting, chunk, node, parts_requested(fitting->request, chunk));
    }
    return true;
}

static bool fit_on_one_node(const struct fitting *fitting)
{
    struct node_score best = {0};

    EACH_STRETCH (alike, fitting->request, 0, fitting->room) {
        const struct node *node = fitting->room->nodes[alike.first];
        bool fits = put_all_on(fitting, node);

        drop_pieces(fitting, 0);
        if (fits) {
            struct node_score score = score_there(fitting, 0, node);

            best = !best.node || by_node_score(&score, &best) < 0 ? score : best;
        }
    }
    return best.node && put_all_on(fitting, best.node);
}

/* A chunk that asks for something special has the fewest nodes to choose from. */
static int hardest_first(const void *left, const void *right, void *chunks)
{
    size_t i = *(const size_t *)left;
    size_t j = *(const size_t *)right;
    const Chunk *a = ((Chunk *const *)chunks)[i];
    const Chunk *b = ((Chunk *const *)chunks)[j];

    if (a->n_amounts != b->n_amounts)
        return COMPARE(b->n_amounts, a->n_amounts);
    if (a->ncpus != b->ncpus)
        return COMPARE(b->ncpus, a->ncpus);
    return a->mem_bytes != b->mem_bytes ? COMPARE(b->mem_bytes, a->mem_bytes) : COMPARE(i, j);
}

static bool fit_chunks(struct fitting *fitting)
{
    const Needs *needs = fitting->request->needs;
    size_t placed = 0;

    for (size_t i = 0; i < needs->n_chunks; i++)
        fitting->order[i] = i;
    qsort_r(fitting->order, needs->n_chunks, sizeof *fitting->order, hardest_first, needs->chunks);
    while (placed < needs->n_chunks && fit_chunk(fitting, fitting->order[placed]))
        placed++;
    if (placed == 0 || placed == needs->n_chunks)
        return placed > 0;
    drop_pieces(fitting, 0);
    fitting->steps_left = SEARCH_STEPS;
    return search_from(fitting, 0, 0, needs->chunks[fitting->order[0]]->count);
}

static int in_chunk_order(const void *left, const void *right)
{
    const struct piece *a = left;
    const struct piece *b = right;

    return a->chunk != b->chunk ? COMPARE(a->chunk, b->chunk)
                                : COMPARE(a->node->index, b->node->index);
}

static bool put_in_order(struct fit *fit)
{
    if (fit->count > 1)
        qsort(fit->pieces, fit->count, sizeof *fit->pieces, in_chunk_order);
    return true;
}

bool fit_job(struct fit *fit, const struct fit_request *request, struct room *room)
{
    struct fitting fitting; /* not zeroed, for its size */

    fit_free(fit);
    if (cluster_obstacle(request, &room->cluster))
        return false;
    if (request->needs->unit == UNIT__NODE_OF_TASKS)
        return fit_tasks(fit, request, room) && put_in_order(fit);
    fitting.request = request;
    fitting.room = room;
    fitting.fit = fit;
    fitting.plain = memory_baseline_for(request, room);
    fitting.ours = request->needs->n_chunks > 1 ? NEW_ARRAY(int32_t, room->count) : NULL;

    bool fits = request->needs->arrangement == ARRANGEMENT__PACK ? fit_on_one_node(&fitting)
                                                                 : fit_chunks(&fitting);

    EACH_PIECE (piece, fit)
        adjust(&fitting, piece, 1);
    free(fitting.ours);
    return fits && put_in_order(fit);
}

bool fit_exists(const struct fit_request *request, struct room *room)
{
    int64_t missing = parts_requested(request, 0);
    struct fit fit = {0};

    if (needs_search(request->needs)) {
        bool fits = fit_job(&fit, request, room);

        fit_free(&fit);
        return fits;
    }
    return parts_in(request, 0, room, missing) >= missing &&
           !cluster_obstacle(request, &room->cluster);
}
