/* year.c - give a stopped head a past: a year of jobs by 20,000 users, each submitted, scheduled
 * and ended by the state machine. The head must be its cluster's only one. */
#include <stdio.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "model/apply.h"
#include "model/state/job_state.h"
#include "sched/sched.h"
#include "store/store.h"

enum {
    FIRST_UID = 20000,
    USERS = 20000,
    BATCH = 100,
    RUNNING = 10 * BATCH,
    FLUSH_BYTES = 2 << 20,
};

static void must_apply(struct state *state, const Command *command, int64_t now_ms)
{
    struct outcome outcome = apply_command(state, command, now_ms);

    if (refused(&outcome))
        die(EXIT_FAILURE, "%s", outcome.reason.text);
}

static void submit(struct state *state, long number, int64_t now_ms)
{
    Setting name = SETTING__INIT, walltime = SETTING__INIT;
    UserCommand command = USER_COMMAND__INIT;
    Submit submission = SUBMIT__INIT;
    Caller caller = CALLER__INIT;
    char title[32];

    caller.uid = FIRST_UID + arc4random_uniform(USERS);

    struct shown user = show_integer(caller.uid);

    snprintf(title, sizeof title, "sample-%ld", number);
    name.name = "Job_Name";
    name.value = command.request_id = title;
    walltime.name = "Resource_List.walltime";
    walltime.value = "4:00:00";
    submission.settings = (Setting *[]){&name, &walltime};
    submission.n_settings = 2;
    caller.user = caller.group = user.text;
    command.caller = &caller;
    command.change = &CHANGE(SUBMIT, submit, &submission);
    must_apply(state, &COMMAND(USER, user, &command), now_ms);
}

static void start_all(struct state *state, int64_t now_ms)
{
    struct bookmark bookmark = {0};

    for (bool more = true; more;) {
        struct decisions decisions = schedule(state, now_ms, STARTS_ALL, &bookmark);

        for (size_t i = 0; i < decisions.count; i++)
            must_apply(state, decisions.commands[i], now_ms);
        more = decisions.unfinished;
        decisions_free(&decisions);
    }
    if (state->job_counts[JOB_STATE__QUEUED] > 0)
        die(EXIT_FAILURE, "the cluster has no room for %d jobs at once", RUNNING + BATCH);
}

static void end_oldest(struct state *state, size_t left, int64_t now_ms)
{
    while (tree_count(&state->holding) > left) {
        const struct job *job = tree_first(&state->holding);
        EndAttempt end = END_ATTEMPT__INIT;
        Ending ending = ENDING__INIT;

        ending.cput_ms = ending.walltime_ms = job_elapsed_ms(record_of(job), now_ms);
        end.node = lend(job->allocations[0].node->name);
        end.job_id = record_of(job)->id;
        end.attempt = record_of(job)->attempt->number;
        end.ending = &ending;
        must_apply(state, &COMMAND(END_ATTEMPT, end_attempt, &end), now_ms);
    }
    while (expiry_due_ms(state) <= now_ms)
        must_apply(state, &COMMAND(EXPIRE, expire, &(Expire)EXPIRE__INIT), now_ms);
}

int main(int argc, char **argv)
{
    struct error error;

    if (argc != 3)
        die(2, "usage: year RECORDS.mdb JOBS");

    struct store *store = store_open(argv[1], &error);

    if (!store)
        die(EXIT_FAILURE, "%s", error.text);

    struct state *state = state_load(store_records(store));
    Checkpoint *checkpoint = store_note(store, &checkpoint__descriptor);
    int64_t jobs = strtol(argv[2], NULL, 10), year_ms = 365 * DAY_MS;
    int64_t first_ms = state->server->now_ms -= year_ms;

    for (long done = 0; done < jobs;) {
        int64_t now_ms = first_ms + (year_ms / 1000) * done / jobs * 1000;

        do
            submit(state, done, now_ms);
        while (++done % BATCH);
        start_all(state, now_ms);
        end_oldest(state, done < jobs ? RUNNING : 0, now_ms);
        if (store_unflushed_bytes(store) < FLUSH_BYTES && done < jobs)
            continue;
        if (!store_flush(store, checkpoint, &error))
            die(EXIT_FAILURE, "%s", error.text);
    }
    wire_free(checkpoint);
    state_free(state);
    store_close(store);
    return 0;
}
