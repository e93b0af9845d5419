#include "head/proposer.h"

#include <assert.h>
#include <utlist.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "model/apply.h"
#include "net/timer.h"

/* While this many entries are on their way, commands gather for the next. */
enum {
    MAX_ENTRIES_IN_FLIGHT = 2,
    MAX_ENTRY_COMMANDS = 512,
    ENTRY_BYTES = 1 << 20, /* an entry ends with the command that passes this */
};

struct proposal {
    struct text command; /* until it is in an entry */
    uint64_t index;
    int64_t proposed_us;
    struct callback callback;
    struct proposal *prev, *next;
};

struct proposer {
    struct head *head;
    struct proposal *all;       /* oldest first */
    struct proposal *gathering; /* the first of them that is in no entry yet */
    int entries_in_flight;
    struct timer flush;
};

static void propose_entry(struct proposer *proposer)
{
    const struct head *head = proposer->head;
    ProtobufCBinaryData commands[MAX_ENTRY_COMMANDS];
    Entry entry = ENTRY__INIT;
    struct text packed = {0};
    size_t bytes = 0;

    entry.version = head->state->server->version;
    entry.time_ms = head_now_ms(head);
    entry.commands = commands;
    for (const struct proposal *proposal = proposer->gathering;
         proposal && entry.n_commands < COUNT(commands) && bytes < ENTRY_BYTES;
         proposal = proposal->next) {
        commands[entry.n_commands++] = lend_bytes(text_bytes(&proposal->command));
        bytes += proposal->command.size;
    }
    wire_pack(&entry, &packed);

    int64_t now_us = monotonic_us();
    uint64_t index = replica_propose(head->replica, text_bytes(&packed));

    for (; proposer->gathering && entry.n_commands-- > 0;
         proposer->gathering = proposer->gathering->next) {
        text_free(&proposer->gathering->command);
        proposer->gathering->index = index;
        proposer->gathering->proposed_us = now_us;
    }
    proposer->entries_in_flight++;
    text_free(&packed);
}

static void flush(void *context)
{
    struct proposer *proposer = context;

    while (proposer->gathering && proposer->entries_in_flight < MAX_ENTRIES_IN_FLIGHT)
        propose_entry(proposer);
}

struct proposer *proposer_new(struct head *head)
{
    struct proposer *proposer = NEW(struct proposer);

    proposer->head = head;
    timer_init(&proposer->flush, head->host->loop, flush, proposer);
    return proposer;
}

void propose(struct proposer *proposer, const Command *command, struct callback callback)
{
    struct proposal *proposal = NEW(struct proposal);

    assert(proposer->head->leading &&
           format_has_command(proposer->head->state, command->kind_case));
    wire_pack(command, &proposal->command);
    proposal->callback = callback;
    DL_APPEND(proposer->all, proposal);
    if (!proposer->gathering)
        proposer->gathering = proposal;
    /* After a large entry, the next waits for the next turn of the loop. */
    timer_within(&proposer->flush, proposal->command.size > ENTRY_BYTES);
}

void proposer_reset(struct proposer *proposer)
{
    struct proposal *proposal, *next;

    DL_FOREACH_SAFE (proposer->all, proposal, next) {
        text_free(&proposal->command);
        free(proposal);
    }
    proposer->all = proposer->gathering = NULL;
    proposer->entries_in_flight = 0;
}

void proposer_report(struct proposer *proposer, uint64_t index, const struct outcome *outcome)
{
    struct proposal *proposal = proposer->all;

    if (!proposal || proposal->index != index)
        return;
    DL_DELETE(proposer->all, proposal);
    if (!proposer->all || proposer->all->index != index) {
        proposer->entries_in_flight--;
        proposer->head->effort.commits++;
        proposer->head->effort.commit_us += monotonic_us() - proposal->proposed_us;
        timer_within(&proposer->flush, 0);
    }
    if (proposal->callback.call)
        proposal->callback.call(proposer->head, &proposal->callback, outcome);
    free(proposal);
}
