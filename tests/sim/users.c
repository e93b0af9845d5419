/* users.c - simulated commands, which like the library ask again until they are answered, and what
 * their answers oblige the cluster to. */
#include <inttypes.h>

#include "model/jobs/history.h"
#include "model/jobs/job.h"
#include "sim/sim.h"

enum {
    RETRY_MS = 50
};

struct call {
    Request *request;
    struct box *relay;
    void (*judge)(const struct call *call, const Reply *reply);
    int64_t number; /* the submission's, the value written, or the least that may be read */
    void (*judge_change)(int64_t number, const Reply *reply);
    void (*judge_unawaited)(const Request *request, const Reply *reply);
};

/* The attribute that serves as a register. Each write adds one, so a repeated write shows too. */
#define REGISTER "fence_delay"
enum {
    REGISTER_AT_FIRST = 5
};

static struct {
    size_t unanswered;
    int64_t submitted, ids_asked, ids_acknowledged;
    int64_t ids_of[MAX_JOBS];        /* by submission: its own, and those of its elements */
    bool is_unlimited[MAX_JOBS];     /* the same */
    bool is_adopted[MAX_JOBS];       /* the same */
    int64_t submission_of[MAX_JOBS]; /* by job id; 0 if that has not been printed */
    uint64_t known_by[MAX_JOBS];     /* an index by which it had been applied */
    uint64_t highest_id;
    int64_t adds_asked, adds_seen;
    int head_changes;
    bool has_queues;
} users;

static void send_call(void *context);

static void on_reply(void *context, struct link *link, Message *message)
{
    struct call *call = context;

    if (message->reply->waiting)
        return;
    link_close(link);
    users.unanswered -= !call->judge_unawaited;
    trace("request %s is answered: %d %s %s", call->request->id, message->reply->status,
          message->reply->job, message->reply->text);
    if (call->judge)
        call->judge(call, message->reply);
    if (call->judge_change)
        call->judge_change(call->number, message->reply);
    if (call->judge_unawaited)
        call->judge_unawaited(call->request, message->reply);
    wire_free(call->request);
    free(call);
}

static void on_closed(void *context, struct link *link, bool refused, const char *why)
{
    (void)link, (void)refused, (void)why;
    later(NULL, RETRY_MS, send_call, context);
}

static void send_call(void *context)
{
    static const struct link_handlers handlers = {NULL, on_reply, on_closed};
    struct call *call = context;

    sim.root_connects = call->request->kind_case == REQUEST__KIND_CHANGE &&
                        call->request->change->verb_case == CHANGE__VERB_ADOPT_JOB;

    struct link *link = connect_user(call->relay, &handlers, call);

    sim.root_connects = false;

    if (link)
        link_send(link, &MESSAGE(REQUEST, request, call->request));
    else
        later(NULL, RETRY_MS, send_call, call);
}

static struct call *call(Request request, void (*judge)(const struct call *, const Reply *),
                         int64_t number)
{
    static unsigned calls;
    struct call *call = NEW(struct call);

    *call = (struct call){wire_copy(&request), some_box(ROLE_LOGIN), judge, number};
    wire_printf(&call->request->id, "%u", ++calls);
    users.unanswered++;
    send_call(call);
    return call;
}

/* For what the relay or the leader may drop, and the library would time out on. */
void send_unawaited(struct box *relay, Request request,
                    void (*judge)(const Request *request, const Reply *reply))
{
    struct call *call = NEW(struct call);

    *call = (struct call){wire_copy(&request), relay, .judge_unawaited = judge};
    send_call(call);
}

static Request change_request(Change *change)
{
    Request request = REQUEST__INIT;

    request.kind_case = REQUEST__KIND_CHANGE;
    request.change = change;
    return request;
}

void ask_for_change(Change *change, void (*judge)(int64_t number, const Reply *reply),
                    int64_t number)
{
    call(change_request(change), NULL, number)->judge_change = judge;
}

static void query(Kind kind, const char *name, void (*judge)(const struct call *, const Reply *),
                  int64_t number)
{
    Request request = REQUEST__INIT;
    Query query = QUERY__INIT;

    query.kind = kind;
    query.name = lend(name);
    query.history = true;
    request.kind_case = REQUEST__KIND_QUERY;
    request.query = &query;
    call(request, judge, number);
}

