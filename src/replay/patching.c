#include "replay/patching.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "model/apply.h"
#include "model/cluster/maintenance.h"

static int64_t program_end_ms(const struct patching *patching, const NodeRecord *node)
{
    bool runs = node->turn && node->turn->phase == NODE_TURN__PHASE__PROGRAM &&
                node->agent->order_done != node->turn->order;

    return runs ? node->turn->since_ms + patching->takes_ms : NEVER;
}

int64_t patching_due_ms(const struct patching *patching, const struct state *state)
{
    if (!patching->at_most || patching->ended_ms)
        return NEVER;
    if (tree_count(&state->maintenances) == 0)
        return patching->start_ms;

    int64_t due_ms = maintenances_due_ms(state);

    TREE_EACH (const struct node, node, &state->nodes)
        due_ms = MIN(due_ms, program_end_ms(patching, node->record));
    return due_ms;
}

static void begin(const struct patching *patching, struct state *state, const Caller *manager,
                  int64_t now_ms)
{
    struct shown most = show_integer(patching->at_most),
                 timeout = show_integer(patching->takes_ms / 1000 + 1);
    const char *const words[][2] = {
        {"nodes", "ALL"}, {"at_most", most.text}, {"timeout", timeout.text}};
    Configure *request = WIRE_NEW(configure);
    UserCommand command = USER_COMMAND__INIT;

    request->action = CONFIGURE__ACTION__CREATE;
    request->kind = KIND__MAINTENANCE;
    wire_set(&request->name, "patching");
    ARRAY_EACH (word, words) {
        Setting *setting = WIRE_NEW(setting);

        wire_set(&setting->name, (*word)[0]);
        wire_set(&setting->value, (*word)[1]);
        APPEND(request->settings, request->n_settings, setting);
    }
    command.caller = (Caller *)manager;
    command.request_id = request->name;
    command.change = &CHANGE(CONFIGURE, configure, request);
    apply_command(state, &COMMAND(USER, user, &command), now_ms);
    wire_free(request);
}

static void report_done(struct state *state, const NodeRecord *node, int64_t now_ms)
{
    RegisterNode registration = REGISTER_NODE__INIT;
    AgentRecord agent = AGENT_RECORD__INIT;

    agent.order_done = node->turn->order;
    registration.node = node->name;
    registration.machine = wire_copy(node->machine);
    registration.agent = &agent;
    apply_command(state, &COMMAND(REGISTER_NODE, register_node, &registration), now_ms);
    wire_free(registration.machine);
}

bool patch_nodes(struct patching *patching, struct state *state, const Caller *manager,
                 int64_t now_ms)
{
    bool has_acted = false;

    for (; patching_due_ms(patching, state) <= now_ms; has_acted = true) {
        if (tree_count(&state->maintenances) == 0)
            begin(patching, state, manager, now_ms);
        TREE_EACH (const struct node, node, &state->nodes)
            if (program_end_ms(patching, node->record) <= now_ms)
                report_done(state, node->record, now_ms);
        apply_command(state, &COMMAND(EXPIRE, expire, &(Expire)EXPIRE__INIT), now_ms);

        const struct named *maintenance = tree_first(&state->maintenances);

        patching->ended_ms =
            maintenance ? ((const MaintenanceRecord *)maintenance->record)->ended_ms : NEVER;
    }
    return has_acted;
}
