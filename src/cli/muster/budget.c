/* budget.c - what is left of each budget, and when it will run out at this pace. */
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/json.h"

#include "base/user.h"
#include "cli/muster/command.h"
#include "cli/muster/survey.h"

static const char *const amounts[] = {"budget", "spent", "committed", "left"};
static const char *const moments[] = {"period_start", "renews", "ends", "runs_out"};

static double hours_of(const struct muster_object *budget, const char *name)
{
    return (double)muster_get(budget, name)->number / 3600;
}

static void add_json(void *all, const struct muster_object *budget)
{
    json_t *json =
        must(json_pack("{so ss ss}", "name", json_text(budget->name), "kind",
                       muster_get(budget, "kind")->text, "unit", muster_get(budget, "unit")->text));

    ARRAY_EACH (name, amounts)
        json_object_set_new(json, *name, json_real(hours_of(budget, *name)));
    ARRAY_EACH (name, moments)
        json_object_set_new(json, *name,
                            muster_get(budget, *name)
                                ? json_integer(muster_get(budget, *name)->number / 1000)
                                : json_null());
    json_array_append_new(all, json);
}

static void print_line(void *count, const struct muster_object *budget)
{
    const struct muster_value *runs_out = muster_get(budget, "runs_out"),
                              *renews = muster_get(budget, "renews"),
                              *ends = muster_get(budget, "ends");
    int places = hours_of(budget, "budget") < 1 ? 4 : hours_of(budget, "budget") < 1000 ? 2 : 0;
    bool is_qos = same(muster_get(budget, "kind")->text, "qos");

    if ((*(size_t *)count)++ == 0)
        printf("%-20s %-13s %10s %10s %10s %10s  %s\n", "of", "in", "budget", "spent", "set aside",
               "left", "at this pace");
    printf("%s%-*s %-13s", is_qos ? "QOS " : "", is_qos ? 16 : 20, budget->name,
           muster_get(budget, "unit")->text);
    ARRAY_EACH (name, amounts)
        printf(" %10.*f", places, hours_of(budget, *name));
    printf("  %s%s",
           runs_out                       ? "runs out at "
           : hours_of(budget, "left") > 0 ? "it lasts"
                                          : "none is left",
           runs_out ? runs_out->text : "");
    if (renews || ends)
        printf("; %s at %s", renews ? "renews" : "ends", (renews ? renews : ends)->text);
    putchar('\n');
}

static void note_role(void *is_user, const struct muster_object *caller)
{
    *(bool *)is_user = same(muster_get(caller, "role")->text, "user");
}

static int run(int argc, char **argv)
{
    struct user_name me = user_name(geteuid());
    const char *directory = NULL, *users[] = {NULL, NULL};
    bool as_json = false, is_for_all = false, is_user = true;
    const struct flag flags[] = {{"user", FLAG_TEXT, users},
                                 {"all", FLAG_SWITCH, &is_for_all},
                                 {"json", FLAG_SWITCH, &as_json},
                                 {"dir", FLAG_TEXT, &directory},
                                 {0}};
    const char *account = *read_flags(&budget_command, argc, argv, flags, 0, 1);
    struct muster *muster = connect_to(directory);
    json_t *json = must(json_array());
    size_t count = 0;

    require(muster, muster_list(muster, MUSTER_CALLER, NULL, NULL, note_role, &is_user));
    if (!*users && !account && !is_for_all && is_user)
        *users = me.text;
    require(muster, muster_list(muster, MUSTER_BUDGET, account, &(struct muster_filter){users},
                                as_json ? add_json : print_line, as_json ? (void *)json : &count));
    if (as_json)
        print_json(json);
    else if (count == 0)
        printf("No budget holds%s%s.\n", account || *users ? " for " : "",
               account  ? account
               : *users ? *users
                        : "");
    json_decref(json);
    muster_close(muster);
    return 0;
}

const struct subcommand budget_command = {
    "budget",
    "show what is left of budgets, and how long it will last",
    "usage: muster budget [ACCOUNT] [--user U | --all] [--json] [--dir D]\n"
    "\n"
    "Shows the budgets of your accounts and of those above them, or for an operator all. What\n"
    "running jobs may still use is set aside, and a job starts only if what is left covers its "
    "whole\n"
    "walltime. The pace is that of the present period.\n"
    "\nexample: muster budget physics\n",
    run,
};
