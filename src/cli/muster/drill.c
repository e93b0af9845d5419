/* drill.c - rehearse the loss of the leader on a running cluster, and judge how it went. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "cli/muster/canaries.h"
#include "cli/muster/command.h"
#include "cli/muster/survey.h"

enum {
    NOBODY = 65534,
    LONG_ENOUGH_HISTORY_S = 3600,
    SETTLE_MS = 2000,
    PATIENCE_TIMEOUTS = 40,
    TRANSFER = 0, /* beside enum muster_fault */
};

static const struct scenario {
    const char *name;
    int fault;
    const char *deed;
} scenarios[] = {
    {"transfer", TRANSFER, "hands over"},
    {"crash", MUSTER_CRASH, "crashes"},
    {"freeze", MUSTER_FREEZE, "freezes"},
    {"isolate", MUSTER_ISOLATE, "is cut off from the other heads"},
};

struct drill {
    struct muster *muster;
    struct canary_settings canary;
    int64_t max_outage_ms;
    int64_t election_timeout_ms;
    FILE *timeline;
    int64_t start_ms;
};

struct result {
    char *old_leader;
    char *new_leader;
    struct audit audit;
    struct error failure;
};

__attribute__((format(printf, 2, 3))) static void tell(const struct drill *drill,
                                                       const char *format, ...)
{
    va_list arguments;

    fprintf(drill->timeline, "%8.3f s  ", (double)(monotonic_ms() - drill->start_ms) / 1000);
    va_start(arguments, format);
    vfprintf(drill->timeline, format, arguments);
    va_end(arguments);
    fputc('\n', drill->timeline);
    fflush(drill->timeline);
}

static bool check_whole(const json_t *survey, struct error *why)
{
    const json_t *head;
    size_t i;

    if (!has_leader(survey))
        return fail(why, "no head leads");
    json_array_foreach (json_object_get(survey, "heads"), i, head) {
        if (!flag_in(head, "reachable") || *text_in(head, "trouble"))
            return fail(why, "%s is not well (%s)", text_in(head, "name"),
                        text_in(head, "trouble"));
        if (!flag_in(head, "voter") || same(text_in(head, "role"), "candidate"))
            return fail(why, "%s has not caught up", text_in(head, "name"));
    }
    return integer_in(survey, "can_lose") > 0 ||
           fail(why, "it could not lose a head; that takes three, or two and a witness");
}

static bool is_whole(const json_t *survey, const char *unused)
{
    (void)unused;
    return check_whole(survey, &(struct error){""});
}

static bool has_other_leader(const json_t *survey, const char *old)
{
    return has_leader(survey) && !same(text_in(survey, "leader"), old);
}

/* On a busy cluster the heads are seldom at one index, and those that are not cannot be compared.
 */
static bool states_differ(const json_t *survey, const char *unused)
{
    const json_t *heads = json_object_get(survey, "heads");
    const json_t *a, *b;
    size_t i, j;

    (void)unused;
    json_array_foreach (heads, i, a)
        json_array_foreach (heads, j, b)
            if (integer_in(a, "applied_index") == integer_in(b, "applied_index") &&
                !same(text_in(a, "state_hash"), text_in(b, "state_hash")))
                return true;
    return false;
}

/* The leader, or with `other` some head that could follow it. The caller frees the name. */
static char *pick_head(struct muster *muster, bool other)
{
    json_t *survey = take_survey(muster, &(enum muster_status){0});
    const char *name = text_in(survey, "leader");
    const json_t *head;
    size_t i;

    json_array_foreach (json_object_get(survey, "heads"), i, head)
        if (other && same(text_in(head, "role"), "follower"))
            name = text_in(head, "name");

    char *copy = copy_string(name);

    json_decref(survey);
    return copy;
}

static bool inject(const struct drill *drill, const struct scenario *scenario, const char *leader,
                   struct error *error)
{
    char *successor = pick_head(drill->muster, true);
    enum muster_status status =
        scenario->fault == TRANSFER
            ? muster_transfer(drill->muster, successor)
            : muster_rehearse(drill->muster, leader, (enum muster_fault)scenario->fault);

    free(successor);
    return status == MUSTER_OK ||
           fail(error, "the fault was refused: %s", muster_message(drill->muster));
}

static bool play(const struct drill *drill, const struct scenario *scenario,
                 struct canaries *canaries, struct result *result)
{
    int64_t patience_ms = PATIENCE_TIMEOUTS * drill->election_timeout_ms;
    struct muster *muster = drill->muster;

    if (!canaries_await(canaries) || !inject(drill, scenario, result->old_leader, &result->failure))
        return false;
    tell(drill, "%s %s", result->old_leader, scenario->deed);
    if (!await_survey(muster, has_other_leader, result->old_leader, patience_ms))
        return fail(&result->failure, "no other head was elected");
    result->new_leader = pick_head(muster, false);
    tell(drill, "%s is seen to lead", result->new_leader);
    if (!await_survey(muster, is_whole, NULL, patience_ms))
        return fail(&result->failure,
                    "the cluster did not become whole again; see `muster status`");
    tell(drill, "%s follows, and the cluster is whole", result->old_leader);
    return canaries_await(canaries);
}

