/* attribute.h - one table per kind of object. Checking a setting, showing an object and the
 * reference page are all loops over these rows. */
#pragma once

#include "model/resources/amount.h"
#include "model/state/choice.h"
#include "model/state/outcome.h"
#include "model/state/state.h"

/* What only the scheduler knows of a job that waits. */
struct outlook {
    const char *why;
    int64_t start_ms; /* NEVER if there is no telling */
    const char *blocker;
    char limit[MAX_NAME_LENGTH + 1]; /* that blocks it, as breach_code() has it */
};

/* An object as one caller sees it at one moment. */
struct subject {
    const struct state *state;
    const Caller *caller;
    const void *record;
    int64_t now_ms;
    struct outlook outlook;
    const Use *use;    /* so far, of a job that runs; may be NULL */
    const bool *skips; /* for each of the table's rows; may be NULL */
};

/* One setting on its way into a record. */
struct edit {
    const struct state *state;
    void *record;
    struct limit_index *limits; /* of the record, if that is a Policy */
    const char *member;         /* "mem", where the row is "resources_max.*" */
    Setting__Operation operation;
    const char *text;
};

/* Each may do what those before it may. */
enum setter {
    BY_NOBODY,
    BY_OWNER, /* at submission */
    BY_OPERATOR,
    BY_MANAGER,
};

/* Until when a job's attribute may be altered. */
enum alterable {
    UNLESS_RUNNING,
    UNTIL_FIRST_START, /* so not once an array has started an element */
    AT_ANY_TIME,
    NEVER_AGAIN, /* after submission */
};

enum detail {
    ALL_VALUES,
    WITH_REASONS, /* those of a listing that gives comments and estimates */
    BRIEF,
};

struct attribute;
typedef struct outcome set_fn(const struct attribute *row, const struct edit *edit);
typedef void show_fn(Object *object, const struct attribute *row, const struct subject *subject);

struct attribute {
    const char *name; /* one that ends with ".*" stands for one attribute to a resource */
    Type type;
    enum setter set_by;
    const char *help;
    size_t offset;       /* in the record: of a string for TEXT and LIST, else of an int64_t */
    const char *initial; /* the default, if it is not 0 or empty */
    int64_t min, max;    /* of a number; max 0 is the type's own */
    const char *const *choices; /* of a text; see choice.h */
    bool optional;              /* 0 means that it is not set */
    enum detail detail;         /* the shortest listing that has it */
    unsigned kinds;             /* for a row of the Policy: a bit for each Kind that has it */
    unsigned variant;           /* for set() and show() to use as they like */

    int64_t since;        /* the first format that has it; 0 is 1 */
    const char *upgraded; /* what the step to that format sets it to, if not its default */

    /* For a row of a job. */
    size_t part; /* if set, the offset of a pointer to the message that `offset` is in */
    enum alterable alterable;
    bool is_enum;    /* its field holds the number of its choice, and not the word */
    bool owner_only; /* an operator who could alter it could act as the job's owner */
    bool readmits;   /* once it is altered, the job must pass its queue's checks again */

    /* For a row that is more than its field. show() adds any number of values, usually one. */
    set_fn *set;
    show_fn *show;
};

struct table {
    Kind kind;
    const char *noun;
    const struct attribute *rows;
    size_t count;
    size_t policy_offset;       /* in the record, if it has a Policy */
    const struct table *policy; /* the rows of that Policy */
};

extern const struct table resource_table;

/* A table's own rows, then those that it has of the policy's. Their `initial` is the server's. */
#define EACH_ROW(row, table)                                                                       \
    for (const struct attribute *row = row_after(table, NULL); row; row = row_after(table, row))
const struct attribute *row_after(const struct table *table, const struct attribute *row);

/* The row that a setting of that name is for in the state's format, or NULL. */
const struct attribute *attribute_named(const struct state *state, const struct table *table,
                                        const char *name);

/* Its default, or NULL. What a queue leaves unset in its policy, it takes from the server's. */
const char *initial_of(const struct table *table, const struct attribute *row);

/* These set the defaults: of all rows that the state's format has, and of those that are new in it.
 */
void attributes_initialize(const struct state *state, const struct table *table, void *record);
void attributes_upgrade(const struct state *state, const struct table *table, void *record);

/* NULL if the table's records have none. */
Policy *policy_of(const struct table *table, const void *record);

struct settings {
    Setting *const *all;
    size_t count;
    enum setter by;
    struct limit_index *limits; /* of the record's policy, if it has one */
};

/* Stops at the first refusal, which leaves the record half changed. */
struct outcome attributes_set(const struct state *state, const struct table *table, void *record,
                              struct settings settings);
void attributes_show(const struct table *table, const struct subject *subject, enum detail detail,
                     Object *object);

/* These open the definition of a set() and of a show(). */
#define PUBLIC_SET(name)                                                                           \
    struct outcome name(__attribute__((unused)) const struct attribute *row,                       \
                        const struct edit *edit)
#define PUBLIC_SHOW(name)                                                                          \
    void name(Object *object, const struct attribute *row, const struct subject *subject)
#define SET(name) static PUBLIC_SET(name)
#define SHOW(name) static PUBLIC_SHOW(name)

/* Where the row's field is. */
void *attribute_field(const struct attribute *row, const void *record);

/* For set(): does what would be done for a row that has none. */
struct outcome set_field(const struct attribute *row, const struct edit *edit);

/* For show(): does what would be done for a row that has none. NULL if the field is not set. */
Value *show_field(Object *object, const struct attribute *row, const void *record);

/* For show(): adds the row's value, and frees `text`. */
Value *show_number(Object *object, const struct attribute *row, int64_t number);
Value *show_text(Object *object, const struct attribute *row, struct text *text);

/* For show(): rows that the server and the queues share. */
void show_total_jobs(Object *object, const struct attribute *row, const int64_t *counts);
void show_state_count(Object *object, const struct attribute *row, const int64_t *counts);

/* The edit's text, or if that is like 30d, the seconds in `room`. */
const char *duration_in_seconds(const struct edit *edit, struct shown *room);
