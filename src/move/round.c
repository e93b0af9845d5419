/* round.c - the stages that a round of jobs goes through. Each can be done again. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/units.h"
#include "client/handle.h"
#include "move/move.h"
#include "wire/wire.h"

/* Completes its options, and finds out whether the other scheduler would take it. */
static void examine(struct site_move *move, MovedJob *job)
{
    struct job_files files = {0};
    struct error error;
    bool ok = move->from->control->read_files(move->from, job, &files, &error);

    if (ok && move->from->calls->describe)
        move->from->calls->describe(move->from, job, &files);
    if (!ok || !try_making(move, job, &files, &error))
        wire_set(&job->stays, error.text);
    else if (*error.text)
        wire_set(&job->warning, error.text);
    job_files_free(&files);
}

static MoveRound *plan(struct site_move *move)
{
    MoveRound *round = move->from->calls->list_jobs(move->from);

    keep_dependents_together(round);
    EACH_MOVED_JOB (job, round)
        if (job->n_parts && !*job->stays)
            examine(move, job);
    keep_dependents_together(round);
    report_and_drop_staying(round, move->from->name);
    round->goes_back = move->from->muster != NULL;
    wire_printf(&round->request_id, "move-%08x%08x", arc4random(), arc4random());
    return round;
}

/* A hold may cut an array's ranges in pieces, so they are compared by their count and their sum. */
static uint64_t digest_of(const MovedJob *job)
{
    char *indices = waiting_indices(job);
    uint64_t digest = 0;

    for (char *rest = indices, *range; (range = strsep(&rest, ",")) && *range;) {
        uint64_t first = strtoull(range, &range, 10),
                 last = *range == '-' ? strtoull(range + 1, &range, 10) : first;
        uint64_t step = *range == ':' ? MAX(strtoull(range + 1, NULL, 10), 1) : 1,
                 count = (last - first) / step + 1;

        digest += (count << 44) + count * first + step * count * (count - 1) / 2;
    }
    free(indices);
    return digest;
}

static bool has_same_parts(const MovedJob *job, const MovedJob *other)
{
    return other->n_parts && digest_of(job) == digest_of(other);
}

/* Gives `stays` to the jobs that are no longer as they were listed, or that could still start. */
static void check_pins(struct site_move *move, MoveRound *round)
{
    MoveRound *listed = move->from->calls->list_jobs(move->from);
    struct job_index now = index_jobs(listed);

    EACH_MOVED_JOB (job, round) {
        const MovedJob *pinned = job_with_id(now, job->id);

        if (!pinned || !has_same_parts(job, pinned) || (pinned->has_started && !job->has_started))
            wire_set(&job->stays, "it has started or ended meanwhile");
        else if (!pinned->is_pinned)
            wire_set(&job->stays, "it could not be held");
        else if (round->stage == MOVE_ROUND__STAGE__HOLDING && !same(pinned->depend, job->depend))
            wire_set(&job->stays, "its dependencies have changed meanwhile");
    }
    free(now.jobs);
    wire_free(listed);
}

/* Those jobs get their old holds again, once whatever was made of them is cancelled. */
static void drop_unpinned(struct site_move *move, MoveRound *round)
{
    MoveRound staying = MOVE_ROUND__INIT;

    check_pins(move, round);
    keep_dependents_together(round);
    EACH_MOVED_JOB (job, round)
        if (*job->stays)
            APPEND(staying.jobs, staying.n_jobs, job);
    move->to->control->cancel(move->to, &staying, true);
    EACH_MOVED_JOB (job, &staying)
        move->from->control->unpin(move->from, job, job->id);
    report_and_drop_staying(round, move->from->name);
    free(staying.jobs);
}

static void hold_all(struct site_move *move, MoveRound *round)
{
    move->from->control->pin(move->from, round);
    drop_unpinned(move, round);
}

static bool has_parents(const MovedJob *job, struct job_index index)
{
    for (size_t i = 0; i < job->n_parents; i++)
        if (!*job_with_id(index, job->parents[i])->new_id)
            return false;
    return true;
}

/* Makes the next `most` jobs in the order of their turns, each after its parents. Returns the one
 * that is refused, or NULL. */
static const MovedJob *make_some(struct site_move *move, MoveRound *round, size_t most,
                                 struct error *error)
{
    struct job_index index = index_jobs(round);
    const MovedJob *refused = NULL;

    for (size_t before = 0; most != before && !refused;) {
        before = most;
        EACH_MOVED_JOB (job, round) {
            if (!most || refused || *job->new_id || !has_parents(job, index))
                continue;
            refused = make_job(move, round, index, job, error) ? NULL : job;
            most--;
        }
    }
    free(index.jobs);
    return refused;
}

