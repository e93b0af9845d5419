/* probe_arguments.h - how the agent asks muster-shepherd for a probe in place of an attempt. */
#pragma once

#define PROBE_OPTION "--probe"

enum {
    PROBE_ARGUMENTS = 6
};
