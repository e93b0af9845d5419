#include "unit/world.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/attributes/attribute.h"
#include "model/jobs/history.h"
#include "model/jobs/job_table.h"

struct world world;
static uint64_t random_state;

int64_t random_below(int64_t bound)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(random_state >> 33) % bound;
}

void check_mentions(const char *text, const char *part, const char *file, int line)
{
    if (!strstr(text, part))
        _assert_string_equal(text, part, file, line);
}

struct outcome apply(Command command)
{
    return apply_command(world.state, &command, world.now_ms);
}

static void load(void)
{
    struct error error;

    world.store = must(store_open(path_in(world.directory.text, "records").text, &error));
    world.state = state_load(store_records(world.store));
}

static int found_world(int64_t format)
{
    Found found = FOUND__INIT;

    world = (struct world){{"/tmp/muster-unit-XXXXXX"}, .now_ms = 1000000, .caller = CALLER__INIT};
    random_state = 1;
    must(mkdtemp(world.directory.text));
    load();
    become("user");
    found.name = "muster";
    found.manager = "manager";
    found.version = format;
    return (int)apply(COMMAND(FOUND, found, &found)).status;
}

int world_begin(void **unused)
{
    (void)unused;
    return found_world(FORMAT_VERSION);
}

int world_begin_in_format_1(void **unused)
{
    (void)unused;
    return found_world(1);
}

int world_end(void **unused)
{
    (void)unused;
    state_free(world.state);
    store_close(world.store);
    remove_tree(world.directory.text);
    return 0;
}

void reload(void)
{
    struct error error;

    assert_true(store_flush(world.store, &(Expire)EXPIRE__INIT, &error));
    state_free(world.state);
    store_close(world.store);
    load();
}

void become_member(const char *user, const char *group)
{
    become(user);
    world.caller.group = lend(group);
}

void become(const char *user)
{
    world.caller.user = world.caller.group = lend(user);
    world.caller.uid = same(user, "root") ? 0 : 1000;
    world.caller.host = "login";
    world.caller.on_node = false;
}

void pass_seconds(int64_t seconds)
{
    world.now_ms += 1000 * seconds;
}

struct outcome request(Change change)
{
    static int requests;
    UserCommand user = USER_COMMAND__INIT;
    char id[16];

    snprintf(id, sizeof id, "%d", requests++);
    user.caller = &world.caller;
    user.request_id = lend(world.request_id ? world.request_id : id);
    user.change = &change;
    return apply(COMMAND(USER, user, &user));
}

static bool is_resource(const char *name)
{
    return *name >= 'a' && !starts_with(name, "tasks.") &&
           !list_has("queue,depend,array_indices_submitted,abilities,dialect,qos,nice,reservation,"
                     "min_walltime,switches,switch_wait",
                     name);
}

static void parse_settings(const char *text, bool of_job, Setting ***settings, size_t *count)
{
    char *copy = copy_string(text);

    for (char *rest = copy; rest && *rest;) {
        char *value = strsep(&rest, " ");
        char *name = strsep(&value, "=");
        char *last = name + strlen(name) - 1;
        Setting *setting = WIRE_NEW(setting);

        if (strchr("+-", *last)) {
            setting->operation =
                *last == '+' ? SETTING__OPERATION__ADD : SETTING__OPERATION__SUBTRACT;
            *last = '\0';
        } else if (!value) {
            setting->operation = SETTING__OPERATION__UNSET;
        }
        wire_printf(&setting->name, "%s%s", of_job && is_resource(name) ? "Resource_List." : "",
                    name);
        wire_set(&setting->value, value ? value : "");
        APPEND(*settings, *count, setting);
    }
    free(copy);
}

struct outcome try_submit(const char *settings, const char *script)
{
    Submit *submission = WIRE_NEW(submit);

    parse_settings(settings, true, &submission->settings, &submission->n_settings);
    submission->script = wire_copy_bytes((struct bytes){(const uint8_t *)script, strlen(script)});
    submission->environment = wire_copy_bytes((struct bytes){(const uint8_t *)"KEY=secret", 11});

    struct outcome outcome = request(CHANGE(SUBMIT, submit, submission));

    wire_free(submission);
    return outcome;
}

uint64_t submit(const char *settings)
{
    struct outcome outcome = try_submit(settings, "true");

    assert_string_equal(outcome.reason.text, "");
    return outcome.job_id;
}

struct outcome delete_id(uint64_t id)
{
    struct job_name name = job_name(world.state, id);
    DeleteJob deletion = DELETE_JOB__INIT;

    deletion.job = name.text;
    return request(CHANGE(DELETE_JOB, delete_job, &deletion));
}

struct outcome hold_id(uint64_t id, const char *holds, bool release)
{
    struct job_name name = job_name(world.state, id);
    HoldJob hold = HOLD_JOB__INIT;

    hold.job = name.text;
    hold.holds = lend(holds);
    hold.release = release;
    return request(CHANGE(HOLD_JOB, hold_job, &hold));
}

struct outcome rerun_id(uint64_t id)
{
    struct job_name name = job_name(world.state, id);
    RerunJob rerun = RERUN_JOB__INIT;

    rerun.job = name.text;
    return request(CHANGE(RERUN_JOB, rerun_job, &rerun));
}

struct outcome alter(uint64_t id, const char *settings)
{
    AlterJob *alteration = WIRE_NEW(alter_job);

    wire_set(&alteration->job, job_name(world.state, id).text);
    parse_settings(settings, true, &alteration->settings, &alteration->n_settings);

    struct outcome outcome = request(CHANGE(ALTER_JOB, alter_job, alteration));

    wire_free(alteration);
    return outcome;
}

