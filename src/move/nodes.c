/* nodes.c - hand each node over once its last job has ended. It is never open in both schedulers.
 *
 * There is no journal for this: the reason that a node is closed for says how far it is. */

#include <stdio.h>

#include "base/hostlist.h"
#include "move/move.h"

static bool is_chosen(const struct site_move *move, const char *name)
{
    return !move->chosen_nodes || tree_find(move->chosen_nodes, &name);
}

static bool is_given_up(const struct moved_node *node)
{
    return !node->is_busy && (node->is_closed_by_move || !node->is_up);
}

void close_nodes(struct site_move *move)
{
    struct tree old_nodes = nodes_of(move->from), new_nodes = nodes_of(move->to);

    TREE_EACH (const struct moved_node, old, &old_nodes) {
        const struct moved_node *new = tree_find(&new_nodes, old);

        if (!new || move->is_dry_run)
            continue;
        if (!is_given_up(old) && !new->is_closed)
            move->to->control->set_node(move->to, new->name, true);
        if (!old->is_closed && new->is_up && (!new->is_closed || new->is_closed_by_move) &&
            is_chosen(move, old->name))
            move->from->control->set_node(move->from, old->name, true);
    }
    nodes_free(&old_nodes);
    nodes_free(&new_nodes);
}

enum node_progress {
    MOVED,
    BUSY,
    NOT_RUNNING,
    OUT_OF_SERVICE,
    NOT_CHOSEN,
    PROGRESS_COUNT
};

static enum node_progress progress_of(const struct site_move *move, const struct moved_node *old,
                                      const struct moved_node *new)
{
    if (new && old->is_closed_by_move && !old->is_busy &&
        (!new->is_closed || (new->is_closed_by_move &&new->is_up)))
        return MOVED;
    if (!is_chosen(move, old->name))
        return NOT_CHOSEN;
    if (!new || !new->is_up)
        return NOT_RUNNING;
    if ((old->is_closed && !old->is_closed_by_move) || (new->is_closed && !new->is_closed_by_move))
        return OUT_OF_SERVICE;
    return move->is_dry_run && !old->is_busy ? MOVED : BUSY;
}

static void tell_of(const struct site_move *move, enum node_progress progress,
                    const struct words *names)
{
    struct text list = {0};

    hostlist_compress(&list, names->all, names->count);
    printf("%s: ", make_printable(list.data));
    if (progress == MOVED)
        printf("%s %s.\n", move->is_dry_run ? "would now go to" : "now in", move->to->name);
    else if (progress == BUSY)
        printf("to move when the jobs there have ended.\n");
    else if (progress == NOT_RUNNING)
        printf("to move once %s is running there.\n", move->to->name);
    else
        printf("%s.\n", progress == NOT_CHOSEN
                            ? "not among --nodes"
                            : "to move once an admin has returned it to service");
    text_free(&list);
}

size_t open_idle_nodes(struct site_move *move)
{
    struct tree old_nodes = nodes_of(move->from), new_nodes = nodes_of(move->to);
    struct words names[PROGRESS_COUNT] = {0};

    TREE_EACH (const struct moved_node, old, &old_nodes) {
        const struct moved_node *new = tree_find(&new_nodes, old);
        enum node_progress progress = progress_of(move, old, new);

        if (progress == MOVED && new->is_closed && !move->is_dry_run)
            move->to->control->set_node(move->to, new->name, false);
        words_printf(&names[progress], "%s", old->name);
    }

    size_t left = names[BUSY].count + names[NOT_RUNNING].count;

    for (enum node_progress progress = 0; progress < PROGRESS_COUNT; progress++) {
        if (names[progress].count)
            tell_of(move, progress, &names[progress]);
        words_free(&names[progress]);
    }
    nodes_free(&old_nodes);
    nodes_free(&new_nodes);
    return left;
}
