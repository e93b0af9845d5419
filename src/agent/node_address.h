/* node_address.h - where an agent takes calls from other hosts. */
#pragma once

#include "net/host.h"

struct node_address {
    char bound[300];
    char told[300]; /* to the leader, as an AgentRecord has it */
};

struct node_address node_address_of(const struct host *host);
