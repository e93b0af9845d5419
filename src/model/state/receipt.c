#include "model/state/receipt.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "base/alloc.h"
#include "model/state/format.h"

enum {
    AGE_PREFIX_BYTES = 1 + sizeof(uint64_t)
};

struct hasher {
    ProtobufCBuffer buffer;
    XXH3_state_t *state;
};

static void hash_more(ProtobufCBuffer *buffer, size_t size, const uint8_t *data)
{
    XXH3_64bits_update(((struct hasher *)buffer)->state, data, size);
}

/* Leaves out a submission's environment, which differs from one shell to the next. The change is
 * hashed as it is packed, which saves a copy of its script. */
static uint64_t fingerprint(const Change *change)
{
    Change essence = *change;
    Submit submit;
    struct hasher hasher = {.buffer.append = hash_more, .state = must(XXH3_createState())};

    if (change->verb_case == CHANGE__VERB_SUBMIT) {
        submit = *change->submit;
        submit.environment.len = 0;
        essence.submit = &submit;
    }
    XXH3_64bits_reset(hasher.state);
    protobuf_c_message_pack_to_buffer(&essence.base, &hasher.buffer);

    uint64_t hash = XXH3_64bits_digest(hasher.state);

    XXH3_freeState(hasher.state);
    return hash;
}

/* One id makes at most one job. Other changes are told apart by their content too, so that an id
 * left in a shell's environment cannot swallow the next, different command. */
static struct key receipt_key(const UserCommand *command, uint64_t print)
{
    struct key key = key_by_name(SHELF_RECEIPTS, command->caller->user);

    key_add(&key, command->request_id, strlen(command->request_id) + 1);
    if (command->change->verb_case != CHANGE__VERB_SUBMIT)
        key_add_number(&key, print);
    return key;
}

static struct key wording_key(const struct key *receipt_key)
{
    struct key key = key_on(SHELF_WORDING);

    key_add(&key, receipt_key->data + 1, receipt_key->size - 1);
    return key;
}

void receipt_keep_wording(struct state *state, const struct key *key, Receipt *receipt,
                          const char *text)
{
    struct key wording = wording_key(key);

    receipt->has_wording = *text != '\0';
    if (receipt->has_wording)
        state->records->put(state->records, key_bytes(&wording),
                            (struct bytes){(const uint8_t *)text, strlen(text)});
}

static void forget_wording(struct state *state, const struct key *key, const Receipt *receipt)
{
    if (receipt && receipt->has_wording)
        records_erase(state->records, wording_key(key));
}

static struct outcome answer_in(const struct state *state, const Receipt *receipt,
                                const UserCommand *command, const struct receipt_slot *slot)
{
    struct outcome outcome = refuse(receipt->status, "%s", receipt->text);
    struct key key = wording_key(&slot->key);
    struct bytes wording;

    if (receipt->has_wording && state->records->get(state->records, key_bytes(&key), &wording))
        error_set(&outcome.reason, "%.*s", (int)wording.size, wording.data);
    if (receipt->fingerprint != slot->fingerprint)
        outcome = done_but("request id %s has made a job before, from another submission; this one "
                           "made none. Use a new id for a new job",
                           command->request_id);
    outcome.job_id = receipt->job_id;
    snprintf(outcome.attribute, sizeof outcome.attribute, "%s", receipt->attribute);
    return outcome;
}

bool receipt_recall(struct state *state, const UserCommand *command, struct receipt_slot *slot,
                    struct outcome *outcome)
{
    slot->fingerprint = fingerprint(command->change);
    slot->key = receipt_key(command, slot->fingerprint);

    Receipt *receipt = records_load(state->records, slot->key, &receipt__descriptor);
    /* A refused submission may be corrected under the same id. */
    bool stands =
        receipt && (receipt->fingerprint == slot->fingerprint || receipt->status == STATUS__OK);

    if (stands)
        *outcome = answer_in(state, receipt, command, slot);
    else
        forget_wording(state, &slot->key, receipt);
    wire_free(receipt);
    return stands;
}

void receipt_remember(struct state *state, const struct receipt_slot *slot,
                      const struct outcome *outcome)
{
    Receipt receipt = RECEIPT__INIT;
    struct key age = key_by_number(SHELF_RECEIPTS_BY_AGE, (uint64_t)state->server->now_ms);

    receipt.status = outcome->status;
    receipt.job_id = outcome->job_id;
    receipt.attribute = lend(outcome->attribute);
    receipt.fingerprint = slot->fingerprint;
    receipt.time_ms = state->server->now_ms;
    format_of(state)->keep_wording(state, &slot->key, &receipt, outcome->reason.text);
    records_save(state->records, slot->key, &receipt);
    key_add(&age, slot->key.data, slot->key.size);
    state->records->put(state->records, key_bytes(&age), (struct bytes){0});
}

static int64_t issued_ms(const struct key *age)
{
    return (int64_t)get_u64(age->data + 1);
}

static int64_t due_ms(const struct state *state, const struct key *age)
{
    return issued_ms(age) + 1000 * state->server->receipt_lifetime_s;
}

int64_t receipts_due_ms(const struct state *state)
{
    struct key oldest = key_by_number(SHELF_RECEIPTS_BY_AGE, state->receipts_from_ms);

    return records_next(state->records, &oldest, NULL) ? due_ms(state, &oldest) : NEVER;
}

void receipts_expire(struct state *state, size_t max_receipts)
{
    struct key age = key_by_number(SHELF_RECEIPTS_BY_AGE, state->receipts_from_ms);

    while (max_receipts-- > 0 && records_next(state->records, &age, NULL) &&
           due_ms(state, &age) <= state->server->now_ms) {
        struct key key = {0};

        key_add(&key, age.data + AGE_PREFIX_BYTES, age.size - AGE_PREFIX_BYTES);

        Receipt *receipt = records_load(state->records, key, &receipt__descriptor);

        if (receipt && receipt->time_ms == issued_ms(&age)) {
            forget_wording(state, &key, receipt);
            records_erase(state->records, key);
        }
        state->receipts_from_ms = (uint64_t)issued_ms(&age);
        records_erase(state->records, age);
        wire_free(receipt);
    }
}
