/* main.c - muster-node, which under other names is also the reader and the finder of GPUs. */
#include <getopt.h>
#include <signal.h>
#include <stdio.h>

#include "agent/agent.h"
#include "agent/gpu_finder.h"
#include "agent/gpu_watch.h"
#include "agent/hardware.h"
#include "agent/health.h"
#include "agent/maintainer.h"
#include "agent/output_reader.h"
#include "agent/task_proxy.h"
#include "agent/use_reporter.h"
#include "base/log.h"
#include "base/version.h"
#include "net/relay.h"
#include "node/spool_record.h"

static const char usage[] =
    "usage: muster-node [--config FILE] [--cgroup NAME] [--kill-jobs]\n"
    "       muster-node --version\n"
    "\n"
    "Runs jobs on a compute node of a muster cluster, and carries its users' commands to the\n"
    "leader. On a login host it does only the latter. FILE defaults to " DEFAULT_CONFIG ".\n"
    "Jobs run on when it stops, and it finds them again when it starts.\n"
    "\n"
    "  --cgroup NAME  put jobs beneath this one, and not beneath the agent's own\n"
    "  --kill-jobs    kill the jobs of an agent that is not running, and exit\n"
    "\nexample: muster-node --config /etc/muster/muster.conf\n";

static void stop(void *loop)
{
    log_line("stopping");
    loop_stop(loop);
}

struct node_daemon {
    struct host *host;
    const char *cgroup;
    Machine *machine;
    Launch *local;
    const Gpus *gpus;
    struct health *health;
    bool has_been_checked;
    struct agent *agent; /* NULL until the first health check and look for GPUs are over */
};

static void on_health(void *context, const char *sickness)
{
    struct node_daemon *node = context;

    if (node->agent) {
        agent_set_sickness(node->agent, sickness);
    } else {
        wire_set(&node->machine->sickness, sickness);
        node->has_been_checked = true;
        loop_stop(node->host->loop);
    }
}

static void on_gpus(void *context, const Gpus *gpus)
{
    struct node_daemon *node = context;

    node->gpus = gpus;
    if (node->agent)
        agent_set_gpus(node->agent, gpus);
    else
        loop_stop(node->host->loop);
}

/* The first check comes before the node says a word, so that no job lands on a sick one. */
static bool prepare_node(struct node_daemon *node, struct error *error)
{
    node->local = WIRE_NEW(launch);
    node->machine = describe_machine(node->host, node->cgroup, node->local, error);
    if (!node->machine)
        return false;
    node->has_been_checked = !node->host->config.health_check;
    if (node->host->config.health_check)
        node->health = health_start(node->host, on_health, node);
    gpu_watch_start(node->host, on_gpus, node);
    while (!node->has_been_checked || !node->gpus)
        loop_run(node->host->loop);
    return true;
}

static bool serve(struct host *host, const char *cgroup, struct error *error)
{
    const struct identity *self = host->identity;
    static struct node_daemon node;

    if (role_speaks_raft(self->role))
        return fail(error, "%s is enrolled as a %s; run musterd here", self->name,
                    role_name(self->role));
    if (self->role == ROLE_LOGIN && !host->config.socket)
        return fail(error, "a login host needs a socket under [host]");
    log_line("muster-node %s starts as the %s host %s of %s", MUSTER_VERSION, role_name(self->role),
             self->name, self->cluster);

    node.host = host;
    node.cgroup = cgroup;
    if (self->role == ROLE_NODE && !prepare_node(&node, error))
        return false;

    struct uplink *uplink = uplink_new(host);
    const struct own_tasks *own_tasks = NULL;

    if (self->role == ROLE_NODE &&
        !(node.agent = agent_start(uplink, node.machine, node.local, error)))
        return false;
    if (self->role == ROLE_NODE) {
        agent_set_tmp_disk(node.agent, tmp_disk_bytes(node.local));
        agent_set_gpus(node.agent, node.gpus);
        maintainer_start(host, node.agent, node.health);
        if (file_exists(path_in(spool_directory(host).text, STUCK_FILE).text))
            agent_probe(node.agent);
        own_tasks = task_proxy_start(uplink, node.agent);
        reporter_start(uplink, read_uses, host);
    }
    if (host->config.socket && !relay_start(uplink, own_tasks, error))
        return false;
    loop_on_signal(host->loop, SIGTERM, stop, host->loop);
    loop_on_signal(host->loop, SIGINT, stop, host->loop);
    host_announce_ready();
    loop_run(host->loop);
    return true;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'}, {"cgroup", required_argument, NULL, 'g'},
        {"kill-jobs", no_argument, NULL, 'k'},    {"version", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    const char *config = DEFAULT_CONFIG, *cgroup = NULL;
    bool kill_jobs = false;
    struct error error;

    if (argc == 1 && same(argv[0], READER_NAME))
        return reader_main();
    if (argc == 1 && same(argv[0], FINDER_NAME))
        return finder_main();

    for (int option; (option = getopt_long(argc, argv, "c:h", options, NULL)) != -1;) {
        if (option == 'c') {
            config = optarg;
        } else if (option == 'g') {
            cgroup = optarg;
        } else if (option == 'k') {
            kill_jobs = true;
        } else if (option == 'v') {
            puts("muster-node " MUSTER_VERSION);
            return 0;
        } else {
            fputs(usage, option == 'h' ? stdout : stderr);
            return option == 'h' ? 0 : 2;
        }
    }
    if (optind < argc) {
        fputs(usage, stderr);
        return 2;
    }

    struct host *host = host_start(config);

    if (!(kill_jobs ? kill_all_attempts(host, &error) : serve(host, cgroup, &error)))
        die(EXIT_FAILURE, "%s", error.text);
    return 0;
}
