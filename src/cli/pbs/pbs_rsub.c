/* pbs_rsub.c - make a reservation, once or by a rule of iCalendar. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/units.h"
#include "cli/pbs/pbs.h"
#include "dialect/pbs/datetime.h"
#include "dialect/values.h"

enum {
    MAX_OCCURRENCES = 100000
};

struct reservation_request {
    struct words names, values;
    time_t start, end;
    int64_t duration_s, chunks, chunk_ncpus;
    bool scatters, is_exclusive, names_hosts;
    char *rule;
    int64_t number; /* that the next reservation will have */
    char *server;
};

static void set(struct reservation_request *request, const char *name, const char *value)
{
    words_printf(&request->names, "%s", name);
    words_printf(&request->values, "%s", value);
}

static void check(bool is_valid, const char *what, const struct error *error)
{
    if (!is_valid)
        die(EXIT_USAGE, "illegal %s value: %s", what, error->text);
}

static void read_select(struct reservation_request *request, char *text)
{
    struct error error = {"a reservation has one kind of chunk; make one for each"};

    check(!strchr(text, '+'), "select", &error);
    for (char *value; (value = strsep(&text, ":"));) {
        const char *name = strsep(&value, "=");

        if (!value)
            check(parse_integer(name, 1, MAX_CPUS, &request->chunks, &error), "select", &error);
        else if (same(name, "ncpus"))
            check(parse_integer(value, 1, MAX_CPUS, &request->chunk_ncpus, &error), name, &error);
        else if (list_has("host,vnode", name))
            set(request, "nodes", value);
        else
            complain("warning: %s is not reserved, but only CPUs; place=excl takes whole nodes",
                     name);
    }
}

static void read_resources(struct reservation_request *request, const char *list)
{
    struct error error;

    EACH_ITEM (item, list) {
        char *value = item.text;
        const char *name = strsep(&value, "=");
        char *licence = format_string("licences.%s", name);

        check(value, "-l", &(struct error){"write RESOURCE=VALUE"});
        if (same(name, "select")) {
            read_select(request, value);
        } else if (same(name, "place")) {
            request->scatters = strstr(value, "scatter");
            request->is_exclusive = strstr(value, "excl");
        } else if (same(name, "ncpus")) {
            check(parse_integer(value, 1, MAX_CPUS, &request->chunk_ncpus, &error), name, &error);
        } else if (same(name, "walltime")) {
            check(parse_duration(value, &request->duration_s, &error), name, &error);
        } else {
            set(request, licence, value);
        }
        free(licence);
    }
}

/* The start of the last of so many occurrences. `days` is empty, or like "MO,WE". */
static time_t last_start(time_t start, const char *frequency, const char *days, int64_t count)
{
    static const char *const names[] = {"SU", "MO", "TU", "WE", "TH", "FR", "SA"};
    struct tm date;

    if (same_ignoring_case(frequency, "hourly"))
        return start + 3600 * (count - 1);
    localtime_r(&start, &date);
    for (int64_t tries = 7 * count; count > 1 && tries > 0; tries--) {
        date.tm_mday += same_ignoring_case(frequency, "weekly") && !*days ? 7 : 1;
        date.tm_isdst = -1;
        start = mktime(&date);
        count -= !*days || list_names(days, "", names[date.tm_wday]);
    }
    return start;
}

static void read_rule(struct reservation_request *request)
{
    struct error error = {"it has FREQ=HOURLY, DAILY or WEEKLY, perhaps BYDAY, and COUNT or UNTIL"};
    const char *frequency = "", *days = "";
    struct tm until = {.tm_hour = 23, .tm_min = 59, .tm_isdst = -1};
    int64_t count = 0;

    for (char *rest = request->rule, *value; (value = strsep(&rest, ";"));) {
        const char *name = strsep(&value, "=");

        check(value, "-r", &error);
        if (same(name, "FREQ"))
            frequency = value;
        else if (same(name, "BYDAY"))
            days = value;
        else if (same(name, "COUNT"))
            check(parse_integer(value, 1, MAX_OCCURRENCES, &count, &error), name, &error);
        else if (same(name, "UNTIL"))
            check(strptime(value, strchr(value, 'T') ? "%Y%m%dT%H%M%S" : "%Y%m%d", &until), "-r",
                  &error);
        else
            check(same(name, "INTERVAL") && same(value, "1"), "-r", &error);
    }
    check(list_names(*days ? "daily,weekly" : "hourly,daily,weekly", "", frequency) &&
              (count || until.tm_year),
          "-r", &error);
    set(request, "repeats", *days ? days : frequency);
    set(request, "until",
        show_integer(count ? last_start(request->start, frequency, days, count) : mktime(&until))
            .text);
}

