/* accounts.c - a tree of accounts with limits and a budget, QOS that preempt, a submit filter that
 * books jobs at random and sometimes dies, and what all that obliges the state to. */
#include <inttypes.h>
#include <sys/param.h>

#include "filter/filters.h"
#include "head/filter_process.h"
#include "model/accounts/meter.h"
#include "model/accounts/qos.h"
#include "model/jobs/attempt_records.h"
#include "model/policy/budget.h"
#include "model/resources/needs.h"
#include "model/state/job_id.h"
#include "model/state/job_state.h"
#include "sim/sim.h"
#include "wire/filter_source.h"

enum {
    LAB_CPUS = 4,
    BUDGET_S = 40, /* for each two seconds; a job may set 27 aside */
};

static const char filter[] = "function slurm_job_submit(job)\n"
                             "    if job.comment == 'refuse' then return slurm.ERROR end\n"
                             "    if job.comment == 'book' then\n"
                             "        turn = (turn or 0) + 1\n"
                             "        job.account = turn % 2 == 0 and 'left' or 'right'\n"
                             "        job.qos = ({'normal', 'low', 'high'})[turn % 3 + 1]\n"
                             "    end\n"
                             "end\n";

static void add_step(Reconfigure *request, Kind kind, const char *name, const char *settings)
{
    Configure *step = WIRE_NEW(configure);

    step->action = kind == KIND__SERVER ? CONFIGURE__ACTION__SET : CONFIGURE__ACTION__CREATE;
    step->kind = kind;
    wire_set(&step->name, name);
    add_settings(&step->settings, &step->n_settings, settings);
    APPEND(request->steps, request->n_steps, step);
}

static void count_accounts(int64_t unused, const Reply *reply)
{
    (void)unused;
    if (reply->status != STATUS__OK && !sim.began_in_format_1)
        violation("the accounts are refused: %s", reply->text);
    cover(reply->status == STATUS__OK ? "accounts applied" : "accounts refused before an upgrade");
}

/* Each time, `left` may move within `lab` with all its jobs. */
void apply_accounts(void)
{
    Reconfigure *request = WIRE_NEW(reconfigure);

    add_step(request, KIND__QOS, "low",
             chance(50) ? "usage_factor=0.5" : "usage_factor=0.5 carried_core_seconds=7");
    add_step(request, KIND__QOS, "high", "priority=9 preempts=low max_run=[u:PBS_GENERIC=1]");
    add_step(request, KIND__ACCOUNT, "lab",
             "max_run_res.ncpus=[o:PBS_ALL=4] budget_core_hours=0:00:40 budget_period=0:02 "
             "coordinators=boss");
    add_step(request, KIND__ACCOUNT, "right", "parent=lab shares=3");
    add_step(request, KIND__ACCOUNT, "left", chance(50) ? "parent=lab" : "parent=right");
    add_step(request, KIND__SERVER, "",
             chance(70) ? "job_order=multifactor charge_lost_attempts=true"
                        : "charge_preempted_attempts=true");
    add_step(request, KIND__FILTER, "books", "source=");
    wire_adopt(&request->steps[request->n_steps - 1]->settings[0]->value,
               filter_source_encode((struct bytes){(const uint8_t *)filter, sizeof filter - 1}));
    add_step(request, KIND__QUEUE, REQUEUED_QUEUE, chance(50) ? "nodes=node[1-2]" : "nodes=");
    ask_for_change(&CHANGE(RECONFIGURE, reconfigure, request), count_accounts, 0);
    wire_free(request);
}

/* All heads' filters share one Lua state, so a retry is seldom judged as the first try was. */
static void on_call(void *context, struct link *link, Message *message)
{
    static struct filters *filters;

    (void)context;
    if (chance(3)) {
        cover("filters that died");
        link_close(link);
        return;
    }
    if (!filters)
        filters = filters_new();
    else
        message->filter_call->n_filters = 0;

    FilterVerdict *verdict = filters_judge(filters, message->filter_call);

    cover(verdict->refuses ? "jobs that a filter refused" : "jobs that a filter let in");
    link_send(link, &MESSAGE(FILTER_VERDICT, filter_verdict, verdict));
    wire_free(verdict);
}

