/* usage.c - the sums of charges over a period. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <time.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/tree.h"
#include "base/units.h"
#include "cli/muster/command.h"
#include "cli/muster/survey.h"

static const char *const key_names[] = {"user", "group", "account", "queue"};

enum {
    KEY_COUNT = COUNT(key_names)
};

struct sum {
    char *keys[KEY_COUNT]; /* in the order of the report's; the rest are NULL */
    double jobs, charged_core_seconds, core_ms, cput_ms;
    struct tree_link link;
};

struct report {
    const char *by[KEY_COUNT];
    size_t key_count;
    const char *only[KEY_COUNT]; /* as in key_names; NULL is any */
    struct tree sums;
    struct sum total;
};

static int by_keys(const void *left, const void *right)
{
    const struct sum *a = left;
    const struct sum *b = right;
    int order = 0;

    for (size_t i = 0; i < KEY_COUNT && a->keys[i] && !order; i++)
        order = by_name(&a->keys[i], &b->keys[i]);
    return order;
}

static void add_to(struct sum *sum, const struct muster_object *charge)
{
    sum->jobs += (double)muster_get(charge, "jobs")->number;
    sum->charged_core_seconds += (double)muster_get(charge, "charged_core_seconds")->number;
    sum->core_ms += (double)muster_get(charge, "core_ms")->number;
    sum->cput_ms += (double)muster_get(charge, "cput_ms")->number;
}

static void add_charge(void *context, const struct muster_object *charge)
{
    struct report *report = context;
    struct sum probe = {0};

    for (size_t i = 0; i < KEY_COUNT; i++)
        if (report->only[i] && !same(report->only[i], muster_get(charge, key_names[i])->text))
            return;
    for (size_t i = 0; i < report->key_count; i++)
        probe.keys[i] = (char *)muster_get(charge, report->by[i])->text;

    struct sum *sum = tree_find(&report->sums, &probe);

    if (!sum) {
        sum = NEW(struct sum);
        for (size_t i = 0; i < report->key_count; i++)
            sum->keys[i] = copy_string(probe.keys[i]);
        tree_insert(&report->sums, sum);
    }
    add_to(sum, charge);
    add_to(&report->total, charge);
}

static double efficiency(const struct sum *sum)
{
    return sum->core_ms > 0 ? sum->cput_ms / sum->core_ms : 0;
}

static void print_row(const struct report *report, const struct sum *sum, const int *widths)
{
    for (size_t i = 0; i < report->key_count; i++)
        printf("%-*s  ", widths[i],
               !sum->keys[i]   ? i ? "" : "total"
               : *sum->keys[i] ? sum->keys[i]
                               : "-");
    printf("%8.0f  %14.0f  %14.0f  %13.1f%%\n", sum->jobs, sum->core_ms / 1000,
           sum->charged_core_seconds, 100 * efficiency(sum));
}

static void print_table(const struct report *report)
{
    int widths[KEY_COUNT] = {0};

    for (size_t i = 0; i < report->key_count; i++) {
        widths[i] = (int)strlen("account");
        TREE_EACH (const struct sum, sum, &report->sums)
            widths[i] = MAX(widths[i], (int)strlen(sum->keys[i]));
        printf("%-*s  ", widths[i], report->by[i]);
    }
    printf("%8s  %14s  %14s  %14s\n", "jobs", "core-seconds", "charged", "CPU efficiency");
    TREE_EACH (const struct sum, sum, &report->sums)
        print_row(report, sum, widths);
    print_row(report, &report->total, widths);
}

/* A spreadsheet would take some names for formulas; an apostrophe keeps them text. */
static void print_csv_field(const char *text)
{
    bool is_formula = strspn(text + strspn(text, " "), "=+-@") > 0;
    const char *quote = strpbrk(text, "\",;") ? "\"" : "";

    printf("%s%s", quote, is_formula ? "'" : "");
    for (; *text; text++)
        printf("%s%c", *text == '"' ? "\"" : "", *text);
    printf("%s,", quote);
}

static void print_csv(const struct report *report)
{
    for (size_t i = 0; i < report->key_count; i++)
        printf("%s,", report->by[i]);
    puts("jobs,core_seconds,charged_core_seconds,cpu_seconds,cpu_efficiency");
    TREE_EACH (const struct sum, sum, &report->sums) {
        for (size_t i = 0; i < report->key_count; i++)
            print_csv_field(sum->keys[i]);
        printf("%.0f,%.3f,%.0f,%.3f,%.4f\n", sum->jobs, sum->core_ms / 1000,
               sum->charged_core_seconds, sum->cput_ms / 1000, efficiency(sum));
    }
}

static void print_as_json(const struct report *report)
{
    json_t *rows = must(json_array());

    TREE_EACH (const struct sum, sum, &report->sums) {
        json_t *row = must(json_object());

        for (size_t i = 0; i < report->key_count; i++)
            json_object_set_new(row, report->by[i], json_text(sum->keys[i]));
        json_object_update_new(
            row, json_pack("{sI sf sI sf sf}", "jobs", (json_int_t)sum->jobs, "core_seconds",
                           sum->core_ms / 1000, "charged_core_seconds",
                           (json_int_t)sum->charged_core_seconds, "cpu_seconds",
                           sum->cput_ms / 1000, "cpu_efficiency", efficiency(sum)));
        json_array_append_new(rows, row);
    }
    print_json(rows);
    json_decref(rows);
}

