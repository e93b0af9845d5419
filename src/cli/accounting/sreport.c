/* sreport.c - what accounts and users have held in a period. */
#include "cli/accounting/sreport.h"

#include <inttypes.h>
#include <pwd.h>

#include "base/alloc.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"

#define RULE "--------------------------------------------------------------------------------"

/* clang-format off */
static const struct option_row rows[] = {
    {"time-format", 't', "UNIT", WORKS, "Seconds, Minutes, Hours, Percent, SecPer, MinPer or HourPer"},
    {"tres", 'T', "NAME,...", WORKS, "cpu, mem, billing, gres/gpu or ALL", "TRES"},
    {"all_clusters", 'a', NULL, WORKS, ONE_CLUSTER},
    {"quiet", 'Q', NULL, WORKS, "changes nothing, since only the report is printed"},
    {"sort", 's', "Name|Time", IGNORED, "each report has one order"},
    TABLE_ROWS,
    {"help", 'h', NULL, WORKS, "print this", .heading = "Help options"},
    LISTING_ROWS,
};
/* clang-format on */

static const char *const tres_names[] = {"cpu", "gres/gpu", "mem", "billing"};

static const struct time_format {
    const char *name, *title;
    int64_t unit_s; /* 0 for none */
    bool has_percent;
} time_formats[] = {
    {"Minutes", "Minutes", 60},
    {"Seconds", "Seconds", 1},
    {"Hours", "Hours", 3600},
    {"Percent", "Percentage of Total", 0, true},
    {"SecPer", "Seconds/Percentage of Total", 1, true},
    {"MinPer", "Minutes/Percentage of Total", 60, true},
    {"HourPer", "Hours/Percentage of Total", 3600, true},
};

static const struct report_kind {
    const char *subject, *name, *title;
    void (*fill)(struct sreport_request *report, enum report_tres first);
    const char *format; /* with %s where TresName may stand */
} kinds[] = {
    {"cluster", "AccountUtilizationByUser", "Cluster/Account/User Utilization", rows_by_account,
     "Cluster,Account,Login,Proper,%s,Used"},
    {"cluster", "Utilization", "Cluster Utilization", whole_cluster,
     "Cluster,%s,Allocated,Down,PlannedDown,Idle,Planned,Reported"},
    {"cluster", "UserUtilizationByAccount", "Cluster/User/Account Utilization", rows_by_user,
     "Cluster,Login,Proper,Account,%s,Used"},
    {"user", "TopUsage", NULL, top_users, "Cluster,Login,Proper,Account,%s,Used"},
};

enum report_column {
    CLUSTER,
    ACCOUNT,
    LOGIN,
    PROPER,
    TRES_NAME,
    USED,
    ALLOCATED,
    DOWN,
    IDLE,
    REPORTED,
    NOTHING
};

static const struct report_field {
    const char *name, *header;
    int width; /* 0 for a time, whose width follows the largest */
    enum report_column column;
} fields[] = {
    {"Cluster", "Cluster", 9, CLUSTER},
    {"Accounts", "Account", 15, ACCOUNT},
    {"Login", "Login", 9, LOGIN},
    {"Proper", "Proper Name", 15, PROPER},
    {"TresName", "TRES Name", 14, TRES_NAME},
    {"Used", "Used", 0, USED},
    {"Allocated", "Allocated", 0, ALLOCATED},
    {"Down", "Down", 0, DOWN},
    {"Idle", "Idle", 0, IDLE},
    {"Reported", "Reported", 0, REPORTED},
    {"Planned", "Planned", 0, NOTHING},
    {"PlannedDown", "PLND Down", 0, NOTHING},
    {"Reserved", "Planned", 0, NOTHING},
    {"OverCommitted", "Over Comm", 0, NOTHING},
    {"Energy", "Energy", 0, NOTHING},
};

struct report_line {
    const struct sreport_request *report;
    const struct time_format *format;
    const struct use_row *row;
    enum report_tres tres;
};

static bool find_column(const char *name, struct table_column *column)
{
    ARRAY_EACH (field, fields) {
        *column = (struct table_column){field->header, field->width, field};
        if (abbreviates(name, field->name))
            return true;
    }
    return false;
}

