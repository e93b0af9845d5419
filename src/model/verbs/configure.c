/* configure.c - change the server, and create, change and delete what is in the catalog.
 *
 * Settings are tried on a copy of the record, so a request takes effect whole or not at all. */
#include "model/verbs/configure.h"
#include "model/accounts/fair_share.h"
#include "model/cluster/catalog.h"
#include "model/cluster/lease.h"
#include "model/cluster/maintenance.h"
#include "model/cluster/node.h"
#include "model/jobs/pending_queue.h"
#include "model/policy/access.h"
#include "model/policy/budget.h"
#include "model/policy/queue.h"
#include "model/policy/tables.h"
#include "model/reservations/reservation.h"
#include "model/state/event.h"
#include "model/state/format.h"
#include "model/verbs/account_consistency.h"
#include "model/verbs/consistency.h"
#include "model/verbs/coordinator.h"
#include "model/verbs/pitfalls.h"
#include "model/verbs/verbs.h"

struct unsaved {
    Kind kind;
    const char *name;
    struct tree_link link;
};

/* One directive on its way into the state. */
struct directive_edit {
    struct state *state;
    struct directive_batch *batch;
    const Configure *request;
    enum setter by;
    const Caller *coordinator; /* NULL for an operator */
    bool may_be_refused;       /* and then must leave the state as it was */
};

static int by_kind_and_name(const void *left, const void *right)
{
    const struct unsaved *a = left;
    const struct unsaved *b = right;

    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : strcmp(a->name, b->name);
}

struct directive_batch batch_new(bool is_trial)
{
    return (struct directive_batch){is_trial, TREE(struct unsaved, link, by_kind_and_name)};
}

static void free_unsaved(struct unsaved *unsaved)
{
    free((char *)unsaved->name);
    free(unsaved);
}

void batch_free(struct directive_batch *batch)
{
    for (struct unsaved *unsaved; (unsaved = tree_unravel(&batch->unsaved));)
        free_unsaved(unsaved);
}

static void save_later(struct directive_batch *batch, Kind kind, const char *name)
{
    if (batch->is_trial || tree_find(&batch->unsaved, &(struct unsaved){kind, name}))
        return;

    struct unsaved *unsaved = NEW(struct unsaved);

    *unsaved = (struct unsaved){kind, copy_string(name)};
    tree_insert(&batch->unsaved, unsaved);
}

bool batch_save_next(struct state *state, struct directive_batch *batch)
{
    struct unsaved *unsaved = tree_pop(&batch->unsaved);

    if (!unsaved)
        return false;
    if (unsaved->kind == KIND__SERVER) {
        usage_refresh_shares(state);
        state_save_server(state, true);
    } else {
        void *object = tree_find(catalog_tree(state, catalog_of(unsaved->kind)), &unsaved->name);

        if (object) /* or a later directive has deleted it */
            catalog_save(state, unsaved->kind, object);
    }
    free_unsaved(unsaved);
    return true;
}

static void swap_limits(Policy *a, Policy *b)
{
    Policy held = *a;

    a->limits = b->limits;
    a->n_limits = b->n_limits;
    b->limits = held.limits;
    b->n_limits = held.n_limits;
}

/* A copy of the record, which takes its limits away from it: there may be too many to copy. */
static void *draft_of(const struct table *table, void *record)
{
    Policy limits = POLICY__INIT;

    if (!policy_of(table, record))
        return wire_copy(record);
    swap_limits(policy_of(table, record), &limits);

    void *draft = wire_copy(record);

    swap_limits(policy_of(table, draft), &limits);
    return draft;
}

static struct outcome edit_draft(const struct directive_edit *directive, const struct table *table,
                                 const void *object, void *draft, struct limit_index *limits)
{
    const Configure *request = directive->request;
    struct outcome set = attributes_set(
        directive->state, table, draft,
        (struct settings){request->settings, request->n_settings, directive->by, limits});
    struct outcome checked =
        refused(&set) ? set : check_draft(directive->state, table->kind, object, draft);

    if (!refused(&checked) && directive->coordinator)
        checked = with_warning(check_coordinators_draft(directive->state, directive->coordinator,
                                                        table->kind, object, draft),
                               checked);
    if (refused(&set) || !format_has(directive->state, 2))
        return *checked.reason.text ? checked : set;
    return with_warning(with_warning(checked, set),
                        warn_of_idle_lists(request, policy_of(table, draft)));
}

