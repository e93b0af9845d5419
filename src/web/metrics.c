/* metrics.c - the cluster's figures in Prometheus's text format. With no leader there are only
 * those of the heads. The labels' values are names, which hold nothing that would need escaping. */
#include <inttypes.h>

#include "base/alloc.h"
#include "web/api.h"
#include "web/convert.h"

enum {
    PATIENCE_S = 3 /* a scrape has ten */
};

struct metric {
    const char *name, *key, *help; /* a counter's name ends with _total */
};

/* clang-format off */
static const struct metric of_cluster[] = {
    {"has_leader", "leader", "Whether a head leads, with a majority behind it."},
    {"raft_term", "term", "The term, which rises with each election."},
    {"format_version", "format_version", "The format of the state, which an upgrade raises."},
    {"heads_to_spare", "can_lose", "How many more heads may fail before the cluster stops."},
};

static const struct metric of_head[] = {
    {"head_reachable", "reachable", "Whether the head answers."},
    {"head_voter", "voter", "Whether the head has a vote."},
    {"head_applied_index", "applied_index", "The last log entry that the head has applied."},
    {"head_lag_entries", "lag", "How many entries the head is behind."},
    {"head_linked_nodes", "linked_nodes", "How many nodes have a link to the head."},
    {"head_state_differs", "state_differs", "Whether the head's state differs from another's now."},
    {"head_divergences", "divergences", "How often the head's state has been found to differ."},
    {"head_in_trouble", "trouble", "Whether muster status has a warning about the head."},
    {"scheduler_passes_total", "passes", "The passes that the head's scheduler has made."},
    {"scheduler_pass_seconds_total", "pass_seconds", "The time that those passes took."},
    {"commits_total", "commits", "The log entries that the head has committed as the leader."},
    {"commit_seconds_total", "commit_seconds", "The time from proposing those entries to applying them."},
    {"job_starts_total", "starts", "The jobs that the head's scheduler has started."},
    {"job_wait_seconds_total", "wait_seconds", "How long those jobs had been eligible."},
};

static const struct metric of_server[] = {
    {"cpus", "total_ncpus", "The CPUs of all nodes, in service or not."},
    {"cpus_assigned", "assigned_ncpus", "The CPUs that jobs hold."},
    {"scheduling", "scheduling", "Whether jobs may start."},
};

static const struct metric of_budget[] = {
    {"budget_seconds", "budget", "Each budget of an account or a QOS, for its present period."},
    {"budget_spent_seconds", "spent", "What has been spent of it."},
    {"budget_left_seconds", "left", "What is left, less what running jobs may still use."},
};
/* clang-format on */

static void begin(struct text *to, const char *name, const char *help)
{
    text_printf(to, "# HELP muster_%s %s\n# TYPE muster_%s %s\n", name, help, name,
                strstr(name, "_total") ? "counter" : "gauge");
}

/* A text counts as 1, and what is missing as 0. */
static double number_in(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    return json_is_string(value) || json_is_true(value) ? 1 : json_number_value(value);
}

static const char *text_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void add_gauge(struct text *to, const struct metric *gauge, const json_t *object)
{
    begin(to, gauge->name, gauge->help);
    text_printf(to, "muster_%s %.15g\n", gauge->name, number_in(object, gauge->key));
}

static void add_heads(struct text *to, const json_t *survey)
{
    const json_t *heads = json_object_get(survey, "heads");
    const json_t *head;
    size_t i;

    ARRAY_EACH (gauge, of_cluster)
        add_gauge(to, gauge, survey);
    begin(to, "certificates_expiring", "The hosts whose certificates expire within 90 days.");
    text_printf(to, "muster_certificates_expiring %zu\n",
                json_object_size(json_object_get(survey, "expiring")));
    ARRAY_EACH (gauge, of_head) {
        begin(to, gauge->name, gauge->help);
        json_array_foreach (heads, i, head)
            text_printf(to, "muster_%s{head=\"%s\"} %.15g\n", gauge->name, text_in(head, "name"),
                        number_in(head, gauge->key));
    }
    begin(to, "head_leader", "Whether the head leads.");
    json_array_foreach (heads, i, head)
        text_printf(to, "muster_head_leader{head=\"%s\"} %d\n", text_in(head, "name"),
                    json_equal(json_object_get(head, "name"), json_object_get(survey, "leader")));
}

static void add_nodes(struct text *to, const json_t *counts)
{
    static const char *const states[] = {"free", "job-busy",     "job-exclusive", "offline",
                                         "down", "down,offline", "provisioning"};

    begin(to, "nodes", "The nodes in each state.");
    ARRAY_EACH (state, states)
        text_printf(to, "muster_nodes{state=\"%s\"} %.15g\n", *state, number_in(counts, *state));
}

static void add_queue(void *to, const struct muster_object *queue)
{
    static const char *const states[][2] = {{"Queued:", "queued"},
                                            {"Held:", "held"},
                                            {"Waiting:", "waiting"},
                                            {"Running:", "running"},
                                            {"Exiting:", "exiting"}};

    ARRAY_EACH (state, states)
        text_printf(to, "muster_jobs{queue=\"%s\",state=\"%s\"} %" PRId64 "\n", queue->name,
                    (*state)[1], number_after(muster_get(queue, "state_count")->text, (*state)[0]));
}

/* Those of single users are left out, so that the metrics name nobody. */
static void add_budgets(struct text *to, struct muster *muster)
{
    json_t *budgets = must(json_array());
    const json_t *budget;
    size_t i;

    muster_list(muster, MUSTER_BUDGET, NULL, NULL, append_flat, budgets);
    ARRAY_EACH (gauge, of_budget) {
        begin(to, gauge->name, gauge->help);
        json_array_foreach (budgets, i, budget)
            if (!same(text_in(budget, "kind"), "association"))
                text_printf(to, "muster_%s{kind=\"%s\",name=\"%s\",unit=\"%s\"} %.15g\n",
                            gauge->name, text_in(budget, "kind"), text_in(budget, "name"),
                            text_in(budget, "unit"), number_in(budget, gauge->key));
    }
    json_decref(budgets);
}

static void add_work(struct text *to, struct muster *muster)
{
    json_t *found = must(json_array());

    muster_set_timeout(muster, PATIENCE_S);
    if (muster_list(muster, MUSTER_SERVER, NULL, NULL, append_flat, found) == MUSTER_OK) {
        ARRAY_EACH (gauge, of_server)
            add_gauge(to, gauge, json_array_get(found, 0));
        begin(to, "jobs", "The unfinished jobs of each queue, by state.");
        muster_list(muster, MUSTER_QUEUE, NULL, NULL, add_queue, to);
        add_budgets(to, muster);
    }
    json_decref(found);
}

void get_metrics(struct call *call, bool needs_token)
{
    json_t *survey = take_survey(call);
    bool has_leader = json_is_string(json_object_get(survey, "leader"));

    if (survey && (!needs_token || admit_bearer(call, has_leader))) {
        call->status = MHD_HTTP_OK;
        call->type = "text/plain; version=0.0.4; charset=utf-8";
        add_heads(&call->content, survey);
        if (has_leader) {
            add_nodes(&call->content, json_object_get(survey, "nodes"));
            add_work(&call->content, call->muster);
        }
    }
    json_decref(survey);
}