/* Only CPUs are metered while they are down, so the others are taken to be down in proportion. */
static int64_t seconds_in(const struct report_line *line, enum report_column column)
{
    const int64_t *capacity = line->report->capacity.seconds;
    int64_t used = line->row->seconds[line->tres];
    int64_t down = (int64_t)((__int128)line->report->down_seconds * capacity[line->tres] /
                             MAX(capacity[TRES_CPU], 1));

    return column == USED || column == ALLOCATED ? used
           : column == DOWN                      ? down
           : column == IDLE                      ? MAX(capacity[line->tres] - used - down, 0)
           : column == REPORTED                  ? capacity[line->tres]
                                                 : 0;
}

static void add_time(struct text *to, const struct report_line *line, int64_t seconds)
{
    int64_t unit_s = line->format->unit_s;

    if (unit_s)
        text_printf(to, "%" PRId64, (seconds + unit_s / 2) / unit_s);
    if (line->format->has_percent)
        text_printf(to, unit_s ? "(%.2f%%)" : "%.2f%%",
                    100 * (double)seconds / (double)MAX(seconds_in(line, REPORTED), 1));
}

static void show_cell(struct text *to, const void *key, const void *context)
{
    const struct report_line *line = context;
    enum report_column column = ((const struct report_field *)key)->column;
    const struct passwd *user =
        column == PROPER && *line->row->user ? getpwnam(line->row->user) : NULL;

    if (column == CLUSTER)
        text_printf(to, "%s", cluster_name(line->report->manager->muster));
    else if (column == ACCOUNT)
        text_printf(to, "%*s%s", line->report->as_tree ? line->row->depth : 0, "",
                    line->row->account);
    else if (column == PROPER)
        text_printf(to, "%.*s", user ? (int)strcspn(user->pw_gecos, ",") : 0,
                    user ? user->pw_gecos : "");
    else if (column < USED)
        text_printf(to, "%s", column == LOGIN ? line->row->user : tres_names[line->tres]);
    else
        add_time(to, line, seconds_in(line, column));
}

/* Returns how many. */
static size_t read_tres(const struct options *options, enum report_tres *chosen)
{
    const char *list = given_or(options, "tres", "cpu");
    size_t count = 0;

    EACH_ITEM (item, list)
        if (!same_ignoring_case(item.text, "all") &&
            !list_has("cpu,gres/gpu,mem,billing", item.text))
            fatal(EXIT_FAILURE,
                  "No valid TRES given: %.64s; there are cpu, mem, billing and gres/gpu",
                  item.text);
    for (enum report_tres tres = 0; tres < TRES_COUNT; tres++)
        if (list_has(list, tres_names[tres]) || same_ignoring_case(list, "all"))
            chosen[count++] = tres;
    return count;
}

static const struct time_format *time_format_of(const struct options *options)
{
    ARRAY_EACH (format, time_formats)
        if (abbreviates(given_or(options, "time-format", "Minutes"), format->name))
            return format;
    fatal(EXIT_FAILURE, "unknown time format %.64s; --help lists them",
          given(options, "time-format"));
}

static const struct report_kind *kind_named(char **words)
{
    ARRAY_EACH (kind, kinds)
        if (*words && abbreviates(words[0], kind->subject) && abbreviates(words[1], kind->name))
            return kind;
    fatal(EXIT_FAILURE, "Not valid report; there are cluster AccountUtilizationByUser, "
                        "UserUtilizationByAccount and Utilization, and user TopUsage");
}

/* Yesterday, unless it is told otherwise. Meters are read at whole hours, so it is widened to
 * those. */
static void read_period(struct sreport_request *report)
{
    const char *start = take(report->given, "Start", 1), *end = take(report->given, "End", 1);
    struct error error;

    require_valid(parse_moment(end ? end : "today", false, &report->until_ms, &error), "End",
                  &error);
    require_valid(parse_moment(start ? start : "today", false, &report->from_ms, &error), "Start",
                  &error);
    report->from_ms -= start ? 0 : DAY_MS;
    report->from_ms -= report->from_ms % HOUR_MS;
    report->until_ms =
        MAX((report->until_ms + HOUR_MS - 1) / HOUR_MS * HOUR_MS, report->from_ms + HOUR_MS);
}

