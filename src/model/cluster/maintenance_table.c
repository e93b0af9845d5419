/* maintenance_table.c - the attributes of a maintenance. */
#include <stdlib.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "model/cluster/maintenance.h"

#define FIELD(name) .offset = offsetof(MaintenanceRecord, name)
#define IN_PHASE(phase) .variant = NODE_TURN__PHASE__##phase, .show = show_nodes

SHOW(show_state)
{
    const MaintenanceRecord *maintenance = subject->record;

    object_add_text(object, row->name,
                    maintenance->ended_ms      ? "over"
                    : has_stopped(maintenance) ? "stopped"
                                               : "running");
}

SHOW(show_nodes)
{
    struct text list = {0};
    char **names = NULL;
    size_t count = 0;

    TREE_EACH (const struct node, node, &subject->state->nodes) {
        const NodeTurn *turn = node->record->turn;

        if (turn && turn->phase == row->variant &&
            same(turn->maintenance, ((const MaintenanceRecord *)subject->record)->name))
            APPEND(names, count, lend(node->name));
    }
    hostlist_compress(&list, names, count);
    if (count)
        show_text(object, row, &list);
    free(names);
}

/* clang-format off */
static const struct attribute rows[] = {
    {"state", TYPE__TEXT, BY_NOBODY, "running; stopped, for its failures; or over, and then it is kept for a day.",
     .show = show_state},
    {"nodes", TYPE__TEXT, BY_OPERATOR, "A host list, or ALL.", FIELD(nodes)},
    {"at_most", TYPE__INTEGER, BY_OPERATOR, "How many may drain or be out of service at once. Unset, all.",
     FIELD(at_most), .min = 1, .max = MAX_HOSTS, .optional = true},
    {"run_program", TYPE__BOOLEAN, BY_OPERATOR, "Whether each node runs its own maintenance program.",
     FIELD(runs_program), "true"},
    {"reboot", TYPE__BOOLEAN, BY_OPERATOR, "Whether it then runs its reboot program.", FIELD(reboots), "false"},
    {"drain", TYPE__BOOLEAN, BY_OPERATOR, "Whether nodes are kept from longer jobs, or only taken when they happen to be idle.",
     FIELD(drains), "true"},
    {"leave_offline", TYPE__BOOLEAN, BY_OPERATOR, "Whether they stay offline afterwards.",
     FIELD(leaves_offline), .optional = true},
    {"max_failures", TYPE__INTEGER, BY_OPERATOR, "It takes no more nodes once so many have failed; 0 is never.",
     FIELD(max_failures), "1", 0, MAX_HOSTS},
    {"timeout", TYPE__DURATION, BY_OPERATOR, "A node that is not back within this has failed.",
     FIELD(timeout_s), "3600", 1},
    {"comment", TYPE__TEXT, BY_OPERATOR, "For people.", FIELD(comment), .max = 900},
    {"done", TYPE__INTEGER, BY_NOBODY, "How many nodes are through.", FIELD(done)},
    {"failures", TYPE__INTEGER, BY_NOBODY, "How many have failed.", FIELD(failures)},
    {"failed", TYPE__TEXT, BY_NOBODY, "Those nodes. Each is offline, and its comment says why.", FIELD(failed_nodes)},
    {"waiting", TYPE__TEXT, BY_NOBODY, "The nodes whose turn has not come.", IN_PHASE(WAITING)},
    {"draining", TYPE__TEXT, BY_NOBODY, "Those that take only jobs which end before those that they have.", IN_PHASE(DRAINING)},
    {"patching", TYPE__TEXT, BY_NOBODY, "Those that run their program.", IN_PHASE(PROGRAM)},
    {"rebooting", TYPE__TEXT, BY_NOBODY, "Those that reboot.", IN_PHASE(REBOOT)},
    {"checking", TYPE__TEXT, BY_NOBODY, "Those that have yet to pass their health check.", IN_PHASE(CHECK)},
};
/* clang-format on */

const struct table maintenance_table = {KIND__MAINTENANCE, "maintenance", rows, COUNT(rows)};
