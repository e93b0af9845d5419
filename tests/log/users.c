/* users.c - the requests of the recorded log. Some name attributes that only a later release has.
 */

#include <stdlib.h>

#include "base/alloc.h"
#include "log/record.h"
#include "model/cluster/token.h"
#include "model/state/job_id.h"
#include "wire/frame.h"

#define JOB_SETTINGS                                                                               \
    "queue=idle|queue=idle|queue=again|queue=again|queue=router|queue=small|queue=cloud|"          \
    "queue=none|Priority=1000|Priority=-5|Priority=5000|Priority+=3|Rerunable=false|"              \
    "Hold_Types=u|Hold_Types=s|Mail_Points=abe|Mail_Points=fj|Mail_Users=a@example.org,b|"         \
    "Mail_Users+=b|Resource_List.select=2:ncpus=4|Resource_List.select=3:ncpus=8|"                 \
    "Resource_List.select=1:ncpus=1:ngpus=1+1:ncpus=2:fast=true|Resource_List.ncpus=6|"            \
    "Resource_List.ncpus=999|Resource_List.nodes=2:ppn=2|Resource_List.cores=2-12|"                \
    "Resource_List.sockets=1|Resource_List.place=scatter:excl|Resource_List.walltime=300|"         \
    "Resource_List.walltime=9000|Resource_List.cput=50|Resource_List.licence=1|"                   \
    "Resource_List.colour=red|array_indices_submitted=1-4|array_indices_submitted=0-8:2%2|"        \
    "max_run_subjobs=1|Job_Name=renamed|Account_Name=physics|group_list=staff|block=true|"         \
    "Output_Path=relative|interactive=true;Rerunable=false|Execution_Time=1800003000|euser=root|"  \
    "abilities=probe|qos=urgent|qos=cheap|Account_Name=optics|reservation=course|nice=5|"          \
    "queues=small,workq|deadline=1800009000|min_walltime=100|switches=1|depend=singleton|"         \
    "dialect=slurm;tasks.count=3;tasks.cpus_per_task=2|dialect=slurm;tasks.exclusive=true|"        \
    "dialect=slurm;tasks.nodes=1;tasks.max_nodes=3;tasks.gpus_per_node=1|"                         \
    "dialect=slurm;tasks.all_mem=true;tasks.constraint=new"

bool is_varied;
static const char *token;

void add_settings(const char *text, Setting ***settings, size_t *count)
{
    char *copy = copy_string(text);

    for (char *rest = copy, *value; (value = strsep(&rest, ";")) && *value;) {
        Setting *setting = WIRE_NEW(setting);
        char *name = strsep(&value, "=");
        char *sign = name + strcspn(name, "+-");

        setting->operation = !value         ? SETTING__OPERATION__UNSET
                             : *sign == '+' ? SETTING__OPERATION__ADD
                             : *sign == '-' ? SETTING__OPERATION__SUBTRACT
                                            : SETTING__OPERATION__SET;
        *sign = '\0';
        wire_set(&setting->name, name);
        wire_set(&setting->value, value ? value : "");
        APPEND(*settings, *count, setting);
    }
    free(copy);
}

static ProtobufCBinaryData digest_of(const char *secret)
{
    static uint8_t digests[2][TOKEN_DIGEST_BYTES];
    static size_t calls;

    return (ProtobufCBinaryData){TOKEN_DIGEST_BYTES,
                                 memset(digests[calls++ % 2], *secret, TOKEN_DIGEST_BYTES)};
}

static void add_sighting(UserCommand *command, const char *name)
{
    Sighting *sighting = WIRE_NEW(sighting);

    sighting->head = new_head(name, "192.0.2.9", false);
    sighting->leads = same(name, "head1");
    sighting->voter = sighting->in_touch = random_below(5) > 0;
    sighting->serial = (uint64_t)name[4];
    APPEND(command->sightings, command->n_sightings, sighting);
}

static FilterVerdict *some_verdict(void)
{
    FilterVerdict *verdict = WIRE_NEW(filter_verdict);

    verdict->refuses = !random_below(4);
    wire_set(&verdict->message, "the filter says so");
    add_settings(one_of("queue=idle|Resource_List.walltime=200"), &verdict->settings,
                 &verdict->n_settings);
    return verdict;
}

static void send_script_ahead(UserCommand *command)
{
    ProtobufCBinaryData *script = &command->change->submit->script;
    ScriptPiece piece = SCRIPT_PIECE__INIT;

    for (; piece.number < script->len; piece.number++) {
        piece.content = (ProtobufCBinaryData){1, script->data + piece.number};
        record(COMMAND(SCRIPT_PIECE, script_piece, &piece));
    }
    script->len = 0;
    command->script_in_pieces = true;
}