static void print_heading(const struct sreport_request *report, const struct report_kind *kind,
                          const struct time_format *format, bool names_tres)
{
    puts(RULE);
    if (kind->title)
        printf("%s", kind->title);
    else
        printf("Top %" PRId64 " Users", top_count(report));
    printf(" %s - %s", show_moment(report->from_ms, NULL).text,
           show_moment(report->until_ms - 1000, NULL).text);
    if (kind->fill != whole_cluster)
        printf(" (%" PRId64 " secs)", (report->until_ms - report->from_ms) / 1000);
    printf("\nUsage reported in %s%s\n" RULE "\n",
           !format->unit_s ? ""
           : names_tres    ? "TRES "
                           : "CPU ",
           format->title);
}

/* As in Slurm, the seconds decide it, whatever the unit. */
static void fit_columns(struct text_table *table, const struct sreport_request *report,
                        const struct time_format *format)
{
    int64_t most = 0;

    for (size_t i = 0; i < report->row_count; i++)
        most = MAX(most, report->rows[i]->seconds[TRES_CPU]);
    for (struct table_column *column = table->columns;
         column && column < table->columns + table->count; column++) {
        const struct report_field *field = column->key;
        int64_t largest = field->column == NOTHING ? 0
                          : field->column == USED  ? most
                                                   : report->capacity.seconds[TRES_CPU];

        if (column->width == 0)
            column->width = MAX((int)strlen(show_integer(largest).text), 8) +
                            (format->unit_s && format->has_percent ? 9 : 0);
        else if (field->column == ACCOUNT && report->as_tree && column->width == field->width)
            column->width = -20;
    }
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options;
    char **words = read_options(&sreport, &options, argc, argv);
    const struct report_kind *kind = kind_named(words);
    struct manager manager = {muster, &options, objects_new(muster, MUSTER_ACCOUNT)};
    struct assignments conditions = {0};
    struct sreport_request report = {&manager, &conditions};
    enum report_tres tres[TRES_COUNT] = {TRES_CPU};
    size_t tres_count = read_tres(&options, tres);
    bool names_tres = given(&options, "tres");

    named_cluster(muster, &options);
    for (words += 2; *words; words++)
        assignments_add(&conditions, *words);
    take_cluster(&manager, &conditions);
    report.as_tree = take(&conditions, "Tree", 4);
    read_period(&report);
    read_meters(&report);
    kind->fill(&report, *tres);

    const char *format = take(&conditions, "Format", 1), *gap = strstr(kind->format, "%s");
    char *usual = format_string("%.*s%s%s%s", (int)(gap - kind->format), kind->format,
                                names_tres ? "TresName" : "", gap + 2,
                                names_tres || kind->fill == whole_cluster ? "" : ",Energy");
    struct text_table table = table_new(&options, format ? format : usual, find_column);
    struct report_line line = {&report, time_format_of(&options)};

    require_all_used(&conditions);
    fit_columns(&table, &report, line.format);
    if (table.has_header)
        print_heading(&report, kind, line.format, names_tres);
    table_print_header(&table);
    for (size_t i = 0; i < report.row_count * tres_count; i++) {
        line.row = report.rows[i / tres_count];
        line.tres = tres[i % tres_count];
        table_print_row(&table, show_cell, &line);
    }
    table_free(&table);
    free(usual);
    usage_report_free(&report);
    assignments_free(&conditions);
    objects_free(&manager.accounts);
    return 0;
}

const struct command sreport = {
    "sreport",
    "usage: sreport [OPTION...] cluster "
    "AccountUtilizationByUser|UserUtilizationByAccount|Utilization\n"
    "       sreport [OPTION...] user TopUsage [TopCount=N] [Group]\n"
    "           [Start=TIME] [End=TIME] [Accounts=NAME,...] [Users=NAME,...] [Tree] "
    "[Format=FIELD,...]\n"
    "Sums what jobs have held in whole hours; by default, yesterday's. Jobs that run count too.\n"
    "example: sreport -t hours cluster AccountUtilizationByUser Start=2030-01-01 End=now Tree\n",
    run,
    &(struct option_table){rows, COUNT(rows)},
};
