/* pbsnodes.c - show nodes, and take them into and out of maintenance. */
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/pbs/pbs.h"
#include "cli/pbs/show.h"

struct request {
    bool all;
    bool only_troubled;
    struct muster_setting settings[2];
    size_t setting_count;
    size_t nodes_seen;
};

static void show_node(void *context, const struct muster_object *node)
{
    struct request *request = context;
    const char *state = text_of(node, "state", "");

    request->nodes_seen++;
    if (!request->only_troubled) {
        puts(node->name);
        show_values(node, 5, false);
    } else if (strstr(state, "down") || strstr(state, "offline")) {
        printf("%-20s %s %s\n", node->name, state, text_of(node, "comment", ""));
    }
}

static void read_options(struct request *request, int argc, char **argv)
{
    const char *state = NULL;
    const char *comment = NULL;

    for (int option; (option = getopt(argc, argv, "avlorcC:")) != -1;) {
        if (option == '?' || (state && strchr("orc", option)))
            usage_error(&pbsnodes);
        if (strchr("orc", option))
            state = option == 'o' ? "offline" : "free";
        if (option == 'C')
            comment = optarg;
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
    for (int i = optind; (i < argc || i == optind) && !is_silence(status); i++) {
        status =
            request.setting_count
                ? muster_set(muster, MUSTER_NODE, argv[i], request.settings, request.setting_count)
                : muster_list(muster, MUSTER_NODE, argv[i], NULL, show_node, &request);
        failed |= report(muster, status) != 0;
    }
    if (!failed && request.all && request.nodes_seen == 0) {
        complain("Server has no node list");
        return EXIT_FAILURE;
    }
    return failed;
}

const struct command pbsnodes = {
    "pbsnodes",
    "usage: pbsnodes -a | -l | NODE...\n"
    "       pbsnodes [-o | -r] [-C COMMENT] NODE...\n"
    "  -a  show all nodes; -l lists those that are down or offline\n"
    "  -o  take them offline: running jobs finish, and none start\n"
    "  -r  put them back\n"
    "example: pbsnodes -o -C 'new fan on Friday' n17\n",
    run,
};
