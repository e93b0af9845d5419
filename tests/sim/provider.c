/* provider.c - a provider that keeps to its side of the bargain, and whose machines never join. So
 * each lease goes from its order to its return, whichever heads lead meanwhile. */
#include "head/provider.h"

#include "sim/sim.h"

enum {
    MOST_MACHINES = 2 /* the elastic queue's provision_max_nodes */
};

struct machine {
    const char *id;
    bool exists, was_returned;
    struct tree_link link;
};

struct call {
    struct machine *machine;
    bool returns, fails;
    script_fn *called;
    void *context;
};

static struct tree machines = {NULL, by_text, offsetof(struct machine, link)};

size_t count_machines(void)
{
    size_t count = 0;

    TREE_EACH (const struct machine, machine, &machines)
        count += machine->exists;
    return count;
}

/* This happens even if the head that called has died, and may overtake a later call. */
static void take_effect(void *context)
{
    const struct call *call = context;

    call->machine->was_returned |= call->returns;
    call->machine->exists = !call->machine->was_returned;
    if (count_machines() > MOST_MACHINES)
        violation("the provider runs more machines than the queue may lease");
}

static void answer(void *context)
{
    const struct call *call = context;

    take_effect(context);
    cover(call->returns ? "nodes returned" : "nodes ordered");
    call->called(call->context, call->fails ? "the cloud is in trouble" : NULL);
}

void call_provider(const struct head *head, const struct node *node, bool returns,
                   script_fn *called, void *context)
{
    struct machine *machine = tree_find(&machines, &node->record->lease->id);
    struct call *call = NEW(struct call);
    int64_t delay_ms = between(1, 400);

    (void)head;
    if (!machine) {
        machine = NEW(struct machine);
        machine->id = copy_string(node->record->lease->id);
        tree_insert(&machines, machine);
    }
    *call = (struct call){machine, returns, !returns && chance(20), called, context};
    later(NULL, delay_ms, take_effect, call);
    later(sim.current, delay_ms + between(0, 100), answer, call);
    provoke();
}
