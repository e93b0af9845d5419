/* binding.c - which of the step's CPUs and GPUs on this node a task gets. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/cpu_list.h"
#include "base/log.h"
#include "base/process.h"
#include "dialect/slurm/variables.h"
#include "launcher/launcher.h"

struct numbers {
    uint32_t *all;
    size_t count;
};

static const StepWish *wish_of(const struct launcher *launcher)
{
    return launcher->spec->wishes[launcher->share->wish];
}

/* The kernel's numbers, neighbours together. */
static struct numbers processors_of(const struct launcher *launcher)
{
    const StepLaunch *launch = launcher->launch;
    const StepShare *share = launcher->share;
    bool is_exact = wish_of(launcher)->is_exact;
    struct numbers cpus = {0};

    for (size_t i = 0; i < (is_exact ? share->n_cpus : launch->n_processors); i++)
        APPEND(cpus.all, cpus.count,
               launch->processors[(is_exact ? share->cpus[i] : i) % launch->n_processors]);
    return cpus;
}

static int64_t socket_of(uint32_t processor)
{
    struct text content = {0};
    struct error unused;
    char path[96];

    snprintf(path, sizeof path,
             "/sys/devices/system/cpu/cpu%" PRIu32 "/topology/physical_package_id", processor);
    read_file(path, sizeof path, &content, &unused);

    int64_t socket = number_after(text_string(&content), "");

    text_free(&content);
    return socket;
}

/* Reorders them so that each run of `run` comes from the next socket that has any left. */
static void deal_sockets(struct numbers *cpus, size_t run)
{
    int64_t *sockets = NEW_ARRAY(int64_t, cpus->count);
    struct numbers dealt = {0};

    for (size_t i = 0; i < cpus->count; i++)
        sockets[i] = 1 + socket_of(cpus->all[i]);
    while (dealt.count < cpus->count) {
        int64_t last = 0;

        for (size_t i = 0, taken = 0; i < cpus->count; i++) {
            if (!sockets[i] || (sockets[i] == last && taken == run))
                continue;
            taken = sockets[i] == last ? taken + 1 : 1;
            last = sockets[i];
            sockets[i] = 0;
            APPEND(dealt.all, dealt.count, cpus->all[i]);
        }
    }
    free(sockets);
    free(cpus->all);
    *cpus = dealt;
}

static void add_neighbours(cpu_set_t *chosen, const struct numbers *cpus)
{
    cpu_set_t own = *chosen;

    for (size_t i = 0; i < cpus->count; i++)
        for (size_t j = 0; j < cpus->count && CPU_ISSET(cpus->all[i], &own); j++)
            if (socket_of(cpus->all[i]) == socket_of(cpus->all[j]))
                CPU_SET(cpus->all[j], chosen);
}

static const Binding__Choice *choice_for(const Binding *binding, const struct local_task *task)
{
    if (binding->n_list == 0)
        die(EXIT_FAILURE, "error: the step's binding is malformed");
    return binding->list[task->local % binding->n_list];
}

static void choose_listed(cpu_set_t *chosen, const cpu_set_t *allowed,
                          const Binding__Choice *choice)
{
    for (size_t i = 0; i < choice->n_numbers; i++) {
        if (!CPU_ISSET(choice->numbers[i], allowed))
            die(EXIT_FAILURE,
                "error: CPU binding outside of job step allocation, allocated CPUs are: %s",
                show_cpu_list(allowed));
        CPU_SET(choice->numbers[i], chosen);
    }
}

/* As in Slurm, tasks are bound by default if they share out the step's CPUs exactly. */
void bind_cpus(const struct local_task *task)
{
    const struct launcher *launcher = task->launcher;
    const Binding *binding =
        launcher->spec->cpu_binding ? launcher->spec->cpu_binding : &(Binding)BINDING__INIT;
    struct numbers cpus = processors_of(launcher);
    size_t each = (size_t)launcher->share->cpus_per_task;
    bool is_unbound =
        binding->rule == BINDING__RULE__UNBOUND ||
        (binding->rule == BINDING__RULE__BY_DEFAULT && each * launcher->task_count != cpus.count);
    cpu_set_t allowed = {0}, chosen = {0};

    if (launcher->spec->deals_sockets)
        deal_sockets(&cpus, each);
    for (size_t i = 0; i < cpus.count; i++)
        CPU_SET(cpus.all[i], &allowed);
    if (binding->rule == BINDING__RULE__BY_LIST)
        choose_listed(&chosen, &allowed, choice_for(binding, task));
    for (size_t i = 0; i < each && cpus.count && binding->rule != BINDING__RULE__BY_LIST; i++)
        CPU_SET(cpus.all[(task->local * each + i) % cpus.count], &chosen);
    if (binding->rule == BINDING__RULE__BY_SOCKET)
        add_neighbours(&chosen, &cpus);
    sched_setaffinity(0, sizeof chosen, is_unbound ? &allowed : &chosen);
    if (binding->is_verbose)
        dprintf(STDERR_FILENO, "cpu-bind=%s - %s, task %2" PRIu32 " %2" PRIu32 " [%d]: mask %s%s\n",
                is_unbound ? "NONE" : "MASK", launcher->launch->node, task->rank, task->local,
                getpid(), show_cpu_mask(is_unbound ? &allowed : &chosen), is_unbound ? "" : " set");
    free(cpus.all);
}

