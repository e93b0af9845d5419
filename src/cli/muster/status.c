/* status.c - who leads, how far each head lags, and how many more failures the cluster can take. */
#include <stdio.h>
#include <sys/param.h>

#include "base/address.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/muster/command.h"
#include "cli/muster/survey.h"

enum {
    TIMEOUT_S = 3, /* the relay answers within one, if it runs at all */
    MAX_NAMED = 10,
};

static void print_verdict(const json_t *survey)
{
    long long spare = integer_in(survey, "can_lose");

    printf("%s: ", text_in(survey, "cluster"));
    if (!has_leader(survey)) {
        printf("NO LEADER. Running jobs go on, and commands wait.\n");
        return;
    }
    printf("%s leads in term %lld. ", text_in(survey, "leader"), integer_in(survey, "term"));
    if (spare > 0)
        printf("The cluster can lose %lld more head%s.\n", spare, plural(spare));
    else
        printf("The cluster CANNOT lose another head.\n");
}

struct node_counts {
    int voters, voters_up, with_state, up;
    const json_t *survivor; /* a voter that answers */
};

static struct node_counts count_heads(const json_t *survey)
{
    struct node_counts census = {0};
    const json_t *head;
    size_t i;

    json_array_foreach (json_object_get(survey, "heads"), i, head) {
        bool works = flag_in(head, "reachable") && integer_in(head, "applied_index") > 0;

        census.up += flag_in(head, "reachable");
        census.with_state += works;
        census.voters += flag_in(head, "voter");
        census.voters_up += flag_in(head, "voter") && works;
        if (works && flag_in(head, "voter") && !flag_in(head, "witness") && !census.survivor)
            census.survivor = head;
    }
    return census;
}

/* What to do about a cluster that has no leader. The caller frees it. */
static char *advise(const json_t *survey, const char *directory)
{
    struct node_counts census = count_heads(survey);
    struct text advice = {0};

    if (census.up == 0) {
        text_printf(&advice,
                    "No head answers. Start musterd on the heads, or check the network to them.");
    } else if (census.with_state == 0) {
        text_printf(
            &advice,
            "The heads that answer have no state. Start one that has, or use `muster restore`.");
    } else if (census.voters == 2 && census.survivor) {
        text_printf(&advice,
                    "The heads of this pair do not hear each other, and neither can tell a dead "
                    "partner from a cut cable.\n"
                    "Bring the other head back. Or, if it has not taken over and will not, type:\n"
                    "    muster takeover --head %s --yes",
                    text_in(census.survivor, "name"));
        if (directory) {
            text_printf(&advice, " --dir ");
            text_add_quoted(&advice, directory);
        }
    } else if (census.voters_up <= census.voters / 2) {
        text_printf(&advice,
                    "Only %d of %d voters answer, and a leader needs %d. Bring the others back.",
                    census.voters_up, census.voters, census.voters / 2 + 1);
    } else {
        text_printf(&advice, "A majority answers, so an election should end in a moment. If not, "
                             "check the network between the heads.");
    }
    return advice.data;
}

static void warn_of_head(json_t *warnings, const json_t *head)
{
    const char *name = text_in(head, "name");
    int64_t outvoted_ms = integer_in(head, "outvoted_ms");

    if (flag_in(head, "reachable") && *text_in(head, "trouble"))
        json_array_append_new(warnings, json_sprintf("%s: %s", name, text_in(head, "trouble")));
    else if (outvoted_ms && wall_ms() - outvoted_ms < DAY_MS)
        json_array_append_new(warnings, json_sprintf("%s: its state differed from the majority's "
                                                     "at %s, and was replaced; see the runbook",
                                                     name, show_utc(outvoted_ms).text));
}

static json_t *list_warnings(const json_t *survey)
{
    json_t *warnings = must(json_array());
    const char *host;
    const json_t *item;
    size_t i;

    json_array_foreach (json_object_get(survey, "heads"), i, item)
        warn_of_head(warnings, item);
    json_object_foreach (json_object_get(survey, "expiring"), host, item)
        json_array_append_new(warnings, json_sprintf("%s: its certificate expires at %s; renew it "
                                                     "with `muster enroll` and `muster join`",
                                                     host, json_string_value(item)));
    json_object_foreach (json_object_get(survey, "detours"), host, item)
        json_array_append_new(
            warnings,
            json_sprintf("%s: its steps fall back to the leader, since it cannot reach %s; "
                         "open the nodes' port to it, which is " DEFAULT_NODE_PORT " by default",
                         host, json_string_value(item)));
    return warnings;
}

