/* replica.h - one head's copy of the replicated log and records, and the only user of libraft.
 *
 * libraft decides and does no I/O. This folder stores what it says to store, sends what it says to
 * send, and applies what it says is committed. */
#pragma once

#include "net/host.h"
#include "net/link.h"
#include "store/store.h"

/* None of these may call back into the replica to propose or confirm; set a timer for that. */
struct replica_handlers {
    /* The records have been opened, or replaced by a snapshot. */
    void (*load)(void *context, struct records *records);
    void (*apply)(void *context, uint64_t index, struct bytes entry);

    /* A head leads once it has applied an entry of its own term. When it stops, the fate of its
     * proposals is unknown, and its tickets are void. */
    void (*lead)(void *context, bool leading);

    /* Reads that hold this ticket, or an earlier one, may be answered now. */
    void (*confirmed)(void *context, uint64_t ticket);
};

/* What the replicated state says of the replica itself. */
struct replica_policy {
    int64_t election_timeout_ms;
    int64_t checkpoint_entries;
    HeadRecord *const *heads; /* the leader works to make these the members */
    size_t head_count;
};

struct replica_status {
    const char *role; /* "leader", "follower", "candidate", "joining" or "witness" */
    uint64_t term;
    uint64_t applied_index;
    uint64_t digest;
};

struct member_status {
    bool member;
    bool voter;
    bool in_touch; /* heard from lately; a follower hears only from its leader */
};

/* Makes the first state of a new cluster, whose only voter is this head. `fill` writes the records.
 * Fails if the head has any state already. */
typedef bool replica_fill_fn(void *context, struct records *records, struct error *error);
bool replica_found(struct host *host, uint64_t term, replica_fill_fn *fill, void *context,
                   struct error *error);

/* A head with no state waits, without a vote, for a leader to take it in as a new member. */
struct replica *replica_open(struct host *host, const struct replica_handlers *handlers,
                             void *context, struct error *error);

/* Calls `load`, and goes on from there. */
void replica_start(struct replica *replica);

/* Call from `load` and `apply`. What it points at must last until the next call. */
void replica_set_policy(struct replica *replica, const struct replica_policy *policy);

/* Takes over a link from another head, whose first message was `hello`. */
void replica_adopt(struct replica *replica, struct link *link, const Hello *hello);

/* For a leader only. Returns the entry's index. */
uint64_t replica_propose(struct replica *replica, struct bytes entry);

/* For a leader only. Returns a ticket that is confirmed once a majority has shown that this head
 * still led after the call. */
uint64_t replica_confirm(struct replica *replica);

/* Stops leading at once, and has the named head, or the best one, elected. If that does not happen
 * in time, this head leads again. Returns false if no such head is in touch. */
bool replica_hand_over(struct replica *replica, const char *name);

/* Whether this head takes another for its leader. */
bool replica_follows(const struct replica *replica);

struct replica_status replica_status(const struct replica *replica);
struct member_status replica_member(const struct replica *replica, const char *name);