static void read_keys(struct report *report, const char *list)
{
    unsigned seen = 0;

    EACH_ITEM (item, list) {
        size_t key = 0;

        while (key < KEY_COUNT && !same_ignoring_case(item.text, key_names[key]))
            key++;
        if (key == KEY_COUNT || seen & 1U << key)
            die(EXIT_USAGE,
                "--by: name any of user, group, account and queue, once each, not \"%s\"",
                item.text);
        seen |= 1U << key;
        report->by[report->key_count++] = key_names[key];
    }
    if (!seen)
        die(EXIT_USAGE, "--by: name any of user, group, account and queue");
}

static bool parse_date(const char *text, int64_t *time_ms)
{
    static const char *const formats[] = {"%Y-%m", "%F", "%F %R", "%F %T", "%FT%R", "%FT%T"};

    ARRAY_EACH (format, formats) {
        struct tm local = {.tm_mday = 1, .tm_isdst = -1};
        const char *end = strptime(text, *format, &local);
        int day = local.tm_mday;

        if (end && !*end && strspn(text, DIGITS) == 4) {
            *time_ms = 1000 * (int64_t)mktime(&local);
            return local.tm_mday == day;
        }
    }
    return false;
}

/* Charges are summed by the hour, so a period is widened to whole hours. */
static int64_t read_time(const char *flag, const char *text, int64_t round_up_ms)
{
    char *unit;
    int64_t count = strtoll(text, &unit, 10);
    bool is_relative = (same(unit, "d") || same(unit, "h")) && count > 0 && count < 1000000;
    int64_t time_ms = wall_ms() - (is_relative ? count * (*unit == 'd' ? DAY_MS : HOUR_MS) : 0);

    if (!is_relative && !parse_date(text, &time_ms))
        die(EXIT_USAGE,
            "--%s: \"%s\" is not a time like 2030-01, 2030-01-31, \"2030-01-31 14:00\", 30d or 12h",
            flag, text);

    int64_t hour_ms = (time_ms + round_up_ms) / HOUR_MS * HOUR_MS;

    if (hour_ms != time_ms && !is_relative)
        complain("warning: charges are kept by the hour, so --%s is taken as %s", flag,
                 show_utc(hour_ms).text);
    return hour_ms;
}

static int run(int argc, char **argv)
{
    struct report report = {.sums = TREE(struct sum, link, by_keys)};
    const char *directory = NULL, *by = "user", *since = NULL, *until = NULL;
    bool as_csv = false, as_json = false;
    const struct flag flags[] = {
        {"by", FLAG_TEXT, &by},
        {"since", FLAG_TEXT, &since},
        {"until", FLAG_TEXT, &until},
        {"user", FLAG_TEXT, &report.only[0]},
        {"group", FLAG_TEXT, &report.only[1]},
        {"account", FLAG_TEXT, &report.only[2]},
        {"queue", FLAG_TEXT, &report.only[3]},
        {"csv", FLAG_SWITCH, &as_csv},
        {"json", FLAG_SWITCH, &as_json},
        {"dir", FLAG_TEXT, &directory},
        {0},
    };

    read_flags(&usage_command, argc, argv, flags, 0, 0);
    read_keys(&report, by);

    int64_t from_ms = since ? read_time("since", since, 0) : 0;
    int64_t until_ms = until ? read_time("until", until, HOUR_MS - 1) : INT64_MAX;

    if (as_csv && as_json)
        die(EXIT_USAGE, "give --csv or --json, not both");
    if (from_ms >= until_ms)
        die(EXIT_USAGE,
            "the period is empty; it ends before --until, so for one day give the next there");

    struct muster *muster = connect_to(directory);

    require(muster, muster_charges(muster, from_ms, until_ms, add_charge, &report));
    (as_csv ? print_csv : as_json ? print_as_json : print_table)(&report);
    for (struct sum *sum; (sum = tree_pop(&report.sums)); free(sum))
        ARRAY_EACH (key, sum->keys)
            free(*key);
    muster_close(muster);
    return 0;
}

const struct subcommand usage_command = {
    "usage",
    "sum what jobs have used and been charged",
    "usage: muster usage [--by user|group|account|queue,...] [--since TIME] [--until TIME]\n"
    "                    [--user U] [--group G] [--account A] [--queue Q] [--csv | --json] [--dir "
    "D]\n"
    "\n"
    "Sums the jobs that ended from --since and before --until, whether or not they are still in\n"
    "history. An account is what qsub -A names. CPU efficiency is CPU time over cores times "
    "walltime.\n"
    "TIME is local, like 2030-01, 2030-01-31 or \"2030-01-31 14:00\", or so long ago, like 30d or "
    "12h.\n"
    "\n"
    "example: muster usage --by group,queue --since 2030-01 --until 2030-02 --csv\n",
    run,
};
