#include "dialect/slurm/step_spec.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/tree.h"
#include "dialect/slurm/binding.h"
#include "dialect/slurm/environment.h"
#include "dialect/slurm/job_spec.h"
#include "dialect/slurm/multi_prog.h"
#include "dialect/slurm/spelling.h"

enum {
    MAX_MULTI_PROG_BYTES = 1 << 20
};

struct step_reader {
    StepSpec *spec;
    const struct submitter *submitter;
    struct distribution distribution;
    bool is_heterogeneous;
};

static ProtobufCBinaryData join(char *const *words)
{
    struct text joined = join_with_nuls(words);

    return (ProtobufCBinaryData){joined.size, (uint8_t *)joined.data};
}

static char **sorted_hosts(const struct options *options, const char *name,
                           const struct submitter *submitter, size_t *count)
{
    struct words names = given_hosts(options, name, submitter);

    if (names.count)
        qsort(names.all, names.count, sizeof *names.all, by_text);
    *count = names.count;
    return names.all;
}

struct words given_task_nodes(const struct options *options, const struct submitter *submitter)
{
    const char *file = submitter_variable(submitter, "SLURM_HOSTFILE");
    struct words names = {0};
    struct error error;

    if (!given_distribution(options, submitter).is_arbitrary)
        return names;
    if (given(options, "nodefile") || given(options, "nodelist"))
        return given_hosts(options, given(options, "nodefile") ? "nodefile" : "nodelist",
                           submitter);
    if (!file)
        note_bad_value(options, "distribution",
                       "name a node for each task, with --nodelist or in the file $SLURM_HOSTFILE");
    else if (!read_hosts_or_file(path_in(submitter->directory, file).text, submitter, &names,
                                 &error))
        note_bad_value(options, "distribution", error.text);
    return names;
}

/* What the step does not say, it has from its job's variables. */
static int64_t inherited(const struct step_reader *reader, const char *name, int64_t component)
{
    char *of_component = format_string("%s_HET_GROUP_%" PRId64, name, component);
    const char *value =
        submitter_variable(reader->submitter, reader->is_heterogeneous ? of_component : name);

    free(of_component);
    return value ? MIN(MAX(strtoll(value, NULL, 10), 0), MAX_CPUS) : 0;
}

static int64_t given_memory(const struct options *options, const char *name)
{
    struct error error;
    int64_t bytes = 0;

    if (given(options, name) && !parse_memory(given(options, name), &bytes, &error))
        note_bad_value(options, name, error.text);
    return bytes;
}

/* A job that is made for the step is all the step's, and has only to be shared out among its tasks.
 */
static void read_share(StepWish *wish, const struct options *options, bool is_new)
{
    struct slurm_job job = {0};

    wish->gpus_per_task = given_gpus(&job, options, "gpus-per-task");
    if (!is_new) {
        wish->gpus = given_gpus(&job, options, "gpus");
        wish->gpus_per_node =
            MAX(given_gpus(&job, options, "gres"), given_gpus(&job, options, "gpus-per-node"));
        wish->has_no_gpus =
            given(options, "gres") && !wish->gpus_per_node && !wish->gpus && !wish->gpus_per_task;
        wish->mem_bytes_per_node = given_memory(options, "mem");
        wish->mem_bytes_per_cpu =
            wish->mem_bytes_per_node ? 0 : given_memory(options, "mem-per-cpu");
    }
    if (!is_new && job.spec.gpu_types && !is_from_variable(options, "gpus-per-task"))
        note_difference(options, "gres", "a step takes any of its job's GPUs, whatever their type");
    slurm_job_free(&job);
}

