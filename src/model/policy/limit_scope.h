/* limit_scope.h - the policies whose limits hold for a job, each with the jobs that it is about. */
#pragma once

#include "model/accounts/qos.h"

struct scope {
    Kind kind;
    const char *name;
    const Policy *policy;
    const struct limit_index *limits;
    const struct qos *qos;                 /* if it is one */
    const struct association *association; /* if it is one */
};

/* First come the server, the queue and its limit sets. Then come the two QOS and the associations
 * from the user's up, which is the order in which they override each other. Those that set no
 * limit, bound or budget are left out. */
#define EACH_SCOPE(it, state_, queue_, job_)                                                       \
    for (struct scopes it = {state_, queue_, job_, .limitset = {(queue_)->record->limitsets}};     \
         next_scope(&it);)

struct scopes {
    const struct state *state;
    const struct queue *queue;
    const JobRecord *job; /* NULL for only the first three kinds */
    int stage;
    struct list_item limitset;
    const struct association *next;
    struct scope scope;
};

bool next_scope(struct scopes *scopes);

/* A quick test that is true at most sites that have no limits. */
bool has_no_scopes(const struct state *state, const struct queue *queue);

/* Whether it is a QOS or an association. */
bool scope_is_of_accounts(const struct scope *scope);

bool scope_covers_queue(const struct scope *scope, const struct queue *queue);

/* "account physics". */
void tell_scope(struct text *to, const struct scope *scope);

/* The first resources_max of that name among the job's QOS and associations, or NULL. */
const Amount *nearest_maximum(const struct state *state, const struct queue *queue,
                              const JobRecord *job, const char *resource);
