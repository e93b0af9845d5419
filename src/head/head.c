#include "head/head.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "head/agents.h"
#include "head/backups.h"
#include "head/drill_faults.h"
#include "head/dry_runs.h"
#include "head/mailing.h"
#include "head/proposer.h"
#include "head/provisioning.h"
#include "head/requests.h"
#include "head/scheduling.h"
#include "head/sessions.h"
#include "head/takeover.h"
#include "head/tasks.h"
#include "head/upgrade.h"
#include "head/upkeep.h"
#include "model/apply.h"
#include "model/state/format.h"
#include "model/state/record_cache.h"

static int64_t slowed_ms(const struct head *head)
{
    return head->latest_ms + (loop_now_ms(head->host->loop) - head->latest_seen_ms) / 2;
}

int64_t head_now_ms(const struct head *head)
{
    int64_t wall_ms = loop_wall_ms(head->host->loop);
    int64_t other_ms = MAX(slowed_ms(head), head->state->server->now_ms);

    return MAX(wall_ms, other_ms);
}

static void follow_time(struct head *head)
{
    if (head->state->server->now_ms > slowed_ms(head)) {
        head->latest_ms = head->state->server->now_ms;
        head->latest_seen_ms = loop_now_ms(head->host->loop);
    }
}

static void follow_revocations(struct head *head)
{
    for (struct key key = key_on(SHELF_REVOKED); records_next(head->state->records, &key, NULL);)
        links_revoke(head->host->credentials, get_u64(key.data + 1));
    head->revocations = head->state->server->revocations;
    sessions_announce(head->sessions);
}

static void follow_policy(struct head *head)
{
    const ServerRecord *server = head->state->server;

    follow_time(head);
    if (head->revocations != server->revocations)
        follow_revocations(head);
    require_format(head, server->version);
    if (server->version)
        replica_set_policy(head->replica,
                           &(struct replica_policy){server->election_timeout_ms,
                                                    server->checkpoint_entries, server->heads,
                                                    server->n_heads,
                                                    format_hashes_no_wording(head->state)});
}

static void drop_entry(struct head *head)
{
    application_free(head->applying.application);
    wire_free(head->applying.entry);
    head->applying = (struct applying){0};
}

static void on_load(void *context, struct records *records)
{
    struct head *head = context;

    drop_entry(head);
    state_free(head->state);
    head->state = state_load(records);
    head->state->on_node_work = agents_note_work;
    head->state->observer = head->agents;
    follow_policy(head);
}

static void on_begin_entry(void *context, uint64_t index, struct bytes packed)
{
    struct head *head = context;
    Entry *entry = must(WIRE_UNPACK(entry, packed));

    requests_note_change(head->requests);
    upgrade_before_entry(head, entry);
    head->applying = (struct applying){index, entry, application_new(head->state, entry)};
}

static void report_outcome(void *context, const struct outcome *outcome)
{
    struct head *head = context;

    proposer_report(head->proposer, head->applying.index, outcome);
}

static void end_entry(struct head *head)
{
    drop_entry(head);
    record_cache_trim(head->state);
    follow_policy(head);
    takeover_observe(head->takeover);
    if (head->leading) {
        scheduling_note_change(head->scheduling);
        upkeep_note_backlog(head->upkeep);
        mailing_note_change(head->mailing);
        provisioning_note_change(head->provisioning);
    }
}

static bool on_apply_step(void *context)
{
    struct head *head = context;

    requests_note_change(head->requests);

    bool has_more = application_step(head->applying.application, report_outcome, head);

    if (!has_more)
        end_entry(head);
    return has_more;
}

static void on_lead(void *context, bool leading)
{
    struct head *head = context;

    head->leading = leading;
    proposer_reset(head->proposer);
    requests_reset(head->requests);
    agents_reset(head->agents);
    scheduling_reset(head->scheduling);
    provisioning_reset(head->provisioning);
    mailing_reset(head->mailing);
    upkeep_reset(head->upkeep);
    backups_reset(head->backups);
    dry_runs_reset(head->dry_runs);
    tasks_reset(head->tasks);
    sessions_announce(head->sessions);
}

static void on_confirmed(void *context, uint64_t ticket)
{
    requests_confirmed(((struct head *)context)->requests, ticket);
}

static void on_members_changed(void *context)
{
    struct head *head = context;

    takeover_observe(head->takeover);
    upkeep_note_change(head->upkeep);
    if (head->leading)
        sessions_announce(head->sessions);
}

bool head_check_host(const struct host *host, struct error *error)
{
    const struct identity *self = host->identity;

    if (!role_speaks_raft(self->role))
        return fail(error, "%s is enrolled as a %s; run muster-node here", self->name,
                    role_name(self->role));
    if (!find_head(host->config.heads, host->config.head_count, self->name))
        return fail(error, "the configuration has no address for %s; add it under [%s]", self->name,
                    self->role == ROLE_HEAD ? "heads" : "witness");
    return true;
}

struct head *head_start(struct host *host, struct error *error)
{
    static const struct replica_handlers handlers = {on_load, on_begin_entry, on_apply_step,
                                                     on_lead, on_confirmed,   on_members_changed};
    struct head *head = NEW(struct head);

    head->host = host;
    head->effort = (Effort)EFFORT__INIT;
    head->latest_seen_ms = loop_now_ms(host->loop);
    if (!head_check_host(host, error) ||
        !(head->replica = replica_open(host, &handlers, head, error))) {
        free(head);
        return NULL;
    }
    head->proposer = proposer_new(head);
    head->requests = requests_new(head);
    head->agents = agents_new(head);
    head->scheduling = scheduling_new(head);
    head->provisioning = provisioning_new(head);
    head->mailing = mailing_new(head);
    head->upkeep = upkeep_new(head);
    head->backups = backups_new(head);
    head->dry_runs = dry_runs_new(head);
    head->tasks = tasks_new(head);
    head->drill_faults = drill_faults_new(head);
    head->takeover = takeover_new(head);
    head->sessions = sessions_new(head);
    replica_start(head->replica);
    return sessions_listen(head->sessions, error) ? head : NULL;
}
