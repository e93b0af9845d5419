#include "model/resources/chunks.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "model/resources/gpu_types.h"
#include "wire/object.h"

typedef struct outcome term_fn(const struct state *state, Chunk *chunk, const char *name,
                               const char *value, bool first);

Chunk *add_chunk(Needs *needs)
{
    Chunk *chunk = WIRE_NEW(chunk);

    chunk->count = 1;
    chunk->mem_bytes = UNSPECIFIED;
    APPEND(needs->chunks, needs->n_chunks, chunk);
    return chunk;
}

/* NULL for a resource that is kept among the chunk's amounts. */
static int64_t *field_for(const Chunk *chunk, const char *resource)
{
    static const struct {
        const char *name;
        size_t offset;
    } fields[] = {
        {"ncpus", offsetof(Chunk, ncpus)},
        {"mem", offsetof(Chunk, mem_bytes)},
        {"mpiprocs", offsetof(Chunk, mpiprocs)},
        {"ompthreads", offsetof(Chunk, ompthreads)},
    };

    ARRAY_EACH (field, fields)
        if (same(field->name, resource))
            return (int64_t *)((char *)chunk + field->offset);
    return NULL;
}

bool chunk_has(const Chunk *chunk, const char *resource)
{
    const int64_t *field = field_for(chunk, resource);

    if (!field)
        return amounts_find(AMOUNTS(chunk, amounts), resource);
    return *field != (field == &chunk->mem_bytes ? UNSPECIFIED : 0);
}

void chunk_set(Chunk *chunk, Amount *amount)
{
    int64_t *field = field_for(chunk, amount->name);

    if (field) {
        *field = amount->number;
        wire_free(amount);
    } else {
        amounts_put(AMOUNTS_OF(chunk, amounts), amount);
    }
}

static struct outcome set_resource(const struct state *state, Chunk *chunk, const char *name,
                                   const char *value)
{
    struct resource resource;
    struct outcome outcome = resource_find(state, name, &resource);
    Amount *amount;

    if (refused(&outcome))
        return outcome;
    if (resource.level != OF_NODE && resource.level != OF_EITHER && resource.level != OF_CHUNK)
        return refuse(STATUS__BAD_VALUE, "%s is for the whole job; put ',' before it, not ':'",
                      resource.name);
    outcome = amount_parse(&resource, value, &amount);
    if (amount)
        chunk_set(chunk, amount);
    return outcome;
}

static struct outcome set_count(Chunk *chunk, const char *what, const char *text)
{
    struct error error;

    return parse_integer(text, 1, MAX_PARTS, &chunk->count, &error)
               ? done()
               : refuse(STATUS__BAD_VALUE, "%s: %s", what, error.text);
}

static struct outcome select_term(const struct state *state, Chunk *chunk, const char *name,
                                  const char *value, bool first)
{
    if (value && *name)
        return set_resource(state, chunk, name, value);
    if (value || !first)
        return refuse(STATUS__BAD_VALUE,
                      "select: \"%.64s\" is not RESOURCE=VALUE; write it like 2:ncpus=4:mem=8gb",
                      name);
    return set_count(chunk, "select: the number of chunks", name);
}

static struct outcome nodes_term(const struct state *state, Chunk *chunk, const char *name,
                                 const char *value, bool first)
{
    if (!value && first && !name[strspn(name, "-0123456789")])
        return set_count(chunk, "nodes: the number of nodes", name);
    if (!value)
        return first ? set_resource(state, chunk, "host", name)
                     : set_resource(state, chunk, name, "true");
    if (!same_ignoring_case(name, "ppn"))
        return set_resource(state, chunk, same_ignoring_case(name, "gpus") ? "ngpus" : name, value);

    struct outcome outcome = set_resource(state, chunk, "ncpus", value);

    chunk->mpiprocs = chunk->ncpus;
    return outcome;
}

