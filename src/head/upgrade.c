#include "head/upgrade.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/version.h"
#include "model/cluster/cluster.h"

void require_format(const struct head *head, int64_t format)
{
    if (format > head->host->newest_format)
        die(EXIT_NEEDS_ADMIN,
            "the cluster uses format %" PRId64 ", and this musterd knows only up to %" PRId64
            "; upgrade it",
            format, head->host->newest_format);
}

static bool is_the_step(const void *state, const Command *command)
{
    return command->kind_case == COMMAND__KIND_LEADERSHIP &&
           raises_format(state, command->leadership);
}

void upgrade_before_entry(const struct head *head, const Entry *entry)
{
    int64_t format = head->state->server->version;
    char name[64];

    require_format(head, entry->version);
    if (format == head->host->newest_format || !entry_has(entry, is_the_step, head->state))
        return;
    snprintf(name, sizeof name, "before-format-%" PRId64 ".backup", format + 1);
    replica_keep_backup(head->replica, name);
}

/* A head that is down may come back with the old release. A head that is far behind would pass the
 * step by a snapshot, and so keep no backup. */
static int64_t ready_for(const struct head *head, const HeadRecord *other)
{
    struct member_status member = replica_member(head->replica, other->name);

    return member.in_touch && member.caught_up ? member.version : 0;
}

int64_t format_of_all_heads(const struct head *head)
{
    const ServerRecord *server = head->state->server;
    int64_t format = head->host->newest_format;

    for (size_t i = 0; i < server->n_heads; i++)
        format = MIN(format, ready_for(head, server->heads[i]));
    return format;
}

struct error upgrade_advice(const struct head *head)
{
    const ServerRecord *server = head->state->server;
    struct text lagging = {0};
    struct error advice;

    for (size_t i = 0; i < server->n_heads; i++) {
        int64_t format = ready_for(head, server->heads[i]);

        if (format < head->host->newest_format) {
            text_separate(&lagging, ", ");
            text_printf(&lagging, "%s %s", server->heads[i]->name,
                        format ? "runs an older release" : "is down or behind");
        }
    }
    error_set(&advice, " until every head runs muster " MUSTER_VERSION "; finish the upgrade: %s",
              lagging.size ? lagging.data : "that takes only a moment now");
    text_free(&lagging);
    return advice;
}
