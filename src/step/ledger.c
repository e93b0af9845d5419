#include "step/ledger.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/tree.h"
#include "base/units.h"
#include "step/ranks.h"

/* A wish, with all that it has left unsaid filled in. */
struct step_size {
    const struct ledger *ledger;
    const StepWish *wish;
    bool minds_claims;
    bool *is_allowed; /* for each of the job's nodes, like the next */
    int64_t *tasks;
    int64_t task_count, node_count, cpus_per_task;
};

static void add_units(struct units *units, int64_t count)
{
    units->free = units->count += count;
    free(units->is_claimed);
    units->is_claimed = NEW_ARRAY(bool, (size_t)units->count);
}

/* A node's parts nearly always stand together, so the search goes backwards. */
static struct ledger_node *find_node(const struct ledger *ledger, const char *name)
{
    for (size_t i = ledger->count; i > 0; i--)
        if (same(ledger->nodes[i - 1].name, name))
            return &ledger->nodes[i - 1];
    return NULL;
}

void ledger_add(struct ledger *ledger, const char *name, struct node_holding holding)
{
    struct ledger_node *node = find_node(ledger, name);
    bool has_limit = holding.mem_bytes && (!node || node->mem_bytes);

    if (!node) {
        APPEND(ledger->nodes, ledger->count, ((struct ledger_node){name, holding.component}));
        node = &ledger->nodes[ledger->count - 1];
    }
    add_units(&node->cpus, holding.ncpus);
    add_units(&node->gpus, holding.ngpus);
    node->free_mem_bytes = node->mem_bytes = has_limit ? node->mem_bytes + holding.mem_bytes : 0;
}

void ledger_free(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->count; i++) {
        free(ledger->nodes[i].cpus.is_claimed);
        free(ledger->nodes[i].gpus.is_claimed);
    }
    free(ledger->nodes);
    *ledger = (struct ledger){0};
}

static bool is_among(const char *node, char *const *sorted, size_t count)
{
    return count && bsearch(&node, sorted, count, sizeof node, by_text);
}

/* Nodes that it names and that are too few are those that it must have, among others. */
static int64_t allow_nodes(struct step_size *size, bool has_own_job)
{
    const StepWish *wish = size->wish;
    bool has_size = wish->min_nodes || wish->tasks || wish->per_node || wish->n_task_nodes;
    bool takes_any = !has_size || (int64_t)wish->n_only < MAX(wish->min_nodes, 1) ||
                     (has_own_job && wish->n_only < size->ledger->count);
    int64_t count = 0;

    for (size_t i = 0; i < size->ledger->count; i++) {
        const struct ledger_node *node = &size->ledger->nodes[i];

        size->is_allowed[i] = node->component == wish->component &&
                              (int64_t)i >= wish->first_node &&
                              (takes_any || is_among(node->name, wish->only, wish->n_only)) &&
                              !is_among(node->name, wish->except, wish->n_except);
        count += size->is_allowed[i];
    }
    return count;
}

static int64_t tasks_that_fit(const struct step_size *size)
{
    int64_t tasks = 0, nodes = 0;

    for (size_t i = 0; i < size->ledger->count && nodes < size->node_count; i++) {
        nodes += size->is_allowed[i];
        tasks += size->is_allowed[i] ? size->ledger->nodes[i].cpus.count / size->cpus_per_task : 0;
    }
    return MAX(tasks, size->node_count);
}

static int64_t fewest_nodes(const struct step_size *size)
{
    int64_t tasks = 0, nodes = 0;

    for (size_t i = 0; i < size->ledger->count && tasks < size->task_count; i++) {
        int64_t room = size->ledger->nodes[i].cpus.count / size->cpus_per_task;

        nodes += size->is_allowed[i];
        tasks +=
            size->is_allowed[i] ? MIN(room, size->wish->per_node ? size->wish->per_node : room) : 0;
    }
    return nodes;
}