/* Sets *draft to the record's successor, or on a refusal to NULL. */
static struct outcome revise(const struct directive_edit *directive, const struct table *table,
                             const void *object, void *record, struct limit_index *limits,
                             void **draft)
{
    Policy *policy = policy_of(table, record);
    Policy *backup = policy && directive->may_be_refused ? wire_copy(policy) : NULL;

    *draft = draft_of(table, record);

    struct outcome outcome = edit_draft(directive, table, object, *draft, limits);

    if (refused(&outcome)) {
        if (policy)
            swap_limits(policy, backup ? backup : policy_of(table, *draft));
        if (backup) {
            limit_index_free(limits);
            *limits = limit_index_new(policy);
        }
        wire_free(*draft);
        *draft = NULL;
    }
    wire_free(backup);
    return outcome;
}

static void follow_server(struct state *state, const ServerRecord *before)
{
    ServerRecord *server = state->server;

    if (!same(server->sched_trigger, before->sched_trigger) ||
        server->scheduler_iteration_s != before->scheduler_iteration_s ||
        server->backfill_interval_s != before->backfill_interval_s)
        server->cycles_began_ms = server->now_ms;
    if (!same(server->policy->job_order, before->policy->job_order))
        pending_queue_reorder(state);
}

static struct outcome configure_server(const struct directive_edit *directive)
{
    const Configure *request = directive->request;
    struct state *state = directive->state;
    ServerRecord *before = state->server;
    void *draft;

    if (request->action != CONFIGURE__ACTION__SET)
        return refuse(STATUS__BAD_REQUEST, "the server can be neither created nor deleted");
    if (*request->name && !same(request->name, before->name))
        return refuse(STATUS__BAD_VALUE, "this server is %s, not %.64s", before->name,
                      request->name);

    struct outcome outcome = revise(directive, &server_table, NULL, before, &state->limits, &draft);

    if (draft) {
        outcome = with_warning(outcome, warn_of_lost_history(state, draft, before->now_ms));
        state->server = draft;
        follow_server(state, before);
        save_later(directive->batch, KIND__SERVER, "");
        wire_free(before);
    }
    return outcome;
}

static void follow_usage_reset(struct state *state, Kind kind, void *object)
{
    struct association_settings *settings =
        kind == KIND__ACCOUNT || kind == KIND__ASSOCIATION ? object : NULL;
    struct qos *qos = kind == KIND__QOS ? object : NULL;
    const char *user;

    if (settings && settings->record->resets_usage) {
        const struct account *account = split_association_name(state, settings->name, &user);

        association_reset_usage(state, nearest_association(account, user));
        settings->record->resets_usage = false;
    } else if (qos && qos->record->resets_usage) {
        usage_reset(state, qos->usage);
        qos->record->resets_usage = false;
    }
}

/* `before` is the object's last policy, or NULL if it is new. */
static void follow_usage(struct state *state, Kind kind, void *object, const Policy *before)
{
    const struct association_settings *settings = object;
    const struct qos *qos = object;
    const char *user;

    follow_usage_reset(state, kind, object);
    if (kind == KIND__QOS) {
        budgets_carry(state, qos->usage, before, qos->record->policy);
    } else if (kind == KIND__ACCOUNT || kind == KIND__ASSOCIATION) {
        const struct account *account = split_association_name(state, settings->name, &user);

        budgets_carry(state, nearest_association(account, user)->usage, before,
                      settings->record->policy);
    }
}

static struct outcome create_object(const struct directive_edit *directive,
                                    const struct catalog *catalog)
{
    const char *name = directive->request->name;
    struct limit_index limits = limit_index_new(NULL);
    struct error error;

    if (!check_object_name(directive->state, catalog->table->kind, name, &error))
        return refuse(STATUS__BAD_VALUE, "%s", error.text);

    void *draft = catalog_new_record(directive->state, catalog, name);
    struct outcome outcome = edit_draft(directive, catalog->table, NULL, draft, &limits);

    limit_index_free(&limits);
    if (refused(&outcome)) {
        wire_free(draft);
    } else {
        follow_usage(directive->state, catalog->table->kind,
                     catalog_add(directive->state, catalog, draft), NULL);
        save_later(directive->batch, catalog->table->kind, name);
    }
    return outcome;
}

