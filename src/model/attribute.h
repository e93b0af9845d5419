/* attribute.h - one table per kind of object. Checking a setting, showing an object and the
 * reference page are all loops over these rows. */
#pragma once

#include "model/outcome.h"
#include "model/state.h"

/* An object as one caller sees it at one moment. */
struct subject {
    const struct state *state;
    const Caller *caller;
    const void *record;
    int64_t now_ms;
    const char *why_waiting; /* a queued job's; only the scheduler knows */
};

enum setter {
    BY_NOBODY,
    BY_OWNER, /* at submission */
    BY_MANAGER,
};

struct attribute {
    const char *name;
    Type type;
    enum setter set_by;
    const char *help;

    size_t offset;       /* in the record: of a string for TEXT and LIST, else of an int64_t */
    const char *initial; /* the default, if it is not 0 or empty */
    int64_t min, max;    /* of a number; max 0 is the type's own */
    const char *choices; /* of a text: "this|that" */
    bool optional;       /* 0 means that it is not set */
    bool brief;          /* in short listings too */

    /* For a row that is more than its field. show() adds any number of values, usually one. */
    struct outcome (*set)(void *record, const struct attribute *row, const char *text);
    void (*show)(Object *object, const struct attribute *row, const struct subject *subject);
};

struct table {
    Kind kind;
    const char *noun;
    const struct attribute *rows;
    size_t count;
};

extern const struct table server_table, queue_table, node_table, job_table;

#define EACH_ROW(row, table)                                                                       \
    for (const struct attribute *row = (table)->rows; row < (table)->rows + (table)->count; row++)

void attributes_initialize(const struct table *table, void *record);

/* Stops at the first refusal, which leaves the record half changed. */
struct outcome attributes_set(const struct table *table, void *record, Setting *const *settings,
                              size_t count);

void attributes_show(const struct table *table, const struct subject *subject, bool brief,
                     Object *object);

/* Opens the definition of a show(). */
#define SHOW(name)                                                                                 \
    static void name(Object *object, const struct attribute *row, const struct subject *subject)

/* For show(): adds the row's value, and frees `text`. */
Value *show_number(Object *object, const struct attribute *row, int64_t number);
Value *show_text(Object *object, const struct attribute *row, struct text *text);

/* For show(): rows that the server and the queues share. */
void show_total_jobs(Object *object, const struct attribute *row, const int64_t *counts);
void show_state_count(Object *object, const struct attribute *row, const int64_t *counts);
