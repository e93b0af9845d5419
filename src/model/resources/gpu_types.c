#include "model/resources/gpu_types.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    UNCOUNTED = -1
};

size_t gpu_types_find(const struct gpu_types *types, const char *name)
{
    size_t i = 0;

    while (i < types->count && !same_ignoring_case(types->all[i].name, name))
        i++;
    return i;
}

/* A type's name may hold colons too, so only a number at the end is its count. */
static int64_t cut_count(char *item)
{
    char *colon = strrchr(item, ':');

    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, DIGITS)])
        return UNCOUNTED;
    *colon = '\0';
    return MIN(strtoll(colon + 1, NULL, 10), MAX_CPUS);
}

static void add(struct gpu_types *types, const char *name, int64_t count)
{
    size_t i = gpu_types_find(types, name);

    if (i == MAX_GPU_TYPES)
        return;
    if (i == types->count)
        snprintf(types->all[types->count++].name, sizeof types->all[i].name, "%.*s",
                 MAX_NAME_LENGTH, name);
    types->all[i].count += count;
}

static const char *list_in(struct amounts amounts)
{
    const Amount *types = amounts_find(amounts, "gpu_type");

    return types ? types->text : "";
}

struct gpu_types gpu_types_available(struct amounts available, int64_t ngpus)
{
    struct gpu_types types = {0};
    int64_t uncounted = 0, spare = ngpus;

    EACH_ITEM (item, list_in(available)) {
        int64_t count = cut_count(item.text);

        uncounted += count == UNCOUNTED;
        spare -= MAX(count, 0);
    }
    EACH_ITEM (item, list_in(available)) {
        int64_t count = cut_count(item.text);

        if (count == UNCOUNTED) {
            count = howmany(MAX(spare, 0), MAX(uncounted, 1));
            spare -= count;
            uncounted--;
        }
        add(&types, item.text, MIN(count, ngpus));
        ngpus -= MIN(count, ngpus);
    }
    return types;
}

struct gpu_types gpu_types_asked(const Chunk *chunk, int64_t ngpus)
{
    struct gpu_types types = {0};
    int64_t total = 0;

    EACH_ITEM (item, list_in(AMOUNTS(chunk, amounts))) {
        int64_t count = cut_count(item.text);

        add(&types, item.text, MAX(count, 1));
        total += MAX(count, 1);
    }
    for (size_t i = 0; i < types.count && total > 0; i++) {
        int64_t weight = types.all[i].count;

        types.all[i].count = ngpus * weight / total;
        ngpus -= types.all[i].count;
        total -= weight;
    }
    return types;
}

int64_t chunk_gpus(const Chunk *chunk)
{
    const Amount *gpus = amounts_find(AMOUNTS(chunk, amounts), "ngpus");

    return gpus ? gpus->number : 0;
}