static Setting *setting(const char *name, Setting__Operation operation, const char *format,
                        int64_t number)
{
    Setting *made = WIRE_NEW(setting);

    made->operation = operation;
    wire_set(&made->name, name);
    wire_printf(&made->value, "%s%" PRId64, format, number);
    return made;
}

static void expect_success(const struct call *call, const Reply *reply)
{
    if (reply->status != STATUS__OK || reply->task)
        violation("request %s failed: %s", call->request->id, reply->text);
}

static const Value *value_in(const Reply *reply, const char *name)
{
    for (size_t i = 0; i < reply->objects[0]->n_values; i++)
        if (same(reply->objects[0]->values[i]->name, name))
            return reply->objects[0]->values[i];
    violation("an answer lacks %s", name);
}

static void judge_job(const struct call *call, const Reply *reply)
{
    expect_success(call, reply);
    if (strtoll(value_in(reply, "Job_Name")->text, NULL, 10) != call->number)
        violation("%s is another job now", reply->objects[0]->name);
    if (same(value_in(reply, "job_state")->text, "Q") &&
        strlen(value_in(reply, "comment")->text) <= strlen("Not Running: "))
        violation("%s waits, and gives no reason", reply->objects[0]->name);
    cover("reads of jobs");
}

static void judge_submission(const struct call *call, const Reply *reply)
{
    uint64_t id = strtoull(reply->job, NULL, 10);

    /* Until both nodes have joined, the cluster may be too small for it, behind a router too. */
    if (reply->status == STATUS__TOO_LARGE || reply->status == STATUS__FILTERED ||
        same(reply->attribute, "deadline") ||
        (reply->status == STATUS__NO_ROUTE && strstr(reply->text, "could never run it")))
        return;
    if (reply->status == STATUS__BAD_REQUEST && users.is_adopted[call->number] &&
        sim.began_in_format_1) {
        cover("adoptions refused before an upgrade");
        return;
    }
    if (reply->status == STATUS__UNKNOWN_ATTRIBUTE && sim.began_in_format_1) {
        cover("tasks refused before an upgrade");
        return;
    }
    expect_success(call, reply);
    if (id >= MAX_JOBS || users.submission_of[id])
        violation("id %" PRIu64 " was printed twice", id);
    users.submission_of[id] = call->number;
    users.ids_acknowledged += users.ids_of[call->number];
    users.highest_id = id > users.highest_id ? id : users.highest_id;
    EACH_HEAD (box)
        if (box->checked_index > users.known_by[id])
            users.known_by[id] = box->checked_index;
    cover("jobs acknowledged");
    if (chance(10))
        meddle_with(id, id - (id > 1), users.is_unlimited[call->number]);
    if (chance(30))
        query(KIND__JOB, reply->job, judge_job, call->number);
}

static void delete_job(uint64_t id)
{
    struct shown name = show_integer((int64_t)id);
    DeleteJob deletion = DELETE_JOB__INIT;

    deletion.job = name.text;
    call(change_request(&CHANGE(DELETE_JOB, delete_job, &deletion)), NULL, 0);
}

static void give_up_on(void *submission)
{
    delete_job((uint64_t)((int64_t *)submission - users.submission_of));
}

/* No node of the elastic queue ever comes. */
static void judge_elastic_submission(const struct call *call, const Reply *reply)
{
    judge_submission(call, reply);
    if (reply->status == STATUS__OK)
        later(NULL, between(100, 2000), give_up_on,
              &users.submission_of[strtoull(reply->job, NULL, 10)]);
}

static void judge_policy(const struct call *call, const Reply *reply)
{
    expect_success(call, reply);
    users.has_queues = true;
    if (chance(70))
        apply_accounts();
    if (chance(60) && leading_box())
        close_some_nodes(leading_box());
    cover("policies applied");
}

static void judge_queues(const struct call *call, const Reply *reply)
{
    expect_success(call, reply);
    check_queues_are_whole(reply);
}

static void read_queues(void *unused)
{
    (void)unused;
    query(KIND__QUEUE, "", judge_queues, 0);
}

static void apply_policy(void)
{
    Reconfigure *policy = some_policy();

    call(change_request(&CHANGE(RECONFIGURE, reconfigure, policy)), judge_policy, 0);
    for (int i = 0; i < 3; i++)
        later(NULL, between(0, 12), read_queues, NULL);
    wire_free(policy);
}