static void print_warnings(const json_t *survey)
{
    const json_t *warnings = json_object_get(survey, "warnings");

    for (size_t i = 0; i < json_array_size(warnings) && i < MAX_NAMED; i++)
        printf("%sWARNING %s\n", i ? "" : "\n", json_string_value(json_array_get(warnings, i)));
    if (json_array_size(warnings) > MAX_NAMED)
        printf("...and %zu more warnings; --json has them all.\n",
               json_array_size(warnings) - MAX_NAMED);
    if (*text_in(survey, "advice"))
        printf("\n%s\n", text_in(survey, "advice"));
}

/* A relay of release 0.1.0 does not say which format is in use, but no head knows less than that.
 */
static void print_upgrade(const json_t *survey)
{
    const json_t *heads = json_object_get(survey, "heads");
    long long in_use = integer_in(survey, "format_version");
    long long newest = 0;
    struct text lagging = {0};
    const json_t *head;
    size_t i;

    json_array_foreach (heads, i, head) {
        long long known = integer_in(head, "format_version");

        newest = MAX(newest, known);
        in_use = known && (!in_use || known < in_use) ? known : in_use;
    }
    json_array_foreach (heads, i, head)
        if (integer_in(head, "format_version") < newest)
            text_printf(&lagging, " %s", text_in(head, "name"));
    if (in_use < newest && lagging.size)
        printf("An upgrade is under way. The cluster keeps to format %lld, and waits for%s.\n",
               in_use, lagging.data);
    text_free(&lagging);
}

static void print_heads(const json_t *heads)
{
    const json_t *head;
    size_t i;

    printf("\n%-12s %-12s %-22s %8s %10s %6s  %-16s  %-8s %6s\n", "HEAD", "ROLE", "ADDRESS", "PID",
           "APPLIED", "LAG", "STATE HASH", "VERSION", "NODES");
    json_array_foreach (heads, i, head) {
        printf("%-12s %-12s %-22s ", text_in(head, "name"), text_in(head, "role"),
               text_in(head, "address"));
        if (flag_in(head, "reachable"))
            printf("%8lld %10lld %6lld  %s  %s/%-2lld %6lld\n", integer_in(head, "pid"),
                   integer_in(head, "applied_index"), integer_in(head, "lag"),
                   text_in(head, "state_hash"), text_in(head, "release"),
                   integer_in(head, "format_version"), integer_in(head, "linked_nodes"));
        else
            printf("%s\n", text_in(head, "trouble"));
    }
}

/* One line for each state, so that ten thousand nodes fit on a screen too. */
static void print_nodes(const json_t *nodes)
{
    json_t *by_state = must(json_object());
    const char *state;
    json_t *node, *names;
    size_t i;

    json_array_foreach (nodes, i, node) {
        state = text_in(node, "state");
        if (!json_object_get(by_state, state))
            json_object_set_new(by_state, state, json_array());
        json_array_append(json_object_get(by_state, state), json_object_get(node, "name"));
    }
    printf("\n%s\n", json_array_size(nodes) ? "NODES" : "No node is known.");
    json_object_foreach (by_state, state, names) {
        printf("%5zu %-13s", json_array_size(names), state);
        for (i = 0; i < json_array_size(names) && i < MAX_NAMED; i++)
            printf(" %s", json_string_value(json_array_get(names, i)));
        printf("%s\n", i < json_array_size(names) ? " ..." : "");
    }
    json_decref(by_state);
}

static int run(int argc, char **argv)
{
    const char *directory = NULL;
    bool as_json = false;
    const struct flag flags[] = {
        {"dir", FLAG_TEXT, &directory}, {"json", FLAG_SWITCH, &as_json}, {0}};
    enum muster_status status;

    read_flags(&status_command, argc, argv, flags, 0, 0);

    struct muster *muster = connect_to(directory);

    muster_set_timeout(muster, TIMEOUT_S);
    muster_on_wait(muster, NULL, NULL);

    json_t *survey = take_survey(muster, &status);
    bool is_led = has_leader(survey);
    char *advice = is_led || status != MUSTER_OK ? NULL : advise(survey, directory);

    json_object_set_new(survey, "warnings", list_warnings(survey));
    json_object_set_new(survey, "advice", advice ? json_text(advice) : json_null());
    free(advice);
    if (status != MUSTER_OK)
        complain("%s", muster_message(muster));
    if (as_json) {
        print_json(survey);
    } else if (status == MUSTER_OK) {
        print_verdict(survey);
        print_upgrade(survey);
        print_heads(json_object_get(survey, "heads"));
        print_nodes(json_object_get(survey, "nodes"));
        print_warnings(survey);
    }
    json_decref(survey);
    muster_close(muster);
    return !is_led;
}

const struct subcommand status_command = {
    "status",
    "show the heads and nodes",
    "usage: muster status [--json] [--dir D]\n"
    "\n"
    "Shows who leads, how far each head lags, and how many more may fail. It answers even when no\n"
    "head leads, and then exits with 1.\n"
    "\nexample: muster status --json\n",
    run,
};
