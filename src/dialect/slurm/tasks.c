/* tasks.c - Slurm's nodes and tasks as chunks: one to a node, or else one to a task. */
#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "dialect/slurm/layout.h"
#include "dialect/slurm/job_spec.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"

/* No count is 1. */
static int64_t gpu_count(const char *text)
{
    if (text[strspn(text, DIGITS)])
        fatal(EXIT_BAD_OPTION, "GPUs have no types here; write a count, and choose nodes with -C");
    return *text ? MIN(strtoll(text, NULL, 10), MAX_CPUS) : 1;
}

static void add_memory(struct text *select, const struct options *options, int64_t cpus)
{
    const char *per_node = given(options, "mem");
    const char *per_cpu = given(options, "mem-per-cpu");

    if (per_node && per_cpu)
        fatal(EXIT_BAD_OPTION, "--mem and --mem-per-cpu both say how much memory; keep one");
    if (per_node)
        text_printf(select, ":mem=%" PRId64, parse_memory("--mem", per_node));
    if (per_cpu)
        text_printf(select, ":mem=%" PRId64,
                    MIN(parse_memory("--mem-per-cpu", per_cpu), INT64_MAX / cpus) * cpus);
}

static void add_generic(struct text *select, const struct options *options, int64_t tasks,
                        int64_t gpus)
{
    if (given(options, "gpus-per-node"))
        gpus = gpu_count(given(options, "gpus-per-node"));
    if (given(options, "gpus-per-task"))
        gpus = tasks * gpu_count(given(options, "gpus-per-task"));
    EACH_ITEM (item, given_or(options, "gres", "")) {
        char *count = item.text;
        const char *name = strsep(&count, ":");

        if (same_ignoring_case(name, "gpu"))
            gpus = gpu_count(count ? count : "");
        else if (!same_ignoring_case(name, "none"))
            text_printf(select, ":%s=%s", name, count ? count : "1");
    }
    if (gpus)
        text_printf(select, ":ngpus=%" PRId64, gpus);
}

/* A feature is a boolean resource. */
static void add_conditions(struct text *select, const struct options *options)
{
    char *features = copy_string(given_or(options, "constraint", ""));

    if (strpbrk(features, "|*[(:+="))
        fatal(EXIT_BAD_OPTION, "--constraint takes only features that are joined by &");
    for (char *rest = features, *feature; *features && (feature = strsep(&rest, "&,"));)
        text_printf(select, ":%s=true", feature);
    free(features);
    if (!given(options, "exclude"))
        return;

    struct words excluded = hosts_expand(given(options, "exclude"));

    for (size_t i = 0; i < excluded.count; i++)
        text_printf(select, "%s%s", i ? "," : ":not_hosts=", excluded.all[i]);
    words_free(&excluded);
}

static bool asks_per_node(const struct options *options)
{
    return given(options, "mem") || given(options, "gres") || given(options, "gpus") ||
           given(options, "gpus-per-node") || given(options, "exclusive");
}

/* What does not divide evenly goes to the first chunks. */
static int64_t share(int64_t total, int64_t parts, int64_t part)
{
    return total / parts + (part < total % parts);
}

static void add_select(struct setting_list *settings, const struct options *options,
                       const struct words *named, int64_t parts, int64_t all_tasks)
{
    int64_t cpus_per_task = MAX(given_count(options, "cpus-per-task"), 1);
    int64_t all_gpus = gpu_count(given_or(options, "gpus", "0"));
    struct text select = {0};

    for (int64_t part = 0, count; part < parts; part += count) {
        int64_t tasks = share(all_tasks, parts, part), gpus = share(all_gpus, parts, part);
        bool is_named = part < (int64_t)named->count;

        for (count = 1; !is_named && part + count < parts &&
                        share(all_tasks, parts, part + count) == tasks &&
                        share(all_gpus, parts, part + count) == gpus;)
            count++;
        text_printf(&select, "%s%" PRId64 ":ncpus=%" PRId64 ":mpiprocs=%" PRId64, part ? "+" : "",
                    count, tasks * cpus_per_task, tasks);
        add_memory(&select, options, tasks * cpus_per_task);
        add_generic(&select, options, tasks, gpus);
        add_conditions(&select, options);
        if (is_named)
            text_printf(&select, ":host=%s", named->all[part]);
    }
    settings_add(settings, "Resource_List.select", text_string(&select));
    text_free(&select);
}

void add_chunks(struct setting_list *settings, const struct options *options)
{
    const char *hosts = given(options, "nodelist");
    struct words named = hosts ? hosts_expand(hosts) : (struct words){0};
    int64_t per_node = given_count(options, "ntasks-per-node");
    int64_t tasks = given_count(options, "ntasks");
    int64_t nodes = MAX(given_nodes(options), (int64_t)named.count);

    if (per_node && tasks)
        nodes = MAX(nodes, (tasks + per_node - 1) / per_node);
    if (!nodes && (!tasks || asks_per_node(options)))
        nodes = 1;
    if (tasks || per_node) {
        tasks = tasks ? tasks : MIN(nodes * per_node, MAX_CPUS);
        set_number("SLURM_NTASKS", tasks);
        set_number("SLURM_NPROCS", tasks);
    }
    if (tasks && tasks < nodes)
        complain("warning: can't run %" PRId64 " processes on %" PRId64 " nodes, so it gets fewer",
                 tasks, nodes);
    tasks = tasks ? tasks : nodes;
    add_select(settings, options, &named, nodes ? MIN(nodes, tasks) : tasks, tasks);
    settings_add(settings, "Resource_List.place",
                 given(options, "exclusive") ? "scatter:excl"
                 : nodes > 1                 ? "scatter"
                                             : "free");
    words_free(&named);
}
