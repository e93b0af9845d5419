#include "head/requests.h"

#include <stdio.h>
#include <sys/param.h>
#include <utlist.h>

#include "base/alloc.h"
#include "head/agents.h"
#include "head/backups.h"
#include "head/drill_faults.h"
#include "head/dry_runs.h"
#include "head/filter_gate.h"
#include "head/proposer.h"
#include "head/query.h"
#include "head/takeover.h"
#include "head/tasks.h"
#include "head/upgrade.h"
#include "model/apply.h"
#include "model/verbs/script_piece.h"
#include "net/timer.h"

/* Each turn of the loop answers queries until it has built this many objects. */
enum {
    OBJECTS_PER_TURN = 100,
    VIEWS_PER_OBJECT = 5,
    EXPLAINER_LIFE_MS = 1000,
};

struct read {
    uint64_t ticket;
    uint64_t session;
    Request *request;
    struct read *prev, *next;
};

struct requests {
    struct head *head;
    struct read *reads; /* by ticket */
    uint64_t confirmed;
    struct timer answer;
    struct filter_gate *gate;
    struct explainer *explainer; /* of the last query, until the state changes */
    int64_t explainer_made_ms;
};

static void answer_change(struct head *head, const struct callback *to,
                          const struct outcome *outcome)
{
    Reply *reply = WIRE_NEW(reply);

    reply_set_outcome(reply, head->state, outcome);
    if (outcome->is_too_new)
        wire_printf(&reply->text, "%s%s", outcome->reason.text, upgrade_advice(head).text);
    sessions_reply(head->sessions, to->session, to->serial, reply);
    wire_free(reply);
    if (refused(outcome) || !*to->name)
        return;
    if (to->action == CHANGE_HEAD__ACTION__TRANSFER)
        replica_hand_over(head->replica, to->name);
    else if (to->action > CHANGE_HEAD__ACTION__TRANSFER &&
             same(to->name, head->host->identity->name))
        drill_faults_inject(head->drill_faults, to->action);
}

static void add_sighting(UserCommand *user, const struct head *head, const char *name)
{
    struct member_status status = replica_member(head->replica, name);
    Sighting *sighting = WIRE_NEW(sighting);

    sighting->head = new_head(name, status.address ? status.address : "", status.witness);
    sighting->leads = same(name, head->host->identity->name);
    sighting->voter = status.voter;
    sighting->in_touch = status.in_touch;
    sighting->serial = status.serial;
    APPEND(user->sightings, user->n_sightings, sighting);
}

/* If the script is large, proposes it in pieces and takes it out of the command. */
static void propose_script(struct head *head, UserCommand *user)
{
    ProtobufCBinaryData *script = &user->change->submit->script;
    ScriptPiece piece = SCRIPT_PIECE__INIT;

    if (script->len <= SCRIPT_PIECE_BYTES ||
        !format_has_command(head->state, COMMAND__KIND_SCRIPT_PIECE))
        return;
    for (size_t offset = 0; offset < script->len; offset += piece.content.len, piece.number++) {
        piece.content.data = script->data + offset;
        piece.content.len = MIN(script->len - offset, SCRIPT_PIECE_BYTES);
        propose(head->proposer, &COMMAND(SCRIPT_PIECE, script_piece, &piece), (struct callback){0});
    }
    script->len = 0;
    user->script_in_pieces = true;
}

static void propose_change(struct head *head, Request *request, const FilterVerdict *verdict,
                           struct callback callback)
{
    const ServerRecord *server = head->state->server;
    const Change *change = request->change;
    UserCommand user = USER_COMMAND__INIT;

    user.caller = request->caller;
    user.request_id = request->id;
    user.change = request->change;
    user.verdict = (FilterVerdict *)verdict;
    if (change->verb_case == CHANGE__VERB_CHANGE_HEAD || change->verb_case == CHANGE__VERB_REVOKE)
        for (size_t i = 0; i < server->n_heads; i++)
            add_sighting(&user, head, server->heads[i]->name);
    if (change->verb_case == CHANGE__VERB_CHANGE_HEAD) {
        snprintf(callback.name, sizeof callback.name, "%s", change->change_head->name);
        callback.action = change->change_head->action;
        add_sighting(&user, head, callback.name);
    }
    if (change->verb_case == CHANGE__VERB_SUBMIT)
        propose_script(head, &user);
    propose(head->proposer, &COMMAND(USER, user, &user), callback);
    for (size_t i = 0; i < user.n_sightings; i++)
        wire_free(user.sightings[i]);
    free(user.sightings);
}

static void drop_read(struct requests *requests, struct read *read)
{
    DL_DELETE(requests->reads, read);
    wire_free(read->request);
    free(read);
}

void requests_note_change(struct requests *requests)
{
    explainer_free(requests->explainer);
    requests->explainer = NULL;
}