static void read_option(struct reservation_request *request, int option)
{
    static const char *const attributes[] = {['N'] = "comment", ['U'] = "users", ['G'] = "groups"};
    struct error error;

    if (option == 'R' || option == 'E')
        check(parse_datetime(optarg, time(NULL), option == 'R' ? &request->start : &request->end,
                             &error),
              option == 'R' ? "-R" : "-E", &error);
    else if (option == 'D')
        check(parse_duration(optarg, &request->duration_s, &error), "-D", &error);
    else if (option == 'l')
        read_resources(request, optarg);
    else if (option == 'r')
        request->rule = optarg;
    else if (option == 'h')
        request->names_hosts = true;
    else if (option == 'm' || option == 'M')
        complain("warning: -%c is ignored, since no mail is sent about a reservation", option);
    else if (option == 'N' || option == 'U' || option == 'G')
        set(request, attributes[option], optarg);
    else if (option != 'I') /* the answer always comes at once */
        usage_error(&pbs_rsub);
}

static void settle_size(struct reservation_request *request, char **hosts)
{
    struct text list = {0};

    for (; *hosts; hosts++)
        text_printf(&list, "%s%s", list.size ? "," : "", *hosts);
    if (request->names_hosts != (list.size > 0))
        usage_error(&pbs_rsub);
    if (request->names_hosts) {
        set(request, "nodes", list.data);
        set(request, "maintenance", "true");
        set(request, "ignore_jobs", "true");
    } else if (request->is_exclusive || request->scatters) {
        set(request, "node_count", show_integer(request->chunks).text);
    }
    if (!request->names_hosts && !request->is_exclusive) {
        set(request, "ncpus", show_integer(request->chunks * request->chunk_ncpus).text);
        set(request, "chunk_ncpus", show_integer(request->chunk_ncpus).text);
    }
    text_free(&list);
}

static void note_server(void *context, const struct muster_object *server)
{
    struct reservation_request *request = context;

    request->number = number_of(server, "reservations_made", 0) + 1;
    replace_string(&request->server, server->name);
}

static int run(struct muster *muster, int argc, char **argv)
{
    static const struct option hosts[] = {{"hosts", no_argument, NULL, 'h'}, {0}};
    struct reservation_request request = {.chunks = 1, .chunk_ncpus = 1};

    for (int option;
         (option = getopt_long(argc, argv, "R:E:D:l:r:N:U:G:I:m:M:", hosts, NULL)) != -1;)
        read_option(&request, option);
    if (!!request.start + !!request.end + !!request.duration_s < 2)
        die(EXIT_USAGE, "give two of the start with -R, the end with -E and the duration with -D");
    request.start = request.start ? request.start : request.end - request.duration_s;
    set(&request, "start", show_integer(request.start).text);
    set(&request, "end",
        show_integer(request.end ? request.end : request.start + request.duration_s).text);
    if (request.rule)
        read_rule(&request);
    settle_size(&request, argv + optind);

    struct muster_setting *settings = NEW_ARRAY(struct muster_setting, request.names.count);
    enum muster_status status =
        muster_list(muster, MUSTER_SERVER, NULL, NULL, note_server, &request);
    char *name = format_string("%c%" PRId64,
                               request.names_hosts ? 'M'
                               : request.rule      ? 'S'
                                                   : 'R',
                               request.number);

    for (size_t i = 0; i < request.names.count; i++)
        settings[i] = (struct muster_setting){request.names.all[i], request.values.all[i]};
    if (status == MUSTER_OK)
        status = muster_create(muster, MUSTER_RESERVATION, name, settings, request.names.count);
    if (status == MUSTER_OK)
        printf("%s.%s CONFIRMED\n", name, request.server);
    free(name);
    free(settings);
    free(request.server);
    words_free(&request.names);
    words_free(&request.values);
    return report(muster, status);
}

const struct command pbs_rsub = {
    "pbs_rsub",
    "usage: pbs_rsub -R START {-E END | -D DURATION} [-l RESOURCES] [-r RULE] [-N NAME]\n"
    "                [-U USERS] [-G GROUPS] [--hosts HOST...]\n"
    "Reserves CPUs, nodes or licences. A job joins with qsub -q R1.\n"
    "  -R, -E   times as [[[[CC]YY]MM]DD]hhmm[.SS]\n"
    "  -l       select=N:ncpus=C, place=scatter or excl, and licences\n"
    "  -r       repeat, as in 'FREQ=WEEKLY;BYDAY=MO,WE;COUNT=20'\n"
    "  -U, -G   who may use it, in place of its owner\n"
    "  --hosts  take those for maintenance, whatever runs there\n"
    "example: pbs_rsub -R 0900 -D 2:00:00 -l select=4:ncpus=16\n",
    run,
};
