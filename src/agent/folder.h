/* folder.h - an attempt's folder in the spool, which is all that agent and shepherd share. */
#pragma once

#include "base/file.h"
#include "net/host.h"

#define LAUNCH_FILE "launch" /* what to run; written by the agent before it forks */
#define ORDERS_FILE "orders" /* a named pipe, and the shepherd's stdin */
#define STARTED_FILE                                                                               \
    "started"              /* made by the shepherd before the job runs; names its scratch folder */
#define TERMS_FILE "terms" /* written by the agent, again at each change */
#define USE_FILE "use"     /* written by the shepherd, now and then */
#define CALLS_FILE "calls" /* the shepherd's socket, for its tasks */
#define ENDING_FILE "ending" /* left by the shepherd, and kept until the heads have it */

enum order {
    ORDER_NONE,
    ORDER_REVIEW = 'R', /* its terms have changed */
    ORDER_STOP = 'S',   /* SIGTERM, then SIGKILL after the queue's kill_delay */
    ORDER_KILL = 'K',   /* SIGKILL, and the attempt counts as lost */
};

/* Each cluster that a host has belonged to has its own, since their job ids overlap. */
struct path spool_directory(const struct host *host);

struct path attempt_folder(const char *spool, uint64_t job_id, int64_t attempt);

/* The readers return an owned message, or NULL if the file is missing or cut short. */
bool write_launch(const char *folder, const Launch *launch, struct error *error);
Launch *read_launch(const char *folder);
bool write_terms(const char *folder, const Terms *terms, struct error *error);
Terms *read_terms(const char *folder);
bool write_use(const char *folder, const Use *use, struct error *error);
Uses *read_uses(void *host); /* of all the host's attempts */
bool write_ending(const char *folder, const Ending *ending, struct error *error);
Ending *read_ending(const char *folder);

/* Returns -1 if no shepherd is there to read them. */
int open_orders(const char *folder);
void send_order(int fd, enum order order);

/* Kills every attempt in the spool, and waits a while for them to go. For when no agent runs. */
bool kill_all_attempts(const struct host *host, struct error *error);
