/* display.h - how the listings write moments, spans and sizes. */
#pragma once

#include "base/text.h"

/* Zeroed, it is Slurm's usual way. */
struct display {
    const char *time_format; /* strftime()'s, or "relative" */
    char unit;               /* of sizes, such as 'M' */
    bool is_raw;             /* seconds and megabytes as plain numbers, for sorting and for JSON */
};

void display_moment(struct text *to, int64_t time_ms, const struct display *display);
void display_span(struct text *to, int64_t seconds, bool in_full, const struct display *display);
void display_size(struct text *to, int64_t bytes, const struct display *display);
