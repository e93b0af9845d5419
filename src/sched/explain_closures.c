/* explain_closures.c - why a job waits although there may be free nodes. */
#include "model/jobs/preempt.h"
#include "sched/explain.h"

void diagnose_closure(struct pass *pass, const struct job *job, struct wait_reason *wait)
{
    const struct reservation *own = reservation_of(pass->state, record_of(job));

    if (wait->blocker == ITS_RESERVATION)
        wait->reservation = own;
    else
        wait->reservation = job->shape
                                ? blame_reservation(pass, job)
                                : reservation_against_resuming(pass->state, job, pass->now_ms);
    if (wait->blocker == A_RESERVATION &&
        (!wait->reservation ||
         (wait->reservation != own && wait->reservation->record->is_maintenance)))
        wait->blocker = MAINTENANCE;
}

static void tell_own(struct text *to, const struct pass *pass, const JobRecord *job,
                     const struct reservation *own)
{
    struct span window =
        own ? window_after(pass->state, own->record, pass->now_ms) : (struct span){NEVER};

    if (window.start_ms == NEVER)
        text_printf(to, "Its reservation, %s, is over or has been deleted", job->spec->reservation);
    else if (window.start_ms > pass->now_ms)
        text_printf(to, "Its reservation, %s, starts at %s", own->name,
                    show_utc(window.start_ms).text);
    else
        text_printf(to, "Its reservation, %s, ends too soon for it, at %s", own->name,
                    show_utc(window.end_ms).text);
}

void tell_closure(struct text *to, struct pass *pass, const struct job *job,
                  const struct wait_reason *wait)
{
    const struct reservation *reservation = wait->reservation;

    if (wait->blocker == SWITCHES) {
        size_t leaves = most_leaves_at(pass, job, pass->now_ms);

        text_printf(to, "The free nodes lie under more than the %zu switch%s that it waits for",
                    leaves, leaves == 1 ? "" : "es");
        if (switch_wait_end_ms(pass, job) != NEVER)
            text_printf(to, " until %s", show_utc(switch_wait_end_ms(pass, job)).text);
    } else if (wait->blocker == ITS_RESERVATION) {
        tell_own(to, pass, record_of(job), reservation);
    } else if (!reservation) {
        text_printf(to, "The nodes that have room for it are draining for maintenance");
    } else if (reservation == reservation_of(pass->state, record_of(job))) {
        text_printf(to, "Its reservation, %s, has too little room free in its queue",
                    reservation->name);
    } else {
        struct span window = window_after(pass->state, reservation->record, pass->now_ms);

        text_printf(to, "Job would run into reservation %s, from %s", reservation->name,
                    show_utc(window.start_ms).text);
        if (window.end_ms != NEVER)
            text_printf(to, " to %s", show_utc(window.end_ms).text);
    }
}

void advise_on_closure(struct text *to, struct pass *pass, const struct job *job,
                       const struct wait_reason *wait)
{
    struct ruling ruling = {0};
    bool is_kept_out =
        job->shape && (wait->blocker == A_RESERVATION || wait->blocker == MAINTENANCE);
    int64_t walltime_s = is_kept_out ? shrink_to_start(pass, job, 1, &ruling) : 0;

    if (walltime_s)
        text_printf(to,
                    "With a walltime of %s it could start now, and with a min_walltime it would "
                    "shrink to fit.",
                    show_duration(walltime_s).text);
    else if (wait->blocker == SWITCHES)
        text_printf(to, "If it did not ask for switches it could start now.");
    else if (record_of(job)->reservation_number)
        text_printf(to, "With its reservation unset it could run like any other job.");
    else
        text_printf(to, "It can run once those nodes are free for its whole walltime.");
    ruling_free(&ruling);
}
