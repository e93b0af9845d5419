#include "model/verbs/trial.h"

#include "base/alloc.h"
#include "model/accounts/qos.h"
#include "model/cluster/load.h"
#include "model/policy/access.h"

struct outcome trial_begin(struct trial *trial, const struct state *state, const Caller *caller,
                           const Reconfigure *request)
{
    *trial = (struct trial){state, caller, request, .copying = catalogs, .batch = batch_new(true)};
    if (!request || request->n_steps > MAX_STEPS)
        return refuse(STATUS__TOO_LARGE, "a file has at most %d directives; split it", MAX_STEPS);
    return require_operator(state, caller);
}

static void copy_server(struct trial *trial)
{
    struct state *copy = trial->copy = state_without_objects(no_records());

    wire_free(copy->server);
    copy->server = wire_copy(trial->original->server);
    copy->limits = limit_index_new(copy->server->policy);
}

static void copy_counts(Kind kind, void *to, const void *from)
{
    if (kind == KIND__RESOURCE)
        ((struct definition *)to)->uses = ((const struct definition *)from)->uses;
    else if (kind == KIND__ACCOUNT)
        ((struct account *)to)->jobs = ((const struct account *)from)->jobs;
    else if (kind == KIND__QOS)
        ((struct qos *)to)->jobs = ((const struct qos *)from)->jobs;
    else if (kind == KIND__NODE)
        ((struct node *)to)->jobs = ((const struct node *)from)->jobs;
    else if (kind == KIND__QUEUE)
        memcpy(((struct queue *)to)->jobs, ((const struct queue *)from)->jobs,
               sizeof((struct queue *)to)->jobs);
}

/* Under a dry run the original may change between steps, so the place in it is kept by name. */
static void copy_next_object(struct trial *trial)
{
    const struct catalog *catalog = trial->copying;
    const struct tree *tree = catalog_tree(trial->original, catalog);
    const struct named *object =
        trial->copied ? tree_after(tree, &trial->copied) : tree_first(tree);

    free(trial->copied);
    trial->copied = object ? copy_string(object->name) : NULL;
    if (object)
        copy_counts(catalog->table->kind,
                    catalog_add(trial->copy, catalog, wire_copy(object->record)), object);
    else
        trial->copying++;
}

bool trial_step(struct trial *trial, struct outcome *outcome)
{
    *outcome = done();
    if (!trial->copy)
        copy_server(trial);
    else if (trial->copying->table)
        copy_next_object(trial);
    else if (trial->tried < trial->request->n_steps)
        *outcome = configure_step(trial->copy, &trial->batch, trial->caller,
                                  trial->request->steps[trial->tried++]);
    else
        return false;
    return true;
}

void trial_end(struct trial *trial)
{
    state_free(trial->copy);
    free(trial->copied);
    trial->copy = NULL;
    trial->copied = NULL;
}
