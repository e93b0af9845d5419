#include "model/select.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "model/resources.h"

static Chunk *add_chunk(JobRecord *job)
{
    Chunk *chunk = WIRE_NEW(chunk);

    chunk->count = 1;
    chunk->ncpus = chunk->mem_bytes = UNSPECIFIED;
    APPEND(job->chunks, job->n_chunks, chunk);
    return chunk;
}

static struct outcome set_resource(Chunk *chunk, const char *name, const char *value)
{
    struct error error;
    bool valid;

    if (same_ignoring_case(name, "ncpus"))
        valid = parse_integer(value, 1, MAX_CPUS, &chunk->ncpus, &error);
    else if (same_ignoring_case(name, "mem"))
        valid = parse_size(value, &chunk->mem_bytes, &error);
    else if (same_ignoring_case(name, "walltime"))
        return refuse(STATUS__BAD_VALUE,
                      "walltime is for the whole job; put ',' before it, not ':'");
    else
        return refuse(STATUS__UNKNOWN_RESOURCE, "%.64s; a chunk takes ncpus and mem", name);
    return valid ? done() : refuse(STATUS__BAD_VALUE, "%s: %s", name, error.text);
}

static struct outcome parse_chunk(Chunk *chunk, char *text)
{
    struct outcome outcome = done();
    struct error error;

    for (bool first = true; text && !refused(&outcome); first = false) {
        char *value = strsep(&text, ":");
        const char *name = trim(strsep(&value, "="));

        if (value && *name)
            outcome = set_resource(chunk, name, trim(value));
        else if (value || !first)
            outcome = refuse(
                STATUS__BAD_VALUE,
                "select: \"%.64s\" is not RESOURCE=VALUE; write it like 2:ncpus=4:mem=8gb", name);
        else if (!parse_integer(name, 1, MAX_PARTS, &chunk->count, &error))
            outcome = refuse(STATUS__BAD_VALUE, "select: the number of chunks: %s", error.text);
    }
    return outcome;
}

struct outcome select_parse(JobRecord *job, const char *text)
{
    struct outcome outcome = done();
    char *copy = copy_string(text);

    while (job->n_chunks > 0)
        wire_free(job->chunks[--job->n_chunks]);
    for (char *rest = copy; rest && !refused(&outcome);) {
        if (job->n_chunks == MAX_CHUNKS)
            outcome =
                refuse(STATUS__BAD_VALUE,
                       "select joins more than %d chunks; give equal ones a count", MAX_CHUNKS);
        else
            outcome = parse_chunk(add_chunk(job), strsep(&rest, "+"));
    }
    free(copy);
    return outcome;
}

struct outcome select_set_whole(JobRecord *job, const char *resource, const char *value)
{
    return set_resource(job->n_chunks ? job->chunks[0] : add_chunk(job), resource, value);
}

int64_t select_count_parts(const JobRecord *job)
{
    int64_t parts = 0;

    for (size_t i = 0; i < job->n_chunks; i++)
        parts += job->chunks[i]->count;
    return parts;
}

struct outcome select_complete(JobRecord *job, const ServerRecord *server)
{
    if (job->n_chunks == 0)
        add_chunk(job);
    if (select_count_parts(job) > MAX_PARTS)
        return refuse(STATUS__TOO_LARGE, "select asks for more than %d chunks", MAX_PARTS);

    for (size_t i = 0; i < job->n_chunks; i++) {
        Chunk *chunk = job->chunks[i];

        if (chunk->ncpus == UNSPECIFIED)
            chunk->ncpus = server->default_ncpus;
        if (chunk->mem_bytes == UNSPECIFIED)
            chunk->mem_bytes = server->default_mem_bytes;
        if (chunk->mem_bytes > INT64_MAX / MAX_CHUNKS / chunk->count)
            return refuse(STATUS__TOO_LARGE, "select asks for more mem than any cluster has");
    }
    return done();
}

void select_print_chunk(struct text *to, const Chunk *chunk)
{
    struct resources needs = chunk_needs(chunk);

    text_printf(to, "%" PRId64, chunk->count);
    EACH_RESOURCE (r)
        text_printf(to, ":%s=%s", resource_name(r), show_amount(r, needs.of[r]).text);
}
