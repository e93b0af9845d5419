/* cluster.c - the boxes, and the daemons' births and deaths. */
#include <stdio.h>

#include "agent/agent.h"
#include "agent/task_proxy.h"
#include "head/bootstrap.h"
#include "net/relay.h"
#include "sim/sim.h"

struct box *box_named(const char *name)
{
    EACH_BOX (box)
        if (same(box->identity.name, name))
            return box;
    violation("there is no host %s", name);
}

struct box *some_head(void)
{
    return &sim.boxes[between(0, (int64_t)sim.head_count - 1)];
}

struct box *some_box(enum role role)
{
    for (;;) {
        struct box *box = &sim.boxes[between(0, (int64_t)sim.box_count - 1)];

        if (box->identity.role == role)
            return box;
    }
}

struct box *leading_box(void)
{
    struct box *leader = NULL;

    EACH_HEAD (box)
        if (box->head && box->head->leading &&
            (!leader ||
             replica_status(box->head->replica).term > replica_status(leader->head->replica).term))
            leader = box;
    return leader;
}

static struct host *new_host(struct box *box)
{
    struct host *host = NEW(struct host);

    sim.current = box;
    *host = (struct host){loop_new(), .identity = &box->identity, .pid = box->run,
                          .newest_format = box->newest_format};
    host->config = (struct config){.directory = format_string("/%s", box->identity.name),
                                   .socket = "socket",
                                   .heads = sim.heads,
                                   .head_count = sim.head_count};
    return host;
}

static bool start_agent(struct host *host, struct error *error)
{
    Machine *machine = WIRE_NEW(machine);

    machine->ncpus = NODE_CPUS;
    machine->sockets = sim.seed % 2 ? NODE_CPUS : 1;
    machine->mem_bytes = 4096 * MIB;
    machine->pid = host->pid;

    struct uplink *uplink = uplink_new(host);
    struct agent *agent = agent_start(uplink, machine, NULL, error);

    if (agent)
        agent_take_orders(agent, patch_node, agent);
    return agent && relay_start(uplink, task_proxy_start(uplink, agent), error);
}

void start_daemon(struct box *box)
{
    struct error error;
    bool ok;

    if (box->host)
        return;
    box->powered_off = box->disk_full = box->disk_stalled = box->write_failed = false;
    box->host = new_host(box);
    trace("starts");
    if (role_speaks_raft(box->identity.role))
        ok = (box->head = head_start(box->host, &error));
    else if (box->identity.role == ROLE_NODE)
        ok = start_agent(box->host, &error);
    else
        ok = relay_start(uplink_new(box->host), NULL, &error);
    if (!ok)
        violation("%s cannot start: %s", box->identity.name, error.text);
    sim.current = NULL;
}

void crash(struct box *box, bool power_loss)
{
    box->run++;
    box->host = NULL;
    box->head = NULL;
    box->frozen = false;
    box->powered_off = power_loss;
    sever_links(box, power_loss);
}

static void add_box(enum role role, size_t number)
{
    struct box *box = &sim.boxes[sim.box_count++];

    box->identity = (struct identity){role, .cluster = "muster", .expires_ms = INT64_MAX};
    snprintf(box->identity.name, sizeof box->identity.name, "%s%zu", role_name(role), number);
    box->is_firewalled = role == ROLE_NODE && chance(25);
    if (role_speaks_raft(role))
        sim.heads[sim.head_count++] =
            new_head(box->identity.name, box->identity.name, role == ROLE_WITNESS);
}

const struct layout *some_layout(void)
{
    static const struct layout layouts[] = {
        {"clusters of three", 3}, {"clusters of three", 3},          {"clusters of three", 3},
        {"clusters of five", 5},  {"pairs with a witness", 2, true}, {"bare pairs", 2},
    };

    return &layouts[between(0, COUNT(layouts) - 1)];
}

void build_cluster(const struct layout *layout)
{
    struct error error;

    cover(layout->name);
    for (size_t i = 1; i <= layout->heads; i++)
        add_box(ROLE_HEAD, i);
    if (layout->witness)
        add_box(ROLE_WITNESS, 1);
    for (size_t i = 1; i <= 2; i++) {
        add_box(ROLE_NODE, i);
        add_box(ROLE_LOGIN, i);
    }
    choose_releases();
    if (!head_found(new_host(sim.boxes), "user", false, &error))
        violation("cannot found the cluster: %s", error.text);
    EACH_BOX (box)
        start_daemon(box);
}

/* What a host remembers of the heads is a convenience, and may always be lost. */
void host_remember(const struct host *host, const char *name, const void *message)
{
    (void)host, (void)name, (void)message;
}

void *host_recall(const struct host *host, const char *name, const ProtobufCMessageDescriptor *type)
{
    (void)host, (void)name, (void)type;
    return NULL;
}
