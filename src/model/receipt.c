#include "model/receipt.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

enum {
    AGE_PREFIX_BYTES = 1 + sizeof(uint64_t)
};

/* Leaves out a submission's environment, which differs from one shell to the next. */
static uint64_t fingerprint(const Change *change)
{
    Change essence = *change;
    Submit submit;
    struct text packed = {0};

    if (change->verb_case == CHANGE__VERB_SUBMIT) {
        submit = *change->submit;
        submit.environment.len = 0;
        essence.submit = &submit;
    }
    wire_pack(&essence, &packed);

    uint64_t hash = XXH3_64bits(packed.data, packed.size);

    text_free(&packed);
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

static struct outcome recall(const Receipt *receipt, const UserCommand *command, uint64_t print)
{
    struct outcome outcome = refuse(receipt->status, "%s", receipt->text);

    if (receipt->fingerprint != print)
        outcome = done_but("request id %s has made a job before, from another submission; this one "
                           "made none. Use a new id for a new job",
                           command->request_id);
    outcome.job_id = receipt->job_id;
    snprintf(outcome.attribute, sizeof outcome.attribute, "%s", receipt->attribute);
    return outcome;
}

static void remember(struct state *state, const struct key *key, uint64_t print,
                     const struct outcome *outcome)
{
    Receipt receipt = RECEIPT__INIT;
    struct key age = key_by_number(SHELF_RECEIPTS_BY_AGE, (uint64_t)state->server->now_ms);

    receipt.status = outcome->status;
    receipt.job_id = outcome->job_id;
    receipt.text = lend(outcome->reason.text);
    receipt.attribute = lend(outcome->attribute);
    receipt.fingerprint = print;
    receipt.time_ms = state->server->now_ms;
    records_save(state->records, *key, &receipt);

    key_add(&age, key->data, key->size);
    state->records->put(state->records, key_bytes(&age), (struct bytes){0});
}

struct outcome perform_once(struct state *state, const UserCommand *command, perform_fn *perform)
{
    uint64_t print = fingerprint(command->change);
    struct key key = receipt_key(command, print);
    Receipt *receipt = records_load(state->records, key, &receipt__descriptor);
    struct outcome outcome;

    /* A refused submission may be corrected under the same id. */
    if (receipt && (receipt->fingerprint == print || receipt->status == STATUS__OK)) {
        outcome = recall(receipt, command, print);
    } else {
        outcome = perform(state, command);
        remember(state, &key, print, &outcome);
    }
    wire_free(receipt);
    return outcome;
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

        if (receipt && receipt->time_ms == issued_ms(&age))
            records_erase(state->records, key);
        state->receipts_from_ms = (uint64_t)issued_ms(&age);
        records_erase(state->records, age);
        wire_free(receipt);
    }
}
