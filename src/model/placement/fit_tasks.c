#include "model/placement/fit_tasks.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/placement/node_score.h"
#include "model/placement/node_state.h"
#include "model/placement/typed_gpus.h"
#include "model/resources/constraint.h"
#include "model/resources/tasks.h"

/* A node that has room for the job's least share. */
struct offer {
    struct node_score score;
    struct task_room room;
    bool is_required;
};

struct offers {
    struct offer *all;
    size_t count;
};

static bool has_room_for(const struct fit_request *request, const struct node *node,
                         const int64_t *slots, struct task_room wanted)
{
    const Needs *needs = request->needs;
    struct piece piece = tasks_on(needs, node, wanted.tasks, wanted.ngpus);
    int64_t ngpus = tasks_share(needs->tasks, wanted.tasks, wanted.ngpus).ngpus;

    return piece.ncpus <= slots[NCPUS] && (piece.mem_bytes <= slots[MEM] || !piece.mem_bytes) &&
           (ngpus <= slots[NGPUS] || !ngpus) &&
           typed_gpus_fit(request->state, needs->chunks[0], ngpus, node, slots);
}

/* Raises *amount, which is in `room`, as far towards `most` as the node allows. */
static void raise_to_fit(const struct fit_request *request, const struct node *node,
                         const int64_t *slots, struct task_room *room, int64_t *amount,
                         int64_t most)
{
    int64_t fits = *amount;

    for (*amount = most; fits < most; *amount = (fits + most + 1) / 2) {
        if (has_room_for(request, node, slots, *room))
            fits = *amount;
        else
            most = *amount - 1;
    }
    *amount = fits;
}

/* No node takes so much that another of the job's would get nothing. */
struct task_room task_room_on(const struct fit_request *request, const struct node *node,
                              const int64_t *slots)
{
    const TaskRequest *tasks = request->needs->tasks;
    struct task_share least = tasks_least_share(tasks);
    struct task_room room = {least.tasks, tasks->gpus ? least.ngpus : 0};
    int64_t others = parts_requested(request, 0) - 1;
    int64_t allowed = tasks->per_socket ? tasks->per_socket * node_sockets(node) : MAX_CPUS;

    if (room.tasks > allowed || parts_on(request, 0, node, slots, false) == 0)
        return (struct task_room){0};
    if (!tasks->per_node)
        raise_to_fit(request, node, slots, &room, &room.tasks, MIN(tasks->count - others, allowed));
    raise_to_fit(request, node, slots, &room, &room.ngpus, tasks->gpus - others);
    return room;
}

bool task_room_suffices(const struct fit_request *request, struct task_room room)
{
    return room.tasks >= request->needs->tasks->count && room.ngpus >= request->needs->tasks->gpus;
}

/* Returns false if a node that the job names is not among them. */
static bool gather(struct offers *offers, const struct fit_request *request,
                   const struct room *room, const char *constraint)
{
    const TaskRequest *tasks = request->needs->tasks;
    struct memory_baseline plain = memory_baseline_for(request, room);
    bool *is_required =
        *tasks->required_nodes ? NEW_ARRAY(bool, tree_count(&request->state->nodes)) : NULL;
    int64_t missing = 0;

    EACH_ITEM (name, tasks->required_nodes) {
        const struct node *node = state_node(request->state, name.text);

        missing++;
        if (node && is_required)
            is_required[node->index] = true;
    }
    EACH_STRETCH (alike, request, 0, room) {
        const struct node *node = room->nodes[alike.first];
        struct offer offer = {.room = task_room_on(request, node, room_on(room, node))};

        if (offer.room.tasks == 0 ||
            !constraint_holds(constraint, AMOUNTS(node->record, available)))
            continue;

        /* An elastic queue's nodes are copies, with indexes of their own. */
        const struct node *listed = is_required ? state_node(request->state, node->name) : NULL;

        offer.score = node_score_of(request, 0, node, room_on(room, node), plain);
        offer.is_required = listed && is_required[listed->index];
        missing -= offer.is_required;
        for (size_t i = 0; i < MIN(alike.count, (size_t)tasks->max_nodes); i++) {
            offer.score.node = room->nodes[alike.first + i];
            APPEND(offers->all, offers->count, offer);
        }
    }
    free(is_required);
    return missing == 0 && offers->count > 0;
}

