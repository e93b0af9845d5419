/* The steps of a job share one file. Its size counts them, and a lock on a byte claims a CPU. */
#include "cli/slurm/step_placement.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/tree.h"
#include "cli/slurm/process_variables.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/job_spec.h"
#include "dialect/slurm/spelling.h"

enum {
    RETRY_MS = 100
};

struct wish {
    const struct options *options;
    const struct layout *cpus;
    const int64_t *components; /* of each node, or NULL */
    int64_t component;
    int64_t tasks, nodes, cpus_per_task, per_node;
    int64_t first_node;
    struct words only, except; /* names, sorted */
    int file;                  /* -1 to take no notice of other steps */
};

static struct words sorted_hosts(const struct options *options, const char *name)
{
    struct words names = given_hosts(options, name, this_submitter());

    if (names.count)
        qsort(names.all, names.count, sizeof *names.all, by_text);
    return names;
}

static bool is_among(const char *node, const struct words *names)
{
    return names->count && bsearch(&node, names->all, names->count, sizeof node, by_text);
}

static bool is_allowed(const struct wish *wish, size_t i)
{
    const char *node = wish->cpus->nodes.all[i];

    return (!wish->components || wish->components[i] == wish->component) &&
           (int64_t)i >= wish->first_node && (!wish->only.count || is_among(node, &wish->only)) &&
           !is_among(node, &wish->except);
}

/* What the step does not say, it has from its job's variables. */
static int64_t inherited(const struct wish *wish, const char *name, int64_t otherwise)
{
    char *variable = wish->components
                         ? format_string("%s_HET_GROUP_%" PRId64, name, wish->component)
                         : copy_string(name);
    int64_t number = number_in(variable, otherwise);

    free(variable);
    return number;
}

static int64_t tasks_that_fit(const struct wish *wish)
{
    int64_t tasks = 0, nodes = 0;

    for (size_t i = 0; i < wish->cpus->nodes.count && nodes < wish->nodes; i++) {
        nodes += is_allowed(wish, i);
        tasks += is_allowed(wish, i) ? wish->cpus->counts[i] / wish->cpus_per_task : 0;
    }
    return MAX(tasks, wish->nodes);
}

static struct wish wish_of(const struct options *options, const struct muster_job *job,
                           const struct layout *cpus, int64_t component, bool is_new)
{
    struct node_range nodes = given_nodes(options);
    struct wish wish = {
        options,
        cpus,
        job->node_components,
        component,
        .tasks = given_count(options, "ntasks"),
        .cpus_per_task = given_count(options, "cpus-per-task"),
        .per_node = given_count(options, "ntasks-per-node"),
        .only = sorted_hosts(options, given(options, "nodefile") ? "nodefile" : "nodelist"),
        .except = sorted_hosts(options, "exclude"),
        .file = -1};
    int64_t allowed = 0;
    struct error error;

    if (!parse_count(given_or(options, "relative", "0"), 0, &wish.first_node, &error))
        note_bad_value(options, "relative", error.text);
    settle(options);

    /* Nodes that it names and that are too few are those that it must have, among others. */
    if ((int64_t)wish.only.count < nodes.least || (is_new && wish.only.count < cpus->nodes.count))
        words_free(&wish.only);
    for (size_t i = 0; i < cpus->nodes.count; i++)
        allowed += is_allowed(&wish, i);
    wish.nodes = nodes.least ? MAX(nodes.least, MIN(nodes.most, allowed)) : allowed;
    if (wish.cpus_per_task && !wish.tasks && !wish.per_node)
        wish.tasks = inherited(&wish, "SLURM_NTASKS", tasks_that_fit(&wish));
    if (!wish.cpus_per_task)
        wish.cpus_per_task =
            wish.tasks || wish.per_node ? 1 : inherited(&wish, "SLURM_CPUS_PER_TASK", 1);
    if (!wish.tasks)
        wish.tasks = wish.per_node ? wish.per_node * wish.nodes
                                   : inherited(&wish, "SLURM_NTASKS", wish.nodes);
    if (given(options, "pty"))
        wish.tasks = 1;
    wish.nodes = MIN(wish.nodes, wish.tasks);
    return wish;
}

