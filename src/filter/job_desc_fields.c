/* job_desc_fields.c - each field of Slurm's job_desc, and the attribute that it stands for. */
#include <grp.h>
#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "filter/job_desc.h"
#include "filter/sandbox.h"

struct desc_field;

#define GETTER(name)                                                                               \
    static void name(lua_State *lua, __attribute__((unused)) const struct job_desc *desc,          \
                     __attribute__((unused)) const struct desc_field *field)
#define SETTER GETTER

struct desc_field {
    const char *name;
    void (*get)(lua_State *lua, const struct job_desc *desc, const struct desc_field *field);
    void (*set)(lua_State *lua, const struct job_desc *desc,
                const struct desc_field *field); /* may be NULL */
    const char *attribute;
    lua_Integer unset;  /* what a number reads as then; 0 is nil */
    const char *of_pbs; /* what sets its size in a job that has no tasks and no select */
};

/* Sizes, durations, booleans and plain numbers cannot be mistaken for each other. */
static int64_t number_of(const struct job_desc *desc, const char *attribute, int64_t otherwise)
{
    const char *text = attribute ? desc_get(desc, attribute) : NULL;
    struct error unused;
    int64_t number;

    return text && (parse_integer(text, -INT64_MAX, INT64_MAX, &number, &unused) ||
                    parse_duration(text, &number, &unused) || parse_size(text, &number, &unused) ||
                    parse_boolean(text, &number, &unused))
               ? number
               : otherwise;
}

static bool is_slurms(const struct job_desc *desc)
{
    const char *dialect = desc_get(desc, "dialect");

    return desc->call->job ? desc->call->job->spec->dialect == DIALECT__SLURM
                           : dialect && same_ignoring_case(dialect, "slurm");
}

static void push_number(lua_State *lua, const struct desc_field *field, int64_t number,
                        int64_t unit)
{
    if (number >= 0 || field->unset)
        lua_pushinteger(lua, number >= 0 ? (number + unit - 1) / unit : field->unset);
    else
        lua_pushnil(lua);
}

/* -1 for nil, and for Slurm's ways to say that there is none. */
static int64_t top_number(lua_State *lua, const struct desc_field *field)
{
    lua_Number number = lua_isnil(lua, -1) ? -1 : luaL_checknumber(lua, -1);

    return number >= 0 && number < NO_VAL && (field->unset != NO_VAL16 || number < NO_VAL16)
               ? (int64_t)number
               : -1;
}

static void store_number(lua_State *lua, const struct job_desc *desc,
                         const struct desc_field *field, int64_t number)
{
    bool is_size = starts_with(field->attribute, "tasks.");
    const char *attribute = !is_size || is_slurms(desc)              ? field->attribute
                            : desc_get(desc, "Resource_List.select") ? NULL
                                                                     : field->of_pbs;

    if (attribute)
        desc_set(desc, attribute, number < 0 ? NULL : show_integer(number).text);
    else if (number != number_of(desc, field->attribute, -1))
        sandbox_tell_user(
            lua, "the submit filter's %s is ignored for a job with a select or in PBS's dialect",
            field->name);
}

GETTER(get_text)
{
    lua_pushstring(lua, field->attribute ? desc_get(desc, field->attribute) : NULL);
}

SETTER(set_text)
{
    const char *text = lua_isnil(lua, -1) ? "" : luaL_checkstring(lua, -1);

    if (starts_with(field->attribute, "tasks.") && !is_slurms(desc))
        sandbox_tell_user(lua, "the submit filter's %s is ignored for a job in PBS's dialect",
                          field->name);
    else
        desc_set(desc, field->attribute, *text ? text : NULL);
}

GETTER(get_count)
{
    push_number(lua, field, number_of(desc, field->attribute, -1), 1);
}

SETTER(set_count)
{
    store_number(lua, desc, field, top_number(lua, field));
}

GETTER(get_zero)
{
    lua_pushinteger(lua, number_of(desc, field->attribute, 0));
}

GETTER(get_minutes)
{
    push_number(lua, field, number_of(desc, field->attribute, -1), 60);
}

SETTER(set_minutes)
{
    store_number(lua, desc, field, top_number(lua, field) > 0 ? 60 * top_number(lua, field) : -1);
}