/* Each is a place in the job's own list. */
static struct numbers gpus_of(const struct launcher *launcher, size_t job_gpus)
{
    const StepShare *share = launcher->share;
    const StepWish *wish = wish_of(launcher);
    bool has_all = !wish->has_no_gpus && !wish->gpus && !share->n_gpus;
    struct numbers gpus = {0};

    for (uint32_t i = 0; i < (has_all ? job_gpus : share->n_gpus); i++)
        if (has_all || share->gpus[i] < job_gpus)
            APPEND(gpus.all, gpus.count, has_all ? i : share->gpus[i]);
    return gpus;
}

static bool is_near(const StepLaunch *launch, uint32_t gpu)
{
    cpu_set_t near, own;

    if (gpu >= launch->n_gpu_processors || !parse_cpu_list(launch->gpu_processors[gpu], &near))
        return false;
    sched_getaffinity(0, sizeof own, &own);
    CPU_AND(&near, &near, &own);
    return CPU_COUNT(&near) > 0;
}

static bool is_chosen(const struct local_task *task, const struct numbers *gpus, size_t place)
{
    const Binding *binding = task->launcher->spec->gpu_binding;

    if (binding->rule == BINDING__RULE__NEAREST)
        return is_near(task->launcher->launch, gpus->all[place]);
    if (binding->rule == BINDING__RULE__IN_TURN) {
        size_t count = (size_t)MAX(binding->count, 1);
        size_t first = task->local / (size_t)MAX(binding->sharers, 1) * count % gpus->count;

        return (place + gpus->count - first) % gpus->count < count;
    }
    if (binding->rule != BINDING__RULE__BY_LIST)
        return true;

    const Binding__Choice *choice = choice_for(binding, task);

    for (size_t i = 0; i < choice->n_numbers; i++)
        if (choice->numbers[i] == place)
            return true;
    return false;
}

/* A task with no GPU near it has them all. */
static struct numbers choose_gpus(const struct local_task *task, const struct numbers *gpus)
{
    const Binding *binding = task->launcher->spec->gpu_binding;
    struct numbers chosen = {0};

    for (size_t place = 0; place < gpus->count; place++)
        if (!binding || is_chosen(task, gpus, place))
            APPEND(chosen.all, chosen.count, gpus->all[place]);
    if (!chosen.count && gpus->count && binding->rule == BINDING__RULE__BY_LIST)
        die(EXIT_FAILURE,
            "error: --gpu-bind names none of the step's %zu GPUs here, which count from 0",
            gpus->count);
    return chosen.count ? chosen : *gpus;
}

static struct words items_of(const char *variable)
{
    struct words items = {0};

    EACH_ITEM (item, getenv(variable) ? getenv(variable) : "")
        words_add(&items, copy_string(item.text));
    return items;
}

/* Cuts the list in that variable down to those places, and puts it in another. */
static void narrow(const char *from, const char *to, const struct numbers *places)
{
    struct words items = items_of(from);
    struct text list = {0};

    for (size_t i = 0; i < places->count && places->all[i] < items.count; i++)
        text_printf(&list, "%s%s", i ? "," : "", items.all[places->all[i]]);
    if (list.size || same(to, "CUDA_VISIBLE_DEVICES"))
        setenv(to, text_string(&list), true);
    else
        unsetenv(to);
    text_free(&list);
    words_free(&items);
}

void bind_gpus(const struct local_task *task)
{
    const Binding *binding = task->launcher->spec->gpu_binding;
    struct numbers gpus = gpus_of(task->launcher, items_of("CUDA_VISIBLE_DEVICES").count);
    struct numbers chosen = choose_gpus(task, &gpus);

    narrow(getenv("SLURM_JOB_GPUS") ? "SLURM_JOB_GPUS" : "CUDA_VISIBLE_DEVICES", "SLURM_STEP_GPUS",
           &gpus);
    EACH_ITEM (name, GPU_VARIABLES)
        narrow(name.text, name.text, &chosen);
    if (gpus.count)
        set_number("SLURM_GPUS_ON_NODE", (int64_t)gpus.count);
    else
        unsetenv("SLURM_GPUS_ON_NODE");
    if (binding && binding->is_verbose)
        dprintf(STDERR_FILENO, "gpu-bind: %s, task %" PRIu32 ": %s\n", task->launcher->launch->node,
                task->rank, getenv("CUDA_VISIBLE_DEVICES"));
}
