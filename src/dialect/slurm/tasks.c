/* tasks.c - the options that say what a job runs on. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/list.h"
#include "dialect/slurm/job_spec.h"
#include "dialect/slurm/spelling.h"

enum {
    MAX_NODEFILE_BYTES = 16 << 20
};

struct node_range given_nodes(const struct options *options)
{
    char *copy = copy_string(given_or(options, "nodes", ""));
    char *most = copy;
    struct node_range range = {0};
    struct error error;

    if (strtoll(copy, NULL, 10) > MAX_CPUS / (strpbrk(copy, "kK") ? KIB : 1))
        note_conflict(options, "nodes",
                      "More processors requested than permitted: no cluster has %.32s nodes", copy);
    else if (given(options, "nodes") &&
             !(parse_count(strsep(&most, "-"), 1, &range.least, &error) &&
               (!most || parse_count(most, range.least, &range.most, &error))))
        note_bad_value(options, "nodes", error.text);
    free(copy);
    return range;
}

static bool read_nodefile(const char *path, const struct submitter *submitter, struct words *names,
                          struct error *error)
{
    struct text content = {0}, list = {0};
    bool is_read = submitter_read_file(submitter, path, MAX_NODEFILE_BYTES, &content, error);

    text_to_unix(&content);
    for (char *rest = content.data, *line; is_read && (line = strsep(&rest, "\n"));) {
        char *hosts = trim(strsep(&line, "#"));

        if (*hosts)
            text_printf(&list, "%s%s", list.size ? "," : "", hosts);
    }
    is_read = is_read && parse_hosts(text_string(&list), names, error);
    text_free(&content);
    text_free(&list);
    return is_read;
}

bool read_hosts_or_file(const char *text, const struct submitter *submitter, struct words *names,
                        struct error *error)
{
    return strchr(text, '/') ? read_nodefile(text, submitter, names, error)
                             : parse_hosts(text, names, error);
}

struct words given_hosts(const struct options *options, const char *name,
                         const struct submitter *submitter)
{
    const char *text = given(options, name);
    struct words names = {0};
    struct error error;

    if (text && !(same(name, "nodefile") ? read_nodefile : read_hosts_or_file)(text, submitter,
                                                                               &names, &error))
        note_bad_value(options, name, error.text);
    return names;
}

/* The names, joined by commas. None comes twice. */
static const char *read_hosts(struct slurm_job *job, const struct options *options,
                              const char *name, const struct submitter *submitter)
{
    struct words names = given_hosts(options, name, submitter);
    struct text joined = {0};

    for (size_t i = 0; i < names.count; i++)
        text_printf(&joined, "%s%s", i ? "," : "", names.all[i]);

    const char *list = slurm_job_keep(job, list_with("", text_string(&joined)));

    text_free(&joined);
    words_free(&names);
    return list;
}

static void read_memory(struct slurm_job *job, const struct options *options)
{
    struct muster_job_spec *spec = &job->spec;
    const char *const names[] = {"mem", "mem-per-cpu", "mem-per-gpu"};
    int64_t *const fields[] = {&spec->mem_bytes_per_node, &spec->mem_bytes_per_cpu,
                               &spec->mem_bytes_per_gpu};
    struct error error;
    const char *tmp = given_or(options, "tmp", "0");
    int64_t tmp_bytes = 0;

    for (size_t i = 0, seen = 0; i < COUNT(names); i++) {
        if (!given(options, names[i]))
            continue;
        if (seen++)
            note_conflict(
                options, names[i],
                "--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive; keep one");
        if (!parse_memory(given(options, names[i]), fields[i], &error))
            note_bad_value(options, names[i], error.text);
        spec->all_mem = *fields[i] == 0;
    }
    if (!tmp[strspn(tmp, DIGITS)] && strtoll(tmp, NULL, 10) > MAX_SIZE_BYTES / MIB)
        note_conflict(options, "tmp",
                      "Requested node configuration is not available: no node has that much disk");
    else if (!parse_memory(tmp, &tmp_bytes, &error))
        note_bad_value(options, "tmp", error.text);
    if (tmp_bytes)
        slurm_job_add_node_resource(job, "tmp_disk", show_integer(tmp_bytes).text);
}

