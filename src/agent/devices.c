#include "agent/devices.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "node/node_share.h"

/* In the order in which they are given out. */
enum standing {
    FREE,
    AFAR, /* free, but not at the sockets that the leader has chosen */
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

/* Their numbers change when one falls off. */
static void mark_found(uint8_t *standings, size_t size, const Gpus *found, const Terms *terms)
{
    for (size_t i = 0; i < MIN(size, found->n_all); i++)
        for (size_t j = 0; j < terms->n_found_gpus; j++)
            if (same(found->all[i]->uuid, terms->found_gpus[j]->uuid))
                standings[i] = TAKEN;
}

static uint8_t *survey(const struct tree *attempts, size_t size, bool of_gpus, const Gpus *found)
{
    uint8_t *standings = NEW_ARRAY(uint8_t, size);

    TREE_EACH (const struct attempt, attempt, attempts) {
        const Terms *terms = attempt->terms;

        if (!terms || attempt->ending || attempt->order == ORDER_KILL)
            continue;
        if (of_gpus && found && terms->n_found_gpus)
            mark_found(standings, size, found, terms);
        else if (of_gpus)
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

/* Adds up to `wanted` from among `count` to a list, and marks them. */
static void take(uint8_t *standings, size_t first, size_t count, size_t wanted, uint32_t **list,
                 size_t *length)
{
    uint32_t *numbers = NULL;
    size_t chosen;

    choose(standings + first, count, wanted, &numbers, &chosen);
    for (size_t i = 0; i < chosen; i++) {
        APPEND(*list, *length, (uint32_t)first + numbers[i]);
        standings[first + numbers[i]] = OURS;
    }
    free(numbers);
}

/* As many at each socket as the leader has said, and the rest anywhere. */
static void choose_cpus(uint8_t *standings, size_t count, Terms *terms)
{
    size_t size = (size_t)terms->node_ncpus,
           socket_size = terms->n_socket_cpus ? size / terms->n_socket_cpus : 0;

    terms->n_cpus = 0;
    for (size_t socket = 0; socket < terms->n_socket_cpus; socket++) {
        size_t first = socket * socket_size, unused = 0;

        for (size_t i = first; i < first + socket_size; i++)
            unused += standings[i] < TAKEN;
        take(standings, first, socket_size,
             MIN(MIN((size_t)terms->socket_cpus[socket], unused), count - terms->n_cpus),
             &terms->cpus, &terms->n_cpus);
    }
    take(standings, 0, size, count - terms->n_cpus, &terms->cpus, &terms->n_cpus);
}

/* The socket of the first processor beside it; or if that is not known, `sockets`. */
static size_t socket_of(const Gpu *gpu, const Launch *local, size_t sockets)
{
    for (size_t i = 0; i < local->n_processors && *gpu->processors; i++)
        if (local->processors[i] == strtoul(gpu->processors, NULL, 10))
            return i * sockets / local->n_processors;
    return sockets;
}

int64_t *gpus_at_sockets(const Gpus *found, const Launch *local, int64_t sockets, size_t *count)
{
    *count = found && found->n_all && sockets > 1 ? (size_t)sockets : 0;

    int64_t *counts = NEW_ARRAY(int64_t, *count + 1);

    for (size_t i = 0; *count && i < found->n_all; i++)
        counts[socket_of(found->all[i], local, *count)]++;
    return counts;
}

static void mark_afar(uint8_t *standings, const Gpus *found, const Launch *local,
                      const Terms *terms)
{
    int64_t *near = NEW_ARRAY(int64_t, terms->n_socket_gpus + 1);

    for (size_t i = 0; terms->n_socket_gpus && i < (size_t)terms->node_ngpus; i++) {
        size_t socket = socket_of(found->all[i], local, terms->n_socket_gpus);

        if (standings[i] == FREE &&
            (socket == terms->n_socket_gpus || near[socket]++ >= terms->socket_gpus[socket]))
            standings[i] = AFAR;
    }
    free(near);
}

static void choose_gpus(uint8_t *standings, const Launch *launch, size_t wanted, Terms *terms)
{
    terms->n_gpus = 0;
    for (size_t i = 0; i < launch->n_gpu_lots; i++) {
        const GpuLot *lot = launch->gpu_lots[i];

        if ((int64_t)lot->first + lot->count <= terms->node_ngpus)
            take(standings, lot->first, lot->count, lot->wanted, &terms->gpus, &terms->n_gpus);
    }
    take(standings, 0, (size_t)terms->node_ngpus, wanted - MIN(wanted, terms->n_gpus), &terms->gpus,
         &terms->n_gpus);
}

static void name_gpus(const Gpus *found, const uint8_t *standings, Terms *terms)
{
    for (size_t i = 0; i < terms->n_gpus; i++)
        APPEND(terms->found_gpus, terms->n_found_gpus, wire_copy(found->all[terms->gpus[i]]));
    for (size_t i = 0; i < found->n_all; i++)
        for (size_t j = 0; j < found->all[i]->n_devices &&
                           ((int64_t)i >= terms->node_ngpus || standings[i] != OURS);
             j++)
            APPEND(terms->other_devices, terms->n_other_devices,
                   copy_string(found->all[i]->devices[j]));
}

bool assign_devices(const struct tree *attempts, const Launch *launch, const Gpus *found,
                    const Launch *local, Terms *terms)
{
    struct node_share share = node_share_of(launch);

    if (found)
        terms->node_ngpus = MIN(terms->node_ngpus, (int64_t)found->n_all);

    uint8_t *cpus = survey(attempts, (size_t)terms->node_ncpus, false, NULL);
    uint8_t *gpus = survey(attempts, (size_t)terms->node_ngpus, true, found);

    choose_cpus(cpus, (size_t)(launch->job->exclusive ? terms->node_ncpus : share.ncpus), terms);
    if (found)
        mark_afar(gpus, found, local, terms);
    choose_gpus(gpus, launch, (size_t)share.ngpus, terms);
    if (found)
        name_gpus(found, gpus, terms);
    free(cpus);
    free(gpus);
    return !found || (int64_t)terms->n_gpus == share.ngpus;
}

void reassign_cpus(const struct tree *attempts, Terms *terms)
{
    size_t size = (size_t)terms->node_ncpus;
    uint8_t *cpus = survey(attempts, size, false, NULL);
    bool is_crowded = false;

    for (size_t i = 0; i < terms->n_cpus; i++)
        is_crowded |= terms->cpus[i] < size && cpus[terms->cpus[i]] == TAKEN;
    if (is_crowded)
        choose_cpus(cpus, terms->n_cpus, terms);
    free(cpus);
}

char *gpu_types_in(const Gpus *found)
{
    struct text types = {0};

    for (size_t first = 0, end; found && first < found->n_all && *found->all[first]->type;
         first = end) {
        for (end = first;
             end < found->n_all && same(found->all[end]->type, found->all[first]->type);)
            end++;
        text_printf(&types, "%s%.20s", first ? "," : "", found->all[first]->type);
        if (end - first < found->n_all)
            text_printf(&types, ":%zu", end - first);
    }
    return text_take(&types);
}