static StepWish *read_wish(const struct step_reader *reader, const struct options *options,
                           int64_t component)
{
    bool is_new = reader->spec->has_own_job;
    struct node_range nodes = given_nodes(options);
    struct words named = given_task_nodes(options, reader->submitter);
    StepWish *wish = WIRE_NEW(step_wish);
    struct error error;

    wish->component = component;
    wish->tasks = given_count(options, "ntasks");
    wish->per_node = given_count(options, "ntasks-per-node");
    int64_t job_nodes = inherited(reader, "SLURM_JOB_NUM_NODES", component);

    wish->cpus_per_task = given_count(options, "cpus-per-task");
    wish->min_nodes = nodes.least;
    wish->max_nodes = nodes.most;
    wish->job_tasks = inherited(reader, "SLURM_NTASKS", component);
    wish->job_cpus_per_task = inherited(reader, "SLURM_CPUS_PER_TASK", component);
    if (!parse_count(given_or(options, "relative", "0"), 0, &wish->first_node, &error))
        note_bad_value(options, "relative", error.text);
    if (job_nodes && wish->first_node && wish->first_node + MAX(nodes.least, 1) > job_nodes)
        note_conflict(options, "relative",
                      "--relative=%" PRId64 " leaves too few of the job's %" PRId64
                      " nodes; lower it, or --nodes",
                      wish->first_node, job_nodes);
    wish->only = sorted_hosts(options, given(options, "nodefile") ? "nodefile" : "nodelist",
                              reader->submitter, &wish->n_only);
    wish->except = sorted_hosts(options, "exclude", reader->submitter, &wish->n_except);
    if ((int64_t)named.count < wish->tasks && named.count)
        note_conflict(options, "distribution",
                      "%zu nodes are named for %" PRId64 " tasks; name one for each", named.count,
                      wish->tasks);
    while (wish->tasks > 0 && (int64_t)named.count > wish->tasks)
        free(named.all[--named.count]);
    wish->task_nodes = named.all;
    wish->n_task_nodes = named.count;
    read_share(wish, options, is_new);
    wish->overcommits = given(options, "overcommit") != NULL;
    wish->overlaps = given(options, "overlap") != NULL;
    wish->is_exact =
        given(options, "exact") || (!is_new && given(options, "exclusive")) || wish->cpus_per_task;
    wish->packs = reader->distribution.packs;
    return wish;
}

static void add_wishes(const struct step_reader *reader, const struct options *options,
                       int64_t position, char **program)
{
    struct shown own = show_integer(position);
    struct error error;

    EACH_ITEM (range, given_or(options, "het-group", own.text)) {
        char *to = range.text;
        const char *from = strsep(&to, "-");
        int64_t first = 0, last = -1;

        if (!parse_integer(from, 0, MAX_COMPONENTS - 1, &first, &error) ||
            !parse_integer(to ? to : from, first, MAX_COMPONENTS - 1, &last, &error))
            note_bad_value(options, "het-group", error.text);
        for (; first <= last && reader->spec->n_wishes <= MAX_COMPONENTS; first++) {
            StepWish *wish = read_wish(reader, options, first);

            wish->command = join(program + (*program && given(options, "multi-prog")));
            APPEND(reader->spec->wishes, reader->spec->n_wishes, wish);
        }
    }
}

static void read_programs(StepSpec *spec, const struct options *options, const char *path)
{
    struct text content = {0};
    struct error error;

    if (!read_file(path, MAX_MULTI_PROG_BYTES, &content, &error) ||
        !read_multi_prog(&content, spec, &error))
        note_conflict(options, "multi-prog", "--multi-prog %.256s: %s", path, error.text);
    text_free(&content);
}

static void read_bindings(StepSpec *spec, const struct options *options)
{
    int64_t per_task = spec->n_wishes ? spec->wishes[0]->gpus_per_task : 0;

    spec->cpu_binding = given_cpu_binding(options);
    spec->gpu_binding = given_gpu_binding(options);
    if (!per_task && !given(options, "ntasks-per-gpu"))
        return;
    if (!spec->gpu_binding)
        spec->gpu_binding = WIRE_NEW(binding);
    if (spec->gpu_binding->rule == BINDING__RULE__BY_DEFAULT) {
        spec->gpu_binding->rule = BINDING__RULE__IN_TURN;
        spec->gpu_binding->count = per_task;
        spec->gpu_binding->sharers = given_count(options, "ntasks-per-gpu");
    }
}

