/* driver.h - what the files of this folder share. */
#pragma once

#include <raft.h>

#include "base/file.h"
#include "net/timer.h"
#include "replica/replica.h"
#include "store/journal.h"

#if RAFT_VERSION_NUMBER < 2201
#error                                                                                             \
    "libraft before 0.22.1 can lose committed entries. Run `make packages` to install a safe one."
#endif

#define RECORDS_FILE "records.mdb"
#define LOG_FILE "log.mdb"
#define INCOMING_FILE "incoming.mdb"

/* The state hash after one entry. */
struct index_hash {
    raft_index index;
    uint64_t hash;
};

/* The entry that is being applied. */
struct begun_entry {
    raft_term term;
    bool changes_members;
};

/* A flush on a worker thread. */
struct writer {
    struct replica *replica;
    struct store *store; /* NULL while it is idle */
    void (*done)(struct replica *replica);
    bool ok;
    struct error error;
};

/* Another head. We send on the link that we dialed, and receive on the one that it dialed. */
struct peer {
    const char *name;
    struct replica *replica;
    char *address;
    struct link *out;
    struct link *in;
    bool out_open;
    bool gone; /* its link has closed, and its host refuses a new one */
    int64_t redial_ms;
    int64_t opened_ms;
    int64_t lost_ms; /* when `out` last closed after being open */
    struct timer redial;

    /* From its hello. */
    raft_id id;
    bool witness;
    int64_t version;

    int64_t heard_ms;
    uint64_t confirmed_round;
    struct outflow *outflow; /* a snapshot on its way to it */

    /* From the comparisons of hashes. */
    struct index_hash answer;
    struct divergence divergence;
    bool outvoted_us; /* it was of the majority when this head's state was last outvoted */
    struct tree_link link;
};

struct replica {
    struct host *host;
    const struct replica_handlers *handlers;
    void *context;
    struct replica_policy policy; /* without its heads, whose names are in `listed` */
    struct text listed;           /* each ended by a NUL */
    struct raft raft;
    struct tree peers; /* by name, which is also a member's address for libraft */
    struct timer tick;
    struct timer settle;
    raft_term elected_term;  /* the last that this head won */
    raft_index known_commit; /* the highest that any leader has told of */
    int64_t isolated_until_ms;
    bool leading;

    struct {
        struct journal journal;
        struct writer writer;
        struct timer flush;
        raft_index flushing_index; /* the last entry of the flush that is still in the log */
        int64_t flush_began_ms, last_flush_took_ms;
        Ballot flushing_ballot;
        Ballot synced_ballot;
        struct held *held; /* messages that wait for the ballot to be synced */
    } log;

    struct {
        struct store *store;
        struct writer writer;
        Checkpoint *applied; /* what the records reflect now */
        Checkpoint *flushing;
        Checkpoint *saved;
        size_t applied_bytes;    /* since the last checkpoint began */
        raft_index wanted_index; /* a checkpoint is due until it has this */
        struct inflow *inflow;
        struct local_backup *backup; /* that is being written */
        struct error backup_failure;
        uint64_t hash; /* as of `applied` */
        struct begun_entry next;
        bool is_mid_entry; /* so they are of no entry, and must not be flushed */
        bool
            is_void; /* they have been outvoted, and nothing is applied to them or read from them */
        raft_index voided_index; /* the last entry that was */
        struct timer breather;   /* applying has had its share of this turn of the loop */
    } records;

    struct {
        struct index_hash *recent; /* a ring */
        raft_index asked, next;
        int disputes; /* comparisons in a row that showed a difference, and no majority */
        struct divergence divergence;
        struct timer timer;
    } audit;

    struct {
        uint64_t wanted, asked, confirmed; /* rounds */
    } reads;

    struct {
        raft_id leader; /* whose process is gone */
        raft_term term;
        struct timer timer;
    } vacancy;

    struct {
        raft_id to;
        int64_t until_ms; /* 0 if there is none */
    } handover;
};

/* replica.c */
void replica_timers_init(struct replica *replica);
int replica_step(struct replica *replica, struct raft_event event, struct raft_update *update);
void replica_settle(struct replica *replica); /* call after any steps */
raft_term last_log_term(const struct replica *replica);
int64_t replica_now_ms(const struct replica *replica);
bool is_raft_leader(const struct replica *replica);
bool can_serve(const struct replica *replica); /* if it is elected */
raft_id known_leader(const struct replica *replica);
uint64_t replica_submit(struct replica *replica, enum raft_entry_type type, struct bytes data);

