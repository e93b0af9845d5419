#include "model/jobs/footprint.h"

#include "base/alloc.h"
#include "model/resources/amount.h"

static void add_numbers(struct text *key, const int64_t *numbers, size_t count)
{
    text_add(key, numbers, count * sizeof *numbers);
}

static void add_word(struct text *key, const char *word)
{
    text_add(key, word, strlen(word) + 1);
}

static void add_amounts(struct text *key, struct amounts amounts)
{
    for (size_t i = 0; i < amounts.count; i++) {
        add_word(key, amounts.all[i]->name);
        add_word(key, amounts.all[i]->text);
        add_numbers(key, &amounts.all[i]->number, 1);
    }
    add_word(key, "");
}

static void describe(struct text *key, const JobRecord *job)
{
    const int64_t layout[] = {job->needs->arrangement, job->needs->exclusive, job->needs->unit,
                              job->needs->max_units, job->spec->abilities};

    add_numbers(key, layout, COUNT(layout));
    add_word(key, job->queue);
    add_word(key, job->first_queue);
    add_amounts(key, AMOUNTS(job->needs, amounts));
    for (size_t i = 0; i < job->needs->n_chunks; i++) {
        const Chunk *chunk = job->needs->chunks[i];
        const int64_t size[] = {chunk->count, chunk->ncpus, chunk->mem_bytes};

        add_numbers(key, size, COUNT(size));
        add_amounts(key, AMOUNTS(chunk, amounts));
    }
}

struct footprint *footprint_of(struct state *state, const JobRecord *job)
{
    struct text key = {0};

    text_reserve(&key, 128);
    describe(&key, job);

    struct bytes probe = text_bytes(&key);
    struct footprint *footprint = tree_find(&state->footprints, &probe);

    if (!footprint) {
        footprint = allocate(1, sizeof *footprint + key.size);
        footprint->key = (struct bytes){memcpy(footprint + 1, key.data, key.size), key.size};
        footprint->serial = ++state->last_serial;
        tree_insert(&state->footprints, footprint);
    }
    text_free(&key);
    return footprint;
}

void footprint_release(struct state *state, struct footprint *footprint)
{
    if (--footprint->shapes > 0)
        return;
    tree_remove(&state->footprints, footprint);
    free(footprint);
}
