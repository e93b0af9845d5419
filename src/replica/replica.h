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
    /* An entry is applied in steps, the last of which returns false. `load` may come in between. */
    void (*begin_entry)(void *context, uint64_t index, struct bytes entry);
    bool (*apply_step)(void *context);

    /* A head leads once it has applied an entry of its own term. When it stops, the fate of its
     * proposals is unknown, and its tickets are void. */
    void (*lead)(void *context, bool leading);

    /* Reads that hold this ticket, or an earlier one, may be answered now. */
    void (*confirmed)(void *context, uint64_t ticket);

    /* A change of members has been committed. */
    void (*members_changed)(void *context);
};

/* What the replicated state says of the replica itself. */
struct replica_policy {
    int64_t election_timeout_ms;
    int64_t checkpoint_entries;
    HeadRecord *const *heads; /* the leader works to make these the members */
    size_t head_count;
    bool compares_hashes; /* equal histories give equal hashes, whichever release applied them */
};

struct replica_status {
    const char *role; /* "leader", "follower", "candidate", "joining" or "witness" */
    uint64_t term;
    uint64_t applied_index;
    uint64_t digest;
    uint64_t cluster_id;
    unsigned leaving; /* members that the policy no longer lists */
    bool differs;     /* from another head, as the last comparison of hashes showed */
};

/* The last time that a head found its state to differ, since its process began. */
struct divergence {
    uint64_t index; /* 0 if it has not */
    bool outvoted;  /* so that it stopped serving, and asked for a snapshot */
};

struct member_status {
    uint64_t id; /* 0 if it is no member */
    bool voter;
    bool in_touch;  /* heard from lately; a follower hears only from its leader */
    bool caught_up; /* only a leader can tell */

    /* What a head of that name, member or not, has said of itself. Zero if none has called. */
    const char *address;
    bool witness;
    int64_t version;
    uint64_t serial; /* of its certificate, while it is connected */
    struct divergence divergence;
};

/* How things stand when exactly two heads vote, and this is one. */
struct pair_status {
    const char *partner; /* NULL if that is not so */
    bool in_touch;
    bool gone;       /* its process, for certain */
    bool up_to_date; /* this head has applied an entry of the present term */
};

/* Makes the first state of a new cluster, whose only voter is this head. `fill` writes the records,
 * and may flush them. Fails if the head has any state already, or with `replace` sets that aside
 * once the new one is whole. */
typedef bool replica_fill_fn(void *context, struct store *store, struct error *error);
bool replica_found(struct host *host, uint64_t term, bool replace, replica_fill_fn *fill,
                   void *context, struct error *error);

/* A head with no state waits, without a vote, for a leader to take it in as a new member. */
struct replica *replica_open(struct host *host, const struct replica_handlers *handlers,
                             void *context, struct error *error);

/* Calls `load`, and goes on from there. */
void replica_start(struct replica *replica);

/* Call from `load` and `apply_step`. */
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

/* Makes this head of a pair the only voter, with its whole log. That is safe as long as its partner
 * does not do the same: alone, the partner can commit nothing. It gets its vote back when it has
 * returned and caught up. */
bool replica_take_over(struct replica *replica, struct error *error);
struct pair_status replica_pair(const struct replica *replica);

/* Whether any entry matches that is in the log and has not been applied, and so may be committed.
 */
bool replica_has_unapplied(const struct replica *replica,
                           bool (*matches)(const void *context, struct bytes entry),
                           const void *context);

/* The records as of entry `index` or later, or else NULL while a checkpoint of them is being made.
 * Close the snapshot before this head stops leading. */
struct snapshot *replica_snapshot(struct replica *replica, uint64_t index);

/* Writes a backup of the records as they are now to that file in the head's directory, while the
 * head goes on. Call it from `begin_entry`, to have them from just before the entry. */
void replica_keep_backup(struct replica *replica, const char *name);

/* What an admin should know of the replica, or "". */
const char *replica_trouble(const struct replica *replica);

/* For drills: drops every message to and from the other heads for a while. */
void replica_isolate(struct replica *replica, int64_t duration_ms);

/* Whether this head takes another for its leader. */
bool replica_follows(const struct replica *replica);

struct replica_status replica_status(const struct replica *replica);
struct member_status replica_member(const struct replica *replica, const char *name);