/* The pages of a listing share one plan of the top jobs, which costs more than many pages. */
static Reply *answer_page(struct requests *requests, const Request *request)
{
    const struct head *head = requests->head;
    int64_t now_ms = head_now_ms(head);

    if (!requests->explainer || !*request->query->cursor ||
        now_ms - requests->explainer_made_ms > EXPLAINER_LIFE_MS) {
        explainer_free(requests->explainer);
        requests->explainer = explainer_new(head->state, now_ms);
        requests->explainer_made_ms = now_ms;
    }
    return answer_query(head->state, agents_uses(head->agents), requests->explainer,
                        request->caller, request->query, now_ms);
}

static void answer_reads(void *context)
{
    struct requests *requests = context;
    const struct head *head = requests->head;
    size_t objects = 0;

    for (struct read *read; (read = requests->reads) && read->ticket <= requests->confirmed;) {
        if (objects >= OBJECTS_PER_TURN || head->state->is_half_configured) {
            timer_set(&requests->answer, head->state->is_half_configured);
            return;
        }
        if (read->request->query->kind == KIND__DIFFERENCE && !read->request->query->backup) {
            dry_runs_add(head->dry_runs, read->session, read->request);
            read->request = NULL;
            drop_read(requests, read);
            continue;
        }

        const Request *request = read->request;
        Reply *reply = request->query->backup
                           ? backups_answer(head->backups, request->caller, request->query->cursor)
                           : answer_page(requests, request);

        sessions_reply(head->sessions, read->session, request->serial, reply);
        objects += 10 + reply->n_objects + reply->n_jobs / VIEWS_PER_OBJECT + reply->data.len / KIB;
        wire_free(reply);
        drop_read(requests, read);
    }
}

static void take_filtered(struct head *head, uint64_t session, Request *request,
                          const FilterVerdict *verdict)
{
    if (request->kind_case == REQUEST__KIND_CHANGE) {
        propose_change(head, request, verdict,
                       (struct callback){answer_change, session, request->serial});
        wire_free(request);
        return;
    }

    struct read *read = NEW(struct read);

    wire_free(request->query->verdict);
    request->query->verdict = verdict ? wire_copy(verdict) : NULL;
    *read = (struct read){replica_confirm(head->replica), session, request};
    DL_APPEND(head->requests->reads, read);
}

struct requests *requests_new(struct head *head)
{
    struct requests *requests = NEW(struct requests);

    requests->head = head;
    requests->gate = filter_gate_new(head, take_filtered);
    timer_init(&requests->answer, head->host->loop, answer_reads, requests);
    return requests;
}

void requests_reset(struct requests *requests)
{
    filter_gate_reset(requests->gate);
    requests_note_change(requests);
    while (requests->reads)
        drop_read(requests, requests->reads);
}

void requests_confirmed(struct requests *requests, uint64_t ticket)
{
    requests->confirmed = ticket;
    timer_within(&requests->answer, 0);
}

/* Only their digests go any further, so that neither the log nor a backup holds a secret. */
static void digest_secrets(Request *request)
{
    free(request->caller->token.data);
    request->caller->token = (ProtobufCBinaryData){0};
    if (*request->token) {
        request->caller->token =
            wire_copy_bytes((struct bytes){(uint8_t *)request->token, strlen(request->token)});
        digest_in_place(&request->caller->token);
    }
    if (request->kind_case == REQUEST__KIND_CHANGE &&
        request->change->verb_case == CHANGE__VERB_ISSUE_TOKEN)
        digest_in_place(&request->change->issue_token->secret);
}

static bool may_bear_token(const Request *request)
{
    return request->kind_case != REQUEST__KIND_TAKEOVER &&
           !(request->kind_case == REQUEST__KIND_QUERY && request->query->backup);
}

void requests_receive(struct requests *requests, const struct session *session, Request **received)
{
    Request *request = *received;
    struct head *head = requests->head;
    struct callback callback = {answer_change, session->serial, request->serial};

    if (!head->leading && request->kind_case != REQUEST__KIND_TAKEOVER)
        return;
    if (!request->caller || request->kind_case == REQUEST__KIND__NOT_SET ||
        request__get_packed_size(request) > MAX_REQUEST_BYTES) {
        struct outcome outcome =
            refuse(STATUS__BAD_REQUEST, "the heads do not understand this request");

        answer_change(head, &callback, &outcome);
        return;
    }

    /* Whatever the relay claims, these come from its certificate. */
    wire_set(&request->caller->host, session->peer->name);
    request->caller->on_node = session->peer->role == ROLE_NODE;
    digest_secrets(request);

    if (*request->token && !may_bear_token(request)) {
        struct outcome outcome = refuse(STATUS__NOT_PERMITTED, "a token is not enough for that");

        answer_change(head, &callback, &outcome);

    } else if (request->kind_case == REQUEST__KIND_TASK) {
        struct outcome outcome = tasks_forward(head->tasks, session, request);

        if (refused(&outcome))
            answer_change(head, &callback, &outcome);
    } else if (request->kind_case == REQUEST__KIND_TAKEOVER) {
        struct outcome outcome = takeover_by_hand(head->takeover, request->caller);

        answer_change(head, &callback, &outcome);
    } else {
        *received = NULL;
        filter_gate_enter(requests->gate, session->serial, request);
    }
}
