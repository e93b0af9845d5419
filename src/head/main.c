/* main.c - musterd. */
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/version.h"
#include "head/bootstrap.h"
#include "head/head.h"
#include "head/reference.h"
#include "net/crash_notifier.h"
#include "net/relay.h"

static const char usage[] =
    "usage: musterd [--config FILE] [--start-after MS]\n"
    "       musterd --attributes | --version\n"
    "\n"
    "Runs a head or a witness of a muster cluster. FILE defaults to " DEFAULT_CONFIG ".\n"
    "SIGTERM stops it after a leader has handed over, and SIGINT stops it at once. SIGHUP has it\n"
    "read its certificate again. --attributes prints the reference page of all attributes.\n"
    "\n"
    "`muster init` and `muster restore` use these, which write a first state and exit:\n"
    "  --found MANAGER [--root-jobs]\n"
    "  --restore NEXT_ID [--check] < BACKUP    with --check, it only looks for faults\n"
    "\nexample: musterd --config /etc/muster/muster.conf\n";

enum {
    DEPARTURE_POLL_MS = 5,
    DEPARTURE_TIMEOUTS = 4,
};

struct head_options {
    const char *config;
    const char *manager;
    bool root_jobs;
    bool restore, check;
    int64_t next_job_id;
    int64_t delay_ms;
};

struct head_daemon {
    struct head *head;
    struct timer departure;
    int64_t depart_by_ms;
};

static void stop_now(void *context)
{
    log_line("stopping");
    loop_stop(((struct head_daemon *)context)->head->host->loop);
}

/* The next leader may need our vote, so we stay until it leads. */
static void depart(void *context)
{
    struct head_daemon *daemon = context;
    const struct head *head = daemon->head;

    if (replica_follows(head->replica) || loop_now_ms(head->host->loop) >= daemon->depart_by_ms)
        stop_now(daemon);
    else
        timer_set(&daemon->departure, DEPARTURE_POLL_MS);
}

static void stop_gently(void *context)
{
    struct head_daemon *daemon = context;
    const struct head *head = daemon->head;

    if (!replica_hand_over(head->replica, NULL)) {
        stop_now(daemon);
        return;
    }
    daemon->depart_by_ms = loop_now_ms(head->host->loop) +
                           DEPARTURE_TIMEOUTS * head->state->server->election_timeout_ms;
    timer_set(&daemon->departure, DEPARTURE_POLL_MS);
}

static bool serve(struct host *host, struct error *error)
{
    static struct head_daemon daemon;
    bool has_users = host->config.socket && host->identity->role == ROLE_HEAD;

    log_line("musterd %s starts as the %s %s of %s", MUSTER_VERSION,
             role_name(host->identity->role), host->identity->name, host->identity->cluster);
    crash_notifier_start();
    daemon.head = head_start(host, error);
    if (!daemon.head || (has_users && !relay_start(uplink_new(host), NULL, error)))
        return false;

    timer_init(&daemon.departure, host->loop, depart, &daemon);
    loop_on_signal(host->loop, SIGTERM, stop_gently, &daemon);
    loop_on_signal(host->loop, SIGINT, stop_now, &daemon);
    host_announce_ready();
    loop_run(host->loop);
    return true;
}

static bool take_option(struct head_options *options, int option)
{
    struct error unused;

    switch (option) {
    case 'c':
        return (options->config = optarg);
    case 'f':
        return (options->manager = optarg);
    case 'r':
        return (options->root_jobs = true);
    case 'R':
        return (options->restore =
                    parse_integer(optarg, 0, INT64_MAX, &options->next_job_id, &unused));
    case 'C':
        return (options->check = true);
    case 's':
        return parse_integer(optarg, 0, INT32_MAX, &options->delay_ms, &unused);
    case 'a':
        print_attribute_reference();
        exit(0);
    case 'v':
        exit(puts("musterd " MUSTER_VERSION) < 0);
    case 'h':
        exit(fputs(usage, stdout) < 0);
    default:
        return false;
    }
}

/* Read by jemalloc, which would give each freed block of 8 MB straight back to the kernel. A script
 * is copied several times on its way into the log, and page faults would take most of that time. */
__attribute__((visibility("default"))) const char *malloc_conf = "oversize_threshold:0";

int main(int argc, char **argv)
{
    static const struct option known[] = {
        {"config", required_argument, NULL, 'c'}, {"found", required_argument, NULL, 'f'},
        {"root-jobs", no_argument, NULL, 'r'},    {"restore", required_argument, NULL, 'R'},
        {"check", no_argument, NULL, 'C'},        {"start-after", required_argument, NULL, 's'},
        {"attributes", no_argument, NULL, 'a'},   {"version", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    struct head_options options = {DEFAULT_CONFIG};
    struct error report;
    bool ok = true;

    for (int option; ok && (option = getopt_long(argc, argv, "c:h", known, NULL)) != -1;)
        ok = take_option(&options, option);
    if (!ok || optind < argc || (options.root_jobs && !options.manager) ||
        (options.check && !options.restore)) {
        fputs(usage, stderr);
        return 2;
    }
    if (options.check) {
        if (!check_backup(STDIN_FILENO, (uint64_t)options.next_job_id, wall_ms(), &report))
            die(EXIT_FAILURE, "%s", report.text);
        return 0;
    }

    struct host *host = host_start(options.config);

    prctl(PR_SET_NAME, "musterd"); /* a drill's crash starts it as /proc/self/exe */
    sleep_ms(options.delay_ms);
    if (options.manager)
        ok = head_found(host, options.manager, options.root_jobs, &report);
    else if (options.restore)
        ok = head_restore(host, STDIN_FILENO, (uint64_t)options.next_job_id, &report);
    else
        ok = serve(host, &report);
    if (!ok)
        die(EXIT_FAILURE, "%s", report.text);
    if (options.restore)
        printf("The cluster is %s.\n", report.text);
    return 0;
}
