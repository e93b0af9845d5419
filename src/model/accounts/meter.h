/* meter.h - what each user has held in each account, as running totals.
 *
 * A meter has one reading for each hour in which its rates changed. So the use in any period is the
 * difference of two readings, however many jobs ran, and a job counts in the hours in which it ran.
 * The meter with no account and no user counts the CPUs and GPUs that the cluster had. */
#pragma once

#include "model/state/state.h"

enum metered {
    METERED_CPUS,
    METERED_GPUS,
    METERED_MEM_MB,
    METERED_MILLIBILLING,
    METERED_CPUS_DOWN, /* only of the cluster */
    METERED_COUNT,
};

/* Call when a job has taken its CPUs, and with -1 before it gives them back. */
void meter_job(struct state *state, const struct job *job, int64_t times);

/* Call after each command. */
void meter_capacity(struct state *state);

struct meter_use {
    const char *account, *user; /* they point into the cursor */
    int64_t seconds[METERED_COUNT];
};

/* The key that stands after that meter. */
struct key meter_cursor(const char *account, const char *user);

/* Moves on to the next meter, and gives its use between two whole hours. A cursor starts as the
 * bare shelf. */
bool next_meter(const struct state *state, struct key *cursor, int64_t from_ms, int64_t until_ms,
                int64_t now_ms, struct meter_use *use);
