/* world.h - a state on a real store, and shorthand for telling it stories. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* base/error.h has one too */

#include "base/alloc.h"
#include "base/file.h"
#include "model/apply.h"
#include "model/jobs/job.h"
#include "sched/sched.h"
#include "store/store.h"

struct world {
    struct path directory;
    struct store *store;
    struct state *state;
    int64_t now_ms;
    Caller caller;          /* of the next requests; at first the user "user" on a login host */
    const char *request_id; /* NULL for a new one each time */
};

extern struct world world;

/* A test with a fresh world: a founded cluster whose manager is "manager", and no nodes. */
#define STORY(test) cmocka_unit_test_setup_teardown(test, world_begin, world_end)
#define OLD_STORY(test) cmocka_unit_test_setup_teardown(test, world_begin_in_format_1, world_end)
#define TEST(name) static void name(__attribute__((unused)) void **unused)

int world_begin(void **unused);
int world_begin_in_format_1(void **unused);
int world_end(void **unused);

/* Writes the records, and loads the state from them afresh. */
void reload(void);

void become(const char *user); /* in a group of the same name */
void become_member(const char *user, const char *group);
void pass_seconds(int64_t seconds);

/* Settings are written "NAME=VALUE NAME+=VALUE". A job's resources need no "Resource_List.". */
struct outcome apply(Command command);
struct outcome request(Change change);
struct outcome try_submit(const char *settings, const char *script);
uint64_t submit(const char *settings);
struct outcome delete_id(uint64_t id);
struct outcome rerun_id(uint64_t id);
struct outcome alter(uint64_t id, const char *settings);
struct outcome hold_id(uint64_t id, const char *holds, bool release);
struct outcome manage(Configure__Action action, Kind kind, const char *name, const char *settings);
struct outcome manage_as(const char *user, Configure__Action action, Kind kind, const char *name,
                         const char *settings);
void create(Kind kind, const char *name, const char *settings);
void add_queue(const char *name, const char *settings); /* enabled and started */
void set(Kind kind, const char *name, const char *settings);

void boot_node(const char *name, const char *boot, int64_t ncpus, int64_t mem_gb);
void add_node(const char *name, int64_t ncpus);
void silence(const char *node, bool give_up);
void expire(void);

/* Runs the scheduler to its end, and applies what it decides. Returns how many jobs started or
 * resumed. */
size_t schedule_all(void);
size_t schedule_some(unsigned starts);
struct outcome end_attempt(uint64_t id, int64_t attempt, const char *node, const Ending *ending);
void finish(uint64_t id);

/* A job's attribute as its owner would see it, or "" if it has none. Lasts until the next call. */
const char *job_value(uint64_t id, const char *name);
const char *why(uint64_t id); /* its sentences; they last until the next call */
size_t count_records(enum shelf shelf);

/* Seeded, so that a failure repeats. */
int64_t random_below(int64_t bound);

#define assert_job(id, name, expected) assert_string_equal(job_value(id, name), expected)
#define assert_status(outcome, expected) assert_int_equal((outcome).status, STATUS__##expected)
#define assert_mentions(text, part) check_mentions(text, part, __FILE__, __LINE__)
#define assert_refused(settings, status, part)                                                     \
    check_refused(settings, status, part, __FILE__, __LINE__)
void check_refused(const char *settings, Status status, const char *part, const char *file,
                   int line);
void check_mentions(const char *text, const char *part, const char *file, int line);
