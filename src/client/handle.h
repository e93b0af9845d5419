/* handle.h - the inside of a handle. This folder never ends the program, so it uses nothing from
 * base or wire that allocates. */
#pragma once

#include "base/error.h"
#include "muster.h"
#include "wire/frame.h"

/* The requests that have yet to be answered, as frames. Their serials end with the handle's last.
 */
struct open_requests {
    uint8_t *frames;
    size_t first, sent, size, capacity; /* in bytes */
    size_t count;
    bool has_changes, is_pipelined;
    bool has_left; /* some of it may have reached a relay */
};

struct muster {
    char socket[4096];
    int fd;             /* -1 while it is not connected */
    int64_t timeout_ms; /* 0 if the one given was bad */

    char request_id[MAX_REQUEST_ID_LENGTH + 1]; /* empty if the one given was bad */
    uint64_t changes;                           /* made under that id */
    char token[2 * MUSTER_TOKEN_SIZE];          /* empty for none */
    const AdoptJob *adoption;                   /* see adoption.h */
    uint64_t last_serial;
    struct open_requests outbox;
    muster_answered *answered; /* NULL unless it pipelines */
    void *answered_context;

    void (*tell)(void *context, const char *why);
    void *tell_context;

    Message *answer; /* to the last request, or NULL */
    struct error message;
};

/* Sends the request until it is answered or time is up. On MUSTER_OK the reply is in `answer`,
 * unless this is a change in a pipeline. */
enum muster_status exchange(struct muster *muster, Request *request);

/* The same in two halves, for a query that follows an answered one. That answer lasts until the
 * second. */
enum muster_status ask_ahead(struct muster *muster, Request *query);
enum muster_status await_answer(struct muster *muster);

/* Nobody remembers a call to a task on its way, so it is made until it is answered. */
enum muster_status call_node(struct muster *muster, TaskCall *call);

enum muster_status send_change(struct muster *muster, Change change);

/* Adds to the answer to a change, if an unfinished upgrade may be why it was refused. */
void advise_upgrade(struct muster *muster);

/* NULL for lack of memory. It points into the steps, and free_steps() releases the rest. */
Reconfigure *convert_steps(const struct muster_step *steps, size_t count);
void free_steps(Reconfigure *request);

/* Ends a request that got no reply. */
__attribute__((format(printf, 3, 4))) enum muster_status
give_up(struct muster *muster, enum muster_status status, const char *format, ...);

enum muster_status check_settings(struct muster *muster);
void forget_answer(struct muster *muster);
void disconnect(struct muster *muster);

/* One block for the caller to free, or NULL for lack of memory. */
Setting **convert_settings(const struct muster_setting *settings, size_t count);

/* Each string with its NUL, for the caller to free. The data is NULL for lack of memory. */
ProtobufCBinaryData join_words(const char *const *words);

/* For a field of a request; NULL becomes "". */
char *field_of(const char *string);
size_t count_strings(const char *const *strings);

/* Calls `take`, which may be NULL, for each page of the answer. That returns false for lack of
 * memory. */
typedef bool page_fn(void *context, const Reply *reply);
enum muster_status read_pages(struct muster *muster, Query query, page_fn *take, void *context);
enum muster_status visit_pages(struct muster *muster, Query query, muster_visit *visit,
                               void *context);
Query query_for(enum muster_kind kind, const char *name, const struct muster_filter *filter);

/* For the caller to free. NULL for lack of memory. */
JobView *copy_view(const JobView *view);