/* A shell in a terminal is no rank, and an mpirun that is typed there must not take it for one. */
static void read_mpi(StepSpec *spec, const struct options *options)
{
    const char *type = given_or(options, "mpi", given(options, "pty") ? "none" : "");

    spec->offers_pmi = !same(type, "none");
    spec->offers_pmix = !*type || starts_with(type, "pmix");
    if (*type && !list_has("none,pmi2,pmix,pmix_v2,pmix_v3,pmix_v4,pmix_v5", type))
        note_bad_value(options, "mpi",
                       "it is none, pmi2 or pmix; with no --mpi, a step offers both");
}

static void read_streams(StepSpec *spec, const struct options *options)
{
    const char *output = given_or(options, "output", "all");
    const char *patterns[] = {given_or(options, "input", "all"), output,
                              given_or(options, "error", output)};
    char **fields[] = {&spec->input, &spec->output, &spec->error};

    for (size_t i = 0; i < COUNT(fields); i++)
        wire_set(fields[i], same_ignoring_case(patterns[i], "all") ? "" : patterns[i]);
    spec->appends = tolower(*given_or(options, "open-mode", "")) == 'a';
    spec->is_labelled = given(options, "label") != NULL;
    spec->is_unbuffered =
        given(options, "pty") || (given(options, "unbuffered") && !spec->is_labelled);
}

static void read_surroundings(const struct step_reader *reader, const struct options *options)
{
    StepSpec *spec = reader->spec;
    struct words environment = {0};
    char *directory = working_directory(options, reader->submitter);

    add_exported_variables(&environment, options, reader->submitter, true);
    add_echoes(&environment, options);
    if (given(options, "job-name"))
        words_printf(&environment, "SLURM_JOB_NAME=%s", given(options, "job-name"));
    if (*reader->distribution.text)
        words_printf(&environment, "SLURM_DISTRIBUTION=%s", reader->distribution.text);
    if (same(reader->distribution.text, "plane"))
        words_printf(&environment, "SLURM_DIST_PLANESIZE=%" PRId64, reader->distribution.plane);
    spec->environment = join(environment.all);
    wire_set(&spec->directory, directory ? directory : "");
    wire_adopt(&spec->ulimits, propagated_ulimits(options, reader->submitter));
    wire_set(&spec->submit_host, reader->submitter->host);
    spec->umask = reader->submitter->umask;
    spec->keeps_counts = given(options, "preserve-env") != NULL;
    if (!same_ignoring_case(given_or(options, "task-prolog", "none"), "none"))
        wire_set(&spec->task_prolog, given(options, "task-prolog"));
    if (!same_ignoring_case(given_or(options, "task-epilog", "none"), "none"))
        wire_set(&spec->task_epilog, given(options, "task-epilog"));
    words_free(&environment);
    free(directory);
}

StepSpec *read_step(const struct options *options, char **const *programs,
                    const struct submitter *submitter, bool is_new)
{
    StepSpec *spec = WIRE_NEW(step_spec);
    struct step_reader reader = {spec, submitter, given_distribution(options, submitter),
                                 submitter_variable(submitter, "SLURM_HET_SIZE")};
    const char *program = **programs ? **programs : "";
    int64_t position = 0;
    struct error error;

    spec->has_own_job = is_new;
    for (const struct options *component = options; component;
         component = component->next, position++)
        add_wishes(&reader, component, position, programs[position]);
    wire_set(&spec->name, given_or(options, "job-name", basename(program)));
    if (!is_new && given(options, "time") &&
        !parse_time_limit(given(options, "time"), &spec->time_limit_s, &error))
        note_bad_value(options, "time", error.text);
    if (given(options, "multi-prog"))
        read_programs(spec, options, program);
    spec->plane = reader.distribution.plane;
    spec->deals_sockets = reader.distribution.deals_sockets;
    read_bindings(spec, options);
    read_mpi(spec, options);
    read_streams(spec, options);
    read_surroundings(&reader, options);
    return spec;
}
