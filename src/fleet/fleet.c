#include "fleet/fleet.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/use_reporter.h"
#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "base/units.h"
#include "fleet/pretend.h"
#include "net/authority.h"

enum {
    JOINING_AT_ONCE = 32
};

static void start_next(struct fleet *fleet);

static void on_message(void *context, const Message *message)
{
    struct fleet_node *node = context;

    if (message->kind_case != MESSAGE__KIND_PLAN)
        return;
    if (!node->has_joined)
        start_next(node->fleet);
    node->has_joined = true;
    if (node->fleet->planned)
        node->fleet->planned(node, message->plan);
}

static struct credentials *enroll(const struct authority *authority, const char *name)
{
    int fd = memfd_create("host.pem", 0);
    struct credentials *credentials = NULL;
    struct text pem = {0};
    struct error error = {"cannot keep a certificate"};

    if (!authority_issue(authority, name, ROLE_NODE, 365, &pem, &error) ||
        !write_all(fd, text_bytes(&pem)) ||
        !(credentials =
              credentials_load(path_in("/proc/self/fd", show_integer(fd).text).text, &error)))
        die(EXIT_FAILURE, "%s", error.text);
    text_free(&pem);
    close(fd);
    return credentials;
}

static Uses *gather_uses(void *node)
{
    return pretended_uses(((struct fleet_node *)node)->spool);
}

/* A few at a time, or all would be in the middle of their handshakes for minutes. */
static void start_next(struct fleet *fleet)
{
    if (fleet->started == fleet->count)
        return;

    struct fleet_node *node = &fleet->nodes[fleet->started++];
    Machine *machine = WIRE_NEW(machine);
    struct error error;

    machine->ncpus = fleet->ncpus;
    machine->mem_bytes = fleet->ncpus * 8 * GIB;
    machine->sockets = 2;
    node->host.identity = credentials_identity(node->host.credentials);
    node->uplink = uplink_new(&node->host);
    node->subscriber = (struct subscriber){node, .message = on_message};
    if (!(node->agent = agent_start(node->uplink, machine, NULL, &error)))
        die(EXIT_FAILURE, "%s", error.text);
    node->spool = newest_spool();
    uplink_subscribe(node->uplink, &node->subscriber);
    reporter_start(node->uplink, gather_uses, node);
    if (fleet->equip)
        fleet->equip(node);
}

void fleet_start(struct fleet *fleet, const struct host *model, const char *authority_path,
                 char *const *names, size_t count)
{
    struct error error;
    struct authority *authority = authority_load(authority_path, &error);

    if (!authority)
        die(EXIT_FAILURE, "%s", error.text);
    fleet->nodes = NEW_ARRAY(struct fleet_node, count);
    for (; fleet->count < count; fleet->count++) {
        fleet->nodes[fleet->count] = (struct fleet_node){fleet, *model};
        fleet->nodes[fleet->count].host.credentials = enroll(authority, names[fleet->count]);
    }
    authority_free(authority);
    for (int i = 0; i < JOINING_AT_ONCE; i++)
        start_next(fleet);
}