static struct step_size size_of(const struct ledger *ledger, const StepSpec *spec,
                                const StepWish *wish)
{
    struct step_size size = {ledger,
                             wish,
                             false,
                             NEW_ARRAY(bool, ledger->count),
                             NEW_ARRAY(int64_t, ledger->count),
                             wish->tasks,
                             0,
                             wish->cpus_per_task};
    int64_t allowed = allow_nodes(&size, spec->has_own_job);

    size.node_count =
        wish->min_nodes ? MAX(wish->min_nodes, MIN(wish->max_nodes, allowed)) : allowed;
    if (wish->n_task_nodes)
        size.task_count = (int64_t)wish->n_task_nodes;
    if (!size.task_count && wish->per_node)
        size.task_count = wish->per_node * size.node_count;
    if (!size.cpus_per_task)
        size.cpus_per_task = size.task_count ? 1 : MAX(wish->job_cpus_per_task, 1);
    if (!size.task_count)
        size.task_count = wish->job_tasks       ? wish->job_tasks
                          : wish->cpus_per_task ? tasks_that_fit(&size)
                                                : size.node_count;
    if (wish->packs && !wish->min_nodes && !wish->n_only)
        size.node_count = fewest_nodes(&size);
    size.node_count = MIN(size.node_count, size.task_count);
    return size;
}

static void size_free(struct step_size *size)
{
    free(size->is_allowed);
    free(size->tasks);
}

static int64_t available(const struct step_size *size, const struct units *units)
{
    return size->minds_claims ? units->free : units->count;
}

/* How many of the step's tasks the node could take. */
static int64_t room_on(const struct step_size *size, const struct ledger_node *node)
{
    const StepWish *wish = size->wish;
    int64_t room = available(size, &node->cpus) / size->cpus_per_task;
    int64_t gpus = available(size, &node->gpus);
    int64_t mem_bytes = size->minds_claims ? node->free_mem_bytes : node->mem_bytes;

    if (gpus < wish->gpus_per_node ||
        gpus < (size->node_count == 1 ? wish->gpus : wish->gpus > 0) ||
        (node->mem_bytes && mem_bytes < wish->mem_bytes_per_node))
        return 0;
    if (node->mem_bytes && wish->mem_bytes_per_cpu)
        room = MIN(room, mem_bytes / wish->mem_bytes_per_cpu / size->cpus_per_task);
    if (room && (wish->overcommits || wish->n_task_nodes))
        room = size->task_count;
    if (wish->gpus_per_task)
        room = MIN(room, gpus / wish->gpus_per_task);
    return wish->per_node ? MIN(room, wish->per_node) : room;
}

static bool deal_as_named(const struct step_size *size)
{
    const struct ledger_node *node = NULL;

    for (size_t i = 0; i < size->wish->n_task_nodes; i++) {
        if (!node || !same(node->name, size->wish->task_nodes[i]))
            node = find_node(size->ledger, size->wish->task_nodes[i]);
        if (!node || ++size->tasks[node - size->ledger->nodes] > room_on(size, node))
            return false;
    }
    return true;
}

/* Each of the nodes has one task already. The rest go round them in runs. */
static int64_t deal_rest(const struct step_size *size, const int64_t *room, int64_t run)
{
    int64_t left = size->task_count - size->node_count;

    for (int64_t before = -1, level = run; left > 0 && (left != before || level <= 2);
         level += run) {
        before = left;
        for (size_t i = 0; i < size->ledger->count && left > 0; i++) {
            int64_t more = MIN(MIN(level, room[i]) - size->tasks[i], left);

            size->tasks[i] += more;
            left -= more;
        }
    }
    return left;
}

/* Over the first nodes that have room. Returns whether all tasks fit. */
static bool deal(const struct step_size *size, int64_t plane)
{
    if (size->wish->n_task_nodes)
        return deal_as_named(size);

    int64_t *room = NEW_ARRAY(int64_t, size->ledger->count);
    int64_t nodes = 0, gpus = 0;

    for (size_t i = 0; i < size->ledger->count && nodes < size->node_count; i++) {
        room[i] = size->is_allowed[i] ? room_on(size, &size->ledger->nodes[i]) : 0;
        size->tasks[i] = room[i] > 0;
        nodes += room[i] > 0;
        gpus += room[i] ? available(size, &size->ledger->nodes[i].gpus) : 0;
    }

    bool fits = nodes > 0 && nodes == size->node_count && gpus >= size->wish->gpus &&
                deal_rest(size, room, size->wish->packs ? size->task_count : MAX(plane, 1)) == 0;

    free(room);
    return fits;
}

