/* channel.h - streams to and from launchers on a job's nodes, many at once over one connection to
 * this host's relay.
 *
 * They are made of calls to tasks, each of which is repeated until it is answered. So no byte is
 * lost or doubled, whatever restarts in between. */
#pragma once

#include "base/error.h"
#include "step/readiness.h"
#include "wire/wire.h"

struct repeated_call {
    uint64_t serial; /* 0 unless one is under way */
    int64_t due_ms;  /* when that is given up, or the next may be made */
    int64_t pause_ms;
};

struct channel {
    struct text unsent;     /* the caller adds to it, */
    struct text received;   /* takes from this, */
    struct text complaints; /* and from this, which is the launcher's stderr */
    bool is_paused;         /* set by the caller while it wants no more */

    bool is_heard, waits; /* the second for room, as a step */
    bool is_over;
    Status status; /* once it is over, with the next two */
    char *refusal;
    int64_t exit_status;

    TaskCall *start; /* owned */
    uint64_t input_offset, offsets[2];
    struct repeated_call listening, sending;
};

struct channels {
    struct channel **all;
    size_t count;
    const char *socket;
    int fd;
    int64_t redial_ms;
    bool has_connected;
    uint64_t last_serial;
    struct text in, out;
    struct error trouble; /* what the calls wait for, if anything */
};

struct channels channels_new(const char *socket);
void channels_free(struct channels *channels);

/* Copies the call, which has a `task` and starts a step or a branch. */
struct channel *channel_open(struct channels *channels, const TaskCall *start);
uint64_t new_task_id(void);

/* Call before each turn. The channels change during it. */
void channels_prepare(struct channels *channels, struct readiness *turn);
