/* pbs_nodes.c - what `pbsnodes -av` prints. The vnodes of one host become one node. */

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/tree.h"
#include "base/units.h"
#include "import/pbs.h"

#define AVAILABLE "resources_available."

static const char *const summed[] = {AVAILABLE "ncpus", AVAILABLE "mem", AVAILABLE "ngpus"};

struct pbs_host {
    char *name;
    struct tree_link link;
    struct old_setting *first_line;
    int64_t sums[COUNT(summed)];
    struct old_setting **others;
    size_t other_count;
};

struct nodes_reader {
    struct pbs_import *import;
    struct tree hosts;
    struct pbs_host *host; /* that the last heading was of */
};

static void begin_vnode(struct nodes_reader *reader, struct old_setting *heading)
{
    char *name = must(strndup(heading->value, strcspn(heading->value, "[")));

    mark_carried(heading);
    if ((reader->host = tree_find(&reader->hosts, &name))) {
        free(name);
        return;
    }
    reader->host = NEW(struct pbs_host);
    *reader->host = (struct pbs_host){name, .first_line = heading};
    tree_insert(&reader->hosts, reader->host);
}

static void add_to_host(struct pbs_host *host, struct old_setting *setting)
{
    struct error error;
    int64_t number;

    for (size_t i = 0; i < COUNT(summed); i++) {
        if (!same_ignoring_case(setting->key, summed[i]))
            continue;
        if (parse_size(setting->value, &number, &error))
            host->sums[i] = MIN(host->sums[i] + number, MAX_SIZE_BYTES);
        else
            mark_not_carried(setting, "%s", error.text);
        mark_carried(setting);
        return;
    }
    APPEND(host->others, host->other_count, setting);
}

static bool take_line(void *context, char *line, const char *path, size_t number,
                      struct error *error)
{
    struct nodes_reader *reader = context;
    char *value = line;
    const char *key = trim(strsep(&value, "="));

    if (value ? !reader->host : strpbrk(key, " \t") != NULL)
        return fail(error, "it is neither a node's name nor KEY = VALUE beneath one; give the "
                           "output of pbsnodes -av");
    if (value)
        add_to_host(reader->host,
                    add_old_setting(reader->import->site, path, number, key, trim(value)));
    else
        begin_vnode(reader, add_old_setting(reader->import->site, path, number, "node", key));
    return true;
}

static void import_attribute(struct pbs_import *import, struct old_setting *setting,
                             struct object_name node)
{
    struct old_setting *group_key = import->node_group_key;

    if (group_key && starts_with(setting->key, AVAILABLE) &&
        same(setting->key + strlen(AVAILABLE), group_key->value))
        carry(import->site, group_key, node, "switch", setting->value);
    if (same_ignoring_case(setting->key, "state") && strstr(setting->value, "offline"))
        carry(import->site, setting, node, "state", "offline");
    else if (same_ignoring_case(setting->key, "resv_enable"))
        mark_needless(setting, "any node can be reserved");
    else if (!judge_by_rules(setting, pbs_rules))
        carry(import->site, setting, node, setting->key, setting->value);
}

static void import_host(struct pbs_import *import, const struct pbs_host *host)
{
    struct object_name node = {MUSTER_NODE, host->name};

    create_object_for(import->site, host->first_line, node);
    for (size_t i = 0; i < COUNT(summed); i++)
        if (host->sums[i])
            carry(import->site, host->first_line, node, summed[i],
                  (same(summed[i], AVAILABLE "mem") ? show_size(host->sums[i] / MIB * MIB)
                                                    : show_integer(host->sums[i]))
                      .text);
    for (size_t i = 0; i < host->other_count; i++)
        import_attribute(import, host->others[i], node);
}

bool import_pbs_nodes(struct pbs_import *import, const char *path, struct error *error)
{
    struct nodes_reader reader = {import, TREE(struct pbs_host, link, by_name)};
    bool ok = read_pbs_lines(import->site, path, take_line, &reader, error);

    for (struct pbs_host *host; (host = tree_pop(&reader.hosts)); free(host)) {
        import_host(import, host);
        free(host->name);
        free(host->others);
    }
    return ok;
}
