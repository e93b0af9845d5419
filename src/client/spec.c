#include "client/spec.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "client/adoption.h"

enum member_type {
    STRING,
    NUMBER,
    MOMENT, /* which is set in seconds */
    FLAG,   /* a bool for us, and a number for the heads */
};

struct spec_member {
    const char *attribute;
    enum member_type type;
    size_t offset;
    size_t in_spec, in_tasks; /* its offset in one of those two messages, or 0 */
};

#define OURS(name) offsetof(struct muster_job_spec, name)
#define SPEC(name) OURS(name), .in_spec = offsetof(JobSpec, name)
#define TASKS(name, theirs) OURS(name), .in_tasks = offsetof(TaskRequest, theirs)

/* The members that only need copying. add_others() and spec_from_view() have the rest. */
static const struct spec_member members[] = {
    {"Job_Name", STRING, SPEC(name)},
    {"queue", STRING, OURS(queue)},
    {"group_list", STRING, SPEC(group)},
    {"Account_Name", STRING, SPEC(account)},
    {"project", STRING, SPEC(project)},
    {"remark", STRING, SPEC(remark)},
    {"Resource_List.walltime", NUMBER, OURS(walltime_s)},
    {"tasks.count", NUMBER, TASKS(tasks, count)},
    {"tasks.per_node", NUMBER, TASKS(tasks_per_node, per_node)},
    {"tasks.nodes", NUMBER, TASKS(nodes, nodes)},
    {"tasks.cpus_per_task", NUMBER, TASKS(cpus_per_task, cpus_per_task)},
    {"tasks.mem_per_node", NUMBER, TASKS(mem_bytes_per_node, mem_bytes_per_node)},
    {"tasks.mem_per_cpu", NUMBER, TASKS(mem_bytes_per_cpu, mem_bytes_per_cpu)},
    {"tasks.gpus", NUMBER, TASKS(gpus, gpus)},
    {"tasks.gpus_per_node", NUMBER, TASKS(gpus_per_node, gpus_per_node)},
    {"tasks.gpus_per_task", NUMBER, TASKS(gpus_per_task, gpus_per_task)},
    {"tasks.all_mem", FLAG, TASKS(all_mem, all_mem)},
    {"tasks.exclusive", FLAG, TASKS(exclusive, exclusive)},
    {"tasks.required_nodes", STRING, TASKS(required_nodes, required_nodes)},
    {"tasks.excluded_nodes", STRING, TASKS(excluded_nodes, excluded_nodes)},
    {"tasks.max_nodes", NUMBER, TASKS(max_nodes, max_nodes)},
    {"tasks.fewest_nodes", FLAG, TASKS(fewest_nodes, fewest_nodes)},
    {"tasks.per_socket", NUMBER, TASKS(tasks_per_socket, per_socket)},
    {"tasks.overcommit", FLAG, TASKS(overcommit, overcommit)},
    {"tasks.min_cpus", NUMBER, TASKS(min_cpus, min_cpus)},
    {"tasks.cpus_per_gpu", NUMBER, TASKS(cpus_per_gpu, cpus_per_gpu)},
    {"tasks.mem_per_gpu", NUMBER, TASKS(mem_bytes_per_gpu, mem_bytes_per_gpu)},
    {"tasks.gpu_types", STRING, TASKS(gpu_types, gpu_types)},
    {"tasks.constraint", STRING, TASKS(constraint, constraint)},
    {"tasks.preferred", STRING, TASKS(preferred, preferred)},
    {"tasks.min_sockets", NUMBER, TASKS(min_sockets, min_sockets)},
    {"tasks.min_cores_per_socket", NUMBER, TASKS(min_cores_per_socket, min_cores_per_socket)},
    {"queues", STRING, SPEC(queues)},
    {"deadline", MOMENT, SPEC(deadline_ms)},
    {"min_walltime", NUMBER, SPEC(min_walltime_s)},
    {"Execution_Time", MOMENT, SPEC(not_before_ms)},
    {"outlives_dependency", FLAG, SPEC(outlives_dependency)},
    {"input_path", STRING, SPEC(input_path)},
    {"script_path", STRING, SPEC(script_path)},
    {"ulimits", STRING, SPEC(ulimits)},
    {"login_environment", FLAG, SPEC(login_environment)},
    {"Priority", NUMBER, SPEC(priority)},
    {"nice", NUMBER, SPEC(nice)},
    {"qos", STRING, SPEC(qos)},
    {"reservation", STRING, SPEC(reservation)},
    {"switches", NUMBER, SPEC(max_leaves)},
    {"switch_wait", NUMBER, SPEC(switch_wait_s)},
    {"depend", STRING, SPEC(depend)},
    {"array_indices_submitted", STRING, OURS(array)},
    {"Shell_Path_List", STRING, SPEC(shell)},
    {"starter", STRING, SPEC(starter)},
    {"directory", STRING, SPEC(directory)},
    {"umask", STRING, SPEC(umask)},
    {"Output_Path", STRING, SPEC(output_path)},
    {"Error_Path", STRING, SPEC(error_path)},
    {"append_output", FLAG, SPEC(appends)},
    {"interactive", FLAG, SPEC(interactive)},
    {"block", FLAG, SPEC(watched)},
    {"Mail_Points", STRING, SPEC(mail_points)},
    {"Mail_Users", STRING, SPEC(mail_users)},
    {"warning.signal", NUMBER, SPEC(warning_signal)},
    {"warning.lead", NUMBER, SPEC(warning_lead_s)},
    {"warning.to_script", FLAG, SPEC(warns_script)},
};

