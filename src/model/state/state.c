#include "model/state/state.h"

#include "model/state/record_cache.h"

struct job *state_job(const struct state *state, uint64_t id)
{
    return tree_find(&state->jobs, &id);
}

struct queue *state_queue(const struct state *state, const char *name)
{
    return tree_find(&state->queues, &name);
}

struct node *state_node(const struct state *state, const char *name)
{
    return tree_find(&state->nodes, &name);
}

void state_save_server(struct state *state, bool with_policy)
{
    ServerRecord rest = *state->server;

    rest.policy = NULL;
    records_save(state->records, key_on(SHELF_SERVER), &rest);
    if (with_policy)
        records_save(state->records, key_on(SHELF_POLICY), state->server->policy);
}
