/* operate.c - the calls that concern the heads themselves. */
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "client/handle.h"

enum {
    CHECKPOINT_POLL_MS = 10,
    BACKUP_TRIES = 5,
};

static enum muster_status change_head(struct muster *muster, ChangeHead__Action action,
                                      const char *name, const char *address)
{
    ChangeHead request = CHANGE_HEAD__INIT;

    request.action = action;
    request.name = field_of(name);
    request.address = field_of(address);
    return send_change(muster, CHANGE(CHANGE_HEAD, change_head, &request));
}

enum muster_status muster_add_head(struct muster *muster, const char *name, const char *address)
{
    return change_head(muster, CHANGE_HEAD__ACTION__ADD, name, address);
}

enum muster_status muster_remove_head(struct muster *muster, const char *name)
{
    return change_head(muster, CHANGE_HEAD__ACTION__REMOVE, name, NULL);
}

enum muster_status muster_transfer(struct muster *muster, const char *to)
{
    return change_head(muster, CHANGE_HEAD__ACTION__TRANSFER, to, NULL);
}

enum muster_status muster_rehearse(struct muster *muster, const char *leader,
                                   enum muster_fault fault)
{
    if (fault < MUSTER_CRASH || fault > MUSTER_ISOLATE)
        return give_up(muster, MUSTER_BAD_VALUE, "there is no such fault");
    return change_head(muster, (ChangeHead__Action)fault, leader, NULL);
}

enum muster_status muster_take_over(struct muster *muster, const char *head)
{
    Request request = REQUEST__INIT;

    request.kind_case = REQUEST__KIND_TAKEOVER;
    request.takeover = field_of(head);
    return exchange(muster, &request);
}

enum muster_status muster_revoke(struct muster *muster, const char *host, const uint64_t *serials,
                                 size_t count, bool of_head)
{
    Revoke request = REVOKE__INIT;

    request.host = field_of(host);
    request.serials = (uint64_t *)serials;
    request.n_serials = count;
    request.of_head = of_head;
    return send_change(muster, CHANGE(REVOKE, revoke, &request));
}

static enum muster_status try_backup(struct muster *muster, int fd)
{
    Request request = REQUEST__INIT;
    Query query = QUERY__INIT;
    char cursor[32] = "";
    bool written = ftruncate(fd, 0) == 0 && lseek(fd, 0, SEEK_SET) == 0;

    query.backup = true;
    query.cursor = cursor;
    request.kind_case = REQUEST__KIND_QUERY;
    request.query = &query;
    while (written) {
        enum muster_status status = exchange(muster, &request);

        if (status != MUSTER_OK)
            return status;

        const Reply *reply = muster->answer->reply;

        written = write_all(fd, (struct bytes){reply->data.data, reply->data.len});
        if (written && !*reply->cursor)
            return MUSTER_OK;
        if (reply->data.len == 0)
            sleep_ms(CHECKPOINT_POLL_MS);
        snprintf(cursor, sizeof cursor, "%s", reply->cursor);
    }
    return give_up(muster, MUSTER_CANNOT_WRITE, "cannot write the backup: %m");
}

enum muster_status muster_backup(struct muster *muster, int fd)
{
    enum muster_status status = MUSTER_BUSY;

    for (int i = 0; i < BACKUP_TRIES && status == MUSTER_BUSY; i++)
        status = try_backup(muster, fd);
    return status;
}
