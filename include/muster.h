/* muster.h - the client library of the muster batch scheduler. Link with -lmuster.
 *
 * A handle talks to the relay on this host, which knows who you are and which head leads. Calls
 * block, and wait through a failover. A change is made once, however often it has to be sent. A
 * handle is for one thread at a time. No call prints, exits or touches signals.
 *
 * Strings that the library returns belong to the handle, and last until its next request.
 *
 * Here a job is a list of attributes. muster_jobs.h has the same jobs in types. */
#ifndef MUSTER_H
#define MUSTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define MUSTER_DEFAULT_SOCKET "/run/muster/socket"

enum muster_status {
    MUSTER_OK = 0,

    /* The cluster has refused, and nothing has changed. */
    MUSTER_UNKNOWN_JOB = 1,
    MUSTER_JOB_FINISHED = 2,
    MUSTER_UNKNOWN_QUEUE = 3,
    MUSTER_UNKNOWN_NODE = 4,
    MUSTER_UNKNOWN_ATTRIBUTE = 5,
    MUSTER_UNKNOWN_RESOURCE = 6,
    MUSTER_READ_ONLY = 7,
    MUSTER_BAD_VALUE = 8,
    MUSTER_NOT_PERMITTED = 9,
    MUSTER_EXISTS = 10,
    MUSTER_BUSY = 11,
    MUSTER_QUEUE_DISABLED = 12,
    MUSTER_NO_DEFAULT_QUEUE = 13,
    MUSTER_TOO_LARGE = 14,
    MUSTER_BAD_REQUEST = 15,
    MUSTER_UNKNOWN_HEAD = 16,
    MUSTER_UNSAFE = 17, /* it would put the majority, or acknowledged jobs, at risk */
    MUSTER_OVER_LIMIT = 18,
    MUSTER_NO_ROUTE = 19,
    MUSTER_UNKNOWN_LIMITSET = 20,
    MUSTER_BAD_STATE = 21, /* the job is not in a state for that */
    MUSTER_NO_FILE = 22,
    MUSTER_BAD_TOKEN = 23,
    MUSTER_UNKNOWN_ACCOUNT = 24, /* or one that is not for you */
    MUSTER_UNKNOWN_QOS = 25,     /* the same */
    MUSTER_UNKNOWN_OBJECT = 26,
    MUSTER_FILTERED = 27, /* the message is a submit filter's */
    MUSTER_UNKNOWN_RESERVATION = 28,

    MUSTER_UNREACHABLE = 100,     /* no answer came, and nothing has changed */
    MUSTER_OUTCOME_UNKNOWN = 101, /* no answer came; ask again under the same request id */
    MUSTER_NO_MEMORY = 102,       /* and nothing has changed */
    MUSTER_CANNOT_WRITE = 103,
};

/* Handles */

struct muster;

/* With no `socket`, uses $MUSTER_SOCKET or else the default. Takes its timeout from $MUSTER_TIMEOUT
 * and its request id from $MUSTER_REQUEST_ID. Connects when first used. Returns NULL only for lack
 * of memory. */
struct muster *muster_open(const char *socket);
void muster_close(struct muster *muster);

/* How long each request may wait. The default is 60 seconds. */
void muster_set_timeout(struct muster *muster, double seconds);

/* Names the changes that follow: the first is `id`, the next "`id`+1", and so on. For the server's
 * request_id_duration, the same user's change of the same name gets the first answer again and does
 * nothing. Without this call, a handle makes up an id of its own. */
void muster_set_request_id(struct muster *muster, const char *id);
const char *muster_request_id(const struct muster *muster);

/* Called, at most once a request, when it has waited for longer than a failover takes. */
void muster_on_wait(struct muster *muster, void (*tell)(void *context, const char *why),
                    void *context);

/* What the last request came to. Each is "" if it does not apply. */
const char *muster_message(const struct muster *muster);   /* why it failed, or else a warning */
const char *muster_attribute(const struct muster *muster); /* the one that was refused */
const char *muster_job_id(const struct muster *muster);    /* of the job that it made or missed */

/* Changes */

