/* main.c - muster-node, which is also the shepherd when it is started under that name. */
#include <getopt.h>
#include <signal.h>
#include <stdio.h>

#include "agent/agent.h"
#include "agent/folder.h"
#include "agent/hardware.h"
#include "agent/shepherd.h"
#include "base/log.h"
#include "base/version.h"
#include "net/relay.h"

static const char usage[] =
    "usage: muster-node [--config FILE] [--kill-jobs]\n"
    "       muster-node --version\n"
    "\n"
    "Runs jobs on a compute node of a muster cluster, and carries its users' commands to the\n"
    "leader. On a login host it does only the latter. FILE defaults to " DEFAULT_CONFIG ".\n"
    "Jobs run on when it stops, and it finds them again when it starts.\n"
    "\n"
    "  --kill-jobs  kill the jobs of an agent that is not running, and exit\n";

static void stop(void *loop)
{
    log_line("stopping");
    loop_stop(loop);
}

static bool serve(struct host *host, struct error *error)
{
    const struct identity *self = host->identity;
    Machine *machine;

    if (role_speaks_raft(self->role))
        return fail(error, "%s is enrolled as a %s; run musterd here", self->name,
                    role_name(self->role));
    if (self->role == ROLE_LOGIN && !host->config.socket)
        return fail(error, "a login host needs a socket under [host]");
    log_line("muster-node %s starts as the %s host %s of %s", MUSTER_VERSION, role_name(self->role),
             self->name, self->cluster);

    struct uplink *uplink = uplink_new(host);

    if (self->role == ROLE_NODE &&
        !((machine = describe_machine(host, error)) && agent_start(uplink, machine, error)))
        return false;
    if (host->config.socket && !relay_start(uplink, error))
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
        {"config", required_argument, NULL, 'c'},
        {"kill-jobs", no_argument, NULL, 'k'},
        {"version", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *config = DEFAULT_CONFIG;
    bool kill_jobs = false;
    struct error error;

    if (argc == 2 && same(argv[0], SHEPHERD_NAME))
        return shepherd_main(argv[1]);

    for (int option; (option = getopt_long(argc, argv, "c:h", options, NULL)) != -1;) {
        if (option == 'c') {
            config = optarg;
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

    if (!(kill_jobs ? kill_all_attempts(host, &error) : serve(host, &error)))
        die(EXIT_FAILURE, "%s", error.text);
    return 0;
}
