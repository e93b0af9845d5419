/* ledger.h - which of a job's CPUs, GPUs and memory its steps have claimed, and what the next one
 * gets. */
#pragma once

#include "base/error.h"
#include "wire/wire.h"

struct units {
    int64_t count, free;
    bool *is_claimed;
};

struct ledger_node {
    const char *name;
    int64_t component;
    struct units cpus, gpus;
    int64_t mem_bytes, free_mem_bytes; /* the first is 0 if the job has no limit */
};

/* Starts out zeroed. */
struct ledger {
    struct ledger_node *nodes;
    size_t count;
};

struct node_holding {
    int64_t component, ncpus, ngpus, mem_bytes;
};

/* Adds to what the job has of that node, whose name must last. It is for before the first step. */
void ledger_add(struct ledger *ledger, const char *name, struct node_holding holding);
void ledger_free(struct ledger *ledger);

/* Whether the step would fit if it were the only one. */
bool ledger_admits(const struct ledger *ledger, const StepSpec *spec, struct error *error);

/* Returns an owned launch with no spec, or NULL if the step must wait. */
StepLaunch *ledger_grant(struct ledger *ledger, const StepSpec *spec);
void ledger_release(struct ledger *ledger, const StepSpec *spec, const StepLaunch *launch);
