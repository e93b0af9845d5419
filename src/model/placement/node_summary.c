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

const struct overview *overview_of(const struct state *state)
{
    struct overview *overview = state->overview;
    size_t count = tree_count(&state->nodes);

    if (overview->is_current)
        return overview;
    free(overview->cells);
    free(overview->repeats);
    overview->cells = NEW_ARRAY(int64_t, count * state->node_slots);
    overview->repeats = NEW_ARRAY(bool, count);
    overview->is_current = true;
    for (size_t i = 0; i < count; i++) {
        overview_note_use(state, state->roster[i]);
        overview->repeats[i] =
            i > 0 && are_alike(state->roster[i - 1], state->roster[i], state->node_slots);
    }
    return overview;
}

void overview_free(struct overview *overview)
{
    free(overview->cells);
    free(overview->repeats);
    free(overview);
}

void overview_note_use(const struct state *state, const struct node *node)
{
    if (state->overview->is_current)
        node_room(node, state->node_slots,
                  state->overview->cells + node->index * state->node_slots);
}
