/* pbs_rstat.c - pbs_rstat and pbs_rdel: show and delete reservations. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/units.h"
#include "cli/pbs/pbs.h"
#include "dialect/values.h"

enum {
    PAUSE_MS = 100
};

struct reservation_listing {
    int form; /* the letter of its option */
    char *server;
    size_t count;
};

static const struct reservation_state {
    const char *ours, *brief, *full;
} states[] = {{"active", "RN", "RESV_RUNNING"},
              {"degraded", "DG", "RESV_DEGRADED"},
              {"confirmed", "CO", "RESV_CONFIRMED"}};

static const struct reservation_state *state_of(const struct muster_object *reservation)
{
    size_t i = 0;

    while (i + 1 < COUNT(states) && !same(states[i].ours, text_of(reservation, "state", "")))
        i++;
    return &states[i];
}

/* In brief, a time of today says so, and one of this week has only its day. */
static struct shown show_time(const struct muster_object *reservation, const char *name,
                              bool in_full)
{
    time_t moment = number_of(reservation, name, 0) / 1000, now = time(NULL);
    struct shown shown = {"--"};
    struct tm then, today;

    localtime_r(&moment, &then);
    localtime_r(&now, &today);
    if (moment && in_full)
        strftime(shown.text, sizeof shown.text, "%a %b %d %H:%M:%S %Y", &then);
    else if (moment && then.tm_year == today.tm_year && then.tm_yday == today.tm_yday)
        strftime(shown.text, sizeof shown.text, "Today %H:%M", &then);
    else if (moment)
        strftime(shown.text, sizeof shown.text,
                 moment - now < 6 * DAY_MS / 1000 ? "%a %H:%M" : "%a %b %d %H:%M", &then);
    return shown;
}

static void print_in_full(const struct muster_object *reservation)
{
    static const char *const names[][2] = {{"comment", "Reserve_Name"},
                                           {"owner", "Reserve_Owner"},
                                           {"held_ncpus", "Resource_List.ncpus"},
                                           {"held_node_count", "Resource_List.nodect"},
                                           {"duration", "Resource_List.walltime"},
                                           {"held_nodes", "resv_nodes"},
                                           {"users", "Authorized_Users"},
                                           {"groups", "Authorized_Groups"},
                                           {"repeats", "reserve_repeats"}};

    printf("reserve_state = %s\nreserve_start = %s\nreserve_end = %s\nreserve_duration = %" PRId64
           "\nqueue = %s\n",
           state_of(reservation)->full, show_time(reservation, "start", true).text,
           show_time(reservation, "end", true).text, number_of(reservation, "duration", 0),
           reservation->name);
    ARRAY_EACH (name, names)
        if (muster_get(reservation, (*name)[0]))
            printf("%s = %s\n", (*name)[1], text_of(reservation, (*name)[0], ""));
    putchar('\n');
}

static void print_reservation(void *context, const struct muster_object *reservation)
{
    struct reservation_listing *listing = context;
    char *id = format_string("%s.%s", reservation->name, listing->server);

    if (listing->form == 'S' && listing->count++ == 0)
        printf("%-10s %-8s %-8s %-5s %17s / Duration / %-17s\n%s\n", "Resv ID", "Queue", "User",
               "State", "Start", "End",
               "---------------------------------------------------------------------");
    if (listing->form == 'S')
        printf("%-10.10s %-8.8s %-8.8s %-5s %17s / %" PRId64 " / %-17s\n", id, reservation->name,
               text_of(reservation, "users", text_of(reservation, "owner", "")),
               state_of(reservation)->brief, show_time(reservation, "start", false).text,
               number_of(reservation, "duration", 0), show_time(reservation, "end", false).text);
    else
        printf("Resv ID: %s\n", id);
    if (listing->form == 'f' || listing->form == 'F')
        print_in_full(reservation);
    free(id);
}

static void note_server(void *name, const struct muster_object *server)
{
    replace_string(name, server->name);
}

/* Cuts ".SERVER" off an id. */
static const char *name_in(char *id, const char *server)
{
    size_t length = strlen(id), tail = strlen(server) + 1;

    if (length > tail && id[length - tail] == '.' && same(id + length - tail + 1, server))
        id[length - tail] = '\0';
    return id;
}

static int show(struct muster *muster, int argc, char **argv)
{
    struct reservation_listing listing = {'S', copy_string("")};

    for (int option; (option = getopt(argc, argv, "fFBS")) != -1; listing.form = option)
        if (option == '?')
            usage_error(&pbs_rstat);

    int status = report(
        muster, muster_list(muster, MUSTER_SERVER, NULL, NULL, note_server, &listing.server));

    for (int i = optind; !status && (i < argc || i == optind); i++)
        status = report(muster, muster_list(muster, MUSTER_RESERVATION,
                                            i < argc ? name_in(argv[i], listing.server) : NULL,
                                            NULL, print_reservation, &listing));
    free(listing.server);
    return status;
}

struct reserved_jobs {
    const char *reservation;
    struct words ids;
};

static void note_job(void *context, const struct muster_object *job)
{
    struct reserved_jobs *jobs = context;

    if (same(text_of(job, "reservation", ""), jobs->reservation))
        words_printf(&jobs->ids, "%s", job->name);
}

/* As in PBS, its jobs go with it. The first try shows whether the caller may. */
static int delete_reservation(struct muster *muster, const char *name)
{
    struct reserved_jobs jobs = {name};
    enum muster_status status = muster_delete(muster, MUSTER_RESERVATION, name);

    if (status != MUSTER_OK && status != MUSTER_BUSY)
        return report(muster, status);

    int failure = report(muster, muster_list(muster, MUSTER_JOB, NULL, NULL, note_job, &jobs));

    for (size_t i = 0; i < jobs.ids.count && !failure; i++) {
        enum muster_status deleted = muster_delete_job(muster, jobs.ids.all[i], 0);

        failure = deleted == MUSTER_JOB_FINISHED ? 0 : report_job(muster, deleted, jobs.ids.all[i]);
    }
    words_free(&jobs.ids);
    for (; status == MUSTER_BUSY && !failure;
         status = muster_delete(muster, MUSTER_RESERVATION, name))
        sleep_ms(PAUSE_MS);
    return failure || status == MUSTER_OK ? failure : report(muster, status);
}

static int delete_all(struct muster *muster, int argc, char **argv)
{
    if (argc < 2 || *argv[1] == '-')
        usage_error(&pbs_rdel);

    char *server = copy_string("");
    int status =
        report(muster, muster_list(muster, MUSTER_SERVER, NULL, NULL, note_server, &server));

    for (int i = 1; i < argc && !status; i++)
        status = delete_reservation(muster, name_in(argv[i], server));
    free(server);
    return status;
}

const struct command pbs_rstat = {
    "pbs_rstat",
    "usage: pbs_rstat [-S | -B | -f] [RESERVATION...]\n"
    "  -S  a line for each, which is the default\n"
    "  -B  only their ids\n"
    "  -f  in full\n"
    "example: pbs_rstat -f R1\n",
    show,
};

const struct command pbs_rdel = {
    "pbs_rdel",
    "usage: pbs_rdel RESERVATION...\n"
    "Deletes them and their jobs, and waits until those have ended.\n"
    "example: pbs_rdel R1\n",
    delete_all,
};
