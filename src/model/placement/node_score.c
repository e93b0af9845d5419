#include "model/placement/node_score.h"

#include <inttypes.h>
#include <sys/param.h>

#include "model/resources/amount.h"
#include "model/resources/gpu_types.h"

enum {
    FULL_LOAD = 1 << 20
};

struct memory_baseline memory_baseline_for(const struct fit_request *request,
                                           const struct room *room)
{
    struct memory_baseline plain = {INT64_MAX, INT64_MAX};

    for (size_t i = 0; i < room->count; i++) {
        if (room->repeats && room->repeats[i])
            continue;

        const int64_t *capacity = room->nodes[i]->capacity.of;

        if (!node_serves(room->nodes[i], request->partition) || !capacity[NCPUS] || !capacity[MEM])
            continue;
        plain.mem_bytes = MIN(plain.mem_bytes, capacity[MEM]);
        plain.mem_bytes_per_cpu = MIN(plain.mem_bytes_per_cpu, capacity[MEM] / capacity[NCPUS]);
    }
    plain.mem_bytes_per_cpu = MAX(plain.mem_bytes_per_cpu, 1);
    return plain;
}

/* How many times over the node has twice the plainest memory, both in all and to a CPU. A node that
 * is merely larger is as plain as a small one. Kernels keep a few percent back, hence the margin.
 */
static int64_t memory_class(const struct node *node, struct memory_baseline plain)
{
    int64_t mem_bytes = node->capacity.of[MEM] + node->capacity.of[MEM] / 16;
    int64_t doublings = 0;

    if (mem_bytes / 2 < plain.mem_bytes)
        return 0;
    for (int64_t ratio = MIN(mem_bytes / plain.mem_bytes,
                             mem_bytes / node->capacity.of[NCPUS] / plain.mem_bytes_per_cpu);
         ratio >= 2; ratio /= 2)
        doublings++;
    return doublings;
}

/* Nodes of one make differ by a few megabytes, which must not decide between them. */
static int64_t whole_gib(int64_t bytes)
{
    return (bytes + GIB / 2) / GIB;
}

struct node_score node_score_of(const struct fit_request *request, size_t chunk,
                                const struct node *node, const int64_t *slots,
                                struct memory_baseline plain)
{
    const int64_t *capacity = node->capacity.of;
    struct node_score score = {node};

    if (request->familiar) {
        score.of[IS_UNFAMILIAR] = !request->familiar[node->index];
        score.of[LACK_OF_PARTS] =
            -MIN(parts_on(request, chunk, node, slots, false), parts_requested(request, chunk));
    }
    score.of[LOW_PRIORITY] = -node->record->priority;
    score.of[IDLE_GPUS] = capacity[NGPUS] > 0 && !chunk_gpus(request->needs->chunks[chunk]);
    score.of[MEMORY_CLASS] = memory_class(node, plain);
    if (request->order == ORDER_PACK) {
        score.of[BY_ORDER_CPUS] = slots[NCPUS];
        score.of[BY_ORDER_MEMORY] = whole_gib(slots[MEM]);
    } else if (request->order == ORDER_SPREAD) {
        score.of[BY_ORDER_CPUS] = (capacity[NCPUS] - slots[NCPUS]) * FULL_LOAD / capacity[NCPUS];
    } else if (request->order == ORDER_LARGEST) {
        score.of[BY_ORDER_CPUS] = -capacity[NCPUS];
        score.of[BY_ORDER_MEMORY] = -whole_gib(capacity[MEM]);
    }
    return score;
}

static enum criterion deciding(const struct node_score *a, const struct node_score *b)
{
    enum criterion criterion = 0;

    while (criterion < CRITERION_COUNT && a->of[criterion] == b->of[criterion])
        criterion++;
    return criterion;
}

int by_node_class(const void *left, const void *right)
{
    return deciding(left, right) < BY_ORDER_CPUS ? by_node_score(left, right) : 0;
}

int by_node_score(const void *left, const void *right)
{
    const struct node_score *a = left;
    const struct node_score *b = right;
    enum criterion criterion = deciding(a, b);

    return criterion < CRITERION_COUNT ? COMPARE(a->of[criterion], b->of[criterion])
                                       : COMPARE(a->node->index, b->node->index);
}

static void tell_order(struct text *to, enum node_order order, bool by_cpus, int64_t its,
                       int64_t winners)
{
    const char *unit = by_cpus ? " CPUs" : "gb";

    if (order == ORDER_SPREAD)
        text_printf(to, "was %.0f%% loaded, against %.0f%%", 100.0 * (double)its / FULL_LOAD,
                    100.0 * (double)winners / FULL_LOAD);
    else if (order == ORDER_PACK)
        text_printf(to, "was a looser fit, with %" PRId64 "%s free against %" PRId64, its, unit,
                    winners);
    else
        text_printf(to, "is smaller, with %" PRId64 "%s against %" PRId64, -its, unit, -winners);
}

void tell_why_it_lost(struct text *to, const struct fit_request *request,
                      const struct node_score *loser, const struct node_score *winner)
{
    enum criterion criterion = deciding(loser, winner);

    switch (criterion) {
    case IS_UNFAMILIAR:
    case LACK_OF_PARTS:
        text_printf(to, "would have spread the jobs over more nodes than their limit allows");
        return;
    case IDLE_GPUS:
        text_printf(to, "has GPUs, which are kept for jobs that need them");
        return;
    case MEMORY_CLASS:
        text_printf(to, "has big memory, which is kept for jobs that need it");
        return;
    case CRITERION_COUNT:
        text_printf(to, "was as good as %s, which comes first by name", winner->node->name);
        return;
    case LOW_PRIORITY:
        text_printf(to, "has priority %" PRId64 ", against %" PRId64, -loser->of[criterion],
                    -winner->of[criterion]);
        break;
    default:
        tell_order(to, request->order, criterion == BY_ORDER_CPUS, loser->of[criterion],
                   winner->of[criterion]);
    }
    text_printf(to, " on %s", winner->node->name);
}