/* Some come from another scheduler, where they have waited since the year 1970. */
static void send_submission(Submit *submit, int64_t number,
                            void (*judge)(const struct call *, const Reply *))
{
    AdoptJob adoption = ADOPT_JOB__INIT;

    adoption.submit = submit;
    adoption.owner =
        &(Caller){PROTOBUF_C_MESSAGE_INIT(&caller__descriptor), "user", 1000, "user", "old"};
    adoption.submitted_ms = adoption.turn_ms = number;
    users.is_adopted[number] = chance(10);
    call(change_request(users.is_adopted[number] ? &CHANGE(ADOPT_JOB, adopt_job, &adoption)
                                                 : &CHANGE(SUBMIT, submit, submit)),
         judge, number);
}

static void submit(void)
{
    Submit *submit = WIRE_NEW(submit);
    int64_t number = ++users.submitted;
    bool wide = chance(15);
    bool in_tasks = chance(25);
    bool is_array = chance(10);
    bool is_rerunnable = chance(70);
    const char *queue = users.has_queues ? some_queue() : "workq";
    bool is_booked = !wide && !in_tasks && !same(queue, ELASTIC_QUEUE) && chance(70);
    Setting *settings[] = {
        setting("Job_Name", SETTING__OPERATION__SET, "", number),
        setting("Rerunable", SETTING__OPERATION__SET, "", is_rerunnable),
        setting("directory", SETTING__OPERATION__SET, "/rerunnable=", is_rerunnable),
        in_tasks ? setting("tasks.count", SETTING__OPERATION__SET, "",
                           between(1, wide ? 2 * NODE_CPUS : NODE_CPUS))
                 : setting("Resource_List.select", SETTING__OPERATION__SET,
                           wide ? "2:ncpus=" : "ncpus=", between(1, NODE_CPUS)),
        setting("Resource_List.walltime", SETTING__OPERATION__SET, "", between(2, 9)),
        setting("Mail_Points", SETTING__OPERATION__SET, "", 0),
        setting("queue", SETTING__OPERATION__SET, "", 0),
    };

    wire_set(&settings[COUNT(settings) - 2]->value, chance(20) ? "abe" : "n");
    wire_set(&settings[COUNT(settings) - 1]->value, queue);

    if (is_array)
        APPEND(submit->settings, submit->n_settings,
               setting("array_indices_submitted", SETTING__OPERATION__SET, "0-", ARRAY_SIZE - 1));
    if (users.highest_id && chance(15))
        APPEND(submit->settings, submit->n_settings,
               setting("depend", SETTING__OPERATION__SET,
                       chance(50) ? "afterok:" : "afterany:", (int64_t)users.highest_id));
    ARRAY_EACH (each, settings)
        APPEND(submit->settings, submit->n_settings, *each);
    if (in_tasks)
        add_slurm_settings(submit, queue);
    if (is_booked)
        add_settings(&submit->settings, &submit->n_settings,
                     chance(90) ? "remark=book" : "remark=refuse");
    users.ids_of[number] = in_tasks && is_array ? 1 + ARRAY_SIZE : 1;
    users.ids_asked += users.ids_of[number];
    users.is_unlimited[number] = same(queue, "workq") && !is_booked;
    submit->script = script_of(number);
    send_submission(submit, number,
                    same(queue, ELASTIC_QUEUE) ? judge_elastic_submission : judge_submission);
    wire_free(submit);
}

static void configure(Setting *one, Setting *another,
                      void (*judge)(const struct call *, const Reply *))
{
    Configure *configure = WIRE_NEW(configure);

    APPEND(configure->settings, configure->n_settings, one);
    if (another)
        APPEND(configure->settings, configure->n_settings, another);
    call(change_request(&CHANGE(CONFIGURE, configure, configure)), judge, 0);
    wire_free(configure);
}

static void judge_read(const struct call *call, const Reply *reply)
{
    expect_success(call, reply);

    int64_t adds = value_in(reply, REGISTER)->number - REGISTER_AT_FIRST;

    if (adds < call->number || adds > users.adds_asked)
        violation("a read saw %" PRId64 " writes, not %" PRId64 " to %" PRId64, adds, call->number,
                  users.adds_asked);
    users.adds_seen = adds > users.adds_seen ? adds : users.adds_seen;
    cover("reads of the register");
}

static void read_register(void)
{
    query(KIND__SERVER, "", judge_read, users.adds_seen);
}

static void judge_write(const struct call *call, const Reply *reply)
{
    static int64_t answered;

    expect_success(call, reply);
    if (++answered > users.adds_seen)
        users.adds_seen = answered;
    read_register();
}