GETTER(get_megabytes)
{
    bool has_all =
        same(field->attribute, "tasks.mem_per_node") && number_of(desc, "tasks.all_mem", 0);

    push_number(lua, field, has_all ? 0 : number_of(desc, field->attribute, -1), MIB);
}

/* A job has its memory in one way only. */
SETTER(set_memory)
{
    int64_t megabytes = top_number(lua, field);

    EACH_ITEM (other, megabytes >= 0 && is_slurms(desc)
                          ? "tasks.mem_per_node,tasks.mem_per_cpu,tasks.mem_per_gpu,tasks.all_mem"
                          : "")
        if (!same(other.text, field->attribute))
            desc_set(desc, other.text,
                     megabytes == 0 && same(other.text, "tasks.all_mem") ? "1" : NULL);
    store_number(lua, desc, field, megabytes > 0 ? megabytes * MIB : -1);
}

GETTER(get_any_memory)
{
    int64_t per_cpu = number_of(desc, "tasks.mem_per_cpu", 0);

    if (per_cpu)
        lua_pushnumber(lua, MEM_PER_CPU + (lua_Number)per_cpu / MIB);
    else if (desc_get(desc, field->attribute) || desc_get(desc, "tasks.all_mem"))
        get_megabytes(lua, desc, field);
    else
        lua_pushnumber(lua, NO_VAL64);
}

GETTER(get_max_nodes)
{
    push_number(lua, field, number_of(desc, field->attribute, number_of(desc, "tasks.nodes", -1)),
                1);
}

GETTER(get_all_cpus)
{
    int64_t nodes = number_of(desc, "tasks.nodes", 1);
    int64_t tasks = number_of(desc, "tasks.count",
                              desc_get(desc, "tasks.nodes") && !desc_get(desc, "tasks.max_nodes")
                                  ? nodes * number_of(desc, "tasks.per_node", 1)
                                  : nodes);

    if (desc->call->job && desc->verdict && !desc_get(desc, "tasks.count"))
        lua_pushinteger(lua, NO_VAL);
    else
        lua_pushinteger(lua, desc->verdict
                                 ? number_of(desc, "min_cpus",
                                             tasks * number_of(desc, "tasks.cpus_per_task", 1))
                             : desc->call->job ? desc->call->job->ncpus
                                               : NO_VAL);
}

GETTER(get_node_cpus)
{
    lua_pushinteger(
        lua, number_of(desc, field->attribute, number_of(desc, "tasks.cpus_per_task", NO_VAL16)));
}

GETTER(get_shared)
{
    lua_pushinteger(lua, number_of(desc, field->attribute, 0) ? 0 : NO_VAL16);
}

SETTER(set_shared)
{
    store_number(lua, desc, field, top_number(lua, field) == 0 ? 1 : -1);
}

GETTER(get_nice)
{
    int64_t nice = number_of(desc, "nice", -number_of(desc, "Priority", 0));

    lua_pushinteger(lua, nice ? NICE_OFFSET + nice : NO_VAL);
}

SETTER(set_nice)
{
    desc_set(desc, "Priority", NULL);
    desc_set(desc, "nice",
             top_number(lua, field) < 0 ? NULL
                                        : show_integer(top_number(lua, field) - NICE_OFFSET).text);
}

GETTER(get_priority)
{
    lua_pushinteger(lua, desc_get(desc, "Hold_Types") ? 0 : NO_VAL);
}

SETTER(set_priority)
{
    if (top_number(lua, field) == 0)
        desc_set(desc, "Hold_Types", "u");
    else if (top_number(lua, field) > 0)
        sandbox_tell_user(lua, "the submit filter's priority is ignored; it can set nice");
}

GETTER(get_partition)
{
    lua_pushstring(lua,
                   desc_get(desc, "queues") ? desc_get(desc, "queues") : desc_get(desc, "queue"));
}

SETTER(set_partition)
{
    const char *names = lua_isnil(lua, -1) ? "" : luaL_checkstring(lua, -1);

    desc_set(desc, "queues", strchr(names, ',') ? names : NULL);
    desc_set(desc, "queue", *names && !strchr(names, ',') ? names : NULL);
}

