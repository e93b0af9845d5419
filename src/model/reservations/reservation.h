/* reservation.h - an advance reservation: what it holds, who is in it, and what they use of it. */
#pragma once

#include "model/attributes/attribute.h"
#include "model/reservations/window.h"

#define ALL_NODES "ALL"

enum {
    MAX_RESERVATIONS = 1000
};

struct held_node {
    const struct node *node;
    int64_t ncpus; /* 0 for all of it */
};

struct held_nodes {
    struct held_node *all;
    size_t count;
};

struct reservation {
    const char *name;
    ReservationRecord *record;
    struct tree_link link;
    struct held_nodes held; /* read it with held_nodes_of() */
    uint64_t held_as_of;    /* 1 + the state's node_changes, or 0 */
};

extern const struct table reservation_table;

/* For the catalog. */
void reservation_refresh(struct state *state, void *reservation);
void reservation_free(struct state *state, void *reservation);

void reservation_save(struct state *state, struct reservation *reservation);

/* Those that exist, in the order of their names. They last until a node or the record changes. */
struct held_nodes held_nodes_of(const struct state *state, const struct reservation *reservation);
bool holds_node(const struct state *state, const struct reservation *reservation,
                const struct node *node);
int64_t cpus_held_on(const struct held_node *held);

/* The one that the job was let into, or NULL if it is in none or that one is gone. */
struct reservation *reservation_of(const struct state *state, const JobRecord *job);

/* For a draft that names a reservation, or names one as its queue: lets it in, if its owner may. */
struct outcome assign_reservation(const struct state *state, const Caller *caller, JobRecord *job);

/* Call when a job has taken its CPUs, and with -1 before it gives them back. */
void meter_reservation(struct state *state, const struct job *job, int64_t times);

/* Of its present window, up to that time. */
struct reservation_use {
    int64_t held_core_s, unused_core_s;
};

struct reservation_use reservation_use_by(const struct state *state,
                                          const struct reservation *reservation, int64_t time_ms);

/* The first time after that one at which any window opens or closes, or NEVER. */
int64_t next_window_edge_ms(const struct state *state, int64_t time_ms);
