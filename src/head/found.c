#include "head/found.h"

#include <inttypes.h>

#include "head/head.h"
#include "model/apply.h"
#include "store/backup.h"

struct founding {
    Command command;
    int64_t time_ms;
    int backup; /* a descriptor, for a restore */
};

static bool prepare_restore(const ServerRecord *server, struct founding *founding,
                            struct error *error)
{
    founding->command.restore->backup_ms = server->now_ms;
    if (server->version > FORMAT_VERSION)
        return fail(error,
                    "the backup has format %" PRId64
                    ", and this musterd knows only up to %d; upgrade it",
                    server->version, FORMAT_VERSION);
    if (server->now_ms > founding->time_ms)
        return fail(error,
                    "the backup is from %s, which is ahead of this host's clock; set the clock",
                    show_utc(server->now_ms).text);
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
    found.version = FORMAT_VERSION;
    found.root_jobs = root_jobs;
    return check_founder(host, error) &&
           replica_found(host, 1, false, write_first_records, &founding, error);
}

bool head_restore(struct host *host, int fd, uint64_t next_job_id, struct error *report)
{
    Restore restore = RESTORE__INIT;
    struct founding founding = {COMMAND(RESTORE, restore, &restore), loop_wall_ms(host->loop), fd};

    /* Agents ignore a term below one that they have obeyed, and nobody knows how many there were
     * since the backup. There are fewer elections than milliseconds, so the time is above them all.
     */
    uint64_t term = (uint64_t)founding.time_ms;

    restore.heads = host->config.heads;
    restore.n_heads = host->config.head_count;
    restore.next_job_id = next_job_id;
    return check_founder(host, report) &&
           replica_found(host, term, true, write_first_records, &founding, report);
}