static int roomiest_first(const void *left, const void *right)
{
    const struct offer *a = left;
    const struct offer *b = right;

    if (a->is_required != b->is_required)
        return a->is_required ? -1 : 1;
    if (a->room.ngpus != b->room.ngpus)
        return COMPARE(b->room.ngpus, a->room.ngpus);
    return a->room.tasks != b->room.tasks ? COMPARE(b->room.tasks, a->room.tasks)
                                          : by_node_score(a, b);
}

static int plainest_first(const void *left, const void *right)
{
    bool are_equals =
        ((const struct offer *)left)->is_required == ((const struct offer *)right)->is_required;
    int order = are_equals ? by_node_class(left, right) : 0;

    return order ? order : roomiest_first(left, right);
}

/* How many of the first offers in that order the job needs, or 0 if that is more than it may have.
 */
static size_t count_needed(const struct fit_request *request, struct offers offers,
                           tree_order *order)
{
    struct task_room total = {0};

    qsort(offers.all, offers.count, sizeof *offers.all, order);
    for (size_t i = 0; i < MIN(offers.count, (size_t)request->needs->tasks->max_nodes); i++) {
        total.tasks += offers.all[i].room.tasks;
        total.ngpus += offers.all[i].room.ngpus;
        if ((int64_t)i + 1 >= parts_requested(request, 0) && task_room_suffices(request, total))
            return i + 1;
    }
    return 0;
}

static void deal(struct fit *fit, const Needs *needs, struct offers taken)
{
    struct task_share least = tasks_least_share(needs->tasks);
    struct task_room spare = {MAX(needs->tasks->count - (int64_t)taken.count * least.tasks, 0),
                              MAX(needs->tasks->gpus - (int64_t)taken.count * least.ngpus, 0)};

    for (const struct offer *offer = taken.all; offer < taken.all + taken.count; offer++) {
        int64_t tasks = MIN(spare.tasks, offer->room.tasks - least.tasks);
        int64_t ngpus = MIN(spare.ngpus, MAX(offer->room.ngpus - least.ngpus, 0));

        APPEND(fit->pieces, fit->count,
               tasks_on(needs, offer->score.node, least.tasks + tasks, least.ngpus + ngpus));
        spare.tasks -= tasks;
        spare.ngpus -= ngpus;
    }
}

bool fit_tasks(struct fit *fit, const struct fit_request *request, const struct room *room)
{
    const TaskRequest *tasks = request->needs->tasks;
    struct words choices = {0};

    if (*tasks->preferred)
        constraint_add_choices(tasks->preferred, &choices);
    constraint_add_choices(tasks->constraint, &choices);
    for (size_t i = 0; i < choices.count && fit->count == 0; i++) {
        struct offers offers = {0};

        if (gather(&offers, request, room, choices.all[i])) {
            size_t needed = count_needed(request, offers, plainest_first);

            offers.count = needed ? needed : count_needed(request, offers, roomiest_first);
            deal(fit, request->needs, offers);
        }
        free(offers.all);
    }
    words_free(&choices);
    return fit->count > 0;
}

/* An exclusive job's GPUs do not tell how many of them were dealt, and need not. */
static bool is_as_dealt(const Needs *needs, const struct piece *piece)
{
    struct task_share least = tasks_least_share(needs->tasks);

    if (piece->count != 1 || piece->tasks < least.tasks || piece->tasks > MAX_CPUS ||
        piece->extra_gpus < 0 || piece->extra_gpus > MAX_CPUS)
        return false;

    struct piece dealt = tasks_on(needs, piece->node, piece->tasks,
                                  needs->exclusive ? least.ngpus : piece_gpus(needs, piece));

    return piece->ncpus == dealt.ncpus && piece->mem_bytes == dealt.mem_bytes &&
           piece->extra_gpus == dealt.extra_gpus;
}

bool fit_has_all_tasks(const struct fit_request *request, const struct fit *fit)
{
    const Needs *needs = request->needs;
    struct task_room total = {0};

    EACH_PIECE (piece, fit) {
        if (!is_as_dealt(needs, piece) || node_mismatch(request, 0, piece->node).hindrance ||
            (piece > fit->pieces && piece->node->index <= piece[-1].node->index))
            return false;
        total.tasks += piece->tasks;
        total.ngpus += piece_gpus(needs, piece);
    }
    return (int64_t)fit->count >= needs->tasks->nodes &&
           (int64_t)fit->count <= needs->tasks->max_nodes && task_room_suffices(request, total);
}