/* One in ten is sent twice, and one in ten takes the id of the request before it. */
void request(const char *user, Change change)
{
    static int64_t requests;
    Caller caller = CALLER__INIT;
    UserCommand borrowed = USER_COMMAND__INIT;
    struct shown id = show_integer(is_varied && !random_below(10) ? requests : ++requests);

    caller.user = caller.group = lend(user);
    caller.uid = same(user, "root") ? 0 : 1000;
    caller.host = "login";
    caller.groups = (char *[]){"staff"};
    caller.n_groups = same(user, "alice");
    caller.token = token ? digest_of(token) : caller.token;
    borrowed.caller = &caller;
    borrowed.request_id = id.text;
    borrowed.change = &change;
    if (is_varied && change.verb_case == CHANGE__VERB_SUBMIT && !random_below(10))
        borrowed.verdict = some_verdict();

    UserCommand *command = wire_copy(&borrowed);

    if (change.verb_case == CHANGE__VERB_CHANGE_HEAD || change.verb_case == CHANGE__VERB_REVOKE)
        EACH_ITEM (head, "head1,head2,head3")
            add_sighting(command, head.text);
    if (is_varied && change.verb_case == CHANGE__VERB_SUBMIT && !random_below(20))
        send_script_ahead(command);
    for (int64_t times = random_below(10) ? 1 : 2; times > 0; times--)
        record(COMMAND(USER, user, command));
    wire_free(borrowed.verdict);
    wire_free(command);
}

static Submit *new_submission(const char *settings)
{
    Submit *submit = WIRE_NEW(submit);

    add_settings(settings, &submit->settings, &submit->n_settings);
    submit->script = wire_copy_bytes((struct bytes){(const uint8_t *)one_of("true|exit"), 4});
    submit->environment = wire_copy_bytes((struct bytes){(const uint8_t *)"A=b", 4});
    return submit;
}

void record_submission(const char *user, const char *settings)
{
    Submit *submit = new_submission(settings);

    request(user, CHANGE(SUBMIT, submit, submit));
    wire_free(submit);
}

void record_deletion(const char *user, const char *job)
{
    DeleteJob deletion = DELETE_JOB__INIT;

    deletion.job = lend(job);
    deletion.force = is_varied && !random_below(4);
    deletion.history = !random_below(2);
    request(user, CHANGE(DELETE_JOB, delete_job, &deletion));
}

/* One that holds resources, or one of the newest, whatever has become of it. */
static struct job_name some_job(const char **owner)
{
    uint64_t id = state->server->last_job_id - (uint64_t)random_below(12);
    int64_t seen = 0;

    if (random_below(2))
        TREE_EACH (const struct job, job, &state->holding)
            id = random_below(++seen) ? id : job->id;

    const struct job *job = state_job(state, id);

    *owner = job && random_below(3) ? record_of(job)->owner : one_of("alice|operator|manager");
    return job_name(state, id);
}

static void submit(void)
{
    struct text settings = {0};

    if (!random_below(6))
        text_printf(&settings, "depend=%s:%s;",
                    one_of("after|afterok|afternotok|afterany|aftercorr"),
                    some_job(&(const char *){NULL}).text);
    if (!random_below(3))
        text_printf(&settings, "Resource_List.ncpus=6;queue=%s;", one_of("idle|again|workq"));
    for (int64_t count = random_below(3); count > 0; count--)
        text_printf(&settings, "%s;", one_of(JOB_SETTINGS));
    record_submission(one_of("alice|alice|alice|alice|alice|bob|bob|bob|bob|carol|operator|root"),
                      text_string(&settings));
    text_free(&settings);
}

static void delete_some(void)
{
    const char *user;
    struct job_name job = some_job(&user);
    char *bracket = strstr(job.text, "[]");
    const struct job *oldest = tree_first(&state->jobs);

    if (bracket && random_below(2))
        memcpy(bracket, "[2-3]", sizeof "[2-3]");
    if (tree_count(&state->jobs) > 25)
        record_deletion("manager", job_name(state, oldest->id).text);
    else
        record_deletion(user, job.text);
}

static void hold(void)
{
    HoldJob hold = HOLD_JOB__INIT;
    const char *user;
    struct job_name job = some_job(&user);

    hold.job = job.text;
    hold.holds = lend(one_of("u|u|u|o|us|uos|n|x"));
    hold.release = random_below(3) > 0;
    request(user, CHANGE(HOLD_JOB, hold_job, &hold));
}