static struct outcome set_object(const struct directive_edit *directive,
                                 const struct catalog *catalog, struct named *object)
{
    struct state *state = directive->state;
    const struct queue *queue = catalog->table == &queue_table ? (void *)object : NULL;
    enum job_order order = queue ? queue_job_order(state, queue) : BY_PRIORITY;
    void *before = object->record;
    void *draft;
    struct outcome outcome =
        revise(directive, catalog->table, object, before, catalog_limits(catalog, object), &draft);

    if (draft) {
        object->record = draft;
        catalog_refresh(state, catalog, object);
        follow_usage(state, catalog->table->kind, object, policy_of(catalog->table, before));
        save_later(directive->batch, catalog->table->kind, object->name);
        if (queue && queue_job_order(state, queue) != order)
            pending_queue_reorder(state);
        wire_free(before);
    }
    return outcome;
}

static struct outcome delete_object(struct state *state, Kind kind, void *object)
{
    struct outcome outcome = check_deletion(state, kind, object);
    struct node *node = kind == KIND__NODE ? object : NULL;

    if (refused(&outcome))
        return outcome;
    if (kind == KIND__ACCOUNT)
        TREE_EACH (const struct association, user, &((struct account *)object)->users)
            if (user->settings)
                catalog_delete(state, KIND__ASSOCIATION, (void *)user->settings);
    if (node && node->record->lease)
        lease_end(state, node,
                  node->jobs > 0 ? PHRASE__CODE__WAS_RECLAIMED : PHRASE__CODE__WAS_DELETED);
    else
        catalog_delete(state, kind, object);
    return outcome;
}

static struct outcome configure_object(const struct directive_edit *directive)
{
    const Configure *request = directive->request;
    const struct catalog *catalog = catalog_of(request->kind);

    if ((unsigned)request->action > CONFIGURE__ACTION__DELETE)
        return refuse(STATUS__BAD_REQUEST, "unknown action");
    if (request->kind == KIND__SERVER)
        return configure_server(directive);
    if (!catalog || !format_has(directive->state, catalog->since)) {
        struct outcome outcome =
            refuse(STATUS__BAD_REQUEST, "objects of that kind cannot be configured");

        outcome.is_too_new = catalog;
        return outcome;
    }

    struct named *object = tree_find(catalog_tree(directive->state, catalog), &request->name);

    if (request->action == CONFIGURE__ACTION__CREATE)
        return object ? refuse(STATUS__EXISTS, "%s %s exists already", catalog->table->noun,
                               object->name)
                      : create_object(directive, catalog);
    if (!object)
        return refuse(catalog->unknown, "there is no %s %.64s", catalog->table->noun,
                      request->name);
    return request->action == CONFIGURE__ACTION__DELETE
               ? delete_object(directive->state, request->kind, object)
               : set_object(directive, catalog, object);
}

char *label_of(const Configure *request)
{
    const struct catalog *catalog = catalog_of(request->kind);

    return catalog ? format_string("%s %s", catalog->table->noun, request->name)
                   : copy_string("server");
}

static void tell_who_did_it(struct state *state, const Caller *caller, const Configure *request)
{
    static const Phrase__Code actions[] = {PHRASE__CODE__OBJECT_SET, PHRASE__CODE__OBJECT_CREATED,
                                           PHRASE__CODE__OBJECT_DELETED};
    static const Phrase__Code operations[] = {PHRASE__CODE__ASSIGNMENT, PHRASE__CODE__RESET,
                                              PHRASE__CODE__ADDITION, PHRASE__CODE__SUBTRACTION};
    size_t count = request->action == CONFIGURE__ACTION__DELETE ? 0 : request->n_settings;
    char *label = label_of(request);
    Phrase *deed = PHRASE_OF(actions[request->action], CALLER(caller), WORD(label));

    for (size_t i = 0, bytes = 0; i < count && bytes < MAX_WORD_BYTES; i++) {
        const Setting *setting = request->settings[i];

        phrase_add(deed, (Term)CAUSE(PHRASE_OF(operations[setting->operation], WORD(setting->name),
                                               WORD(setting->value))));
        bytes += strlen(setting->name) + strlen(setting->value);
    }
    add_event(state, "setting", deed);
    free(label);
}

