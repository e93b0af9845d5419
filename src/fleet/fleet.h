/* fleet.h - thousands of simulated nodes in one process: real agents with TLS links of their own,
 * on spools that start no process. */

#pragma once

#include "net/host.h"
#include "net/uplink.h"

struct fleet_node {
    struct fleet *fleet;
    struct host host;
    struct uplink *uplink;
    struct agent *agent;
    struct spool *spool;
    struct subscriber subscriber;
    bool has_joined;
};

struct fleet {
    int64_t ncpus;                                              /* of each */
    void (*equip)(struct fleet_node *node);                     /* before it joins; may be NULL */
    void (*planned)(struct fleet_node *node, const Plan *plan); /* may be NULL */

    /* fleet_start() fills in the rest. */
    struct fleet_node *nodes;
    size_t count, started;
};

/* Each node gets a certificate from the authority in that file. They join once the model's loop
 * runs. It ends the program if it fails. */
void fleet_start(struct fleet *fleet, const struct host *model, const char *authority_path,
                 char *const *names, size_t count);