static void alter(void)
{
    AlterJob *alteration = WIRE_NEW(alter_job);
    const char *user;

    wire_set(&alteration->job, some_job(&user).text);
    for (int64_t count = random_below(4) ? 1 : 2; count > 0; count--)
        add_settings(one_of(JOB_SETTINGS), &alteration->settings, &alteration->n_settings);
    request(user, CHANGE(ALTER_JOB, alter_job, alteration));
    wire_free(alteration);
}

static void rerun(void)
{
    RerunJob rerun = RERUN_JOB__INIT;
    const char *user;
    struct job_name job = some_job(&user);

    rerun.job = job.text;
    request(user, CHANGE(RERUN_JOB, rerun_job, &rerun));
}

static void send_signal(void)
{
    SignalJob signal = SIGNAL_JOB__INIT;
    const char *user;
    struct job_name job = some_job(&user);

    signal.job = job.text;
    signal.signal = strtoll(one_of("-1|-1|-2|-2|10|18|18|99"), NULL, 10);
    request(user, CHANGE(SIGNAL_JOB, signal_job, &signal));
}

static void signal_part(void)
{
    SignalPart signal = SIGNAL_PART__INIT;
    const char *user;
    struct job_name job = some_job(&user);

    signal.job = job.text;
    signal.signal = strtoll(one_of("9|10|18|99"), NULL, 10);
    signal.target = random_below(4) - 2;
    request(user, CHANGE(SIGNAL_PART, signal_part, &signal));
}

static void trade_turns(void)
{
    OrderJobs order = ORDER_JOBS__INIT;
    const char *user;
    struct job_name job = some_job(&user), other = some_job(&user);

    order.job = job.text;
    order.other = other.text;
    request(user, CHANGE(ORDER_JOBS, order_jobs, &order));
}

static void run_out_of_turn(void)
{
    RunJob run = RUN_JOB__INIT;
    struct job_name job = some_job(&(const char *){NULL});

    run.job = job.text;
    run.nodes = lend(one_of("||n1"));
    request(one_of("operator|operator|alice"), CHANGE(RUN_JOB, run_job, &run));
}

static void adopt(void)
{
    AdoptJob adoption = ADOPT_JOB__INIT;
    Caller owner = CALLER__INIT;

    owner.user = owner.group = lend(one_of("alice|bob|"));
    owner.uid = 1000;
    owner.host = "login";
    adoption.owner = &owner;
    adoption.submit = new_submission(one_of(JOB_SETTINGS));
    adoption.submitted_ms = state->server->now_ms - random_below(100000);
    adoption.holds = lend(one_of("||s"));
    request(one_of("root|root|manager"), CHANGE(ADOPT_JOB, adopt_job, &adoption));
    wire_free(adoption.submit);
}

static void change_heads(void)
{
    ChangeHead change = CHANGE_HEAD__INIT;
    Revoke revoke = REVOKE__INIT;

    change.action = (ChangeHead__Action)(random_below(2) ? 0 : random_below(7));
    change.name = revoke.host = lend(one_of("head1|head1|head2|head3"));
    revoke.serials = &(uint64_t){(uint64_t)('0' + random_below(9))};
    revoke.n_serials = 1;
    revoke.of_head = !random_below(2);
    request(one_of("manager|manager|manager|alice"), random_below(4)
                                                         ? CHANGE(CHANGE_HEAD, change_head, &change)
                                                         : CHANGE(REVOKE, revoke, &revoke));
}

static void change_tokens(void)
{
    IssueToken issue = ISSUE_TOKEN__INIT;
    RevokeToken revoke = REVOKE_TOKEN__INIT;
    struct shown name;

    issue.secret = digest_of(one_of("a|b|c"));
    issue.lifetime_s = 100 * random_below(9);
    name = token_name(issue.secret.data);
    revoke.name = name.text;
    request(one_of("alice|bob|manager"), random_below(3)
                                             ? CHANGE(ISSUE_TOKEN, issue_token, &issue)
                                             : CHANGE(REVOKE_TOKEN, revoke_token, &revoke));
}

static void use_no_known_verb(void)
{
    request("alice", (Change)CHANGE__INIT);
}

void record_some_request(void)
{
    static const struct {
        void (*make)(void);
        int64_t percent;
    } habits[] = {
        {submit, 30},
        {delete_some, 14},
        {hold, 6},
        {alter, 9},
        {signal_part, 2},
        {trade_turns, 2},
        {run_out_of_turn, 2},
        {adopt, 2},
        {rerun, 4},
        {send_signal, 7},
        {record_some_policy, 14},
        {change_heads, 5},
        {change_tokens, 2},
        {use_no_known_verb, 1},
    };
    int64_t choice = random_below(100);

    is_varied = true;
    token = random_below(30) ? NULL : "a";
    ARRAY_EACH (habit, habits) {
        if ((choice -= habit->percent) < 0) {
            habit->make();
            return;
        }
    }
}
