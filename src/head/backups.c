#include "head/backups.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "head/query.h"
#include "model/policy/access.h"
#include "net/timer.h"
#include "store/backup.h"

enum {
    MAX_BACKUPS = 4,
    ABANDONED_MS = 30000,
};

struct backup {
    uint64_t token; /* 0 if the slot is free; it changes with each piece, so none is sent twice */
    uint64_t index;
    struct snapshot *snapshot;
    struct timer timer;
};

struct backups {
    struct head *head;
    struct backup slots[MAX_BACKUPS];
};

static void end_backup(void *context)
{
    struct backup *backup = context;

    if (backup->snapshot)
        snapshot_close(backup->snapshot);
    backup->snapshot = NULL;
    backup->token = 0;
    timer_stop(&backup->timer);
}

struct backups *backups_new(struct head *head)
{
    struct backups *backups = NEW(struct backups);

    backups->head = head;
    ARRAY_EACH (backup, backups->slots)
        timer_init(&backup->timer, head->host->loop, end_backup, backup);
    return backups;
}

void backups_reset(struct backups *backups)
{
    ARRAY_EACH (backup, backups->slots)
        end_backup(backup);
}

static void go_on(const struct head *head, struct backup *backup, Reply *reply)
{
    struct text data = {0};

    if (!backup->token)
        backup->index = replica_status(head->replica).applied_index;
    if (!backup->snapshot)
        backup->snapshot = replica_snapshot(head->replica, backup->index);
    if (backup->snapshot && !backup_write_next(backup->snapshot, &data)) {
        end_backup(backup);
    } else {
        backup->token = loop_random(head->host->loop) | 1;
        timer_set(&backup->timer, ABANDONED_MS);
        wire_printf(&reply->cursor, "%" PRIu64, backup->token);
    }
    reply->data = lend_bytes((struct bytes){(uint8_t *)data.data, data.size}); /* for good */
}

static struct outcome answer(struct backups *backups, const Caller *caller, const char *cursor,
                             Reply *reply)
{
    struct outcome outcome = require_manager(backups->head->state, caller);
    uint64_t token = strtoull(cursor, NULL, 10);

    if (refused(&outcome))
        return outcome;
    ARRAY_EACH (backup, backups->slots) {
        if (backup->token == token) {
            go_on(backups->head, backup, reply);
            return done();
        }
    }
    return token ? refuse(STATUS__BUSY,
                          "the leader has changed, or the backup has stood still too long")
                 : refuse(STATUS__TOO_LARGE,
                          "%d backups are under way; try again when one has ended", MAX_BACKUPS);
}

Reply *backups_answer(struct backups *backups, const Caller *caller, const char *cursor)
{
    Reply *reply = WIRE_NEW(reply);
    struct outcome outcome = answer(backups, caller, cursor, reply);

    reply_set_outcome(reply, backups->head->state, &outcome);
    return reply;
}
