/* job_show_resources.c - the show() of each row of a job's Resource_List. A job that has been
 * placed shows what it got, and any other the least that it would get. */
#include "model/jobs/job_rows.h"

#include "base/alloc.h"
#include "model/attributes/resource_list.h"
#include "model/resources/chunks.h"
#include "model/resources/needs.h"

/* From the shares alone: a finished job's nodes may be gone. */
struct resources job_total(const JobRecord *job)
{
    struct fit fit = {NEW_ARRAY(struct piece, job->attempt->n_shares), job->attempt->n_shares};

    for (size_t i = 0; i < fit.count; i++) {
        const Share *share = job->attempt->shares[i];

        fit.pieces[i] =
            (struct piece){NULL,         share->chunk,     share->count,
                           share->ncpus, share->mem_bytes, .extra_gpus = share->extra_gpus};
    }

    struct resources total = needs_total(job->needs, fit.count ? &fit : NULL);

    free(fit.pieces);
    return total;
}

/* How large a socket or a host is depends on the node. */
bool job_has_size(const JobRecord *job)
{
    return job->needs->unit <= UNIT__CORE || job->needs->tasks || job->attempt->n_shares > 0;
}

void show_job_total(Object *object, const struct attribute *row, const struct subject *subject)
{
    const JobRecord *job = subject->record;

    if (job_has_size(job))
        show_number(object, row, job_total(job).of[row->type == TYPE__SIZE ? MEM : NCPUS]);
}

void show_job_parts(Object *object, const struct attribute *row, const struct subject *subject)
{
    const JobRecord *job = subject->record;
    int64_t parts = job->attempt->n_shares ? 0 : count_parts(job->needs);

    for (size_t i = 0; i < job->attempt->n_shares; i++)
        parts += job->attempt->shares[i]->count;
    show_number(object, row, parts);
}

void show_job_place(Object *object, const struct attribute *row, const struct subject *subject)
{
    static const char *const words[] = {[ARRANGEMENT__FREE] = "free",
                                        [ARRANGEMENT__PACK] = "pack",
                                        [ARRANGEMENT__SCATTER] = "scatter"};
    const JobRecord *job = subject->record;
    struct text text = {0};

    text_printf(&text, "%s%s", words[job->needs->arrangement],
                job->needs->exclusive ? ":excl" : "");
    show_text(object, row, &text);
}

void show_job_select(Object *object, const struct attribute *row, const struct subject *subject)
{
    const JobRecord *job = subject->record;
    struct text text = {0};

    if (job->needs->unit)
        return;
    for (size_t i = 0; i < job->needs->n_chunks; i++) {
        text_separate(&text, "+");
        print_chunk(&text, job->needs->chunks[i]);
    }
    show_text(object, row, &text);
}

void show_job_time(Object *object, const struct attribute *row, const struct subject *subject)
{
    const JobRecord *job = subject->record;
    int64_t seconds = strstr(row->name, "cput") ? job->cput_s : job->walltime_s;

    if (seconds)
        show_number(object, row, seconds);
}

static void put_copy(Needs *shown, const Amount *amount)
{
    amounts_put(AMOUNTS_OF(shown, amounts), wire_copy(amount));
}

void show_job_others(Object *object, const struct attribute *row, const struct subject *subject)
{
    static const char *const own_rows = "mem,ncpus,place,select,walltime,cput";
    const JobRecord *job = subject->record;
    struct resources total = job_total(job);
    Needs *shown = WIRE_NEW(needs);

    for (size_t i = 0; i < job->spec->n_resources; i++)
        if (!list_has(own_rows, job->spec->resources[i]->name))
            put_copy(shown, job->spec->resources[i]);
    for (size_t i = 0; i < job->needs->n_amounts; i++)
        put_copy(shown, job->needs->amounts[i]);
    for (size_t i = 0; i < job->needs->n_chunks; i++)
        for (size_t j = 0; j < job->needs->chunks[i]->n_amounts; j++)
            if (job->needs->chunks[i]->amounts[j]->consumable)
                put_copy(shown, job->needs->chunks[i]->amounts[j]);
    if (total.of[NGPUS] && !amounts_find(AMOUNTS(shown, amounts), "ngpus"))
        show_slot(object, row, subject->state, NGPUS, total.of[NGPUS]);
    for (size_t i = 0; i < shown->n_amounts; i++) {
        if (shown->amounts[i]->consumable)
            shown->amounts[i]->number = total.of[shown->amounts[i]->slot];
        show_listed_resource(object, row, shown->amounts[i]);
    }
    wire_free(shown);
}
