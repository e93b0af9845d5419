/* spelling.h - how Slurm writes job ids, times, sizes, signals, dependencies and lists of nodes. */
#pragma once

#include <time.h>

#include "base/units.h"
#include "base/words.h"

#define NORMAL "normal"

/* "7[3].muster" as "7_3", "7[].muster" as "7", and "7_3.0" as "7_3". */
struct shown slurm_id(const char *name);

/* "7_3" as "7[3]", and "7_[1-3]" as "7[1-3]". The caller frees it. */
char *muster_id(const char *id);

/* "MINUTES", "M:S", "H:M:S", "D-H", "D-H:M" or "D-H:M:S", rounded up to a minute. 0 is no limit. */
bool parse_time_limit(const char *text, int64_t *seconds, struct error *error);

/* A number, or of 1024s with a K after it. */
bool parse_count(const char *text, int64_t least, int64_t *count, struct error *error);

/* Megabytes, unless it ends with K, M, G or T. */
bool parse_memory(const char *text, int64_t *bytes, struct error *error);

/* "now+1hour", "tomorrow", "16:00", "2030-01-31" or "2030-01-31T16:00:00". A time of day that has
 * passed is tomorrow's if the moment must be `ahead`. */
bool parse_moment(const char *text, bool ahead, int64_t *time_ms, struct error *error);

bool parse_signal(const char *text, int64_t *signal, struct error *error);

/* A nice value, which is 100 if it is empty; and the same as a priority. */
bool parse_nice(const char *text, int64_t *nice, int64_t *priority, struct error *error);

/* Slurm's priorities are positive, and so this much more than ours. "TOP" is the highest. */
enum {
    PRIORITY_OFFSET = 1025
};
bool parse_priority(const char *text, int64_t *priority, struct error *error);

/* Dependencies as the attribute `depend` has them, and back, each with a `note` after it. The
 * caller frees both. */
char *muster_dependency(const char *text);
char *slurm_dependency(const char *depend, const char *note);

/* The Mail_Points for "BEGIN,END". Adds the types that have none to `unknown`. */
struct shown mail_points_of(const char *types, struct text *unknown);

/* Adds the names of "n[1-3],login". */
bool parse_hosts(const char *text, struct words *names, struct error *error);

/* "1-02:03:04", and under an hour "3:04" unless `in_full`. */
struct shown show_span(int64_t seconds, bool in_full);
struct shown show_moment(int64_t time_ms, const char *format); /* strftime()'s, or NULL */

/* "500M", "2G" or "1.50G", unless a `unit` such as 'M' is given. */
struct shown show_memory(int64_t bytes, char unit);

/* A message of the heads, with Slurm's words for PBS's. The caller frees it. */
char *in_slurms_words(const char *message);
