/* select.h - a job's chunks as text: "2:ncpus=4:mem=8gb+1:ncpus=1". */
#pragma once

#include "model/outcome.h"

enum {
    MAX_CHUNKS = 256,    /* that are joined with '+' */
    MAX_PARTS = 1 << 20, /* their counts together */
    UNSPECIFIED = -1,
};

/* Replaces the job's chunks. What the text leaves out is UNSPECIFIED. */
struct outcome select_parse(JobRecord *job, const char *text);

/* Sets one resource of a job that is a single chunk. */
struct outcome select_set_whole(JobRecord *job, const char *resource, const char *value);

/* Fills in what is UNSPECIFIED, and checks the totals. */
struct outcome select_complete(JobRecord *job, const ServerRecord *server);

int64_t select_count_parts(const JobRecord *job);

void select_print_chunk(struct text *to, const Chunk *chunk);
