/* local_backup.c - write a backup to the head's own disk, a piece at a time. */

#include "base/alloc.h"
#include "base/log.h"
#include "replica/driver.h"
#include "store/backup.h"

struct local_backup {
    struct replica *replica;
    struct snapshot *snapshot;
    struct path path, draft;
    struct text piece;
    bool has_more, ok;
    struct error error;
};

static void write_piece(void *context)
{
    struct local_backup *backup = context;

    backup->ok =
        append_durably(backup->draft.text, 0600, text_bytes(&backup->piece), &backup->error) &&
        (backup->has_more || rename_durably(backup->draft.text, backup->path.text, &backup->error));
}

/* A head that stopped for want of room for a backup would stop with all the others. */
static void finish(struct local_backup *backup)
{
    struct replica *replica = backup->replica;

    if (backup->ok) {
        log_line("kept a backup as %s", backup->path.text);
    } else {
        error_set(&replica->records.backup_failure, "it could not keep a backup: %s",
                  backup->error.text);
        log_line("%s", replica->records.backup_failure.text);
        remove_tree(backup->draft.text);
    }
    snapshot_close(backup->snapshot);
    text_free(&backup->piece);
    free(backup);
    replica->records.backup = NULL;
    replica_settle(replica);
}

static void go_on(void *context)
{
    struct local_backup *backup = context;

    if (!backup->ok || !backup->has_more) {
        finish(backup);
        return;
    }
    text_clear(&backup->piece);
    backup->has_more = backup_write_next(backup->snapshot, &backup->piece);
    loop_offload(backup->replica->host->loop, write_piece, go_on, backup);
}

void replica_keep_backup(struct replica *replica, const char *name)
{
    if (replica->records.backup) {
        log_line("%s is not kept, since another backup is being written", name);
        return;
    }

    struct local_backup *backup = replica->records.backup = NEW(struct local_backup);

    backup->replica = replica;
    backup->snapshot = snapshot_open_present(replica->records.store, replica->records.applied);
    backup->path = path_in(replica->host->config.directory, name);
    backup->draft = path_with(backup->path.text, ".new");
    backup->has_more = backup->ok = true;
    remove_tree(backup->draft.text);
    go_on(backup);
}
