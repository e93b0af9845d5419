/* resource.h - what nodes and the cluster have, and jobs ask for. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/slots.h"

struct state;

enum level {
    OF_NODE,    /* nodes have it, and a chunk asks for it */
    OF_CLUSTER, /* the server has it, and a job asks for it */
    OF_EITHER,  /* a site's that is defined with no flag */
    OF_CHUNK,   /* it only describes a chunk */
    OF_JOB,     /* it only describes a job */
    COUNTED,    /* nobody asks for it, but it can be limited */
};

/* Of a resource that a site defines. */
enum resource_type {
    BOOLEAN_RESOURCE,
    LONG_RESOURCE,
    FLOAT_RESOURCE,
    SIZE_RESOURCE,
    STRING_RESOURCE,
    STRING_ARRAY_RESOURCE,
};

extern const char *const resource_type_words[];

struct resource {
    const char *name;
    Type type;
    enum level level;
    bool consumable;
    uint32_t slot;
    int64_t min, max; /* of a number; max 0 is the type's own */
};

/* Finds a resource of muster's or of the site's, in any letter case. */
struct outcome resource_find(const struct state *state, const char *name, struct resource *found);
bool resource_is_built_in(const char *name);
struct resource resource_defined_by(const ResourceRecord *record);

/* The consumable in a slot that is in use. */
struct resource resource_in(const struct state *state, uint32_t slot);