static void make_all(struct site_move *move, MoveRound *round)
{
    struct error error;
    const MovedJob *refused = make_some(move, round, SIZE_MAX, &error);

    if (refused) {
        /* A refusal is remembered under its request id, so the next try needs another. */
        if (move->submitter->answer) {
            wire_printf(&round->request_id, "move-%08x%08x", arc4random(), arc4random());
            journal_save(move, round);
        }
        die(EXIT_FAILURE,
            "job %s: %s. The jobs of this round stay held in %s. Mend that and run this again, or "
            "run it %s --back to release them",
            refused->id, error.text, move->from->name, round->goes_back ? "without" : "with");
    }
    drop_unpinned(move, round);
}

static void cancel_all(struct site_move *move, MoveRound *round)
{
    move->from->control->cancel(move->from, round, false);

    MoveRound *listed = move->from->calls->list_jobs(move->from);
    struct job_index now = index_jobs(listed);

    EACH_MOVED_JOB (job, round)
        if (job_with_id(now, job->id) && has_same_parts(job, job_with_id(now, job->id)))
            die(EXIT_FAILURE, "%s has not cancelled job %s; cancel it there, and run this again",
                move->from->name, job->id);
    free(now.jobs);
    wire_free(listed);
}

static void tell_of(const struct site_move *move, MoveRound *round)
{
    EACH_MOVED_JOB (job, round) {
        if (move->is_dry_run)
            printf("Job %s would move.\n", make_printable(job->id));
        else
            printf("Job %s is job %s in %s.\n", make_printable(job->id), job->new_id,
                   move->to->name);
        if (*job->warning)
            complain("warning: job %s: %s", job->id, job->warning);
    }
    printf("%zu job%s %s to %s.\n", round->n_jobs, plural((int64_t)round->n_jobs),
           move->is_dry_run ? "would move" : "moved", move->to->name);
}

static void finish(struct site_move *move, MoveRound *round)
{
    static void (*const stages[])(struct site_move * move, MoveRound * round) = {
        [MOVE_ROUND__STAGE__HOLDING] = hold_all,
        [MOVE_ROUND__STAGE__MAKING] = make_all,
        [MOVE_ROUND__STAGE__CANCELLING] = cancel_all};

    while (round->stage < MOVE_ROUND__STAGE__RELEASING) {
        stages[round->stage](move, round);
        round->stage++;
        journal_save(move, round);
    }
    EACH_MOVED_JOB (job, round)
        move->to->control->unpin(move->to, job, job->new_id);
    tell_of(move, round);
    journal_close_round(move, round);
}

/* The job that was being made may be there or not. Making it again tells which. */
static void undo(struct site_move *move, MoveRound *round)
{
    if (round->stage == MOVE_ROUND__STAGE__MAKING && !round->is_undone)
        make_some(move, round, 1, &(struct error){0});
    round->is_undone = true;
    journal_save(move, round);
    move->to->control->cancel(move->to, round, true);
    EACH_MOVED_JOB (job, round)
        move->from->control->unpin(move->from, job, job->id);
    printf("%zu job%s of an unfinished move stay%s in %s.\n", round->n_jobs,
           plural((int64_t)round->n_jobs), round->n_jobs == 1 ? "s" : "", move->from->name);
    journal_close_round(move, round);
}

/* A round that goes the other way is undone, unless it has begun to cancel. */
static void settle_last_round(const struct site_move *move)
{
    MoveRound *round = journal_load(move);
    struct site_move last = *move;
    bool is_reversed = round && (round->goes_back != 0) != (move->from->muster != NULL);

    if (is_reversed) {
        last.from = move->to;
        last.to = move->from;
    }
    if (round && move->is_dry_run)
        printf("An earlier run has left %zu jobs on their way, which would be seen to first.\n",
               round->n_jobs);
    else if (round && (is_reversed || round->is_undone) &&
             round->stage < MOVE_ROUND__STAGE__CANCELLING)
        undo(&last, round);
    else if (round)
        finish(&last, round);
    wire_free(round);
}

size_t move_jobs(struct site_move *move)
{
    settle_last_round(move);

    MoveRound *round = plan(move);

    if (move->is_dry_run) {
        tell_of(move, round);
    } else if (round->n_jobs) {
        journal_save(move, round);
        finish(move, round);
    }
    wire_free(round);
    round = move->from->calls->list_jobs(move->from);

    size_t left = round->n_jobs;

    wire_free(round);
    return left;
}