/* "-B S:C:T", where '*' is any, gives what the three options leave out. */
static void read_topology(struct muster_job_spec *spec, const struct options *options)
{
    const char *const names[] = {"sockets-per-node", "cores-per-socket", "threads-per-core"};
    const char *hint = given_or(options, "hint", "nomultithread");
    char *copy = copy_string(given_or(options, "extra-node-info", ""));
    char *rest = copy;
    int64_t counts[COUNT(names)];
    struct error error;

    for (size_t i = 0; i < COUNT(names); i++) {
        const char *part = strsep(&rest, ":");

        counts[i] = given_count(options, names[i]);
        if (!counts[i] && part && *part && !same(part, "*") &&
            !parse_count(part, 1, &counts[i], &error))
            note_bad_value(options, "extra-node-info", error.text);
    }
    free(copy);
    spec->min_sockets = counts[0];
    spec->min_cores_per_socket = counts[1];
    if (counts[2] > 1)
        note_difference(options, "threads-per-core",
                        "--threads-per-core is ignored: a CPU is a whole core here");
    if (given_count(options, "ntasks-per-core") > 1)
        note_difference(options, "ntasks-per-core",
                        "--ntasks-per-core is ignored: a task has at least a whole core");
    if (list_has("multithread,memory_bound", hint))
        note_difference(options, "hint", "--hint=%s is ignored: a CPU is a whole core here", hint);
    else if (!list_has("nomultithread,compute_bound", hint))
        note_bad_value(options, "hint",
                       "it is compute_bound, memory_bound, multithread or nomultithread");

    /* As in sbatch: with nothing else to say how many tasks there are, they fill that much of a
     * node. */
    if (!spec->tasks && !spec->tasks_per_node && !spec->max_nodes &&
        (spec->nodes || given(options, "extra-node-info")) && counts[0] + counts[1] > 0)
        spec->tasks = MIN(
            MIN(MAX(spec->nodes, 1) * MAX(counts[0], 1), MAX_CPUS) * MAX(counts[1], 1), MAX_CPUS);
}

static void read_exclusive(struct muster_job_spec *spec, const struct options *options)
{
    const char *how = given(options, "exclusive");

    spec->exclusive = how && (!*how || same_ignoring_case(how, "exclusive"));
    if (how && list_has("user,mcs", how))
        note_difference(options, "exclusive",
                        "--exclusive=%s is ignored: other users' jobs may share its nodes", how);
    else if (how && !spec->exclusive && !same(how, "oversubscribe"))
        note_bad_value(options, "exclusive", "it takes no value, or user or mcs");
}

/* Leaves `nodes` unset for a job that only names some, since it may need more. */
static void settle_counts(struct muster_job_spec *spec, const struct options *options)
{
    int64_t required = 0;

    EACH_ITEM (node, spec->required_nodes)
        required++;
    if (spec->nodes && required > MAX(spec->nodes, spec->max_nodes))
        note_conflict(options, "nodes",
                      "invalid number of nodes (-N %" PRId64 "-%" PRId64
                      "): it names more than that",
                      required, MAX(spec->nodes, spec->max_nodes));
    if (!spec->tasks && !spec->max_nodes)
        spec->tasks = MIN(MAX(MAX(spec->nodes, required), 1) * spec->tasks_per_node, MAX_CPUS);
    if (spec->tasks && spec->tasks < required)
        note_conflict(options, "nodelist",
                      "the job names %" PRId64 " nodes, and has tasks for only %" PRId64, required,
                      spec->tasks);
    else if (spec->tasks && spec->tasks < spec->nodes)
        note_difference(options, "nodes",
                        "can't run %" PRId64 " processes on %" PRId64
                        " nodes, setting nnodes to %" PRId64,
                        spec->tasks, spec->nodes, spec->tasks);
    if (given(options, "spread-job") && !spec->nodes && !spec->tasks_per_node)
        spec->max_nodes = spec->tasks;
}

void read_tasks(struct slurm_job *job, const struct options *options,
                const struct submitter *submitter)
{
    struct muster_job_spec *spec = &job->spec;
    struct node_range nodes = given_nodes(options);

    spec->nodes = nodes.least;
    spec->max_nodes = nodes.most > nodes.least ? nodes.most : 0;
    spec->fewest_nodes = given(options, "use-min-nodes") && spec->max_nodes;
    spec->tasks = given_count(options, "ntasks");
    spec->tasks_per_node = given_count(options, "ntasks-per-node");
    spec->tasks_per_socket = given_count(options, "ntasks-per-socket");
    spec->cpus_per_task = given_count(options, "cpus-per-task");
    spec->min_cpus = given_count(options, "mincpus");
    spec->overcommit = given(options, "overcommit");
    spec->constraint = given(options, "constraint");
    spec->preferred = given(options, "prefer");
    spec->required_nodes =
        read_hosts(job, options, given(options, "nodefile") ? "nodefile" : "nodelist", submitter);
    spec->excluded_nodes = read_hosts(job, options, "exclude", submitter);
    read_exclusive(spec, options);
    read_memory(job, options);
    read_topology(spec, options);
    settle_counts(spec, options);
    read_generic_resources(job, options);
}
