/* spool_record.h - an attempt's files in the spool, which are all that agent and shepherd share.
 *
 * The record is named JOB.ATTEMPT, and only grows. A short job needs just two more files beside it,
 * since making and removing files is much of what a short job costs. */
#pragma once

#include <dirent.h>

#include "base/file.h"
#include "net/host.h"

#define ORDERS_FILE ".orders" /* a named pipe, and the shepherd's stdin */
#define CALLS_FILE ".calls"   /* the shepherd's socket, for its tasks */
#define TERMS_FILE ".terms"   /* written by the agent at each change */
#define USE_FILE ".use"       /* written by the shepherd, now and then */
#define STEPS_FILE ".steps"   /* added to by the shepherd, on a job's first node */

#define GUESTS_FILE ".guests" /* exists if a login has joined the job */

/* In the spool. It says which process cannot be killed, and its shepherd holds a lock on it. */
#define STUCK_FILE "stuck"

enum order {
    ORDER_NONE,
    ORDER_REVIEW = 'R', /* its terms have changed */
    ORDER_STOP = 'S',   /* SIGTERM, then SIGKILL after the queue's kill_delay */
    ORDER_KILL = 'K',   /* SIGKILL, and the attempt counts as lost */
};

/* Each cluster that a host has belonged to has its own, since their job ids overlap. */
struct path spool_directory(const struct host *host);

struct path spool_record_path(const char *spool, uint64_t job_id, int64_t attempt);
bool spool_record_name_parse(const char *name, uint64_t *job_id, int64_t *attempt);

/* Fails if the attempt has one already. */
bool spool_record_create(const char *path, const Launch *launch, const Terms *terms,
                         struct error *error);
bool spool_record_add(const char *path, const SpoolRecord *fields, struct error *error);

/* An owned message with all that was written whole, and the latest terms. */
SpoolRecord *spool_record_read(const char *path);

void spool_record_remove(const char *path);

bool write_terms(const char *path, const Terms *terms, struct error *error);
Terms *read_terms(const char *path); /* owned; NULL if they have never changed */
bool write_use(const char *path, const Use *use, struct error *error);
Uses *read_uses(void *host); /* of all the host's attempts */

/* If it fails, the file is as it was. */
bool add_steps(const char *path, const StepBatch *steps);

/* Some from *offset on, which it moves past them. Owned, or NULL if there are none. */
StepBatch *read_steps(const char *path, int64_t *offset);

/* Sets *path to the next record in a listing of the spool, which may be NULL. */
bool next_record(DIR *listing, const char *spool, struct path *path);

/* Returns -1 if no shepherd is there to read them. */
int open_orders(const char *path);
void send_order(int fd, enum order order);

/* Kills every attempt in the spool, and waits a while for them to go. For when no agent runs. */
bool kill_all_attempts(const struct host *host, struct error *error);
