/* gres.c - the options that ask for GPUs, and for the site's other resources of nodes. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "dialect/slurm/job_spec.h"
#include "dialect/slurm/spelling.h"

/* What one option asks for. */
struct gpu_request {
    int64_t count;
    int typed, untyped; /* of its items */
    struct text types;  /* as gpu_types has them */
};

/* "", "2", "a100" or "a100:2". */
static bool add_gpus(struct gpu_request *request, char *text, struct error *error)
{
    char *last = strrchr(text, ':') ? strrchr(text, ':') + 1 : text;
    bool has_count = *last && !last[strspn(last, "-" DIGITS)];
    int64_t count = 1;

    if (has_count && !parse_count(last, 0, &count, error))
        return false;
    if (!has_count && last > text)
        return fail(error, "\"%.64s\" is not TYPE:COUNT", text);
    if (has_count)
        last[last > text ? -1 : 0] = '\0';
    if (*text && count)
        text_printf(&request->types, "%s%s:%" PRId64, request->typed ? "," : "", text, count);
    *(*text ? &request->typed : &request->untyped) += count > 0;
    request->count = MIN(request->count + count, MAX_CPUS);
    return !(request->typed && request->untyped) ||
           fail(error, "give a type to all the GPUs, or to none");
}

static bool add_other(struct slurm_job *job, const char *name, const char *count,
                      struct error *error)
{
    if (strchr(count, ':'))
        return fail(error, "only GPUs have types; ask for %.64s:COUNT", name);
    if (!same_ignoring_case(name, "none") && !same(count, "0"))
        slurm_job_add_node_resource(job, name, *count ? count : "1");
    return true;
}

static bool add_gres(struct slurm_job *job, struct gpu_request *request, char *text,
                     struct error *error)
{
    char *rest =
        text + (starts_with(text, "gres:") || starts_with(text, "gres/") ? strlen("gres:") : 0);
    char *name = strsep(&rest, ":");

    if (rest && !*rest)
        return fail(error, "nothing follows the colon; write %.64s:COUNT", name);
    rest = rest ? rest : name + strlen(name);
    return same_ignoring_case(name, "gpu") ? add_gpus(request, rest, error)
                                           : add_other(job, name, rest, error);
}

int64_t given_gpus(struct slurm_job *job, const struct options *options, const char *name)
{
    struct gpu_request request = {0};
    struct error error;

    EACH_ITEM (item, given_or(options, name, ""))
        if (!(same(name, "gres") ? add_gres(job, &request, item.text, &error)
                                 : add_gpus(&request, item.text, &error)))
            note_bad_value(options, name, error.text);
    if (request.typed == 1)
        *strrchr(request.types.data, ':') = '\0';
    if (request.typed > 1 && same(name, "gpus") && !job->spec.nodes)
        job->spec.nodes = 1; /* since each node has them in the same proportion */
    if (request.typed && job->spec.gpu_types && !same(job->spec.gpu_types, request.types.data))
        note_conflict(options, name,
                      "Invalid generic resource (gres) specification: two options name different "
                      "types of GPU");
    if (request.typed)
        job->spec.gpu_types = slurm_job_keep(job, text_take(&request.types));
    return request.count;
}

/* Whichever of the tasks and the GPUs is given says how many there are of the other. */
static void read_tasks_per_gpu(struct muster_job_spec *spec, const struct options *options)
{
    int64_t each = given_count(options, "ntasks-per-gpu");
    int64_t gpus =
        spec->gpus ? spec->gpus : MIN(MAX(spec->nodes, 1) * spec->gpus_per_node, MAX_CPUS);

    if (!each)
        return;
    if (spec->gpus_per_task || spec->tasks_per_node || given(options, "gpus-per-socket"))
        note_conflict(options, "ntasks-per-gpu",
                      "--ntasks-per-gpu is mutually exclusive with --gpus-per-task, "
                      "--gpus-per-socket and --ntasks-per-node");
    else if (gpus && !spec->tasks)
        spec->tasks = MIN(gpus * each, MAX_CPUS);
    else if (!gpus && spec->tasks && spec->tasks % each == 0)
        spec->gpus = spec->tasks / each;
    else if (!gpus)
        note_conflict(options, "ntasks-per-gpu",
                      "--ntasks-per-gpu needs GPUs, or an --ntasks that is a multiple of it");
}

/* Slurm refuses such a job, but release 0.1.0 has taken it. */
static void spgiven_gpus(struct muster_job_spec *spec, const struct options *options)
{
    int64_t nodes = spec->tasks ? MIN(spec->nodes, spec->tasks) : spec->nodes;

    if (spec->gpus && spec->gpus < nodes) {
        note_difference(options, "gpus",
                        "--gpus < -N, and each node needs one; setting it to %" PRId64, nodes);
        spec->gpus = nodes;
    }
}

static void check_gpus(const struct muster_job_spec *spec, const struct options *options)
{
    const char *problem = NULL;

    if (spec->gpus && spec->gpus_per_node &&
        (spec->gpus % spec->gpus_per_node ||
         (spec->nodes && !spec->max_nodes && spec->gpus != spec->nodes * spec->gpus_per_node)))
        problem = "--gpus is not --gpus-per-node times the number of nodes";
    else if (spec->gpus && spec->gpus_per_task &&
             (spec->gpus % spec->gpus_per_task ||
              (spec->tasks && spec->gpus != spec->tasks * spec->gpus_per_task)))
        problem = "--gpus is not --gpus-per-task times the number of tasks";
    else if (given(options, "gpus-per-socket") && !spec->min_sockets)
        problem = "--gpus-per-socket needs --sockets-per-node";
    else if (spec->mem_bytes_per_gpu && !spec->gpus && !spec->gpus_per_node && !spec->gpus_per_task)
        problem = "--mem-per-gpu needs GPUs";
    if (problem)
        note_conflict(options, "gpus", "Invalid generic resource (gres) specification: %s",
                      problem);
    if (spec->cpus_per_gpu && spec->cpus_per_task)
        note_conflict(options, "cpus-per-gpu",
                      "--cpus-per-gpu is mutually exclusive with --cpus-per-task; keep one");
}

void read_generic_resources(struct slurm_job *job, const struct options *options)
{
    struct muster_job_spec *spec = &job->spec;
    int64_t per_socket = given_gpus(job, options, "gpus-per-socket");
    int64_t per_node = given_gpus(job, options, "gpus-per-node");
    int64_t as_gres = given_gpus(job, options, "gres");

    spec->gpus = given_gpus(job, options, "gpus");
    spec->gpus_per_task = given_gpus(job, options, "gpus-per-task");
    spec->gpus_per_node = as_gres    ? as_gres
                          : per_node ? per_node
                                     : MIN(per_socket * spec->min_sockets, MAX_CPUS);
    spec->cpus_per_gpu = given_count(options, "cpus-per-gpu");
    read_tasks_per_gpu(spec, options);
    spgiven_gpus(spec, options);
    check_gpus(spec, options);
    if (spec->gpus_per_task && spec->gpus && !spec->tasks)
        spec->tasks = spec->gpus / spec->gpus_per_task;
    if (spec->gpus_per_task &&
        spec->gpus_per_node) /* of which the tasks then share out the second */
        spec->gpus_per_task = spec->gpus = 0;
}