struct outcome manage_as(const char *user, Configure__Action action, Kind kind, const char *name,
                         const char *settings)
{
    Configure *configure = WIRE_NEW(configure);
    Caller before = world.caller;

    configure->action = action;
    configure->kind = kind;
    wire_set(&configure->name, name);
    parse_settings(settings, false, &configure->settings, &configure->n_settings);
    become(user);

    struct outcome outcome = request(CHANGE(CONFIGURE, configure, configure));

    world.caller = before;
    wire_free(configure);
    return outcome;
}

struct outcome manage(Configure__Action action, Kind kind, const char *name, const char *settings)
{
    return manage_as("manager", action, kind, name, settings);
}

void create(Kind kind, const char *name, const char *settings)
{
    struct outcome outcome = manage(CONFIGURE__ACTION__CREATE, kind, name, settings);

    assert_string_equal(outcome.reason.text, "");
}

void add_queue(const char *name, const char *settings)
{
    create(KIND__QUEUE, name, "enabled=true started=true");
    set(KIND__QUEUE, name, settings);
}

void set(Kind kind, const char *name, const char *settings)
{
    struct outcome outcome = manage(CONFIGURE__ACTION__SET, kind, name, settings);

    assert_string_equal(outcome.reason.text, "");
}

void boot_node(const char *name, const char *boot, int64_t ncpus, int64_t mem_gb)
{
    RegisterNode registration = REGISTER_NODE__INIT;
    Machine machine = MACHINE__INIT;

    machine.boot = lend(boot);
    machine.ncpus = ncpus;
    machine.sockets = 2;
    machine.mem_bytes = mem_gb * 1024 * MIB;
    registration.node = lend(name);
    registration.machine = &machine;
    assert_status(apply(COMMAND(REGISTER_NODE, register_node, &registration)), OK);
}

void add_node(const char *name, int64_t ncpus)
{
    boot_node(name, "first", ncpus, 4 * ncpus);
}

void silence(const char *node, bool give_up)
{
    NodeSilent silent = NODE_SILENT__INIT;

    silent.node = lend(node);
    silent.give_up = give_up;
    assert_status(apply(COMMAND(NODE_SILENT, node_silent, &silent)), OK);
}

void expire(void)
{
    while (expiry_due_ms(world.state) <= world.now_ms)
        apply(COMMAND(EXPIRE, expire, &(Expire)EXPIRE__INIT));
}

size_t schedule_some(unsigned starts)
{
    struct bookmark bookmark = {0};
    size_t decided = 0;

    for (bool more = true; more;) {
        struct decisions decisions = schedule(world.state, world.now_ms, starts, &bookmark);

        for (size_t i = 0; i < decisions.count; i++)
            assert_status(apply(*decisions.commands[i]), OK);
        decided += decisions.count;
        more = decisions.unfinished;
        decisions_free(&decisions);
    }
    return decided;
}

size_t schedule_all(void)
{
    return schedule_some(STARTS_ALL);
}

struct outcome end_attempt(uint64_t id, int64_t attempt, const char *node, const Ending *ending)
{
    EndAttempt end = END_ATTEMPT__INIT;

    end.job_id = id;
    end.attempt = attempt;
    end.node = lend(node);
    end.ending = (Ending *)ending;
    return apply(COMMAND(END_ATTEMPT, end_attempt, &end));
}

void finish(uint64_t id)
{
    const struct job *job = state_job(world.state, id);
    Ending ending = ENDING__INIT;

    ending.stopped = record_of(job)->state == JOB_STATE__EXITING;
    ending.walltime_ms = job_elapsed_ms(record_of(job), world.now_ms);
    assert_status(
        end_attempt(id, record_of(job)->attempt->number, job->allocations[0].node->name, &ending),
        OK);
}

const char *why(uint64_t id)
{
    static struct text text;
    const struct job *job = state_job(world.state, id);
    JobRecord *record = job ? wire_copy(record_of(job)) : must(history_load(world.state, id));
    struct explainer *explainer = explainer_new(world.state, world.now_ms);
    Object *object = WIRE_NEW(object);

    text_clear(&text);
    explain_job(explainer, record, object);
    for (size_t i = 0; i < object->n_values; i++)
        for (size_t j = 0;
             same(object->values[i]->name, "sentences") && j < object->values[i]->n_items; j++)
            text_printf(&text, "%s\n", object->values[i]->items[j]);
    wire_free(object);
    explainer_free(explainer);
    wire_free(record);
    return text_string(&text);
}

const char *job_value(uint64_t id, const char *name)
{
    static char text[1024];
    const struct job *job = state_job(world.state, id);
    JobRecord *record = job ? wire_copy(record_of(job)) : must(history_load(world.state, id));
    struct explainer *explainer = explainer_new(world.state, world.now_ms);
    struct subject subject = {world.state, &world.caller, record, world.now_ms};
    Object *object = WIRE_NEW(object);

    if (record->state == JOB_STATE__QUEUED || record->state == JOB_STATE__SUSPENDED)
        subject.outlook = explain_wait(explainer, job);
    attributes_show(&job_table, &subject, ALL_VALUES, object);
    text[0] = '\0';
    for (size_t i = 0; i < object->n_values; i++)
        if (same(object->values[i]->name, name))
            snprintf(text, sizeof text, "%s", object->values[i]->text);
    wire_free(object);
    explainer_free(explainer);
    wire_free(record);
    return text;
}

void check_refused(const char *settings, Status status, const char *part, const char *file,
                   int line)
{
    struct outcome outcome = try_submit(settings, "true");

    check_mentions(outcome.reason.text, part, file, line);
    _assert_int_equal(outcome.status, status, file, line);
}

size_t count_records(enum shelf shelf)
{
    size_t count = 0;

    for (struct key key = key_on(shelf); records_next(world.state->records, &key, NULL);)
        count++;
    return count;
}