GETTER(get_gpus)
{
    const char *count = desc_get(desc, field->attribute), *type = desc_get(desc, "tasks.gpu_types");

    if (count)
        lua_pushfstring(lua, "gres:gpu:%s%s%s", type ? type : "", type ? ":" : "", count);
    else
        lua_pushnil(lua);
}

/* "gpu", "gpu:2" or "gpu:a100:2", in any of the spellings that Slurm has had for those. */
SETTER(set_gpus)
{
    const char *text = lua_isnil(lua, -1) ? "" : luaL_checkstring(lua, -1);
    const char *gpu =
        starts_with(text, "gres") && text[strlen("gres")] ? text + strlen("gres:") : text;

    if (*text && (!starts_with(gpu, "gpu") || strchr(gpu, ',')))
        luaL_error(lua,
                   "%s can be set to one kind of GPU, and not to %s; use attributes for the rest",
                   field->name, text);

    const char *rest = *text ? gpu + strlen("gpu") + (gpu[strlen("gpu")] != '\0') : "";
    size_t type_length = rest[strspn(rest, DIGITS)] ? strcspn(rest, ":=") : 0;
    const char *count = rest + type_length + (type_length && rest[type_length]);

    store_number(lua, desc, field, !*text ? -1 : *count ? strtoll(count, NULL, 10) : 1);
    if (is_slurms(desc) && *text)
        desc_set(desc, "tasks.gpu_types",
                 type_length ? lua_pushlstring(lua, rest, type_length) : NULL);
}

GETTER(get_script)
{
    if (number_of(desc, "interactive", 0))
        lua_pushnil(lua);
    else
        lua_pushlstring(lua, desc->call->script.len ? (const char *)desc->call->script.data : "",
                        desc->call->script.len);
}

GETTER(get_user_id)
{
    lua_pushinteger(lua, desc->call->job ? desc->call->job->uid : desc->call->caller->uid);
}

GETTER(get_user_name)
{
    lua_pushstring(lua, desc->call->job ? desc->call->job->owner : desc->call->caller->user);
}

GETTER(get_group_id)
{
    const char *name = desc_get(desc, "group_list");
    const struct group *group = getgrnam(name ? name : desc->call->caller->group);

    lua_pushinteger(lua, group ? group->gr_gid : NO_VAL);
}

GETTER(get_host)
{
    lua_pushstring(lua, desc->call->caller->host);
}

GETTER(get_dialect)
{
    lua_pushstring(lua, is_slurms(desc) ? "slurm" : "pbs");
}

GETTER(get_job_id)
{
    push_number(lua, field, desc->call->job ? desc->call->job->number : -1, 1);
}

GETTER(get_job_state)
{
    JobState state = desc->call->job ? desc->call->job->state : JOB_STATE__QUEUED;

    lua_pushinteger(lua, state == JOB_STATE__SUSPENDED
                             ? 2
                             : state == JOB_STATE__RUNNING || state == JOB_STATE__EXITING);
}

