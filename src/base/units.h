/* units.h - numbers, sizes, durations and names, as people type and read them. */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define KIB INT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)
#define HOUR_MS (INT64_C(3600) * 1000)
#define DAY_MS (24 * HOUR_MS)
#define MILLION INT64_C(1000000)

/* Far above any machine or job, and low enough that sums over a cluster cannot overflow. */
#define MAX_CPUS (INT64_C(1) << 20)
#define MAX_SIZE_BYTES (INT64_C(1) << 47)
#define MAX_DURATION_S (INT64_C(100) * 365 * 24 * 3600)

enum {
    MAX_COMPONENTS = 128, /* of a heterogeneous job, as in Slurm */
    MAX_NAME_LENGTH = 64,
    MAX_USER_LENGTH = 255, /* of a user's or a group's name */
};

/* Each parser takes the whole of `text` or fails, and ignores letter case. */
bool parse_integer(const char *text, int64_t min, int64_t max, int64_t *value, struct error *error);
bool parse_boolean(const char *text, int64_t *value, struct error *error);

/* "2" or "0.125", with at most six places. */
bool parse_decimal(const char *text, int64_t *millionths, struct error *error);

/* "512", "4kb", "1 GB", "1.5g": bytes, or the powers of 1024 of them. */
bool parse_size(const char *text, int64_t *bytes, struct error *error);

/* "[[HOURS:]MINUTES:]SECONDS[.FRACTION]", rounded to a second. */
bool parse_duration(const char *text, int64_t *seconds, struct error *error);

/* Whether the text is a count and a unit, as in 45s, 30m, 12h, 90d or 2w. */
bool read_duration_with_unit(const char *text, int64_t *seconds);

/* Whether `name` may name a host, a queue or a cluster. */
bool check_name(const char *name, struct error *error);

/* Returned by value, so that `show_size(n).text` can be an argument. */
struct shown {
    char text[32];
};

struct shown show_integer(int64_t number);
struct shown show_decimal(int64_t millionths);
struct shown show_size(int64_t bytes);       /* in the largest unit that is exact: "1000mb" */
struct shown show_duration(int64_t seconds); /* "01:30:00" */
struct shown show_utc(int64_t time_ms);      /* "2030-01-31 23:59:00 UTC" */

const char *plural(int64_t count); /* "" or "s" */
