/* head.h - a head: the state, the replica that keeps it, and the parts that work while it leads. */
#pragma once

#include "model/state/state.h"
#include "replica/replica.h"

/* The entry that is being applied, if any. */
struct applying {
    uint64_t index;
    Entry *entry;
    struct application *application;
};

/* Each part keeps its own data to itself, and reads the first four fields. */
struct head {
    struct host *host;
    struct replica *replica;
    struct state *state; /* replaced when a snapshot is installed, which a leader never does */
    bool leading;

    struct proposer *proposer;
    struct sessions *sessions;
    struct requests *requests;
    struct agents *agents;
    struct scheduling *scheduling;
    struct provisioning *provisioning;
    struct mailing *mailing;
    struct upkeep *upkeep;
    struct backups *backups;
    struct dry_runs *dry_runs;
    struct task_router *tasks;
    struct drill_faults *drill_faults;
    struct takeover *takeover;

    Effort effort; /* for metrics; no decision goes by it */
    struct applying applying;
    int64_t latest_ms, latest_seen_ms; /* the state's time, and when by the monotonic clock */
    uint64_t revocations;              /* that the host's links have been told of */
};

/* Opens the state, listens for other hosts, and takes part from then on. */
struct head *head_start(struct host *host, struct error *error);

/* Whether the host is fit to be a head or a witness. */
bool head_check_host(const struct host *host, struct error *error);

/* The time of day as the state sees it, which never runs backwards. If an earlier leader's
 * clock was ahead of this one, it goes on from there at half speed until this one has caught up. */
int64_t head_now_ms(const struct head *head);