static bool is_in_bounds(const StepWish *wish)
{
    const int64_t counts[] = {
        wish->tasks,         wish->per_node,     wish->min_nodes,         wish->max_nodes,
        wish->cpus_per_task, wish->job_tasks,    wish->job_cpus_per_task, wish->gpus,
        wish->gpus_per_node, wish->gpus_per_task};

    ARRAY_EACH (count, counts)
        if (*count < 0 || *count > MAX_STEP_TASKS)
            return false;
    return wish->mem_bytes_per_node >= 0 && wish->mem_bytes_per_node <= MAX_SIZE_BYTES &&
           wish->mem_bytes_per_cpu >= 0 && wish->mem_bytes_per_cpu <= MAX_SIZE_BYTES;
}

static void explain_misfit(const struct step_size *size, struct error *error)
{
    const StepWish *wish = size->wish;
    bool has_gpus = wish->gpus || wish->gpus_per_node || wish->gpus_per_task;
    bool has_mem = wish->mem_bytes_per_node || wish->mem_bytes_per_cpu;

    error_set(error,
              "the job has no room for %" PRId64 " tasks of %" PRId64 " CPUs on %" PRId64
              " nodes%s%s",
              size->task_count, size->cpus_per_task, size->node_count,
              has_gpus ? ", with those GPUs" : "", has_mem ? ", with that memory" : "");
}

bool ledger_admits(const struct ledger *ledger, const StepSpec *spec, struct error *error)
{
    bool is_used[MAX_COMPONENTS] = {0};
    int64_t tasks = 0;

    if (spec->n_wishes == 0 || spec->plane < 0 || spec->plane > MAX_STEP_TASKS)
        return fail(error, "the step is malformed");
    for (size_t i = 0; i < spec->n_wishes; i++) {
        const StepWish *wish = spec->wishes[i];

        if (wish->component < 0 || wish->component > ledger->nodes[ledger->count - 1].component)
            return fail(error, "Attempt to run a job step with a het group that the job has not");
        if (is_used[wish->component])
            return fail(error, "het group %" PRId64 " is named twice; name each once",
                        wish->component);
        if (!is_in_bounds(wish))
            return fail(error, "a step has at most %d tasks, and as many of anything else",
                        MAX_STEP_TASKS);
        is_used[wish->component] = true;

        struct step_size size = size_of(ledger, spec, wish);
        bool fits = (tasks += size.task_count) <= MAX_STEP_TASKS && deal(&size, spec->plane);

        explain_misfit(&size, error);
        size_free(&size);
        if (!fits)
            return tasks <= MAX_STEP_TASKS
                       ? false
                       : fail(error, "a step has at most %d tasks", MAX_STEP_TASKS);
    }
    return true;
}

/* Free ones first. A step that overlaps goes on to the others, and claims none. */
static void take(struct units *units, int64_t wanted, bool claims, uint32_t **numbers,
                 size_t *count)
{
    for (int claimed = 0; claimed <= !claims; claimed++)
        for (uint32_t i = 0; i < units->count && (int64_t)*count < wanted; i++)
            if (units->is_claimed[i] == claimed)
                APPEND(*numbers, *count, i);
    for (size_t i = 0; i < *count && claims; i++)
        units->is_claimed[(*numbers)[i]] = true;
    units->free -= claims ? (int64_t)*count : 0;
}

static void give_back(struct units *units, const uint32_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        units->is_claimed[numbers[i]] = false;
    units->free += (int64_t)count;
}

