/* main.c - musterd. */
#include <getopt.h>
#include <signal.h>
#include <stdio.h>

#include "base/log.h"
#include "base/version.h"
#include "head/head.h"
#include "head/reference.h"
#include "net/relay.h"

static const char usage[] =
    "usage: musterd [--config FILE]\n"
    "       musterd [--config FILE] --found MANAGER [--root-jobs]\n"
    "       musterd --attributes | --version\n"
    "\n"
    "Runs a head or a witness of a muster cluster. FILE defaults to " DEFAULT_CONFIG ".\n"
    "SIGTERM stops it after a leader has handed over, and SIGINT stops it at once.\n"
    "\n"
    "  --found MANAGER  write the first state of a new cluster, and exit\n"
    "  --attributes     print the reference page of all attributes\n";

enum {
    DEPARTURE_POLL_MS = 5
};

struct daemon {
    struct head *head;
    struct timer departure;
    int64_t depart_by_ms;
};

static void stop_now(void *context)
{
    log_line("stopping");
    loop_stop(((struct daemon *)context)->head->host->loop);
}

/* The heir may need our vote, so we stay until it leads. */
static void depart(void *context)
{
    struct daemon *daemon = context;
    const struct head *head = daemon->head;

    if (replica_follows(head->replica) || loop_now_ms(head->host->loop) >= daemon->depart_by_ms)
        stop_now(daemon);
    else
        timer_set(&daemon->departure, DEPARTURE_POLL_MS);
}

static void stop_gently(void *context)
{
    struct daemon *daemon = context;
    const struct head *head = daemon->head;

    if (!replica_hand_over(head->replica, NULL)) {
        stop_now(daemon);
        return;
    }
    daemon->depart_by_ms =
        loop_now_ms(head->host->loop) + 4 * head->state->server->election_timeout_ms;
    timer_set(&daemon->departure, DEPARTURE_POLL_MS);
}

static void serve(struct host *host)
{
    static struct daemon daemon;
    struct error error;

    log_line("musterd %s starts as the %s %s of %s", MUSTER_VERSION,
             role_name(host->identity->role), host->identity->name, host->identity->cluster);
    daemon.head = head_start(host, &error);
    if (!daemon.head || (host->config.socket && host->identity->role == ROLE_HEAD &&
                         !relay_start(uplink_new(host), &error)))
        die(EXIT_FAILURE, "%s", error.text);

    timer_init(&daemon.departure, host->loop, depart, &daemon);
    loop_on_signal(host->loop, SIGTERM, stop_gently, &daemon);
    loop_on_signal(host->loop, SIGINT, stop_now, &daemon);
    host_announce_ready();
    loop_run(host->loop);
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'},
        {"found", required_argument, NULL, 'f'},
        {"root-jobs", no_argument, NULL, 'r'},
        {"attributes", no_argument, NULL, 'a'},
        {"version", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *config = DEFAULT_CONFIG;
    const char *manager = NULL;
    bool root_jobs = false;
    struct error error;

    for (int option; (option = getopt_long(argc, argv, "c:h", options, NULL)) != -1;) {
        switch (option) {
        case 'c':
            config = optarg;
            break;
        case 'f':
            manager = optarg;
            break;
        case 'r':
            root_jobs = true;
            break;
        case 'a':
            print_attribute_reference();
            return 0;
        case 'v':
            puts("musterd " MUSTER_VERSION);
            return 0;
        default:
            fputs(usage, option == 'h' ? stdout : stderr);
            return option == 'h' ? 0 : 2;
        }
    }
    if (optind < argc || (root_jobs && !manager)) {
        fputs(usage, stderr);
        return 2;
    }

    struct host *host = host_start(config);

    if (!manager)
        serve(host);
    else if (!head_found(host, manager, root_jobs, &error))
        die(EXIT_FAILURE, "%s", error.text);
    return 0;
}