enum {
    OTHER_SETTINGS = 4 /* the most that add_others() adds */
};

/* Room for the text of one setting. */
struct spelling {
    char name[sizeof "node_resources." + MAX_NAME_LENGTH + 1];
    char number[24];
};

struct spelled_spec {
    struct muster_setting *settings;
    struct spelling *spellings; /* one for each */
    size_t count;
};

/* With no `text`, the value is `number`. */
static void add(struct spelled_spec *to, const char *prefix, const char *name, const char *text,
                int64_t number)
{
    struct spelling *spelling = &to->spellings[to->count];

    snprintf(spelling->name, sizeof spelling->name, "%s%s", prefix, name);
    snprintf(spelling->number, sizeof spelling->number, "%" PRId64, number);
    to->settings[to->count++] =
        (struct muster_setting){spelling->name, text ? text : spelling->number};
}

static void add_member(struct spelled_spec *to, const struct spec_member *member, const void *value)
{
    const char *text = member->type == STRING ? *(const char *const *)value : NULL;
    int64_t number = member->type == FLAG     ? *(const bool *)value
                     : member->type == STRING ? 0
                                              : *(const int64_t *)value;

    if ((text && *text) || number)
        add(to, "", member->attribute, text, member->type == MOMENT ? number / 1000 : number);
}

static void add_amounts(struct spelled_spec *to, const char *prefix,
                        const struct muster_amount *amounts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add(to, prefix, field_of(amounts[i].name), amounts[i].text, amounts[i].number);
}

static void add_others(struct spelled_spec *to, const struct muster_job_spec *spec)
{
    if (spec->dialect == MUSTER_SLURM)
        add(to, "", "dialect", "slurm", 0);
    if (spec->join != MUSTER_SEPARATE)
        add(to, "", "Join_Path", spec->join == MUSTER_INTO_STDOUT ? "oe" : "eo", 0);
    if (spec->held)
        add(to, "", "Hold_Types", "u", 0);
    if (spec->runs_once)
        add(to, "", "Rerunable", "false", 0);
}

static void add_components(struct spelled_spec *to, const struct muster_job_spec *spec)
{
    for (int64_t number = 1; spec; spec = spec->next_component, number++) {
        add(to, "", "last_component", NULL, number);
        ARRAY_EACH (member, members)
            if (member->in_tasks)
                add_member(to, member, (const char *)spec + member->offset);
        add_amounts(to, "node_resources.", spec->node_resources, spec->node_resource_count);
    }
}

/* The caller frees the two arrays, even if this fails. */
static enum muster_status spell(struct muster *muster, const struct muster_job_spec *given,
                                struct spelled_spec *spelled)
{
    /* A program that was built against an earlier release has a shorter struct. */
    struct muster_job_spec spec = {0};

    if (given->size < offsetof(struct muster_job_spec, next_component) + sizeof(void *) ||
        given->size > sizeof spec)
        return give_up(
            muster, MUSTER_BAD_REQUEST,
            "the spec's size is not that of a struct muster_job_spec that this library knows");
    memcpy(&spec, given, given->size);

    size_t most = spec.resource_count, components = 0;

    for (const struct muster_job_spec *part = &spec; part; part = part->next_component) {
        if (++components > MAX_COMPONENTS)
            return give_up(muster, MUSTER_TOO_LARGE, "the job has over %d components",
                           MAX_COMPONENTS);
        most += COUNT(members) + OTHER_SETTINGS + part->node_resource_count;
    }
    spelled->settings = calloc(most, sizeof *spelled->settings);
    spelled->spellings = calloc(most, sizeof *spelled->spellings);
    if (!spelled->settings || !spelled->spellings)
        return give_up(muster, MUSTER_NO_MEMORY, "out of memory");
    add_others(spelled, &spec);
    ARRAY_EACH (member, members)
        add_member(spelled, member, (const char *)&spec + member->offset);
    add_amounts(spelled, "Resource_List.", spec.resources, spec.resource_count);
    add_amounts(spelled, "node_resources.", spec.node_resources, spec.node_resource_count);
    add_components(spelled, spec.next_component);
    return MUSTER_OK;
}

enum muster_status muster_submit_job(struct muster *muster, const struct muster_program *program,
                                     const struct muster_job_spec *spec)
{
    struct spelled_spec spelled = {0};
    enum muster_status status = spell(muster, spec, &spelled);

    if (status == MUSTER_OK)
        status = muster_submit(muster, program, spelled.settings, spelled.count);
    muster->changes -= status == MUSTER_UNKNOWN_ATTRIBUTE;
    free(spelled.settings);
    free(spelled.spellings);
    return status;
}