enum muster_kind {
    MUSTER_SERVER = 0,
    MUSTER_QUEUE = 1,
    MUSTER_NODE = 2,
    MUSTER_JOB = 3,
    MUSTER_HEAD = 4,  /* only in a survey */
    MUSTER_EVENT = 5, /* has "time", "topic" and "text" */
    MUSTER_RESOURCE = 6,
    MUSTER_LIMITSET = 7,
    MUSTER_CHARGE = 8,      /* only from muster_charges() */
    MUSTER_REASON = 9,      /* only from muster_why() */
    MUSTER_DIFFERENCE = 10, /* only from muster_try() */
    MUSTER_TOKEN = 11,      /* has "user", "host", "label", "issued" and "expires" */
    MUSTER_CALLER = 12,     /* you: has "group", "role", and the name of the "token" in use */
    MUSTER_ATTRIBUTE = 13,  /* those of a "server", "queue", "node" or "job", by that name */
    MUSTER_BOOKING = 14,    /* each node, followed by the jobs that run or are reserved on it */
    MUSTER_ACCOUNT = 18,
    MUSTER_ASSOCIATION = 19, /* what is set for one user in an account, by the name ACCOUNT:USER */
    MUSTER_USER = 20,
    MUSTER_QOS = 21,
    MUSTER_FILTER = 22,
    MUSTER_BUDGET =
        23, /* all, or those above the account of that name, or of the filter's first owner */
    MUSTER_FAIR_SHARE = 24, /* each account, followed by its users */
    MUSTER_METER = 25,      /* only from muster_meters() */
    MUSTER_PRIORITY = 26,   /* the factors of each job that waits under multifactor, or of one */
    MUSTER_RESERVATION = 28,
    MUSTER_MAINTENANCE = 29,
};

enum muster_operation {
    MUSTER_SET = 0,
    MUSTER_UNSET = 1,
    MUSTER_ADD = 2,
    MUSTER_SUBTRACT = 3,
};

/* The names and values are those of the manual's page on attributes. */
struct muster_setting {
    const char *name;
    const char *value;
    enum muster_operation operation;
};

#define MUSTER_MAX_SCRIPT_BYTES (8 << 20)

/* What a job runs: either a script, or a command. With a "starter" it has both, and the command is
 * the script's arguments. The lists end with NULL, and may be NULL. */
struct muster_program {
    const char *script;
    size_t script_size;
    const char *const *command;
    const char *const *environment; /* NAME=VALUE */
};

/* On success, muster_job_id() names the job, and it is on a majority of the heads' disks. */
enum muster_status muster_submit(struct muster *muster, const struct muster_program *program,
                                 const struct muster_setting *settings, size_t count);

enum {
    MUSTER_DELETE_FORCE = 1,   /* do not wait for its node to confirm that it has ended */
    MUSTER_DELETE_HISTORY = 2, /* if it has finished, destroy its record */
};

enum muster_status muster_delete_job(struct muster *muster, const char *job, unsigned flags);

/* `holds` is any of the letters "uos". */
enum muster_status muster_hold(struct muster *muster, const char *job, const char *holds);
enum muster_status muster_release(struct muster *muster, const char *job, const char *holds);

/* Sets attributes of a job, all or none. Setting its "queue" moves it. */
enum muster_status muster_alter(struct muster *muster, const char *job,
                                const struct muster_setting *settings, size_t count);

/* For a job that has started, or all such elements of an array. The first puts it back in line. */
enum muster_status muster_rerun(struct muster *muster, const char *job);
enum muster_status muster_signal(struct muster *muster, const char *job, int signal);

enum {
    MUSTER_SUSPEND = -1, /* in place of a signal, for operators */
    MUSTER_RESUME = -2,
};

/* For managers. The server's name may be NULL. All the settings take effect, or none. */
enum muster_status muster_create(struct muster *muster, enum muster_kind kind, const char *name,
                                 const struct muster_setting *settings, size_t count);
enum muster_status muster_set(struct muster *muster, enum muster_kind kind, const char *name,
                              const struct muster_setting *settings, size_t count);
enum muster_status muster_delete(struct muster *muster, enum muster_kind kind, const char *name);

enum muster_action {
    MUSTER_CHANGE = 0,
    MUSTER_CREATE = 1, /* or change, if it exists */
    MUSTER_DELETE = 2,
};

struct muster_step {
    enum muster_action action;
    enum muster_kind kind;
    const char *name;
    const struct muster_setting *settings;
    size_t count;
};

/* All the steps take effect, or none. */
enum muster_status muster_apply(struct muster *muster, const struct muster_step *steps,
                                size_t count);

