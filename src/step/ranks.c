#include "step/ranks.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"

struct ranks ranks_of(const StepLaunch *launch, int64_t plane)
{
    uint32_t *dealt = NEW_ARRAY(uint32_t, launch->n_task_counts);
    uint32_t total = 0;

    for (size_t i = 0; i < launch->n_task_counts; i++)
        total += launch->task_counts[i];

    struct ranks ranks = {NEW_ARRAY(uint32_t, total)};

    for (; ranks.count < MIN(launch->n_rank_nodes, total); ranks.count++)
        ranks.nodes[ranks.count] = launch->rank_nodes[ranks.count];
    while (ranks.count < total)
        for (uint32_t node = 0; node < launch->n_task_counts; node++)
            for (int64_t run = 0;
                 (!plane || run < plane) && dealt[node] < launch->task_counts[node];
                 run++, dealt[node]++)
                ranks.nodes[ranks.count++] = node;
    free(dealt);
    return ranks;
}

size_t print_ranks(struct text *to, uint32_t count, rank_test *passes, const void *context)
{
    size_t found = 0;

    for (uint32_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && passes(context, end);)
            end++;
        if (end > first)
            text_printf(to, "%s%" PRIu32, found ? "," : "", first);
        if (end > first + 1)
            text_printf(to, "-%" PRIu32, end - 1);
        found += end - first;
    }
    return found;
}
