#include "model/cluster/cluster.h"

#include <assert.h>
#include <inttypes.h>

#include "base/alloc.h"
#include "model/cluster/catalog.h"
#include "model/cluster/upgrade.h"
#include "model/jobs/attempt.h"
#include "model/jobs/job.h"
#include "model/policy/tables.h"
#include "model/resources/needs.h"
#include "model/state/event.h"
#include "model/state/format.h"
#include "model/state/record_cache.h"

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
    struct resource ncpus = resource_in(state, NCPUS);
    struct resource mem = resource_in(state, MEM);

    assert(!*server->name);
    server->version = found->version;
    attributes_initialize(state, &server_table, server);

    struct queue *queue = catalog_add(state, queues, catalog_new_record(state, queues, "workq"));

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
    add_event(state, "heads", PHRASE(FOUNDED, WORD(found->name)));
    return done();
}

struct outcome restore_cluster(struct state *state, const Restore *restore)
{
    ServerRecord *server = state->server;

    size_t held = 0;

    if (restore->next_job_id <= server->last_job_id)
        return refuse(STATUS__BAD_VALUE,
                      "the backup has ids up to %" PRIu64 "; the next must be above that",
                      server->last_job_id);

    server->last_job_id = restore->next_job_id - 1;
    set_heads(server, restore->heads, restore->n_heads);
    TREE_EACH (struct job, job, &state->jobs) {
        record_cache_trim(state);
        if (job_holds_resources(record_of(job))) {
            record_of(job)->attempt->restored = true;
            job_save(state, job);
        } else if (job_weight(record_of(job)) > 0) {
            hold_after_restore(state, record_of(job));
            job_move(state, job, JOB_STATE__HELD);
            held++;
        }
    }

    Phrase *report =
        PHRASE(RESTORED, MOMENT(restore->backup_ms), NUMBER(held), NUMBER(restore->next_job_id));
    struct text sentence = {0};

    tell_phrase(&sentence, &todays_wording, report);
    add_event(state, "restore", report);

    struct outcome outcome = done_but("%s", sentence.data);

    text_free(&sentence);
    return outcome;
}

static bool has_voter(Voter *const *voters, size_t count, const Voter *voter)
{
    for (size_t i = 0; i < count; i++)
        if (voters[i]->member_id == voter->member_id)
            return true;
    return false;
}

bool raises_format(const struct state *state, const Leadership *leadership)
{
    return leadership->version > state->server->version && !format_is_migrating(state);
}

bool leadership_is_news(const struct state *state, const Leadership *leadership)
{
    const ServerRecord *server = state->server;

    for (size_t i = 0; i < leadership->n_voters; i++)
        if (!has_voter(server->voters, server->n_voters, leadership->voters[i]))
            return true;
    return leadership->n_voters != server->n_voters || leadership->term != server->led_term ||
           raises_format(state, leadership);
}

static void note_voters(struct state *state, const Leadership *leadership)
{
    ServerRecord *server = state->server;

    for (size_t i = 0; i < server->n_voters; i++)
        if (!has_voter(leadership->voters, leadership->n_voters, server->voters[i]))
            add_event(state, "heads", PHRASE(VOTE_LOST, WORD(server->voters[i]->name)));
    for (size_t i = 0; i < leadership->n_voters; i++)
        if (!has_voter(server->voters, server->n_voters, leadership->voters[i]))
            add_event(state, "heads", PHRASE(VOTE_GAINED, WORD(leadership->voters[i]->name)));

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
            add_event(state, "heads",
                      PHRASE(TOOK_OVER, WORD(leadership->leader), WORD(leadership->takeover)));
        add_event(state, "election",
                  PHRASE(ELECTED, WORD(leadership->leader), NUMBER(leadership->term)));
        server->led_term = leadership->term;
    }
    note_voters(state, leadership);
    if (raises_format(state, leadership))
        format_raise(state);
    return done();
}

const Divergence *divergence_of(const ServerRecord *server, const char *head)
{
    for (size_t i = 0; i < server->n_divergences; i++)
        if (same(server->divergences[i]->head, head))
            return server->divergences[i];
    return NULL;
}

bool divergence_is_news(const ServerRecord *server, const Divergence *divergence)
{
    const Divergence *last = divergence_of(server, divergence->head);

    return !last || last->index != divergence->index || last->outvoted != divergence->outvoted;
}

struct outcome note_divergence(struct state *state, const Divergence *divergence)
{
    ServerRecord *server = state->server;

    if (!divergence_is_news(server, divergence))
        return done();
    if (!divergence_of(server, divergence->head))
        APPEND(server->divergences, server->n_divergences, wire_copy(divergence));

    Divergence *last = (Divergence *)divergence_of(server, divergence->head);

    last->index = divergence->index;
    last->outvoted = divergence->outvoted;
    last->time_ms = server->now_ms;
    last->count++;
    add_event(
        state, "heads",
        PHRASE_OF(last->outvoted ? PHRASE__CODE__STATE_OUTVOTED : PHRASE__CODE__STATE_DISPUTED,
                  WORD(last->head), NUMBER(last->index)));
    return done();
}
