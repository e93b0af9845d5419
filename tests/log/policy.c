/* policy.c - the settings of the recorded log. */

#include "base/alloc.h"
#include "log/record.h"
#include "wire/frame.h"

#define POLICY_SETTINGS                                                                            \
    "max_run+=[u:alice=9]|max_run+=[u:bob=8],[u:alice=7]|max_run-=[u:alice]|max_run|"              \
    "max_run=[o:PBS_ALL=30],[u:PBS_GENERIC=12]|max_run+=[u:carol=2],[x:oops=1]|"                   \
    "max_run_soft+=[u:PBS_GENERIC=2]|max_run_soft|max_run_res.ncpus+=[g:staff=24]|"                \
    "max_run_res.nodect+=[u:bob=3]|queued_jobs_threshold+=[u:carol=3]|acl_users+=alice|"           \
    "acl_users+=bob, carol,alice|acl_users-=carol|acl_users=*,-carol|acl_users+=ali|acl_users|"    \
    "acl_user_enable=true|acl_user_enable|acl_user_enable|job_order=fair|job_order=fifo|"          \
    "job_order|job_order=multifactor|charge_weight.ngpus=4|charge_combination=max|"                \
    "node_order=spread|charge_rate=0.5|resources_default.walltime=500|"                            \
    "resources_default.place=nonsense|max_user_priority=5"

#define SERVER_SETTINGS                                                                            \
    POLICY_SETTINGS                                                                                \
    "|fairshare_shares+=[u:alice=3]|resources_available.licence=2|"                                \
    "backfill_depth+=1|backfill_interval=7|backfill_interval|managers+=carol|"                     \
    "managers-=carol|default_queue=none|job_history_enable=false|"                                 \
    "job_history_enable|job_history_enable|format_version=2|"                                      \
    "require_account=true|require_account|require_account|priority_weight_age=100|"                \
    "charge_lost_attempts=true|job_record_duration=2000|next_job_id=5"

#define NODE_SETTINGS                                                                              \
    "state=offline|state=free|state=free|comment=new fan|resources_available.fast=true|"           \
    "resources_available.ncpus=6|Priority=3|queue=router|queue|switch=spine/leaf1|switch=spine/"   \
    "leaf2|"                                                                                       \
    "resources_available.features=new,big|resources_available.gpu_type=a100"

#define ACCOUNT_SETTINGS                                                                           \
    "members+=carol|members-=carol|groups=staff|coordinators=carol|shares=3|parent=physics|"       \
    "parent=root|qos=normal,urgent,cheap|default_qos=cheap|max_run=[o:PBS_ALL=6]|max_run|"         \
    "budget_core_hours=20|budget_core_hours|budget_period=1:00:00|budget_period=day|raw_usage=0"

#define QOS_SETTINGS                                                                               \
    "priority=5|usage_factor=0.5|preempts=cheap|preempt_mode=suspend|preempt_mode=cancel|"         \
    "preempt_mode|deny_on_limit=true|max_run=[u:PBS_GENERIC=3]|budget_gpu_hours=1"

#define RESERVATION_SETTINGS                                                                       \
    "duration=300;nodes=n1;users=alice|duration=200;node_count=1;groups=staff;repeats=hourly|"     \
    "duration=400;ncpus=4;accounts=physics;ignore_jobs=true|duration=100;licences.licence=1|"      \
    "duration=100;nodes=n2;maintenance=true;ignore_jobs=true|duration=900|comment=a course"

#define MAINTENANCE_SETTINGS                                                                       \
    "nodes=n[1-3];at_most=1;timeout=200|nodes=n4;reboot=true;timeout=200|nodes=n2;drain=false|"    \
    "max_failures=0"

static const struct noun {
    const char *word;
    Kind kind;
    const char *settings;
} nouns[] = {
    {"server", KIND__SERVER, SERVER_SETTINGS},
    {"queue", KIND__QUEUE, POLICY_SETTINGS},
    {"limitset", KIND__LIMITSET, POLICY_SETTINGS},
    {"node", KIND__NODE, NODE_SETTINGS},
    {"resource", KIND__RESOURCE},
    {"account", KIND__ACCOUNT, ACCOUNT_SETTINGS},
    {"association", KIND__ASSOCIATION, "shares=2|max_run=[o:PBS_ALL=4]|carried_usage=9000"},
    {"user", KIND__USER, "default_account=optics|default_account"},
    {"qos", KIND__QOS, QOS_SETTINGS},
    {"filter", KIND__FILTER, "source=-- nothing|enabled=false"},
    {"reservation", KIND__RESERVATION, RESERVATION_SETTINGS},
    {"maintenance", KIND__MAINTENANCE, MAINTENANCE_SETTINGS},
};

static const struct noun *noun_in(const char *text)
{
    const struct noun *noun = nouns;

    while (!starts_with(text, noun->word))
        noun++;
    return noun;
}

static Configure *parse_directive(char *line)
{
    Configure *step = WIRE_NEW(configure);
    char action = *strsep(&line, " ");
    const char *noun = strsep(&line, " ");

    step->action = action == 'c'   ? CONFIGURE__ACTION__CREATE
                   : action == 'd' ? CONFIGURE__ACTION__DELETE
                                   : CONFIGURE__ACTION__SET;
    step->kind = noun_in(noun)->kind;
    wire_set(&step->name, strsep(&line, " "));
    add_settings(line, &step->settings, &step->n_settings);
    return step;
}

void record_policy(const char *directives)
{
    Reconfigure *file = WIRE_NEW(reconfigure);
    char *copy = copy_string(directives);
    const char *user = is_varied ? one_of("manager|manager|root|operator|carol") : "manager";

    for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && *line;)
        APPEND(file->steps, file->n_steps, parse_directive(line));
    request(user, file->n_steps == 1 ? CHANGE(CONFIGURE, configure, file->steps[0])
                                     : CHANGE(RECONFIGURE, reconfigure, file));
    wire_free(file);
    free(copy);
}

static void add_some_directive(struct text *to)
{
    const char *object = one_of(
        "s server |s server |s queue idle|s queue small|s queue router|"
        "s limitset shared|c queue spare|c queue spare|s node n1|s node n2|"
        "s account physics|c account optics|c association physics:alice|c user bob|s qos urgent|"
        "s qos cheap|c filter site|c reservation course|c reservation course|c maintenance patch");

    if (!random_below(8)) {
        text_printf(to, "%s\n",
                    one_of("d queue spare |d queue idle |d node n4 |c node n4 |d resource licence |"
                           "d node cloud-lease2 |c resource extra type=size;flag=nh|d resource "
                           "extra |d node n3 |"
                           "d account optics |d qos urgent |c qos urgent |d reservation course |d "
                           "maintenance patch |d filter site "));
        return;
    }
    text_printf(to, "%s ", object);
    for (int64_t count = random_below(4) ? 1 : 2; count > 0; count--)
        text_printf(to, "%s;", one_of(noun_in(object + 2)->settings));
    text_printf(to, "\n");
}

void record_some_policy(void)
{
    struct text file = {0};

    for (int64_t count = random_below(2) ? 1 : 2 + random_below(4); count > 0; count--)
        add_some_directive(&file);
    record_policy(file.data);
    text_free(&file);
}
