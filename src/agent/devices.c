#include "agent/devices.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "node/node_share.h"

/* In the order in which they are given out. */
enum standing {
    FREE,
    OF_SUSPENDED,
    TAKEN,
    OURS, /* already, and so never again */
};

static void mark(uint8_t *standings, size_t size, const uint32_t *numbers, size_t count,
                 enum standing standing)
{
    for (size_t i = 0; i < count; i++)
        if (numbers[i] < size)
            standings[numbers[i]] = MAX(standings[numbers[i]], (uint8_t)standing);
}

static uint8_t *survey(const struct tree *attempts, size_t size, bool of_gpus)
{
    uint8_t *standings = NEW_ARRAY(uint8_t, size);

    TREE_EACH (const struct attempt, attempt, attempts) {
        const Terms *terms = attempt->terms;

        if (!terms || attempt->ending || attempt->order == ORDER_KILL)
            continue;
        if (of_gpus)
            mark(standings, size, terms->gpus, terms->n_gpus, TAKEN);
        else
            mark(standings, size, terms->cpus, terms->n_cpus,
                 terms->suspended ? OF_SUSPENDED : TAKEN);
    }
    return standings;
}

/* The start of `count` free neighbours that is a multiple of `alignment`, or `size`. */
static size_t find_run(const uint8_t *standings, size_t size, size_t count, size_t alignment)
{
    for (size_t i = 0, start = 0; i < size; i++) {
        if (standings[i] != FREE)
            start = roundup(i + 1, alignment);
        else if (i + 1 == start + count)
            return start;
    }
    return size;
}

/* Neighbours share caches and a socket, so a run is best, and one that is aligned better still. */
static void choose(const uint8_t *standings, size_t size, size_t count, uint32_t **numbers,
                   size_t *chosen)
{
    size_t start = count ? find_run(standings, size, count, count) : size;

    if (start == size && count)
        start = find_run(standings, size, count, 1);
    *chosen = 0;
    for (enum standing standing = FREE; standing <= TAKEN; standing++)
        for (size_t i = start < size ? start : 0; i < size && *chosen < count; i++)
            if (standings[i] == standing)
                APPEND(*numbers, *chosen, (uint32_t)i);
}

/* Adds up to `wanted` from among `count` GPUs, and marks them. */
static void take_gpus(uint8_t *standings, size_t first, size_t count, size_t wanted, Terms *terms)
{
    uint32_t *numbers = NULL;
    size_t chosen;

    choose(standings + first, count, wanted, &numbers, &chosen);
    for (size_t i = 0; i < chosen; i++) {
        APPEND(terms->gpus, terms->n_gpus, (uint32_t)first + numbers[i]);
        standings[first + numbers[i]] = OURS;
    }
    free(numbers);
}

static void choose_gpus(uint8_t *standings, const Launch *launch, size_t wanted, Terms *terms)
{
    terms->n_gpus = 0;
    for (size_t i = 0; i < launch->n_gpu_lots; i++) {
        const GpuLot *lot = launch->gpu_lots[i];

        if ((int64_t)lot->first + lot->count <= terms->node_ngpus)
            take_gpus(standings, lot->first, lot->count, lot->wanted, terms);
    }
    take_gpus(standings, 0, (size_t)terms->node_ngpus, wanted - MIN(wanted, terms->n_gpus), terms);
}

void assign_devices(const struct tree *attempts, const Launch *launch, Terms *terms)
{
    struct node_share share = node_share_of(launch);
    uint8_t *cpus = survey(attempts, (size_t)terms->node_ncpus, false);
    uint8_t *gpus = survey(attempts, (size_t)terms->node_ngpus, true);

    choose(cpus, (size_t)terms->node_ncpus,
           (size_t)(launch->job->exclusive ? terms->node_ncpus : share.ncpus), &terms->cpus,
           &terms->n_cpus);
    choose_gpus(gpus, launch, (size_t)share.ngpus, terms);
    free(cpus);
    free(gpus);
}

void reassign_cpus(const struct tree *attempts, Terms *terms)
{
    size_t size = (size_t)terms->node_ncpus;
    uint8_t *cpus = survey(attempts, size, false);
    bool is_crowded = false;

    for (size_t i = 0; i < terms->n_cpus; i++)
        is_crowded |= terms->cpus[i] < size && cpus[terms->cpus[i]] == TAKEN;
    if (is_crowded)
        choose(cpus, size, terms->n_cpus, &terms->cpus, &terms->n_cpus);
    free(cpus);
}
