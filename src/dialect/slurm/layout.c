#include "dialect/slurm/layout.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/tree.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"

/* A node's parts nearly always stand together, so the search goes backwards. */
void layout_add(struct layout *layout, const char *node, int64_t count)
{
    size_t i = layout->nodes.count;

    while (i > 0 && !same(layout->nodes.all[i - 1], node))
        i--;
    if (i > 0) {
        layout->counts[i - 1] += count;
        return;
    }

    size_t known = layout->nodes.count;

    APPEND(layout->counts, known, count);
    words_add(&layout->nodes, copy_string(node));
}

struct layout layout_parse(const char *text, int64_t each)
{
    struct layout layout = {0};
    char *copy = copy_string(text);

    for (char *rest = copy, *part; (part = strsep(&rest, "+\n"));) {
        int64_t count = strchr(part, '*') ? number_after(part, "*") : each;

        if (*part)
            layout_add(&layout, strsep(&part, "/"), count);
    }
    free(copy);
    return layout;
}

void layout_free(struct layout *layout)
{
    words_free(&layout->nodes);
    free(layout->counts);
    *layout = (struct layout){0};
}

int64_t layout_total(const struct layout *layout)
{
    int64_t total = 0;

    for (size_t i = 0; i < layout->nodes.count; i++)
        total += layout->counts[i];
    return total;
}

size_t layout_run(const struct layout *layout, size_t first)
{
    size_t end = first + 1;

    while (end < layout->nodes.count && layout->counts[end] == layout->counts[first])
        end++;
    return end - first;
}

void layout_print_nodes(struct text *to, const struct layout *layout)
{
    hostlist_compress(to, layout->nodes.all, layout->nodes.count);
}

struct words hosts_expand(const char *hosts)
{
    struct words nodes = {0};
    struct text names = {0};
    struct error error;

    if (!hostlist_expand(hosts, &names, &error))
        fatal(EXIT_FAILURE, "%s", error.text);
    EACH_WORD (name, text_bytes(&names))
        words_add(&nodes, copy_string(name));
    text_free(&names);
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

void set_number(const char *variable, int64_t number)
{
    setenv(variable, show_integer(number).text, true);
}

int64_t number_in(const char *variable, int64_t otherwise)
{
    const char *text = getenv(variable);
    int64_t number = text ? strtoll(text, NULL, 10) : 0;

    return number > 0 ? number : otherwise;
}

void set_nodes(const char *variable, const struct layout *layout)
{
    struct text list = {0};

    layout_print_nodes(&list, layout);
    setenv(variable, text_string(&list), true);
    text_free(&list);
}

void set_counts(const char *variable, const struct layout *layout, int64_t unit)
{
    struct text list = {0};

    for (size_t i = 0, run; i < layout->nodes.count; i += run) {
        run = layout_run(layout, i);
        text_printf(&list, "%s%" PRId64, i ? "," : "", MAX(layout->counts[i] / unit, 1));
        if (run > 1)
            text_printf(&list, "(x%zu)", run);
    }
    setenv(variable, text_string(&list), true);
    text_free(&list);
}

void set_job_variables(const char *id, const struct layout *cpus)
{
    setenv("SLURM_JOB_ID", slurm_id(id).text, true);
    setenv("SLURM_JOBID", slurm_id(id).text, true);
    setenv("SLURM_CLUSTER_NAME", id + strcspn(id, ".") + (strchr(id, '.') != NULL), true);
    set_nodes("SLURM_JOB_NODELIST", cpus);
    set_nodes("SLURM_NODELIST", cpus);
    set_number("SLURM_JOB_NUM_NODES", (int64_t)cpus->nodes.count);
    set_number("SLURM_NNODES", (int64_t)cpus->nodes.count);
    set_counts("SLURM_JOB_CPUS_PER_NODE", cpus, 1);
    set_counts("SLURM_TASKS_PER_NODE", cpus, number_in("SLURM_CPUS_PER_TASK", 1));
}