/* Has the changes that follow travel together, which is many times faster. Each returns MUSTER_OK
 * as soon as the handle has it. They are made in order, and `answered` hears of each in that order,
 * from inside a later call; muster_job_id() and its kin then speak of that one. It must not make
 * requests on the same handle. A call that gets no answer in time gives up all that are open. */
typedef void muster_answered(void *context, enum muster_status status);
void muster_pipeline(struct muster *muster, muster_answered *answered, void *context);

/* Ends the pipeline, once all in it is answered. Until this call, some may not even be sent. */
enum muster_status muster_drain(struct muster *muster);

/* Queries */

enum muster_type {
    MUSTER_TEXT = 0,
    MUSTER_INTEGER = 1,
    MUSTER_BOOLEAN = 2,
    MUSTER_SIZE = 3,      /* bytes */
    MUSTER_DURATION = 4,  /* seconds */
    MUSTER_TIME = 5,      /* milliseconds since 1970 */
    MUSTER_LIST = 6,      /* has items */
    MUSTER_VARIABLES = 7, /* has items, each NAME=VALUE */
    MUSTER_DECIMAL = 8,   /* millionths */
};

struct muster_value {
    const char *name;
    enum muster_type type;
    const char *text; /* any type, as people write it */
    int64_t number;
    const char *const *items;
    size_t item_count;
    bool setting; /* a manager can set it back to this text */
};

struct muster_object {
    enum muster_kind kind;
    const char *name;
    const struct muster_value *values;
    size_t value_count;
};

/* NULL if the object has no such value. */
const struct muster_value *muster_get(const struct muster_object *object, const char *name);

/* The object lasts until the visit returns. The visit must not make requests on the same handle. */
typedef void muster_visit(void *context, const struct muster_object *object);

/* Zeroed, it asks for all unfinished jobs in full. */
struct muster_filter {
    const char *const *owners; /* ended by NULL */
    const char *queue;
    bool history;        /* finished jobs too */
    bool brief;          /* only what a line of a listing needs */
    bool reasons;        /* and with that, "comment" and "estimated.start_time" */
    bool elements;       /* each array is followed by its elements */
    bool skips_pending;  /* but only by those that have started */
    const char *without; /* attributes, joined by commas; "comment" takes the longest */
    const char *states;  /* letters of "job_state" */
    const char *search;  /* a part of "Job_Name", in any letter case */

    /* These work for nodes, bookings and events too. With a limit the call takes one page, of at
     * most so many and perhaps none, and muster_cursor() then says where the next begins. A cursor
     * of "-N" stands before the last N events. With one of "<", jobs come newest first, and without
     * their elements. */
    unsigned limit;
    const char *cursor;
};

/* Visits the object called `name`, or with NULL all of that kind, in order. Each reflects every
 * change that was answered before the call. `filter` and `visit` may be NULL. */
enum muster_status muster_list(struct muster *muster, enum muster_kind kind, const char *name,
                               const struct muster_filter *filter, muster_visit *visit,
                               void *context);

/* "" after the last page. */
const char *muster_cursor(const struct muster *muster);

/* Visits the job in brief again and again, until its "job_state" is one of those letters. `visit`
 * may be NULL. */
enum muster_status muster_await(struct muster *muster, const char *job, const char *states,
                                muster_visit *visit, void *context);

/* Visits one object that says why the job waits, or why it got its nodes. Its "sentences" are for
 * people; the manual lists the other values. */
enum muster_status muster_why(struct muster *muster, const char *job, muster_visit *visit,
                              void *context);

/* Visits the sums of the charges for each hour that begins in [from_ms, until_ms), one for each
 * "user", "group", "account" and "queue" whose jobs ended in it. They have "hour", "jobs",
 * "charged_core_seconds", "core_ms" and "cput_ms". */
enum muster_status muster_charges(struct muster *muster, int64_t from_ms, int64_t until_ms,
                                  muster_visit *visit, void *context);

/* Visits what each "user" has held in the account of the object's name between two whole hours, in
 * "cpu_seconds", "gpu_seconds", "mem_mb_seconds" and "billing_seconds". A job counts in the hours
 * in which it ran. An object with no name is what the cluster had, with its "down_cpu_seconds". */