void write_register(void)
{
    users.adds_asked++;
    configure(setting(REGISTER, SETTING__OPERATION__ADD, "", 1), NULL, judge_write);
}

static void touch_some_job(void)
{
    uint64_t id =
        (uint64_t)between((int64_t)users.highest_id > 3 ? (int64_t)users.highest_id - 3 : 0,
                          (int64_t)users.highest_id);

    if (users.submission_of[id] && chance(40))
        delete_job(id);

    else if (users.submission_of[id])
        query(KIND__JOB, show_integer((int64_t)id).text, judge_job, users.submission_of[id]);
}

static void act(void *unused)
{
    int64_t choice = between(0, 99);

    if (sim.calm)
        return;
    if (chance(60))
        start_some_task();
    if (choice < 50) {
        submit();
    } else if (choice < 70) {
        write_register();
    } else if (choice < 73) {
        apply_policy();
    } else if (choice < 85) {
        read_register();
    } else {
        touch_some_job();
    }
    later(NULL, chance(30) ? between(0, 3) : between(20, 400), act, unused);
}

void start_users(void)
{
    configure(
        setting("checkpoint_entries", SETTING__OPERATION__SET, "", between(1, 12)),
        setting("node_fail_requeue", SETTING__OPERATION__SET, "", sim.nodes_may_fail ? -1 : 0),
        expect_success);
    configure(setting("node_down_after", SETTING__OPERATION__SET, "", between(1, 4)), NULL,
              expect_success);
    apply_policy();
    later(NULL, 0, act, NULL);
}

static void judge_head_change(const struct call *call, const Reply *reply)
{
    users.head_changes--;
    if (call->number == CHANGE_HEAD__ACTION__REMOVE)
        cover(reply->status == STATUS__OK ? "heads removed" : "removals refused");
}

void request_head_change(ChangeHead__Action action, const char *name)
{
    ChangeHead change = CHANGE_HEAD__INIT;

    change.action = action;
    change.name = change.address = lend(name);
    users.head_changes++;
    call(change_request(&CHANGE(CHANGE_HEAD, change_head, &change)), judge_head_change, action);
}

static void accept_either(const Request *request, const Reply *reply)
{
    (void)request, (void)reply;
}

void request_takeover(const char *name)
{
    Request request = REQUEST__INIT;

    request.kind_case = REQUEST__KIND_TAKEOVER;
    request.takeover = lend(name);
    send_unawaited(some_box(ROLE_LOGIN), request, accept_either);
}

bool head_change_is_pending(void)
{
    return users.head_changes > 0;
}

size_t unanswered_requests(void)
{
    return users.unanswered;
}

void check_acknowledged_jobs(const struct box *leader)
{
    const struct state *state = leader->head->state;

    if ((int64_t)state->server->last_job_id > users.ids_asked)
        violation("there are more jobs than submissions");
    for (uint64_t id = 1; id <= users.highest_id; id++)
        if (users.submission_of[id] && leader->checked_index >= users.known_by[id] &&
            !state_job(state, id) && !history_has(state, id))
            violation("job %" PRIu64 " was acknowledged, and is lost", id);
}

void check_finished_jobs(const struct state *state)
{
    struct bill bill = {0};

    if ((int64_t)state->server->last_job_id != users.ids_acknowledged ||
        state->server->fence_delay_s != REGISTER_AT_FIRST + users.adds_asked)
        violation("a request took effect twice, or not at all");
    for (uint64_t id = 1; id <= state->server->last_job_id;
         id += (uint64_t)users.ids_of[users.submission_of[id]]) {
        JobRecord *job = history_load(state, id);

        if (!job || strtoll(job->spec->name, NULL, 10) != users.submission_of[id])
            violation("job %" PRIu64 " is not what was submitted under that id", id);
        if (!same(job->owner, "user") || users.is_adopted[users.submission_of[id]] !=
                                             (job->submitted_ms == users.submission_of[id]))
            violation("job %" PRIu64 " has lost its owner or its time of submission", id);
        if (users.is_adopted[users.submission_of[id]])
            cover("adopted jobs finished");
        check_finished_job(state, job, &bill);
        wire_free(job);
    }
    check_charges(state, bill.jobs, bill.core_seconds);
    check_meters(state);
    if (count_machines() > 0)
        violation("a leased node has leaked");
}
