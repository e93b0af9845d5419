/* cluster.c - what the heads would do with a request that has been parsed. */
#include "fuzz/targets.h"

#include "head/query.h"
#include "model/apply.h"
#include "sched/sched.h"

static struct state *new_cluster(void)
{
    struct state *state = state_load(no_records());
    Found found = FOUND__INIT;
    RegisterNode node = REGISTER_NODE__INIT;
    Machine machine = MACHINE__INIT;

    found.name = "muster";
    found.manager = "user";
    found.version = 1;
    apply_command(state, &COMMAND(FOUND, found, &found), 1);
    machine.boot = "boot";
    machine.ncpus = machine.sockets = machine.ngpus = 4;
    machine.mem_bytes = 16 * GIB;
    node.machine = &machine;
    EACH_ITEM (name, "n1,n2") {
        node.node = name.text;
        apply_command(state, &COMMAND(REGISTER_NODE, register_node, &node), 1);
    }
    return state;
}

static void ask(const struct state *state, const Caller *caller, const Query *query)
{
    struct running_use uses = running_use_new();
    struct explainer *explainer = explainer_new(state, 2);

    wire_free(answer_query(state, &uses, explainer, caller, query, 2));
    explainer_free(explainer);
}

static void show_everything(const struct state *state, const Caller *caller)
{
    Query query = QUERY__INIT;

    for (query.kind = KIND__SERVER; query.kind <= KIND__JOB; query.kind++)
        ask(state, caller, &query);
    query.kind = KIND__REASON;
    query.name = "1";
    ask(state, caller, &query);
}

static void change(struct state *state, Caller *caller, Change *what)
{
    UserCommand user = USER_COMMAND__INIT;
    struct bookmark bookmark = {0};

    user.caller = caller;
    user.request_id = "id";
    user.change = what;
    apply_command(state, &COMMAND(USER, user, &user), 2);
    show_everything(state, caller);

    struct decisions decisions = schedule(state, 2, STARTS_ALL, &bookmark);

    for (size_t i = 0; i < decisions.count; i++)
        apply_command(state, decisions.commands[i], 2);
    show_everything(state, caller);
    decisions_free(&decisions);
    bookmark_clear(&bookmark);
}

void try_request(Request *request)
{
    struct state *state = new_cluster();
    Caller caller = CALLER__INIT;

    caller.user = caller.group = "user";
    caller.uid = 1000;
    if (request->kind_case == REQUEST__KIND_CHANGE)
        change(state, &caller, request->change);
    else if (request->kind_case == REQUEST__KIND_QUERY)
        ask(state, &caller, request->query);
    state_free(state);
}
