#include "model/resources/resource.h"

#include <assert.h>

#include "base/alloc.h"
#include "model/state/choice.h"
#include "model/state/format.h"
#include "model/state/state.h"

static const struct resource built_in[] = {
    [NCPUS] = {"ncpus", TYPE__INTEGER, OF_NODE, true, NCPUS, 1, MAX_CPUS},
    [MEM] = {"mem", TYPE__SIZE, OF_NODE, true, MEM},
    [NGPUS] = {"ngpus", TYPE__INTEGER, OF_NODE, true, NGPUS, 0, MAX_CPUS},
    {"walltime", TYPE__DURATION, OF_JOB, .min = 1},
    {"select", TYPE__TEXT, OF_JOB},
    {"place", TYPE__TEXT, OF_JOB},
    {"cput", TYPE__DURATION, OF_JOB, .min = 1},
    {"host", TYPE__TEXT, OF_NODE},
    {"not_hosts", TYPE__TEXT, OF_NODE},
    {"mpiprocs", TYPE__INTEGER, OF_CHUNK, .min = 1, .max = MAX_CPUS},
    {"ompthreads", TYPE__INTEGER, OF_CHUNK, .min = 1, .max = MAX_CPUS},
    {"nodes", TYPE__TEXT, OF_JOB},
    {"cores", TYPE__TEXT, OF_JOB},
    {"sockets", TYPE__TEXT, OF_JOB},
    {"hosts", TYPE__TEXT, OF_JOB},
    {"procs", TYPE__TEXT, OF_JOB},
    {"pmem", TYPE__SIZE, OF_CHUNK},
    {"nodect", TYPE__INTEGER, COUNTED},
};

/* Since format 2 these need no definition. Sites had made their own before, and those come first.
 */
static const struct resource implied[] = {
    {"features", TYPE__LIST, OF_NODE},
    {"gpu_type", TYPE__TEXT, OF_NODE},
    {"tmp_disk", TYPE__SIZE, OF_NODE},
};

static const struct resource *find_implied(const struct state *state, const char *name)
{
    ARRAY_EACH (resource, implied)
        if (format_has(state, 2) && same_ignoring_case(resource->name, name))
            return resource;
    return NULL;
}

static const struct resource *find_built_in(const char *name)
{
    ARRAY_EACH (resource, built_in)
        if (same_ignoring_case(resource->name, name))
            return resource;
    return NULL;
}

bool resource_is_built_in(const char *name)
{
    return find_built_in(name);
}

const char *const resource_type_words[] = {[BOOLEAN_RESOURCE] = "boolean",
                                           [LONG_RESOURCE] = "long",
                                           [FLOAT_RESOURCE] = "float",
                                           [SIZE_RESOURCE] = "size",
                                           [STRING_RESOURCE] = "string",
                                           [STRING_ARRAY_RESOURCE] = "string_array",
                                           NULL};

struct resource resource_defined_by(const ResourceRecord *record)
{
    static const Type types[] = {
        [BOOLEAN_RESOURCE] = TYPE__BOOLEAN, [LONG_RESOURCE] = TYPE__INTEGER,
        [FLOAT_RESOURCE] = TYPE__DECIMAL,   [SIZE_RESOURCE] = TYPE__SIZE,
        [STRING_RESOURCE] = TYPE__TEXT,     [STRING_ARRAY_RESOURCE] = TYPE__LIST};
    struct resource resource = {record->name, types[CHOSEN(resource_type, record->type)], OF_EITHER,
                                .slot = record->slot};

    if (strpbrk(record->flags, "hn"))
        resource.level = OF_NODE;
    else if (strchr(record->flags, 'q'))
        resource.level = OF_CLUSTER;
    resource.consumable = strpbrk(record->flags, "nq");
    return resource;
}

static struct outcome refuse_unknown(const struct state *state, const char *name)
{
    struct text known = {0};

    ARRAY_EACH (resource, built_in)
        if (resource->level != COUNTED)
            text_printf(&known, "%s%s", known.size ? ", " : "", resource->name);
    ARRAY_EACH (resource, implied)
        if (format_has(state, 2) && !tree_find(&state->definitions, &resource->name))
            text_printf(&known, ", %s", resource->name);
    TREE_EACH (const struct definition, definition, &state->definitions)
        text_printf(&known, ", %s", definition->name);

    struct outcome outcome =
        refuse(STATUS__UNKNOWN_RESOURCE, "%.64s; there are %s", name, known.data);

    text_free(&known);
    return outcome;
}

struct outcome resource_find(const struct state *state, const char *name, struct resource *found)
{
    const struct resource *ours = find_built_in(name);
    const struct definition *theirs = ours ? NULL : tree_find(&state->definitions, &name);

    if (!ours && !theirs)
        ours = find_implied(state, name);
    *found = ours ? *ours : theirs ? resource_defined_by(theirs->record) : (struct resource){name};
    return ours || theirs ? done() : refuse_unknown(state, name);
}

struct resource resource_in(const struct state *state, uint32_t slot)
{
    if (slot < FIRST_SITE_SLOT)
        return built_in[slot];

    const struct definition *definition = tree_first(&state->definitions);

    while (definition && definition->record->slot != slot)
        definition = tree_after(&state->definitions, definition);
    assert(definition);
    return resource_defined_by(definition->record);
}