/* vacancy.c */
void vacancy_init(struct replica *replica);
void replica_leader_is_gone(struct replica *replica, const struct peer *peer);
void stand_in_place_of(struct replica *replica, raft_id leader, int64_t delay_ms);

/* open.c */
struct path state_file(const struct host *host, const char *name);
struct raft_snapshot_metadata metadata_of(const Checkpoint *checkpoint);
struct raft_configuration decode_members(struct bytes encoded);

/* persist.c */
void writer_start(struct writer *writer, struct store *store, const void *note);
void log_init(struct replica *replica);
void log_store(struct replica *replica, const struct raft_update *update);
void log_restart(struct replica *replica, raft_index last);
void send_when_synced(struct replica *replica, const char *name, RaftMessage *message);

/* applier.c */
void applier_init(struct replica *replica);
void apply_committed(struct replica *replica);
void load_records(struct replica *replica); /* when they have been opened or replaced */

/* audit.c */
void audit_init(struct replica *replica);
void audit_note_hash(struct replica *replica);
void audit_forget(struct replica *replica);
bool audit_finds_difference(const struct replica *replica);
void audit_receive_question(struct peer *peer, const RaftMessage *message);
void audit_receive_answer(struct peer *peer, const RaftMessage *message);

/* repair.c */
void repair_begin(struct replica *replica);
void repair_ask(struct replica *replica);
void repair_receive_request(struct peer *peer, const RaftMessage *message);

/* checkpoint.c */
void checkpoint_init(struct replica *replica);
bool checkpoint_has(struct replica *replica, raft_index index); /* if not, it soon will */
void checkpoint_if_due(struct replica *replica);

/* send.c, receive.c */
RaftMessage envelope(const struct replica *replica, raft_id to, raft_term term);
void send_raft_message(struct replica *replica, const struct raft_message *message);
void receive_message(struct peer *peer, const RaftMessage *message);
void deliver(struct replica *replica, raft_id from, const char *name, struct raft_message message);
void deliver_entries(struct replica *replica, raft_id from, const char *name, raft_term term,
                     const AppendEntries *append);

/* peers.c */
struct peer *peer_find(const struct replica *replica, const char *name);
void peers_follow(struct replica *replica, HeadRecord *const *heads, size_t count);
bool is_same_cluster(const struct replica *replica, uint64_t cluster_id);
bool is_isolated(const struct replica *replica);
bool peer_can_take(const struct peer *peer);
bool peer_in_touch(const struct peer *peer);

/* reads.c */
void reads_ask(struct replica *replica);
void reads_receive_question(struct peer *peer, const RaftMessage *message);
void reads_receive_answer(struct peer *peer, const RaftMessage *message);
void reads_settle(struct replica *replica);

/* outflow.c, inflow.c */
void outflow_ensure(struct peer *peer, raft_id to, bool is_repair);
void outflow_acknowledged(struct peer *peer, const SnapshotAck *ack);
void outflow_check(struct peer *peer);
void outflow_end(struct peer *peer);
raft_index outflow_index(const struct peer *peer); /* 0 if there is none */
void inflow_receive(struct peer *peer, const RaftMessage *message);
void inflow_settle(struct replica *replica);

/* members.c */
#define EACH_MEMBER(member, replica)                                                               \
    for (struct raft_server *member = (replica)->raft.configuration.servers;                       \
         member &&                                                                                 \
         member < (replica)->raft.configuration.servers + (replica)->raft.configuration.n;         \
         member++)

struct raft_server *member_named(const struct replica *replica, const char *name);
struct raft_server *member_self(const struct replica *replica); /* NULL if this head is none */
bool member_in_touch(const struct replica *replica, const struct raft_server *member);
raft_index member_match(const struct replica *replica, raft_id id);
bool is_listed(const struct replica *replica, const char *name);
unsigned count_voters(const struct raft_configuration *members);
struct text encode_members(const struct raft_configuration *members);
void members_reconcile(struct replica *replica);

/* handover.c */
void handover_settle(struct replica *replica);