/* Counts the free CPUs among `count` from `first`, and claims up to `claims` of them. */
static int64_t visit_cpus(int file, int64_t first, int64_t count, int64_t claims)
{
    int64_t found = 0;

    for (int64_t cpu = first; cpu < first + count; cpu++) {
        struct flock lock = {F_WRLCK, SEEK_SET, cpu, 1}, holder = lock;

        if (file >= 0 && fcntl(file, F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK)
            continue;
        if (found++ < claims)
            fcntl(file, F_SETLK, &lock);
    }
    return found;
}

/* Deals the tasks round the first nodes that have room. Returns whether they all fit. */
static bool deal(const struct wish *wish, int64_t *tasks)
{
    size_t count = wish->cpus->nodes.count;
    int64_t *room = NEW_ARRAY(int64_t, count);
    int64_t nodes = 0, left = wish->tasks, first = 0;

    for (size_t i = 0; i < count; first += wish->cpus->counts[i++]) {
        tasks[i] = 0;
        if (nodes < wish->nodes && is_allowed(wish, i))
            room[i] = visit_cpus(wish->file, first, wish->cpus->counts[i], 0) / wish->cpus_per_task;
        if (room[i] && given(wish->options, "overcommit"))
            room[i] = wish->tasks;
        room[i] = wish->per_node ? MIN(room[i], wish->per_node) : room[i];
        nodes += room[i] > 0;
    }
    for (int64_t before = 0; left > 0 && left != before;) {
        before = left;
        for (size_t i = 0; i < count && left > 0; i++)
            if (tasks[i] < room[i])
                tasks[i]++, left--;
    }
    free(room);
    return left == 0 && nodes > 0 && nodes == wish->nodes;
}

/* Adds the wish's tasks to the step, and frees the wish. */
static void claim(struct step *step, struct wish *wish, char **program, int file)
{
    const struct options *options = wish->options;
    const struct layout *cpus = wish->cpus;
    int64_t *tasks = NEW_ARRAY(int64_t, cpus->nodes.count);
    int64_t first = 0;

    if (!deal(wish, tasks))
        fatal(EXIT_FAILURE,
              "Unable to create step: %" PRId64 " tasks of %" PRId64 " CPUs on %" PRId64
              " nodes are more than the job has",
              wish->tasks, wish->cpus_per_task, wish->nodes);
    wish->file = given(options, "overlap") ? -1 : file;
    for (int64_t waited_ms = 0; flock(file, LOCK_EX), !deal(wish, tasks); waited_ms += RETRY_MS) {
        if (given(options, "immediate") &&
            waited_ms >= 1000 * strtoll(given(options, "immediate"), NULL, 10))
            fatal((int)number_in("SLURM_EXIT_IMMEDIATE", EXIT_FAILURE),
                  "Unable to create step: Requested nodes are busy");
        flock(file, LOCK_UN);
        sleep_ms(RETRY_MS);
    }
    for (size_t i = 0; i < cpus->nodes.count; first += cpus->counts[i++]) {
        size_t known = step->tasks.nodes.count;

        if (tasks[i] == 0)
            continue;
        visit_cpus(wish->file, first, cpus->counts[i], tasks[i] * wish->cpus_per_task);
        layout_add(&step->tasks, cpus->nodes.all[i], tasks[i]);
        APPEND(step->programs, known, program);
    }
    free(tasks);
    words_free(&wish->only);
    words_free(&wish->except);
}

/* Marks the job's components that the options with that `position` are for. Each is used once. */
static void choose_components(const struct options *options, int64_t position,
                              const struct muster_job *job, int64_t *users)
{
    int64_t last = job->node_components ? job->node_components[job->node_count - 1] : 0;
    struct shown own = show_integer(position);
    struct error error;

    EACH_ITEM (range, given_or(options, "het-group", own.text)) {
        char *to = range.text;
        int64_t first = 0, end = 0;

        require_valid(parse_integer(strsep(&to, "-"), 0, last, &first, &error) &&
                          parse_integer(to ? to : range.text, first, last, &end, &error),
                      "Attempt to run a job step with a het group that the job has not", &error);
        for (; first <= end; users[first++] = position + 1)
            if (users[first])
                fatal(EXIT_FAILURE, "het group %" PRId64 " is named twice; name each once", first);
    }
}

struct step place_step(const struct options *options, char **const *programs,
                       const struct muster_job *job, bool is_new)
{
    const char *path = getenv("SLURM_STEPS_FILE");
    int file = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    struct layout cpus = layout_of_job(job);
    int64_t users[MAX_COMPONENTS] = {0};
    struct step step = {0};

    for (int64_t position = 0; options; options = options->next, position++) {
        choose_components(options, position, job, users);
        for (int64_t component = 0; component < MAX_COMPONENTS; component++) {
            if (users[component] != position + 1)
                continue;

            struct wish wish = wish_of(options, job, &cpus, component, is_new);

            claim(&step, &wish, programs[position], file);
        }
    }
    step.number = MAX(lseek(file, 0, SEEK_END), 0);
    if (file >= 0 && ftruncate(file, step.number + 1) < 0)
        fatal(EXIT_FAILURE, "cannot count the step in %s: %m", path);
    flock(file, LOCK_UN);
    layout_free(&cpus);
    return step;
}

void step_free(struct step *step)
{
    layout_free(&step->tasks);
    free(step->programs);
}
