/* status.c - who leads, how far each head lags, and how many more failures the cluster can take. */
#include <stdio.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/muster/command.h"
#include "cli/muster/survey.h"

enum {
    TIMEOUT_S = 3, /* the relay answers within one, if it runs at all */
    MAX_NODES_NAMED = 10,
};

static void print_verdict(const json_t *survey)
{
    long long spare = number_in(survey, "can_lose");

    printf("%s: ", text_in(survey, "cluster"));
    if (!*text_in(survey, "leader")) {
        printf("NO LEADER. Running jobs go on, and commands wait.\n");
        return;
    }
    printf("%s leads in term %lld. ", text_in(survey, "leader"), number_in(survey, "term"));
    if (spare > 0)
        printf("The cluster can lose %lld more head%s.\n", spare, plural(spare));
    else
        printf("The cluster CANNOT lose another head.\n");
}

static void print_heads(const json_t *heads)
{
    const json_t *head;
    size_t i;

    printf("\n%-12s %-12s %-22s %8s %10s %6s  %s\n", "HEAD", "ROLE", "ADDRESS", "PID", "APPLIED",
           "LAG", "STATE HASH");
    json_array_foreach (heads, i, head) {
        printf("%-12s %-12s %-22s ", text_in(head, "name"), text_in(head, "role"),
               text_in(head, "address"));
        if (flag_in(head, "reachable"))
            printf("%8lld %10lld %6lld  %s\n", number_in(head, "pid"),
                   number_in(head, "applied_index"), number_in(head, "lag"),
                   text_in(head, "state_hash"));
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
        for (i = 0; i < json_array_size(names) && i < MAX_NODES_NAMED; i++)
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
    bool has_leader = *text_in(survey, "leader");

    if (status != MUSTER_OK)
        complain("%s", muster_message(muster));
    if (as_json) {
        json_dumpf(survey, stdout, JSON_INDENT(2));
        putchar('\n');
    } else if (status == MUSTER_OK) {
        print_verdict(survey);
        print_heads(json_object_get(survey, "heads"));
        print_nodes(json_object_get(survey, "nodes"));
    }
    json_decref(survey);
    muster_close(muster);
    return !has_leader;
}

const struct command status_command = {
    "status",
    "show the heads and nodes",
    "usage: muster status [--json] [--dir D]\n"
    "\n"
    "Shows who leads, how far each head lags, and how many more may fail. It answers even when no\n"
    "head leads, and then exits with 1.\n",
    run,
};
