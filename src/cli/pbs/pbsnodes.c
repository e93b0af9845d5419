/* pbsnodes.c - show nodes. */
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/pbs/pbs.h"
#include "cli/pbs/show.h"

static void show_node(void *count, const struct muster_object *node)
{
    ++*(size_t *)count;
    puts(node->name);
    show_values(node, 5, false);
}

static int run(struct muster *muster, int argc, char **argv)
{
    enum muster_status status = MUSTER_OK;
    bool all = false;
    bool failed = false;
    size_t count = 0;

    for (int option; (option = getopt(argc, argv, "av")) != -1;) {
        if (option == '?')
            usage_error(&pbsnodes);
        all |= option == 'a';
    }
    if (all == (optind < argc))
        usage_error(&pbsnodes);

    for (int i = optind; (i < argc || i == optind) && !is_silence(status); i++) {
        status = muster_list(muster, MUSTER_NODE, argv[i], NULL, show_node, &count);
        failed |= report(muster, status) != 0;
    }
    if (!failed && count == 0)
        complain("Server has no node list");
    return failed || count == 0;
}

const struct command pbsnodes = {
    "pbsnodes",
    "usage: pbsnodes -a | NODE...\n",
    run,
};
