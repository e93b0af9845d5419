/* step_limits.h - how much the heads keep of a job's steps. */
#pragma once

enum {
    MAX_KEPT_STEPS = 10000, /* the rest are summed up in one record, of this number */
    MAX_STEP_NAME_LENGTH = 64,
    MAX_STEP_NODES_LENGTH = 1024,
};