/* clang-format off */
static const struct desc_field fields[] = {
    {"account", get_text, set_text, "Account_Name"},
    {"array_inx", get_text, set_text, "array_indices_submitted"},
    {"comment", get_text, set_text, "remark"},
    {"dependency", get_text, set_text, "depend"},
    {"exc_nodes", get_text, set_text, "tasks.excluded_nodes"},
    {"features", get_text, set_text, "tasks.constraint"},
    {"mail_user", get_text, set_text, "Mail_Users"},
    {"name", get_text, set_text, "Job_Name"},
    {"prefer", get_text, set_text, "tasks.preferred"},
    {"qos", get_text, set_text, "qos"},
    {"reservation", get_text, set_text, "reservation"},
    {"req_nodes", get_text, set_text, "tasks.required_nodes"},
    {"std_err", get_text, set_text, "Error_Path"},
    {"std_in", get_text, set_text, "input_path"},
    {"std_out", get_text, set_text, "Output_Path"},
    {"wckey", get_text, set_text, "project"},
    {"work_dir", get_text, set_text, "directory"},
    {"default_account", get_text, NULL, "default_account"},
    {"default_qos", get_text, NULL, "default_qos"},
    {"partition", get_partition, set_partition},

    {"time_limit", get_minutes, set_minutes, "Resource_List.walltime", NO_VAL},
    {"time_min", get_minutes, set_minutes, "min_walltime", NO_VAL},
    {"begin_time", get_zero, set_count, "Execution_Time"},
    {"requeue", get_count, set_count, "Rerunable", NO_VAL16},
    {"nice", get_nice, set_nice},
    {"priority", get_priority, set_priority},

    {"min_nodes", get_count, set_count, "tasks.nodes", NO_VAL},
    {"max_nodes", get_max_nodes, set_count, "tasks.max_nodes", NO_VAL},
    {"num_tasks", get_count, set_count, "tasks.count", NO_VAL},
    {"cpus_per_task", get_count, set_count, "tasks.cpus_per_task", NO_VAL16},
    {"ntasks_per_node", get_count, set_count, "tasks.per_node", NO_VAL16},
    {"ntasks_per_socket", get_count, set_count, "tasks.per_socket", NO_VAL16},
    {"sockets_per_node", get_count, set_count, "tasks.min_sockets", NO_VAL16},
    {"cores_per_socket", get_count, set_count, "tasks.min_cores_per_socket", NO_VAL16},
    {"min_cpus", get_all_cpus},
    {"pn_min_cpus", get_node_cpus, set_count, "tasks.min_cpus", NO_VAL16, "Resource_List.ncpus"},
    {"shared", get_shared, set_shared, "tasks.exclusive", NO_VAL16},
    {"oversubscribe", get_shared, set_shared, "tasks.exclusive", NO_VAL16},
    {"min_mem_per_node", get_megabytes, set_memory, "tasks.mem_per_node", 0, "Resource_List.mem"},
    {"min_mem_per_cpu", get_megabytes, set_memory, "tasks.mem_per_cpu", 0, "Resource_List.pmem"},
    {"pn_min_memory", get_any_memory, set_memory, "tasks.mem_per_node", 0, "Resource_List.mem"},
    {"pn_min_tmp_disk", get_megabytes, NULL, "node_resources.tmp_disk", NO_VAL},
    {"gres", get_gpus, set_gpus, "tasks.gpus_per_node", 0, "Resource_List.ngpus"},
    {"tres_per_node", get_gpus, set_gpus, "tasks.gpus_per_node", 0, "Resource_List.ngpus"},
    {"tres_per_job", get_gpus, set_gpus, "tasks.gpus", 0, "Resource_List.ngpus"},
    {"tres_per_task", get_gpus, set_gpus, "tasks.gpus_per_task"},

    {"script", get_script},
    {"user_id", get_user_id},
    {"user_name", get_user_name},
    {"group_id", get_group_id},
    {"alloc_node", get_host},
    {"dialect", get_dialect},
    {"job_id", get_job_id},
    {"job_state", get_job_state},

    /* Numbers that muster has no use for read as if the user had not given them. */
    {"max_cpus", get_count, .unset = NO_VAL},
    {"het_job_offset", get_count, .unset = NO_VAL},
    {"site_factor", get_count, .unset = NO_VAL},
    {"req_switch", get_count, .unset = NO_VAL},
    {"ntasks_per_core", get_count, .unset = NO_VAL16},
    {"ntasks_per_gpu", get_count, .unset = NO_VAL16},
    {"threads_per_core", get_count, .unset = NO_VAL16},
    {"contiguous", get_zero},
    {"reboot", get_count, .unset = NO_VAL16},
    {"bitflags", get_zero},
    {"immediate", get_zero},
    {"mail_type", get_zero},
    {"end_time", get_zero},
    {"argc", get_zero},
};
/* clang-format on */

static const struct desc_field *field_named(const char *name)
{
    ARRAY_EACH (field, fields)
        if (same(field->name, name))
            return field;
    return NULL;
}

void push_field(lua_State *lua, const struct job_desc *desc, const char *name)
{
    const struct desc_field *field = field_named(name);

    if (field)
        field->get(lua, desc, field);
    else
        lua_pushnil(lua);
}

void set_field_from_lua(lua_State *lua, const struct job_desc *desc, const char *name)
{
    const struct desc_field *field = field_named(name);

    if (field && field->set)
        field->set(lua, desc, field);
    else
        sandbox_tell_user(lua, "the submit filter sets %.64s, which muster ignores", name);
}
