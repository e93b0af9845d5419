/* pbsnodes.c - show nodes, and take them into and out of maintenance. */
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/pbs/pbs.h"
#include "dialect/pbs/show.h"

struct request {
    bool all;
    bool only_troubled, summary, of_jobs, json;
    struct json_stream stream;
    struct muster_setting settings[2];
    size_t setting_count;
    size_t nodes_seen;
};

static long long amount(const struct muster_object *node, const char *kind, const char *resource)
{
    char name[64];

    snprintf(name, sizeof name, "resources_%s.%s", kind, resource);
    return number_of(node, name, 0);
}

static struct shown rounded_size(int64_t bytes)
{
    int64_t unit = bytes >= GIB ? GIB : MIB;

    return show_size((bytes + unit / 2) / unit * unit);
}

static void print_summary(const struct muster_object *node, bool is_first)
{
    if (is_first)
        puts("vnode           state           OS       hardware host            queue        mem   "
             "  ncpus   nmics   ngpus  comment\n"
             "--------------- --------------- -------- -------- --------------- ---------- "
             "-------- ------- ------- ------- ---------");
    printf("%-15s %-15s %-8s %-8s %-15s %-10s %8s %7lld %7d %7lld %s\n", node->name,
           text_of(node, "state", ""), "--", "--", node->name, text_of(node, "queue", "--"),
           rounded_size(amount(node, "available", "mem")).text, amount(node, "available", "ncpus"),
           0, amount(node, "available", "ngpus"), text_of(node, "comment", "--"));
}

static void print_free_of_total(const struct muster_object *node, const char *resource, int width)
{
    long long total = amount(node, "available", resource);
    long long left = MAX(total - amount(node, "assigned", resource), 0);
    struct shown (*show)(int64_t) = same(resource, "mem") ? rounded_size : show_integer;
    char both[64];

    snprintf(both, sizeof both, "%s/%s", show(left).text, show(total).text);
    printf(" %*s", width, both);
}

/* "jobs" has each running job once for each of its CPUs: "7.muster/0, 7.muster/1". */
static void print_job_summary(const struct muster_object *node, bool is_first)
{
    const struct muster_value *held = muster_get(node, "job_count");
    struct list_item last = {0};
    struct text jobs = {0};
    long long running = 0;

    if (is_first)
        puts("                                                        mem       ncpus   nmics   "
             "ngpus\n"
             "vnode           state           njobs   run   susp      f/t        f/t     f/t     "
             "f/t   jobs\n"
             "--------------- --------------- ------ ----- ------ ------------ ------- ------- "
             "------- -------");
    EACH_ITEM (job, text_of(node, "jobs", "")) {
        job.text[strcspn(job.text, ".")] = '\0';
        if (!same(job.text, last.text))
            text_printf(&jobs, "%s%s", running++ ? "," : "", job.text);
        last = job;
    }
    printf("%-15s %-15s %6lld %5lld %6lld", node->name, text_of(node, "state", ""),
           held ? (long long)held->number : 0, running, held ? held->number - running : 0);
    print_free_of_total(node, "mem", 12);
    print_free_of_total(node, "ncpus", 7);
    print_free_of_total(node, "nmics", 7);
    print_free_of_total(node, "ngpus", 7);
    printf(" %s\n", jobs.size ? jobs.data : "--");
    text_free(&jobs);
}

static void show_node(void *context, const struct muster_object *node)
{
    struct request *request = context;
    const char *state = text_of(node, "state", "");
    bool is_first = request->nodes_seen++ == 0;

    if (request->only_troubled && !strstr(state, "down") && !strstr(state, "offline"))
        return;
    if (request->json) {
        json_add(stdout, &request->stream, node);
    } else if (request->only_troubled) {
        printf("%-20s %s %s\n", node->name, state, text_of(node, "comment", ""));
    } else if (request->summary) {
        (request->of_jobs ? print_job_summary : print_summary)(node, is_first);
    } else {
        puts(node->name);
        show_values(stdout, node, 5, false);
    }
}

static void begin_json(void *stream, const struct muster_object *server)
{
    json_begin(stdout, stream, server->name);
}

static void read_options(struct request *request, int argc, char **argv)
{
    const char *state = NULL;
    const char *comment = NULL;

    for (int option; (option = getopt(argc, argv, "avlorcC:SjLF:")) != -1;) {
        if (option == '?' || (state && strchr("orc", option)))
            usage_error(&pbsnodes);
        if (strchr("orc", option))
            state = option == 'o' ? "offline" : "free";
        if (option == 'C')
            comment = optarg;
        if (option == 'F' && !(request->json = same_ignoring_case(optarg, "json")))
            die(EXIT_USAGE, "illegal -F value: the one format is json");
        request->summary |= option == 'S';
        request->of_jobs |= option == 'j';
        request->all |= option == 'a' || option == 'l';
        request->only_troubled |= option == 'l';
    }
    if (state)
        request->settings[request->setting_count++] = (struct muster_setting){"state", state};
    if (comment)
        request->settings[request->setting_count++] = (struct muster_setting){"comment", comment};
    if (request->all == (optind < argc) || (request->all && request->setting_count))
        usage_error(&pbsnodes);
}

static int run(struct muster *muster, int argc, char **argv)
{
    enum muster_status status = MUSTER_OK;
    struct request request = {0};
    bool failed = false;

    read_options(&request, argc, argv);
    if (request.json)
        failed = report(muster, status = muster_list(muster, MUSTER_SERVER, NULL, NULL, begin_json,
                                                     &request.stream));
    for (int i = optind; (i < argc || i == optind) && !is_silence(status); i++) {
        status =
            request.setting_count
                ? muster_set(muster, MUSTER_NODE, argv[i], request.settings, request.setting_count)
                : muster_list(muster, MUSTER_NODE, argv[i], NULL, show_node, &request);
        failed |= report(muster, status) != 0;
    }
    if (!is_silence(status))
        json_end(stdout, &request.stream);
    if (!failed && request.all && request.nodes_seen == 0) {
        complain("Server has no node list");
        return EXIT_FAILURE;
    }
    return failed;
}

const struct command pbsnodes = {
    "pbsnodes",
    "usage: pbsnodes [-S [-j] | -F json] -a | -l | NODE...\n"
    "       pbsnodes [-o | -r] [-C COMMENT] NODE...\n"
    "  -a  show all nodes; -l lists those that are down or offline\n"
    "  -S  one line each; with -j, their jobs and what is free\n"
    "  -o  take them offline: running jobs finish, and none start\n"
    "  -r  put them back\n"
    "example: pbsnodes -o -C 'new fan on Friday' n17\n",
    run,
};
