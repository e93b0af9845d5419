#include "model/placement/node_summary.h"

#include "base/alloc.h"
#include "model/placement/partition.h"
#include "model/placement/room.h"

#include <xxhash.h>

void note_likeness(struct node *node)
{
    NodeRecord record = *node->record;
    Machine machine = *record.machine;
    AgentRecord agent = record.agent ? *record.agent : (AgentRecord)AGENT_RECORD__INIT;
    struct text packed = {0};

    record.taken_out_ms = 0;
    record.name = record.comment = record.taken_out_by = machine.boot = agent.address = lend("");
    agent.order_done = 0;
    record.agent = record.agent ? &agent : NULL;
    machine.pid = 0;
    record.machine = &machine;
    record.lease = NULL; /* in_service has what matters of it */
    wire_pack(&record, &packed);

    XXH128_hash_t hash = XXH3_128bits_withSeed(packed.data, packed.size, node->in_service);

    node->likeness[0] = hash.low64;
    node->likeness[1] = hash.high64;
    text_free(&packed);
}

static bool are_alike(const struct node *a, const struct node *b)
{
    return memcmp(a->likeness, b->likeness, sizeof a->likeness) == 0 &&
           memcmp(&a->listed_by, &b->listed_by, sizeof a->listed_by) == 0;
}

const struct node_summary *node_summary_of(const struct state *state)
{
    struct node_summary *node_summary = state->node_summary;
    size_t count = tree_count(&state->nodes);

    if (node_summary->is_current)
        return node_summary;
    free(node_summary->cells);
    free(node_summary->repeats);
    node_summary->cells = NEW_ARRAY(int64_t, count * room_width(state));
    node_summary->repeats = NEW_ARRAY(bool, count);
    node_summary->is_current = true;
    for (size_t i = 0; i < count; i++) {
        node_summary_note_use(state, state->roster[i]);
        node_summary->repeats[i] = i > 0 && are_alike(state->roster[i - 1], state->roster[i]);
    }
    find_overlaps(state);
    topology_free(&node_summary->topology);
    node_summary->topology = topology_new(state);
    return node_summary;
}

void node_summary_free(struct node_summary *node_summary)
{
    free(node_summary->cells);
    free(node_summary->repeats);
    topology_free(&node_summary->topology);
    free(node_summary);
}

void node_summary_note_use(const struct state *state, const struct node *node)
{
    if (state->node_summary->is_current)
        node_room(state, node, state->node_summary->cells + node->index * room_width(state));
}