enum muster_status try_submission(struct muster *muster, const struct muster_setting *settings,
                                  size_t count, muster_visit *visit, void *context)
{
    Query query = query_for((enum muster_kind)KIND__TRIAL_JOB, NULL, NULL);
    Submit submit = SUBMIT__INIT;

    query.trial_job = &submit;
    query.trial_adoption = (AdoptJob *)muster->adoption;
    submit.settings = convert_settings(settings, count);
    submit.n_settings = count;

    enum muster_status status = submit.settings
                                    ? visit_pages(muster, query, visit, context)
                                    : give_up(muster, MUSTER_NO_MEMORY, "out of memory");

    free(submit.settings);
    return status;
}

enum muster_status muster_try_job(struct muster *muster, const struct muster_job_spec *spec,
                                  muster_visit *visit, void *context)
{
    struct spelled_spec spelled = {0};
    enum muster_status status = spell(muster, spec, &spelled);

    if (status == MUSTER_OK)
        status = try_submission(muster, spelled.settings, spelled.count, visit, context);
    free(spelled.settings);
    free(spelled.spellings);
    return status;
}

Setting **settings_of_spec(const struct muster_job_spec *spec, size_t *count, void **strings)
{
    struct muster *unconnected = muster_open(NULL);
    struct spelled_spec spelled = {0};
    Setting **settings = unconnected && spell(unconnected, spec, &spelled) == MUSTER_OK
                             ? convert_settings(spelled.settings, spelled.count)
                             : NULL;

    *count = spelled.count;
    *strings = spelled.spellings;
    free(spelled.settings);
    muster_close(unconnected);
    return settings;
}

size_t room_for_spec(const JobSpec *spec)
{
    size_t amounts = spec->n_resources + (spec->tasks ? spec->tasks->n_node_resources : 0);

    for (size_t i = 0; i < spec->n_components; i++)
        amounts += spec->components[i]->n_node_resources;
    return spec->n_components * sizeof(struct muster_job_spec) +
           amounts * sizeof(struct muster_amount);
}

static void copy_member(const struct spec_member *member, void *ours, const void *theirs)
{
    if (member->type == STRING)
        *(const char **)ours = *(const char *const *)theirs;
    else if (member->type == FLAG)
        *(bool *)ours = *(const int64_t *)theirs;
    else
        *(int64_t *)ours = *(const int64_t *)theirs;
}

/* Leaves out the walltime, which has a member of its own. Returns how many it has copied. */
static size_t copy_amounts(struct muster_amount *to, Amount *const *amounts, size_t count)
{
    size_t copied = 0;

    for (size_t i = 0; i < count; i++)
        if (!same(amounts[i]->name, "walltime"))
            to[copied++] = (struct muster_amount){
                amounts[i]->name, *amounts[i]->text ? amounts[i]->text : NULL, amounts[i]->number};
    return copied;
}

/* Returns where the next amounts go. */
static struct muster_amount *copy_tasks(struct muster_job_spec *spec, const TaskRequest *tasks,
                                        struct muster_amount *amounts)
{
    spec->node_resources = amounts;
    spec->node_resource_count =
        copy_amounts(amounts, tasks->node_resources, tasks->n_node_resources);
    ARRAY_EACH (member, members)
        if (member->in_tasks)
            copy_member(member, (char *)spec + member->offset,
                        (const char *)tasks + member->in_tasks);
    return amounts + spec->node_resource_count;
}

struct muster_job_spec spec_from_view(const JobView *view, void *room)
{
    static const TaskRequest no_tasks = TASK_REQUEST__INIT;
    const JobSpec *theirs = view->spec;
    struct muster_job_spec *components = room;
    struct muster_amount *amounts = (struct muster_amount *)(components + theirs->n_components);
    struct muster_job_spec spec = {
        .size = sizeof spec,
        .queue = view->queue,
        .walltime_s = view->walltime_s,
        .resources = amounts,
        .resource_count = copy_amounts(amounts, theirs->resources, theirs->n_resources),
        .held = view->holds & MUSTER_HOLD_USER,
        .runs_once = !theirs->rerunnable,
        .array = "",
        .dialect = (enum muster_dialect)theirs->dialect,
        .join = (enum muster_join)theirs->join,
    };

    ARRAY_EACH (member, members)
        if (member->in_spec)
            copy_member(member, (char *)&spec + member->offset,
                        (const char *)theirs + member->in_spec);
    amounts += spec.resource_count;
    for (size_t i = theirs->n_components; i-- > 0;) {
        amounts = copy_tasks(&spec, theirs->components[i], amounts);
        components[i] = spec;
        spec.next_component = &components[i];
    }
    copy_tasks(&spec, theirs->tasks ? theirs->tasks : &no_tasks, amounts);
    return spec;
}
