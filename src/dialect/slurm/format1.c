#include "dialect/slurm/format1.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "dialect/slurm/spelling.h"
#include "dialect/slurm/variables.h"

void add_format1_warning(struct words *to, const struct muster_job_spec *spec)
{
    if (!spec->warning_signal || !spec->walltime_s)
        return;
    words_printf(to, "SLURM_WARN_%s=%" PRId64, spec->warns_script ? "SCRIPT" : "STEPS",
                 spec->warning_signal);
    words_printf(to, "SLURM_WARN_AFTER=%" PRId64, warning_after_s(spec));
}

static int64_t count_nodes(const struct muster_job_spec *spec)
{
    bool is_per_node = !spec->tasks || spec->mem_bytes_per_node || spec->all_mem || spec->gpus ||
                       spec->gpus_per_node || spec->exclusive || spec->node_resource_count;
    int64_t nodes = 0;

    EACH_ITEM (node, spec->required_nodes)
        nodes++;
    nodes = MAX(nodes, spec->nodes);
    if (spec->tasks_per_node)
        return MAX(nodes, (spec->tasks + spec->tasks_per_node - 1) / spec->tasks_per_node);
    return MAX(nodes, is_per_node);
}

static void add_chunk(struct text *select, const struct muster_job_spec *spec, int64_t tasks,
                      int64_t gpus)
{
    int64_t ncpus = tasks * MAX(spec->cpus_per_task, 1);

    gpus = spec->gpus_per_task   ? tasks * spec->gpus_per_task
           : spec->gpus_per_node ? spec->gpus_per_node
                                 : gpus;
    text_printf(select, ":ncpus=%" PRId64 ":mpiprocs=%" PRId64, ncpus, tasks);
    if (spec->mem_bytes_per_cpu)
        text_printf(select, ":mem=%" PRId64,
                    MIN(spec->mem_bytes_per_cpu, INT64_MAX / ncpus) * ncpus);
    else if (spec->mem_bytes_per_node || spec->all_mem)
        text_printf(select, ":mem=%" PRId64, spec->mem_bytes_per_node);
    for (size_t i = 0; i < spec->node_resource_count; i++)
        text_printf(select, ":%s=%s", spec->node_resources[i].name, spec->node_resources[i].text);
    for (const char *c = spec->constraint ? spec->constraint : ""; *c; c += strspn(c, "&, ")) {
        text_printf(select, ":%.*s=true", (int)strcspn(c, "&, "), c);
        c += strcspn(c, "&, ");
    }
    if (gpus)
        text_printf(select, ":ngpus=%" PRId64, gpus);
    if (*spec->excluded_nodes)
        text_printf(select, ":not_hosts=%s", spec->excluded_nodes);
}

static void add_select(struct slurm_job *job)
{
    const struct muster_job_spec *spec = &job->spec;
    struct list_item required = {.rest = spec->required_nodes};
    int64_t nodes = count_nodes(spec);
    int64_t tasks = spec->tasks ? spec->tasks : nodes * MAX(spec->tasks_per_node, 1);
    int64_t parts = nodes ? MIN(nodes, tasks) : tasks;
    struct text select = {0};

    for (int64_t part = 0, end; part < parts; part = end) {
        bool is_named = next_item(&required);
        bool has_more_tasks = part < tasks % parts, has_more_gpus = part < spec->gpus % parts;

        end = is_named ? part + 1
                       : MIN(has_more_tasks ? tasks % parts : parts,
                             has_more_gpus ? spec->gpus % parts : parts);
        text_printf(&select, "%s%" PRId64, part ? "+" : "", end - part);
        add_chunk(&select, spec, tasks / parts + has_more_tasks,
                  spec->gpus / parts + has_more_gpus);
        if (is_named)
            text_printf(&select, ":host=%s", required.text);
    }
    slurm_job_add_resource(job, "select", text_string(&select));
    slurm_job_add_resource(job, "place",
                           spec->exclusive ? "scatter:excl"
                           : nodes > 1     ? "scatter"
                                           : "free");
    text_free(&select);
}

/* Release 0.1.0 has no %i, and writes "7_3" for an element's own number. */
static const char *path_in_format1(struct slurm_job *job, const char *pattern)
{
    struct text path = {0};

    for (const char *c = pattern ? pattern : ""; *c; c++) {
        size_t length = *c == '%' && c[1] ? 1 + strspn(c + 1, DIGITS) : 0;

        text_add(&path, c, length);
        c += length - !c[length];
        text_printf(&path, "%.*s", length && *c == 'i' ? 4 : 1, length && *c == 'i' ? "j_%a" : c);
    }
    return slurm_job_keep(job, text_take(&path));
}

/* What release 0.1.0 took and did not do, it still takes. The rest is left for the heads to refuse.
 */
static void drop_refinements(struct slurm_job *job, struct muster_job_spec *old)
{
    if (old->login_environment || old->max_nodes || old->exclusive || old->all_mem)
        words_printf(&job->findings->warnings,
                     "until the cluster's upgrade is finished, a job gets the least of a range of "
                     "nodes, only the CPUs and GPUs that it counts, and no login environment");
    old->login_environment = old->fewest_nodes = false;
    old->max_nodes = 0;
    if (old->qos && !same_ignoring_case(old->qos, NORMAL))
        words_printf(&job->findings->warnings,
                     "--qos is ignored until the cluster's upgrade is finished");
    old->ulimits = old->script_path = old->qos = NULL;
    old->nice = 0;
    if (old->constraint && !strpbrk(old->constraint, "|*[(:+="))
        old->constraint = NULL;
    old->output_path = path_in_format1(job, old->output_path);
    old->error_path = path_in_format1(job, old->error_path);
}

enum muster_status submit_in_format1(struct muster *muster, struct slurm_job *job,
                                     struct muster_program program,
                                     const struct submitter *submitter)
{
    struct muster_job_spec *spec = &job->spec;
    struct words environment = {0};

    for (const char *const *variable = program.environment; variable && *variable; variable++)
        words_add(&environment, copy_string(*variable));
    add_request_variables(&environment, spec, submitter_user(submitter).text);
    add_format1_warning(&environment, spec);
    program.environment = (const char *const *)environment.all;
    add_select(job);
    job->is_in_format1 = true;

    struct muster_job_spec old = *spec;

    old.tasks = old.tasks_per_node = old.nodes = old.cpus_per_task = 0;
    old.mem_bytes_per_node = old.mem_bytes_per_cpu = 0;
    old.gpus = old.gpus_per_node = old.gpus_per_task = 0;
    old.all_mem = old.exclusive = old.warns_script = false;
    old.required_nodes = old.excluded_nodes = NULL;
    old.node_resource_count = 0;
    old.warning_signal = old.warning_lead_s = 0;
    old.dialect = MUSTER_PBS;
    old.starter = FORMAT1_STARTER;
    drop_refinements(job, &old);

    enum muster_status status = muster_submit_job(muster, &program, &old);

    words_free(&environment);
    return status;
}
