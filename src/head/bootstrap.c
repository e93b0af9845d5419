#include "head/bootstrap.h"

#include <inttypes.h>
#include <sys/param.h>

#include "head/head.h"
#include "model/apply.h"
#include "model/jobs/id_pacing.h"
#include "store/backup.h"

#define LAST_RESTORE_FILE "last-restore"

struct founding {
    Command command;
    int64_t time_ms;
    int backup;    /* a descriptor, for a restore */
    Restore *last; /* on this head, or NULL */
};

/* Ids are skipped as if they had been issued at the greatest pace ever since the backup, and also
 * ever since the last restore on this head, which may have been of the same backup. */
static uint64_t first_safe_id(const ServerRecord *server, const Restore *last, int64_t now_ms)
{
    uint64_t highest = server->last_job_id + ids_within(now_ms - server->now_ms);

    /* A backup that was made after that restore has the ids that were issued since. */
    if (last && last->restored_ms >= server->now_ms)
        highest = MAX(highest, last->next_job_id + ids_within(now_ms - last->restored_ms));
    return highest + 1;
}

static bool check_restore(const ServerRecord *server, uint64_t next_job_id, int64_t now_ms,
                          struct error *error)
{
    if (server->version > FORMAT_VERSION)
        return fail(error,
                    "the backup has format %" PRId64
                    ", and this musterd knows only up to %d; upgrade it",
                    server->version, FORMAT_VERSION);
    if (server->now_ms > now_ms)
        return fail(error,
                    "the backup is from %s, which is ahead of this host's clock; set the clock",
                    show_utc(server->now_ms).text);
    if (next_job_id && next_job_id <= server->last_job_id)
        return fail(error, "the backup has ids up to %" PRIu64 "; the next must be above that",
                    server->last_job_id);
    return true;
}

static bool prepare_restore(const ServerRecord *server, struct founding *founding,
                            struct error *error)
{
    Restore *restore = founding->command.restore;

    if (!check_restore(server, restore->next_job_id, founding->time_ms, error))
        return false;
    restore->backup_ms = server->now_ms;
    if (!restore->next_job_id)
        restore->next_job_id = first_safe_id(server, founding->last, founding->time_ms);
    return true;
}

static bool write_first_records(void *context, struct store *store, struct error *error)
{
    struct founding *founding = context;
    bool restoring = founding->command.kind_case == COMMAND__KIND_RESTORE;

    if (restoring && !backup_read(founding->backup, store, error))
        return false;

    struct state *state = state_load(store_records(store));
    bool ok = !restoring || prepare_restore(state->server, founding, error);

    if (ok) {
        struct outcome outcome = apply_command(state, &founding->command, founding->time_ms);

        *error = outcome.reason;
        ok = !refused(&outcome);
    }
    state_free(state);
    return ok;
}

static bool check_founder(const struct host *host, struct error *error)
{
    return head_check_host(host, error) &&
           (host->identity->role == ROLE_HEAD ||
            fail(error, "a witness cannot start a cluster; do this on a head"));
}

bool head_found(struct host *host, const char *manager, bool root_jobs, struct error *error)
{
    Found found = FOUND__INIT;
    struct founding founding = {COMMAND(FOUND, found, &found), loop_wall_ms(host->loop)};

    found.name = lend(host->identity->cluster);
    found.manager = lend(manager);
    found.heads = host->config.heads;
    found.n_heads = host->config.head_count;
    found.version = host->newest_format;
    found.root_jobs = root_jobs;
    return check_founder(host, error) &&
           replica_found(host, 1, false, write_first_records, &founding, error);
}

bool head_restore(struct host *host, int fd, uint64_t next_job_id, struct error *report)
{
    Restore restore = RESTORE__INIT;
    struct founding founding = {COMMAND(RESTORE, restore, &restore), loop_wall_ms(host->loop), fd};

    /* Agents ignore a term below one that they have obeyed, and nobody knows how many terms have
     * passed since the backup. There are fewer elections than milliseconds, so the time in
     * milliseconds is above every term. */
    uint64_t term = (uint64_t)founding.time_ms;

    restore.heads = host->config.heads;
    restore.n_heads = host->config.head_count;
    restore.next_job_id = next_job_id;
    restore.restored_ms = founding.time_ms;
    founding.last = host_recall(host, LAST_RESTORE_FILE, &restore__descriptor);

    bool ok = check_founder(host, report) &&
              replica_found(host, term, true, write_first_records, &founding, report);

    if (ok)
        host_remember(host, LAST_RESTORE_FILE, &restore);
    if (ok && !next_job_id && restore.next_job_id > INT32_MAX)
        error_set(report,
                  "%s. That is more than some tools can store; to avoid it, restore again with "
                  "--next-id above the last id that was issued",
                  report->text);
    wire_free(founding.last);
    return ok;
}

bool check_backup(int fd, uint64_t next_job_id, int64_t now_ms, struct error *error)
{
    ServerRecord *server = backup_inspect(fd, error);
    bool ok = server && check_restore(server, next_job_id, now_ms, error);

    wire_free(server);
    return ok;
}