static void on_head_gone(void *context, struct link *link, bool refused, const char *why)
{
    (void)context, (void)link, (void)refused, (void)why;
}

struct link *start_filter_process(struct loop *loop, const struct link_handlers *handlers,
                                  void *context)
{
    static const struct link_handlers process = {NULL, on_call, on_head_gone};

    (void)loop;
    return connect_process(handlers, context, &process);
}

static void check_account(const struct state *state, const struct account *account)
{
    const struct usage *usage = account->whole.usage;
    int64_t ncpus = 0, staying_ncpus = 0, committed_s = 0;

    TREE_EACH (const struct job, job, &state->holding) {
        const JobRecord *record = record_of(job);

        if (!account_is_within(state, account_of(state, record), account))
            continue;

        /* A walltime that is cut after the start leaves as much set aside as before. */
        int64_t covered_s = record->attempt->is_cut_short && record->attempt->tariff
                                ? MAX(record->attempt->tariff->covered_s, record->walltime_s)
                                : record->walltime_s;

        ncpus += job_holds_cpus(record) ? needs_ncpus(record->needs, &job->fit) : 0;
        /* A suspended job that is deleted has its CPUs again, to end on. */
        staying_ncpus +=
            record->state == JOB_STATE__RUNNING ? needs_ncpus(record->needs, &job->fit) : 0;
        committed_s +=
            record->attempt->tariff
                ? (record->attempt->tariff->ncpus * covered_s * (2 - same(record->qos, "low")) +
                   1) /
                      2
                : 0;
    }
    if (ncpus != account->whole.tally->held.of[NCPUS] ||
        committed_s != usage->committed_s[CORE_HOURS])
        violation("the counters of account %s differ from a recount", account->settings.name);
    if (!same(account->settings.name, "lab"))
        return;
    if (staying_ncpus > LAB_CPUS)
        violation("the accounts beneath lab hold %" PRId64 " CPUs", staying_ncpus);

    int64_t used_s = committed_s + budget_spent_s(account->settings.record->policy, usage,
                                                  CORE_HOURS, state->server->now_ms);

    if (used_s > BUDGET_S)
        violation("the budget is overspent");
    if (used_s > BUDGET_S / 2)
        cover("entries with over half the budget set aside");
}

void check_accounts(const struct state *state)
{
    TREE_EACH (const struct account, account, &state->accounts)
        check_account(state, account);
}

/* Returns what its records say that it was charged. */
int64_t check_records(const struct state *state, const JobRecord *job)
{
    struct attempt_place place = {.job_id = job->id};
    int64_t charge = 0, last_records = 0, attempts = 0;

    for (AttemptRecord *record; (record = next_attempt_by_job(state, &place, job->id));
         wire_free(record)) {
        charge += record->charged_core_seconds;
        last_records += record->sequel == ATTEMPT_RECORD__SEQUEL__NONE;
        attempts += record->node_count > 0;
        if (record->sequel == ATTEMPT_RECORD__SEQUEL__PREEMPTED && same(record->qos, "low"))
            cover("attempts of a low QOS preempted");
    }
    if (last_records != 1 ||
        (attempts != run_count(job) && !sim.began_in_format_1 && !sim.launches_have_failed))
        violation("job %" PRIu64 " has %" PRId64 " records of %" PRId64 " attempts",
                  job_number(job->id), attempts, run_count(job));
    return charge;
}

/* With no job left, no meter but the cluster's may go on. */
void check_meters(const struct state *state)
{
    int64_t later_ms = (state->server->now_ms / HOUR_MS + 1) * HOUR_MS;
    struct key cursor = key_on(SHELF_METERS);

    for (struct meter_use use;
         next_meter(state, &cursor, later_ms, later_ms + HOUR_MS, NEVER, &use);)
        if ((use.seconds[METERED_CPUS] != 0) == (*use.account != '\0'))
            violation("the meter of \"%s\" is wrong", use.account);
}
