/* spelling.h - how Slurm writes job ids, times, sizes and signals. The parsers exit on a mistake,
 * and name `what` was being read. */
#pragma once

#include <time.h>

#include "base/text.h"
#include "base/units.h"

/* "7[3].muster" as "7_3", and "7[].muster" as "7". */
struct shown slurm_id(const char *name);

/* "7_3" as "7[3]", and "7_[1-3]" as "7[1-3]". The caller frees it. */
char *muster_id(const char *id);

/* "MINUTES", "M:S", "H:M:S", "D-H", "D-H:M" or "D-H:M:S", rounded up to a minute. 0 is no limit. */
int64_t parse_time_limit(const char *what, const char *text);

/* Megabytes, unless it ends with K, M, G or T. */
int64_t parse_memory(const char *what, const char *text);

/* "now+1hour", "tomorrow", "16:00", "2030-01-31" or "2030-01-31T16:00:00". A time of day that has
 * passed is tomorrow's if the moment must be `ahead`. */
time_t parse_moment(const char *what, const char *text, bool ahead);

int parse_signal_name(const char *what, const char *text);

/* "1-02:03:04", and under an hour "3:04" unless `in_full`. */
struct shown show_span(int64_t seconds, bool in_full);
struct shown show_moment(int64_t time_ms);
struct shown show_memory(int64_t bytes); /* "500M", "2G", "1.50G" */
