#include "cli/slurm/hosts.h"

#include "base/alloc.h"
#include "base/tree.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"

struct words hosts_expand(const char *hosts)
{
    struct words nodes = {0};
    struct error error;

    if (!parse_hosts(hosts, &nodes, &error))
        fatal(EXIT_FAILURE, "%s", error.text);
    return nodes;
}

/* Callers ask of one list for node after node, so the last few lists are kept, sorted. */
bool hosts_include(const char *hosts, const char *node)
{
    static struct expansion {
        char *hosts;
        struct words nodes;
    } kept[2];
    struct expansion *list = &kept[kept[0].hosts && !same(kept[0].hosts, hosts)];

    if (!list->hosts || !same(list->hosts, hosts)) {
        replace_string(&list->hosts, hosts);
        words_free(&list->nodes);
        list->nodes = hosts_expand(hosts);
        if (list->nodes.count)
            qsort(list->nodes.all, list->nodes.count, sizeof(char *), by_text);
    }
    return list->nodes.count &&
           bsearch(&node, list->nodes.all, list->nodes.count, sizeof(char *), by_text);
}
