#include "model/placement/node_summary.h"

#include "base/alloc.h"
#include "model/placement/node_state.h"
#include "model/placement/room.h"

static bool are_alike(const struct node *a, const struct node *b, size_t width)
{
    const NodeRecord *x = a->record;
    const NodeRecord *y = b->record;
    bool alike = a->queue == b->queue && a->in_service == b->in_service &&
                 memcmp(a->capacity.of, b->capacity.of, width * sizeof(int64_t)) == 0 &&
                 x->priority == y->priority && node_abilities(x) == node_abilities(y) &&
                 x->machine->sockets == y->machine->sockets &&
                 same(x->machine->sole_user, y->machine->sole_user) &&
                 x->n_available == y->n_available;

    for (size_t i = 0; alike && i < x->n_available; i++)
        alike = wire_equal(x->available[i], y->available[i]);
    return alike;
}

const struct node_summary *node_summary_of(const struct state *state)
{
    struct node_summary *node_summary = state->node_summary;
    size_t count = tree_count(&state->nodes);

    if (node_summary->is_current)
        return node_summary;
    free(node_summary->cells);
    free(node_summary->repeats);
    node_summary->cells = NEW_ARRAY(int64_t, count * state->node_slots);
    node_summary->repeats = NEW_ARRAY(bool, count);
    node_summary->is_current = true;
    for (size_t i = 0; i < count; i++) {
        node_summary_note_use(state, state->roster[i]);
        node_summary->repeats[i] =
            i > 0 && are_alike(state->roster[i - 1], state->roster[i], state->node_slots);
    }
    return node_summary;
}

void node_summary_free(struct node_summary *node_summary)
{
    free(node_summary->cells);
    free(node_summary->repeats);
    free(node_summary);
}

void node_summary_note_use(const struct state *state, const struct node *node)
{
    if (state->node_summary->is_current)
        node_room(node, state->node_slots,
                  state->node_summary->cells + node->index * state->node_slots);
}
