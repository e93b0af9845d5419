#include "model/cluster.h"

#include <assert.h>
#include <inttypes.h>

#include "base/alloc.h"
#include "model/array.h"
#include "model/catalog.h"
#include "model/event.h"
#include "model/hand.h"
#include "model/job.h"
#include "model/request.h"

void set_heads(ServerRecord *server, HeadRecord *const *heads, size_t count)
{
    HeadRecord **old = server->heads;
    size_t old_count = server->n_heads;

    server->heads = NULL;
    server->n_heads = 0;
    for (size_t i = 0; i < count; i++)
        if (heads[i])
            APPEND(server->heads, server->n_heads, wire_copy(heads[i]));
    for (size_t i = 0; i < old_count; i++)
        wire_free(old[i]);
    free(old);
}

struct outcome found_cluster(struct state *state, const Found *found)
{
    ServerRecord *server = state->server;
    const struct catalog *queues = catalog_of(KIND__QUEUE);
    struct queue *queue = catalog_add(state, queues, catalog_new_record(queues, "workq"));
    struct resource ncpus = resource_in(state, NCPUS);
    struct resource mem = resource_in(state, MEM);

    assert(!*server->name);
    attributes_initialize(&server_table, server);
    server->version = found->version;
    server->root_jobs = found->root_jobs;
    wire_set(&server->name, found->name);
    wire_printf(&server->managers, "%s@*", found->manager);
    wire_set(&server->default_queue, queue->name);
    set_heads(server, found->heads, found->n_heads);

    queue->record->enabled = queue->record->started = true;
    catalog_save(state, KIND__QUEUE, queue);
    amounts_put(AMOUNTS_OF(server->policy, default_chunk), amount_new(&ncpus, 1));
    amounts_put(AMOUNTS_OF(server->policy, default_chunk),
                amount_new(&mem, DEFAULT_CHUNK_MEM_BYTES));
    state_save_server(state, true);
    add_event(state, "heads", "the cluster %s is founded", found->name);
    return done();
}

void hold_after_restore(JobRecord *job)
{
    job->restored = false;
    job->holds |= HOLD_SYSTEM;
    wire_set(&job->note, "it may have run since the backup that was restored, so only a manager "
                         "can release it (hold s)");
}

struct outcome restore_cluster(struct state *state, const Restore *restore)
{
    ServerRecord *server = state->server;
    uint64_t unknown_ms = (uint64_t)(server->now_ms - restore->backup_ms) + 1000;
    size_t held = 0;

    if (restore->next_job_id && restore->next_job_id <= server->last_job_id)
        return refuse(STATUS__BAD_VALUE,
                      "the backup has ids up to %" PRIu64 "; the next must be above that",
                      server->last_job_id);

    server->last_job_id = restore->next_job_id ? restore->next_job_id - 1
                                               : server->last_job_id + unknown_ms * MAX_JOBS_PER_MS;
    set_heads(server, restore->heads, restore->n_heads);
    TREE_EACH (struct job, job, &state->jobs) {
        put_records_away(state);
        if (job_holds_resources(at_hand(state, job)->record)) {
            job->record->restored = true;
            job_save(state, job);
        } else if (job_weight(job->record) > 0) {
            hold_after_restore(job->record);
            job_move(state, job, JOB_STATE__HELD);
            held++;
        }
    }

    struct outcome outcome =
        done_but("restored to %s; %zu waiting job%s held, and the next id is %" PRIu64,
                 show_utc(restore->backup_ms).text, held, held == 1 ? " is" : "s are",
                 server->last_job_id + 1);

    add_event(state, "restore", "%s", outcome.reason.text);
    return outcome;
}

static bool has_voter(Voter *const *voters, size_t count, const Voter *voter)
{
    for (size_t i = 0; i < count; i++)
        if (voters[i]->member_id == voter->member_id)
            return true;
    return false;
}

bool leadership_is_news(const ServerRecord *server, const Leadership *leadership)
{
    for (size_t i = 0; i < leadership->n_voters; i++)
        if (!has_voter(server->voters, server->n_voters, leadership->voters[i]))
            return true;
    return leadership->n_voters != server->n_voters || leadership->term != server->led_term ||
           leadership->version > server->version;
}

static void note_voters(struct state *state, const Leadership *leadership)
{
    ServerRecord *server = state->server;

    for (size_t i = 0; i < server->n_voters; i++)
        if (!has_voter(leadership->voters, leadership->n_voters, server->voters[i]))
            add_event(state, "heads", "%s no longer votes", server->voters[i]->name);
    for (size_t i = 0; i < leadership->n_voters; i++)
        if (!has_voter(server->voters, server->n_voters, leadership->voters[i]))
            add_event(state, "heads", "%s is a member, and votes", leadership->voters[i]->name);

    while (server->n_voters > 0)
        wire_free(server->voters[--server->n_voters]);
    for (size_t i = 0; i < leadership->n_voters; i++)
        APPEND(server->voters, server->n_voters, wire_copy(leadership->voters[i]));
}

struct outcome note_leadership(struct state *state, const Leadership *leadership)
{
    ServerRecord *server = state->server;

    if (leadership->term != server->led_term) {
        if (*leadership->takeover)
            add_event(state, "heads", "%s takes over alone, %s", leadership->leader,
                      leadership->takeover);
        add_event(state, "election", "%s is elected leader in term %" PRIu64, leadership->leader,
                  leadership->term);
        server->led_term = leadership->term;
    }
    note_voters(state, leadership);
    if (leadership->version > server->version) {
        server->version = leadership->version;
        add_event(state, "heads", "every head supports format %" PRId64 ", which is now in use",
                  server->version);
    }
    return done();
}
