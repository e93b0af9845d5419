/* qos.h - qualities of service, and which of them an association may use. */
#pragma once

#include "model/accounts/account.h"

#define NORMAL_QOS "normal"

struct qos {
    const char *name;
    QosRecord *record;
    struct tree_link link;
    struct limit_index limits;
    struct tree tallies; /* by party */
    struct usage *usage;
    int64_t jobs; /* unfinished */
    bool is_preemptible;
};

/* In any letter case. NULL if there is none. */
struct qos *state_qos(const struct state *state, const char *name);

struct qos *qos_of(const struct state *state, const JobRecord *job);

/* Its queue's, or NULL if that has none or the job's own. */
struct qos *queue_qos_of(const struct state *state, const JobRecord *job);

bool qos_preempts(const struct qos *qos, const struct qos *victim);

bool may_use_qos(const struct state *state, const struct association *association,
                 const char *name);

/* The nearest default_qos, or else the only one that it may use, or else normal. */
const char *default_qos(const struct state *state, const struct association *association);

/* For the catalog. */
void qos_added(struct state *state, void *object);
void qos_refresh(struct state *state, void *qos);
void qos_removing(struct state *state, void *qos);
void qos_free(struct state *state, void *qos);