/* What becomes of these depends on the jobs, which the trial of a file does not have. */
static struct outcome authorize_booking(struct directive_edit *directive, const Caller *caller)
{
    const struct state *state = directive->state;
    const struct reservation *reservation =
        tree_find(&state->reservations, &directive->request->name);

    if (directive->batch->is_trial)
        return refuse(STATUS__BAD_REQUEST,
                      "that is no policy, since it depends on the jobs; give this line to qmgr");
    if (caller_is_operator(state, caller) || directive->request->kind != KIND__RESERVATION ||
        caller->on_node)
        return require_operator(state, caller);
    directive->by = BY_OWNER;
    if (!state->server->users_may_reserve)
        return refuse(STATUS__NOT_PERMITTED,
                      "only an operator may do that, unless the server's resv_enable is set");
    return reservation && !same(reservation->record->owner, caller->user)
               ? require_operator(state, caller)
               : done();
}

static void follow_creation(struct state *state, const Caller *caller, const Configure *request)
{
    struct named *object =
        tree_find(catalog_tree(state, catalog_of(request->kind)), &request->name);

    if (request->kind == KIND__RESERVATION) {
        ((ReservationRecord *)object->record)->number = (uint64_t)++state->server->last_reservation;
        wire_set(&((ReservationRecord *)object->record)->owner, caller->user);
    } else if (request->kind == KIND__MAINTENANCE) {
        maintenance_begin(state, object->record);
    }
}

static struct outcome authorize(struct directive_edit *directive, const Caller *caller)
{
    const struct state *state = directive->state;
    const Configure *request = directive->request;
    bool is_of_accounts =
        format_has(state, 2) && (request->kind == KIND__ACCOUNT ||
                                 request->kind == KIND__ASSOCIATION || request->kind == KIND__USER);

    directive->by = caller_is_manager(state, caller) ? BY_MANAGER : BY_OPERATOR;
    if (format_has(state, 2) &&
        (request->kind == KIND__RESERVATION || request->kind == KIND__MAINTENANCE))
        return authorize_booking(directive, caller);
    if (!is_of_accounts)
        return request->action == CONFIGURE__ACTION__SET ? require_operator(state, caller)
                                                         : require_manager(state, caller);
    if (caller_is_operator(state, caller))
        return done();
    directive->coordinator = caller;
    return check_coordinators_request(state, caller, request);
}

static struct outcome carry_out(struct directive_edit directive, const Caller *caller)
{
    struct state *state = directive.state;
    struct outcome outcome = authorize(&directive, caller);

    state->ranking->due_ms = state->ranking->next_renewal_ms = 0;
    if (!refused(&outcome))
        outcome = configure_object(&directive);
    if (refused(&outcome) || directive.batch->is_trial)
        return outcome;
    tell_who_did_it(state, caller, directive.request);
    if (directive.request->action == CONFIGURE__ACTION__CREATE)
        follow_creation(state, caller, directive.request);
    if (directive.request->kind == KIND__NODE &&
        directive.request->action != CONFIGURE__ACTION__DELETE)
        node_follow_settings(state, state_node(state, directive.request->name), caller);
    return outcome;
}

struct outcome configure(struct state *state, const Caller *caller, const Configure *request)
{
    struct directive_batch batch = batch_new(false);
    struct outcome outcome =
        carry_out((struct directive_edit){state, &batch, request, .may_be_refused = true}, caller);

    batch_save_next(state, &batch);
    return outcome;
}

struct outcome configure_step(struct state *state, struct directive_batch *batch,
                              const Caller *caller, const Configure *step)
{
    const struct catalog *catalog = catalog_of(step->kind);
    Configure set = *step;

    if (step->action != CONFIGURE__ACTION__CREATE || !catalog ||
        !format_has(state, catalog->since) || !tree_find(catalog_tree(state, catalog), &step->name))
        return carry_out((struct directive_edit){state, batch, step}, caller);
    set.action = CONFIGURE__ACTION__SET;
    return step->n_settings ? carry_out((struct directive_edit){state, batch, &set}, caller)
                            : done();
}