static struct outcome parse_chunk(const struct state *state, Chunk *chunk, char *text,
                                  term_fn *take)
{
    struct outcome outcome = done();

    for (bool first = true; text && !refused(&outcome); first = false) {
        char *value = strsep(&text, ":");
        const char *name = trim(strsep(&value, "="));

        outcome = take(state, chunk, name, value ? unquote(trim(value)) : NULL, first);
    }
    return outcome;
}

static struct outcome parse_chunks(const struct state *state, Needs *needs, const char *text,
                                   term_fn *take)
{
    struct outcome outcome = done();
    char *copy = copy_string(text);

    for (char *rest = copy; rest && !refused(&outcome);) {
        if (needs->n_chunks == MAX_CHUNKS)
            outcome = refuse(STATUS__BAD_VALUE,
                             "more than %d chunks are joined; give equal ones a count", MAX_CHUNKS);
        else
            outcome = parse_chunk(state, add_chunk(needs), strsep(&rest, "+"), take);
    }
    free(copy);
    return outcome;
}

struct outcome select_parse(const struct state *state, Needs *needs, const char *text)
{
    return parse_chunks(state, needs, text, select_term);
}

struct outcome nodes_parse(const struct state *state, Needs *needs, const char *text)
{
    needs->arrangement = ARRANGEMENT__SCATTER;
    return parse_chunks(state, needs, text, nodes_term);
}

struct outcome units_parse(Needs *needs, Unit unit, const Amount *range)
{
    Chunk *chunk = add_chunk(needs);
    char *copy = copy_string(range->text);
    char *most = copy;
    const char *least = trim(strsep(&most, "-"));
    struct error error;
    bool valid = parse_integer(least, 1, MAX_PARTS, &chunk->count, &error) &&
                 parse_integer(most ? trim(most) : least, chunk->count, MAX_PARTS,
                               &needs->max_units, &error);

    free(copy);
    needs->unit = unit;
    chunk->ncpus = 1;
    return valid
               ? done()
               : refuse(STATUS__BAD_VALUE, "%s: %s; write MIN or MIN-MAX", range->name, error.text);
}

int64_t count_parts(const Needs *needs)
{
    int64_t parts = 0;

    for (size_t i = 0; i < needs->n_chunks; i++)
        parts += needs->chunks[i]->count;
    return parts;
}

static void print_amount(struct text *to, const Amount *amount, int64_t times)
{
    text_printf(to, ":%s=%s", amount->name,
                *amount->text ? amount->text
                              : show_typed(amount->type, times * amount->number).text);
}

void print_share(struct text *to, const Chunk *chunk, const Share *share)
{
    text_printf(to, "ncpus=%" PRId64 ":mem=%s", share->count * share->ncpus,
                show_size(share->count * share->mem_bytes).text);
    for (size_t i = 0; i < chunk->n_amounts; i++)
        if (chunk->amounts[i]->consumable &&
            !(share->extra_gpus && chunk->amounts[i]->slot == NGPUS))
            print_amount(to, chunk->amounts[i], share->count);
    if (share->extra_gpus)
        text_printf(to, ":ngpus=%" PRId64, chunk_gpus(chunk) + share->extra_gpus);
}

void print_chunk(struct text *to, const Chunk *chunk)
{
    text_printf(to, "%" PRId64 ":", chunk->count);
    print_share(to, chunk,
                &(Share){.count = 1, .ncpus = chunk->ncpus, .mem_bytes = chunk->mem_bytes});
    for (size_t i = 0; i < chunk->n_amounts; i++)
        if (!chunk->amounts[i]->consumable)
            print_amount(to, chunk->amounts[i], 1);
    if (*chunk->constraint)
        text_printf(to, ":features=%s", chunk->constraint);
    if (chunk->mpiprocs)
        text_printf(to, ":mpiprocs=%" PRId64, chunk->mpiprocs);
    if (chunk->ompthreads)
        text_printf(to, ":ompthreads=%" PRId64, chunk->ompthreads);
}

int64_t least_nodes(const Needs *needs)
{
    return needs->arrangement == ARRANGEMENT__SCATTER || needs->unit == UNIT__HOST
               ? count_parts(needs)
               : 1;
}
