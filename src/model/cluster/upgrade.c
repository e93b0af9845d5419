#include "model/cluster/upgrade.h"

#include "model/attributes/attribute.h"
#include "model/format1/format1.h"
#include "model/jobs/deferred_work.h"
#include "model/jobs/id_pacing.h"
#include "model/policy/owner_limits.h"
#include "model/policy/tables.h"
#include "model/state/event.h"
#include "model/state/receipt.h"
#include "wire/frame.h"
#include <sys/param.h>

static void save_job(struct records *records, struct key key, const JobRecord *job)
{
    records_save(records, key, job);
}

static JobRecord *unpack_job(struct bytes packed)
{
    return is_format1_job(packed) ? format1_unpack_job(packed)
                                  : must(WIRE_UNPACK(job_record, packed));
}

static const struct format newest = {
    .jobs_shelf = SHELF_JOBS,
    .save_job = save_job,
    .unpack_job = unpack_job,
    .keep_wording = receipt_keep_wording,
    .pace_job_ids = pace_job_ids,
    .cap_priority = cap_priority,
    .check_signal = check_signal,
    .note_rerun = note_rerun,
    .weigh_for_slice = weigh_for_slice,
    .max_chunks_bytes = 1 << 20,
};

/* A state that has yet to be founded has the version 0. */
const struct format *const formats[] = {&newest, &format1, &newest};

_Static_assert(COUNT(formats) == FORMAT_VERSION + 1, "each format is listed");

static void set_cursor(ServerRecord *server, struct bytes key)
{
    free(server->migrated_to.data);
    server->migrated_to = wire_copy_bytes(key);
}

void format_raise(struct state *state)
{
    ServerRecord *server = state->server;

    server->version++;
    state->has_new_capacity = true;
    attributes_upgrade(state, &server_table, server);
    set_cursor(server, (struct bytes){(const uint8_t *)"", 1});
    add_event(state, "heads", PHRASE(FORMAT_RAISED, NUMBER(server->version)));
}

void format_migrate_slice(struct state *state)
{
    ServerRecord *server = state->server;
    struct key cursor = {0};

    if (!format_is_migrating(state))
        return;
    key_add(&cursor, server->migrated_to.data, server->migrated_to.len);

    bool has_more = formats[server->version - 1]->migrate(state, &cursor);

    set_cursor(server, has_more ? key_bytes(&cursor) : (struct bytes){0});
    if (!has_more)
        add_event(state, "heads", PHRASE(MIGRATED, NUMBER(server->version)));
}
