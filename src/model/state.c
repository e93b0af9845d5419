#include "model/state.h"

#include <strings.h>

#include "base/alloc.h"
#include "model/catalog.h"
#include "model/depend.h"
#include "model/exclusion.h"
#include "model/footprint.h"
#include "model/hand.h"
#include "model/job.h"
#include "model/line.h"
#include "model/overview.h"
#include "model/tally.h"
#include "model/usage.h"

static int by_name_in_any_case(const void *a, const void *b)
{
    const char *x = *(const char *const *)a;
    const char *y = *(const char *const *)b;

    return strcasecmp(x, y);
}

static void *next_record(struct state *state, struct key *cursor,
                         const ProtobufCMessageDescriptor *type)
{
    struct bytes packed;

    return records_next(state->records, cursor, &packed) ? must(wire_unpack(type, packed)) : NULL;
}

static ServerRecord *load_server(struct records *records)
{
    ServerRecord *server = records_load(records, key_on(SHELF_SERVER), &server_record__descriptor);
    Policy *policy = records_load(records, key_on(SHELF_POLICY), &policy__descriptor);

    if (!server)
        server = WIRE_NEW(server_record);
    server->policy = policy ? policy : WIRE_NEW(policy);
    return server;
}

struct state *state_load(struct records *records)
{
    struct state *state = NEW(struct state);
    struct key usages = key_on(SHELF_USAGE);
    struct key jobs = key_on(SHELF_JOBS);
    void *record;

    *state = (struct state){
        .records = records,
        .server = load_server(records),
        .definitions = TREE(struct named, link, by_name_in_any_case),
        .limitsets = TREE(struct named, link, by_name),
        .queues = TREE(struct named, link, by_name),
        .nodes = TREE(struct named, link, by_name),
        .node_slots = FIRST_SITE_SLOT,
        .jobs = TREE(struct job, link, by_number),
        .shapes = TREE(struct shape, link, shapes_by_kind),
        .footprints = TREE(struct footprint, link, by_bytes),
        .lanes = TREE(struct lane, link, lanes_by_party),
        .shortest = TREE(struct place, link, by_rank),
        .holding = TREE(struct job, in_order, jobs_by_end),
        .suspended = TREE(struct job, in_lane, by_number),
        .waits = waits_new(),
        .timed = TREE(struct job, in_order, jobs_by_end),
        .usages = TREE(struct usage, link, by_text),
        .hand = hand_new(),
        .exclusions = exclusions_new(),
        .overview = NEW(struct overview),
    };
    state->limits = limit_index_new(state->server->policy);
    for (const struct catalog *catalog = catalogs; catalog->table; catalog++) {
        struct key cursor = key_on(catalog->shelf);

        while ((record = next_record(state, &cursor, catalog->type)))
            catalog_add(state, catalog, record);
    }
    while ((record = next_record(state, &usages, &usage_record__descriptor)))
        usage_add(state, record);
    while ((record = next_record(state, &jobs, &job_record__descriptor))) {
        job_add(state, record);
        put_records_away(state);
    }
    return state;
}

void state_free(struct state *state)
{
    if (!state)
        return;
    for (struct shape *shape; (shape = tree_pop(&state->shapes)); free(shape))
        footprint_release(state, shape->footprint);
    while (tree_count(&state->waits) > 0)
        free(tree_pop(&state->waits));
    for (struct lane *lane; (lane = tree_pop(&state->lanes));)
        free(lane);
    for (struct job *job; (job = tree_unravel(&state->jobs));)
        job_free(job);
    TREE_EACH (struct queue, queue, &state->queues)
        tallies_free(queue);
    limit_index_free(&state->limits);
    for (const struct catalog *catalog = catalogs; catalog->table; catalog++)
        catalog_free_objects(state, catalog);
    for (struct usage *usage; (usage = tree_pop(&state->usages)); free(usage))
        wire_free(usage->record);
    wire_free(state->server);
    free(state->roster);
    free(state->news);
    free(state->hand);
    exclusions_free(state->exclusions);
    overview_free(state->overview);
    free(state);
}

struct job *state_job(const struct state *state, uint64_t id)
{
    return at_hand(state, tree_find(&state->jobs, &id));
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
