/* choice.c - which jobs move together. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "move/move.h"
#include "wire/wire.h"

static int by_id(const void *left, const void *right)
{
    return strcmp((*(MovedJob *const *)left)->id, (*(MovedJob *const *)right)->id);
}

struct job_index index_jobs(const MoveRound *round)
{
    struct job_index index = {NEW_ARRAY(MovedJob *, round->n_jobs)};

    EACH_MOVED_JOB (job, round)
        index.jobs[index.count++] = job;
    qsort(index.jobs, index.count, sizeof(MovedJob *), by_id);
    return index;
}

static MovedJob **place_of(struct job_index index, const char *id)
{
    const MovedJob *probe = &(MovedJob){.id = lend(id)};

    return bsearch(&probe, index.jobs, index.count, sizeof(MovedJob *), by_id);
}

MovedJob *job_with_id(struct job_index index, const char *id)
{
    MovedJob **place = place_of(index, id);

    return place ? *place : NULL;
}

/* Jobs that are tied by dependencies form a set, which the first of them stands for. */
static size_t first_of_set(size_t *earlier, size_t job)
{
    while (earlier[job] != job)
        job = earlier[job] = earlier[earlier[job]];
    return job;
}

static void tie_to_parents(struct job_index index, size_t *earlier, size_t place)
{
    MovedJob *job = index.jobs[place];

    for (size_t i = 0; i < job->n_parents; i++) {
        MovedJob **parent = place_of(index, job->parents[i]);

        if (parent && (*parent)->n_parts)
            earlier[first_of_set(earlier, place)] =
                first_of_set(earlier, (size_t)(parent - index.jobs));
        if (!*job->stays && (!parent || (*parent)->has_started))
            wire_printf(&job->stays,
                        "it depends on job %s, which has started; it can move once that no longer "
                        "holds it back",
                        job->parents[i]);
    }
}

void keep_dependents_together(MoveRound *round)
{
    struct job_index index = index_jobs(round);
    size_t *earlier = NEW_ARRAY(size_t, index.count);
    const MovedJob **staying = NEW_ARRAY(const MovedJob *, index.count); /* one of each set */

    for (size_t i = 0; i < index.count; i++)
        earlier[i] = i;
    for (size_t i = 0; i < index.count; i++)
        if (index.jobs[i]->n_parts)
            tie_to_parents(index, earlier, i);
    for (size_t i = 0; i < index.count; i++)
        if (*index.jobs[i]->stays)
            staying[first_of_set(earlier, i)] = index.jobs[i];
    for (size_t i = 0; i < index.count; i++)
        if (!*index.jobs[i]->stays && staying[first_of_set(earlier, i)])
            wire_printf(&index.jobs[i]->stays, "dependencies tie it to job %s",
                        staying[first_of_set(earlier, i)]->id);
    free(index.jobs);
    free(earlier);
    free(staying);
}

void report_and_drop_staying(MoveRound *round, const char *scheduler)
{
    size_t kept = 0;

    for (size_t i = 0; i < round->n_jobs; i++) {
        MovedJob *job = round->jobs[i];

        if (job->n_parts && *job->stays)
            printf("Job %s stays in %s: %s.\n", make_printable(job->id), scheduler,
                   make_printable(job->stays));
        if (job->n_parts && !*job->stays)
            round->jobs[kept++] = job;
        else
            wire_free(job);
    }
    round->n_jobs = kept;
}
