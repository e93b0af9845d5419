#include "cli/slurm/reservations.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"
#include "dialect/values.h"

#define LICENCES "licences."
#define FIELD(name) DEFINE_FIELD(static, name, struct muster_object, object)
#define TEXT(name, attribute)                                                                      \
    FIELD(name)                                                                                    \
    {                                                                                              \
        text_printf(to, "%s", text_of(object, attribute, ""));                                     \
    }

/* Slurm's reservations that have no end last a year. */
enum {
    YEAR_S = 365 * 24 * 3600
};

TEXT(nodes, "held_nodes")
TEXT(node_count, "held_node_count")
TEXT(cores, "held_ncpus")
TEXT(features, "constraint")
TEXT(partition, "queue")
TEXT(users, "users")
TEXT(groups, "groups")
TEXT(accounts, "accounts")

static int64_t duration_s(const struct muster_object *reservation)
{
    return number_of(reservation, "duration", YEAR_S);
}

static int64_t end_ms(const struct muster_object *reservation)
{
    return number_of(reservation, "start", 0) + 1000 * duration_s(reservation);
}

static const char *state_name(const struct muster_object *reservation)
{
    return same(text_of(reservation, "state", ""), "active") ? "ACTIVE" : "INACTIVE";
}

FIELD(name)
{
    text_printf(to, "%s", object->name);
}

FIELD(state)
{
    text_printf(to, "%s", state_name(object));
}

FIELD(times)
{
    display_moment(to, number_of(object, "start", 0), display);
    text_printf(to, " EndTime=");
    display_moment(to, end_ms(object), display);
    text_printf(to, " Duration=%s", show_span(duration_s(object), true).text);
}

FIELD(flags)
{
    static const char *const repeats[][2] = {{"hourly", "HOURLY"},
                                             {"daily", "DAILY"},
                                             {"weekdays", "WEEKDAY"},
                                             {"weekends", "WEEKEND"},
                                             {"", ""}};
    size_t i = 0;

    while (i < COUNT(repeats) && !same_ignoring_case(repeats[i][0], text_of(object, "repeats", "")))
        i++;

    const char *const names[] = {
        number_of(object, "maintenance", 0) ? "MAINT" : "",
        number_of(object, "flexible", 0) ? "FLEX" : "",
        number_of(object, "overlap", 0) ? "OVERLAP" : "",
        number_of(object, "ignore_jobs", 0) ? "IGNORE_JOBS" : "",
        i < COUNT(repeats) ? repeats[i][1] : "WEEKLY",
        muster_get(object, "nodes") && !muster_get(object, "node_count") ? "SPEC_NODES" : "",
        same(text_of(object, "nodes", ""), "ALL") ? "ALL_NODES" : "",
        muster_get(object, "held_nodes") ? "" : "ANY_NODES",
        number_of(object, "keep_nodes", 0) ? "STATIC" : "",
    };

    ARRAY_EACH (flag, names)
        text_printf(to, "%s%s", **flag && to->size ? "," : "", *flag);
}

FIELD(tres)
{
    if (number_of(object, "held_ncpus", 0))
        text_printf(to, "cpu=%s", text_of(object, "held_ncpus", ""));
}

FIELD(licences)
{
    for (const struct muster_value *value = object->values;
         value < object->values + object->value_count; value++)
        if (starts_with(value->name, LICENCES))
            text_printf(to, "%s%s:%s", to->size ? "," : "", value->name + strlen(LICENCES),
                        value->text);
}

const struct field reservation_record[] = {
    {"ReservationName=", name},
    {" StartTime=", times},
    {"\nNodes=", nodes, "(null)"},
    {" NodeCnt=", node_count},
    {" CoreCnt=", cores},
    {" Features=", features, "(null)"},
    {" PartitionName=", partition, "(null)"},
    {" Flags=", flags, ""},
    {"\nTRES=", tres, "(null)"},
    {"\nUsers=", users, "(null)"},
    {" Groups=", groups, "(null)"},
    {" Accounts=", accounts, "(null)"},
    {" Licenses=", licences, "(null)"},
    {" State=", state},
    {" BurstBuffer=(null) Watts=n/a\nMaxStartDelay=", NULL, "(null)"},
    {0},
};

void visit_reservations(struct muster *muster, muster_visit *visit, void *context)
{
    enum muster_status status = muster_list(muster, MUSTER_RESERVATION, NULL, NULL, visit, context);

    if (status != MUSTER_BAD_REQUEST)
        require(muster, status);
}

struct reservation_lines {
    struct words names, rests;
    size_t width;
};

static void add_line(void *context, const struct muster_object *reservation)
{
    struct reservation_lines *lines = context;

    lines->width = MAX(lines->width, strlen(reservation->name));
    words_printf(&lines->names, "%s", reservation->name);
    words_printf(&lines->rests, "%8s  %19s  %19s  %11s  %s", state_name(reservation),
                 show_moment(number_of(reservation, "start", 0), NULL).text,
                 show_moment(end_ms(reservation), NULL).text,
                 show_span(duration_s(reservation), true).text,
                 text_of(reservation, "held_nodes", "(null)"));
}

int list_reservations(struct muster *muster, bool with_header)
{
    struct reservation_lines lines = {.width = strlen("RESV_NAME")};

    visit_reservations(muster, add_line, &lines);
    if (lines.names.count == 0)
        puts(NO_RESERVATIONS);
    else if (with_header)
        printf("%-*s  %8s  %19s  %19s  %11s  NODELIST\n", (int)lines.width, "RESV_NAME", "STATE",
               "START_TIME", "END_TIME", "DURATION");
    for (size_t i = 0; i < lines.names.count; i++)
        printf("%-*s  %s\n", (int)lines.width, lines.names.all[i], lines.rests.all[i]);
    words_free(&lines.names);
    words_free(&lines.rests);
    return 0;
}