enum muster_status muster_meters(struct muster *muster, int64_t from_ms, int64_t until_ms,
                                 muster_visit *visit, void *context);

/* Changes nothing, and visits what muster_apply() would come to. Each object has a "text", and is
 * called "error" or "warning", with the index of its "step", or "removed" or "added". */
enum muster_status muster_try(struct muster *muster, const struct muster_step *steps, size_t count,
                              muster_visit *visit, void *context);

/* Visits the server, each head and each node, as far as the relay can learn of them in a second.
 * It needs no leader. The server has a "leader" value only if one leads. */
enum muster_status muster_survey(struct muster *muster, muster_visit *visit, void *context);

/* Tokens: secrets that stand for the user who got them, with exactly that user's rights. */

#define MUSTER_TOKEN_SIZE 56

enum muster_status muster_issue_token(struct muster *muster, int64_t lifetime_s, const char *label,
                                      char token[MUSTER_TOKEN_SIZE]);
enum muster_status muster_revoke_token(struct muster *muster, const char *name);

/* The requests that follow are the token's user's, or with NULL the process's own again. A survey
 * is the same for everyone, and does not look at it. */
void muster_set_token(struct muster *muster, const char *token);

/* Tasks: programs that a job's owner runs on its nodes, confined and accounted with it. They run on
 * through any failure of heads, and no output is lost or repeated. One thread may read while
 * another, with its own handle and its own copy of the started task, does the rest. */

/* Zeroed but for its first two fields, it has not been started. */
struct muster_task {
    const char *job;
    const char *node; /* NULL for the job's first */
    uint64_t id, input_offset, output_offsets[2];
    bool ended;
    int exit_status; /* once it has ended; 256 + N after signal N */
};

struct muster_task_program {
    const char *const *command;     /* NULL for the owner's login shell */
    const char *const *environment; /* on top of the job's */
    bool terminal;
    bool is_job; /* it is what an interactive job waits for, and ends with */
    unsigned rows, columns;
};

/* `stream` is 1 for stdout and 2 for stderr. */
typedef void muster_output(void *context, int stream, const void *data, size_t size);

enum muster_status muster_task_start(struct muster *muster, struct muster_task *task,
                                     const struct muster_task_program *what);

/* Waits for output, the task's end, or a few seconds. Call it until the task has `ended`. */
enum muster_status muster_task_read(struct muster *muster, struct muster_task *task,
                                    muster_output *output, void *context);

/* A size of 0 ends its input. */
enum muster_status muster_task_write(struct muster *muster, struct muster_task *task,
                                     const void *data, size_t size);
enum muster_status muster_task_signal(struct muster *muster, const struct muster_task *task,
                                      int signal);
enum muster_status muster_task_resize(struct muster *muster, const struct muster_task *task,
                                      unsigned rows, unsigned columns);

/* Passes on a part of a job's output file from `offset` on, read on its first node. At its end
 * there is none. */
enum muster_status muster_read_output(struct muster *muster, const char *job, int stream,
                                      uint64_t offset, muster_output *output, void *context);

/* Operating the heads. These are for managers. Each returns once the cluster has agreed to do it;
 * a survey shows when it is done. */

/* With no `address`, the head must be running, and so has told the leader its own. */
enum muster_status muster_add_head(struct muster *muster, const char *name, const char *address);
enum muster_status muster_remove_head(struct muster *muster, const char *name);
enum muster_status muster_transfer(struct muster *muster, const char *to);

/* Has one head of a bare pair go on alone. The other must never be told the same. */
enum muster_status muster_take_over(struct muster *muster, const char *head);

enum muster_fault {
    MUSTER_CRASH = 3,
    MUSTER_FREEZE = 4,
    MUSTER_ISOLATE = 5,
};

/* Has the leader, which must be the one named, suffer a fault for a few seconds. It recovers by
 * itself. */
enum muster_status muster_rehearse(struct muster *muster, const char *leader,
                                   enum muster_fault fault);

/* Refuses these certificates of `host` from now on. `of_head` has all other hosts refuse them too.
 */
enum muster_status muster_revoke(struct muster *muster, const char *host, const uint64_t *serials,
                                 size_t count, bool of_head);

/* Replaces the contents of the regular file `fd` with a backup that holds every change answered
 * before the call. It does not sync the file. */
enum muster_status muster_backup(struct muster *muster, int fd);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
