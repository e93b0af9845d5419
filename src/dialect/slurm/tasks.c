/* tasks.c - the options that say what a job runs on. */
#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "dialect/slurm/job_options.h"
#include "dialect/slurm/job_spec.h"
#include "dialect/slurm/spelling.h"

static bool read_memory(struct muster_job_spec *spec, const struct options *options,
                        struct error *error)
{
    bool is_per_cpu = given(options, "mem-per-cpu");
    const char *name = is_per_cpu ? "mem-per-cpu" : "mem";
    int64_t *bytes = is_per_cpu ? &spec->mem_bytes_per_cpu : &spec->mem_bytes_per_node;

    if (is_per_cpu && given(options, "mem"))
        return fail(error, "--mem and --mem-per-cpu both say how much memory; keep one");
    if (!given(options, name))
        return true;
    if (!parse_memory(given(options, name), bytes, error))
        return fail(error, "--%s: %s", name, error->text);
    spec->all_mem = *bytes == 0;
    return true;
}

/* No count is 1. */
static bool parse_gpus(const char *text, int64_t *count, struct error *error)
{
    *count = *text ? MIN(strtoll(text, NULL, 10), MAX_CPUS) : 1;
    return !text[strspn(text, DIGITS)] ||
           fail(error, "GPUs have no types here; write a count, and choose nodes with -C");
}

static bool read_generic_resources(struct slurm_job *job, const struct options *options,
                                   struct error *error)
{
    struct muster_job_spec *spec = &job->spec;
    bool valid = parse_gpus(given_or(options, "gpus", "0"), &spec->gpus, error) &&
                 parse_gpus(given_or(options, "gpus-per-node", "0"), &spec->gpus_per_node, error) &&
                 parse_gpus(given_or(options, "gpus-per-task", "0"), &spec->gpus_per_task, error);

    EACH_ITEM (item, given_or(options, "gres", "")) {
        char *count = item.text;
        const char *name = strsep(&count, ":");

        if (same_ignoring_case(name, "gpu")) {
            valid = valid && parse_gpus(count ? count : "", &spec->gpus_per_node, error);
            spec->gpus_per_task = 0;
        } else if (!same_ignoring_case(name, "none")) {
            slurm_job_add_node_resource(job, name, count ? count : "1");
        }
    }
    return valid;
}

/* A feature is a boolean resource. */
static bool read_constraint(struct slurm_job *job, const char *text, struct error *error)
{
    char *features = (char *)slurm_job_keep(job, copy_string(text));

    if (strpbrk(text, "|*[(:+="))
        return fail(error, "--constraint takes only features that are joined by &");
    for (char *feature; *text && (feature = strsep(&features, "&,"));)
        slurm_job_add_node_resource(job, trim(feature), "true");
    return true;
}

/* Sets *list to the names, joined by commas, and *count to their number. */
static bool read_hosts(struct slurm_job *job, const char *hosts, const char **list, int64_t *count,
                       struct error *error)
{
    struct words names = {0};
    struct text joined = {0};
    bool valid = !hosts || parse_hosts(hosts, &names, error);

    for (size_t i = 0; i < names.count; i++)
        text_printf(&joined, "%s%s", i ? "," : "", names.all[i]);
    *list = slurm_job_keep(job, text_take(&joined));
    *count = (int64_t)names.count;
    words_free(&names);
    return valid;
}

bool read_tasks(struct slurm_job *job, const struct options *options, struct error *error)
{
    struct muster_job_spec *spec = &job->spec;
    int64_t required;

    if (!given_count(options, "ntasks", &spec->tasks, error) ||
        !given_count(options, "ntasks-per-node", &spec->tasks_per_node, error) ||
        !given_count(options, "cpus-per-task", &spec->cpus_per_task, error) ||
        !given_nodes(options, &spec->nodes, error) || !read_memory(spec, options, error) ||
        !read_generic_resources(job, options, error) ||
        !read_constraint(job, given_or(options, "constraint", ""), error) ||
        !read_hosts(job, given(options, "nodelist"), &spec->required_nodes, &required, error) ||
        !read_hosts(job, given(options, "exclude"), &spec->excluded_nodes, &(int64_t){0}, error))
        return false;
    spec->exclusive = given(options, "exclusive");
    spec->nodes = MAX(spec->nodes, required);
    if (!spec->tasks)
        spec->tasks = MIN(MAX(spec->nodes, 1) * spec->tasks_per_node, MAX_CPUS);
    if (spec->tasks && spec->tasks < spec->nodes)
        words_printf(options->warnings,
                     "can't run %" PRId64 " processes on %" PRId64 " nodes, so it gets fewer",
                     spec->tasks, spec->nodes);
    return true;
}
