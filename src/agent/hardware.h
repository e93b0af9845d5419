/* hardware.h - what this node has to offer. */
#pragma once

#include "net/host.h"

/* Figures in the configuration stand in place of those detected. The caller owns the result. */
Machine *describe_machine(const struct host *host, struct error *error);