static bool judge(const struct drill *drill, struct result *result)
{
    const struct audit *audit = &result->audit;

    if (*audit->failure.text)
        result->failure = audit->failure;
    if (*result->failure.text)
        return false;
    if (audit->lost || audit->duplicated)
        return fail(&result->failure, "jobs were lost or duplicated");
    if (audit->longest_wait_ms > drill->max_outage_ms)
        return fail(&result->failure, "the outage was longer than %" PRId64 " ms",
                    drill->max_outage_ms);
    return !await_survey(drill->muster, states_differ, NULL, 0) ||
           fail(&result->failure, "the heads' states differ");
}

static bool run_scenario(const struct drill *drill, const struct scenario *scenario,
                         json_t *results)
{
    struct result result = {pick_head(drill->muster, false)};
    const struct audit *audit = &result.audit;

    tell(drill, "%s: canaries are being submitted", scenario->name);

    struct canaries *canaries = canaries_start(&drill->canary);

    if (!play(drill, scenario, canaries, &result) && !*result.failure.text)
        error_set(&result.failure, "the canaries stopped");
    result.audit = canaries_finish(canaries, drill->muster);

    bool passed = judge(drill, &result);

    tell(drill,
         "%s %s: outage %" PRId64 " ms; %" PRId64 " submitted, %" PRId64 " lost, %" PRId64
         " duplicated%s%s",
         scenario->name, passed ? "passed" : "FAILED", audit->longest_wait_ms, audit->submitted,
         audit->lost, audit->duplicated, passed ? "" : "; ", result.failure.text);
    json_array_append_new(
        results,
        json_pack("{ss ss ss? sI sI sI sI ss?}", "name", scenario->name, "old_leader",
                  result.old_leader, "new_leader", result.new_leader, "outage_ms",
                  (json_int_t)audit->longest_wait_ms, "submitted", (json_int_t)audit->submitted,
                  "lost", (json_int_t)audit->lost, "duplicated", (json_int_t)audit->duplicated,
                  "failure", passed ? NULL : result.failure.text));
    free(result.old_leader);
    free(result.new_leader);
    return passed;
}

static void note_policy(void *context, const struct muster_object *server)
{
    struct drill *drill = context;

    drill->election_timeout_ms = muster_get(server, "election_timeout_ms")->number;
    drill->canary.uid =
        geteuid() == 0 && !muster_get(server, "root_jobs")->number ? NOBODY : geteuid();
    drill->canary.held = !muster_get(server, "job_history_enable")->number ||
                         muster_get(server, "job_history_duration")->number < LONG_ENOUGH_HISTORY_S;
}

static void check_fitness(struct drill *drill)
{
    enum muster_status status;
    struct error why;

    await_survey(drill->muster, is_whole, NULL, SETTLE_MS);

    json_t *survey = take_survey(drill->muster, &status);

    require(drill->muster, status);
    if (!check_whole(survey, &why))
        die(EXIT_FAILURE, "refusing to drill this cluster: %s", why.text);
    json_decref(survey);
    require(drill->muster,
            muster_list(drill->muster, MUSTER_SERVER, NULL, NULL, note_policy, drill));
}

static bool is_chosen(const struct scenario *scenario, const char *choice)
{
    return same(choice, "all") || same(choice, scenario->name);
}

static int run(int argc, char **argv)
{
    struct drill drill = {.max_outage_ms = 5000};
    const char *choice = "all";
    bool yes = false, as_json = false, known = false, passed = true;
    const struct flag flags[] = {
        {"scenario", FLAG_TEXT, &choice},
        {"max-outage-ms", FLAG_NUMBER, &drill.max_outage_ms, 0, INT32_MAX},
        {"yes", FLAG_SWITCH, &yes},
        {"queue", FLAG_TEXT, &drill.canary.queue},
        {"json", FLAG_SWITCH, &as_json},
        {"dir", FLAG_TEXT, &drill.canary.directory},
        {0},
    };

    read_flags(&drill_command, argc, argv, flags, 0, 0);
    ARRAY_EACH (scenario, scenarios)
        known |= is_chosen(scenario, choice);
    if (!known)
        die(EXIT_USAGE, "there is no scenario %s; use transfer, crash, freeze, isolate or all",
            choice);

    drill.muster = connect_to(drill.canary.directory);
    muster_set_request_id(drill.muster, NULL);
    check_fitness(&drill);
    confirm(yes, "The leader will be taken out for a few seconds. Jobs run on, and commands may "
                 "pause. Go ahead?");

    json_t *results = must(json_array());

    drill.timeline = as_json ? stderr : stdout;
    drill.start_ms = monotonic_ms();
    ARRAY_EACH (scenario, scenarios)
        if (passed && is_chosen(scenario, choice))
            passed = run_scenario(&drill, scenario, results);
    fprintf(drill.timeline, "The drill has %s.\n", passed ? "passed" : "FAILED");

    json_t *verdict = must(json_pack("{sb so}", "passed", passed, "scenarios", results));

    if (as_json)
        print_json(verdict);
    json_decref(verdict);
    muster_close(drill.muster);
    return !passed;
}

const struct subcommand drill_command = {
    "drill",
    "rehearse a failover, and judge it",
    "usage: muster drill [--scenario transfer|crash|freeze|isolate|all] [--yes] [--json]\n"
    "                    [--max-outage-ms 5000] [--queue QUEUE] [--dir D]\n"
    "\n"
    "For managers. Submits canary jobs, has the leader suffer the fault, and checks that another "
    "head\n"
    "took over in time, that no canary was lost or duplicated, and that the cluster is whole "
    "again. The\n"
    "leader recovers by itself, even if the drill is killed. It stops at the first failure, and "
    "exits 1.\n"
    "\nexample: muster drill --scenario crash --yes\n",
    run,
};