/* The GPUs of the whole step go round its nodes. */
static int64_t *deal_gpus(const struct step_size *size)
{
    const StepWish *wish = size->wish;
    int64_t *gpus = NEW_ARRAY(int64_t, size->ledger->count);
    int64_t left = wish->gpus;

    for (size_t i = 0; i < size->ledger->count; i++)
        left -= gpus[i] =
            size->tasks[i] ? MAX(wish->gpus_per_node, size->tasks[i] * wish->gpus_per_task) : 0;
    for (int64_t before = -1; left > 0 && left != before;) {
        before = left;
        for (size_t i = 0; i < size->ledger->count && left > 0; i++)
            if (size->tasks[i] && gpus[i] < available(size, &size->ledger->nodes[i].gpus))
                gpus[i]++, left--;
    }
    return gpus;
}

static void claim(struct ledger *ledger, const struct step_size *size, uint32_t wish_number,
                  StepLaunch *launch)
{
    const StepWish *wish = size->wish;
    int64_t *gpus = deal_gpus(size);

    for (uint32_t i = 0; i < ledger->count; i++) {
        struct ledger_node *node = &ledger->nodes[i];

        if (size->tasks[i] == 0)
            continue;

        StepShare *share = WIRE_NEW(step_share);

        share->node = (uint32_t)launch->n_nodes;
        share->job_node = i;
        share->wish = wish_number;
        share->cpus_per_task = size->cpus_per_task;
        share->job_ncpus = node->cpus.count;
        take(&node->cpus, size->tasks[i] * size->cpus_per_task, !wish->overlaps, &share->cpus,
             &share->n_cpus);
        take(&node->gpus, gpus[i], !wish->overlaps, &share->gpus, &share->n_gpus);
        share->mem_bytes =
            wish->mem_bytes_per_node +
            MIN(wish->mem_bytes_per_cpu, MAX_SIZE_BYTES / (int64_t)MAX(share->n_cpus, 1)) *
                (int64_t)share->n_cpus;
        node->free_mem_bytes -= wish->overlaps ? 0 : share->mem_bytes;
        APPEND(launch->shares, launch->n_shares, share);
        APPEND(launch->nodes, launch->n_nodes, copy_string(node->name));
        APPEND(launch->task_counts, launch->n_task_counts, (uint32_t)size->tasks[i]);
    }
    free(gpus);
}

static void add_rank_nodes(StepLaunch *launch, const StepWish *wish)
{
    uint32_t node = 0;

    for (size_t i = 0; i < wish->n_task_nodes; i++) {
        while (!same(launch->nodes[node], wish->task_nodes[i]))
            node = (node + 1) % (uint32_t)launch->n_nodes;
        APPEND(launch->rank_nodes, launch->n_rank_nodes, node);
    }
}

StepLaunch *ledger_grant(struct ledger *ledger, const StepSpec *spec)
{
    struct step_size sizes[MAX_COMPONENTS];
    size_t count = 0;
    bool fits = true;

    for (; count < spec->n_wishes && fits; count++) {
        sizes[count] = size_of(ledger, spec, spec->wishes[count]);
        sizes[count].minds_claims = !spec->wishes[count]->overlaps;
        fits = deal(&sizes[count], spec->plane);
    }

    StepLaunch *launch = fits ? WIRE_NEW(step_launch) : NULL;

    for (uint32_t i = 0; i < count; i++) {
        if (fits)
            claim(ledger, &sizes[i], i, launch);
        size_free(&sizes[i]);
    }
    if (fits && count == 1)
        add_rank_nodes(launch, spec->wishes[0]);
    return launch;
}

void ledger_release(struct ledger *ledger, const StepSpec *spec, const StepLaunch *launch)
{
    for (size_t i = 0; i < launch->n_shares; i++) {
        const StepShare *share = launch->shares[i];
        struct ledger_node *node = &ledger->nodes[share->job_node];

        if (spec->wishes[share->wish]->overlaps)
            continue;
        give_back(&node->cpus, share->cpus, share->n_cpus);
        give_back(&node->gpus, share->gpus, share->n_gpus);
        node->free_mem_bytes += share->mem_bytes;
    }
}
